// Package sentence runs the multilingual sentence encoder that `parley setup` installs.
package sentence

import (
	"context"
	"fmt"
	"path/filepath"
	"runtime/debug"

	"github.com/parley/parley/plugins/internal/onnx"
	"github.com/parley/parley/plugins/internal/pretrained"
)

// Encoder turns a text into vectors. It is safe for concurrent use, and each call takes one thread.
type Encoder struct {
	width      int
	tokenizer  *tokenizer
	embeddings *pretrained.Embeddings
	layers     []*onnx.Graph
}

// States are the encoder's view of a text, after its last loaded layer.
type States struct {
	// Mean is the mean over all tokens, the marks of start and end included.
	Mean []float32
	// Last is the state of the last word piece, or of the start mark where there is none.
	Last []float32
}

// Installed returns nil if Open can be expected to succeed, and otherwise says what to do. It does not load the model.
// The error wraps pretrained.ErrNotInstalled where the model or the runtime is absent, or the build has no cgo.
func Installed() error {
	if _, err := pretrained.Path(pretrained.SentenceEncoder); err != nil {
		return err
	}
	return onnx.Start()
}

// Open loads the encoder's first so many layers, of twelve. Its errors are those of Installed.
func Open(layers int) (*Encoder, error) {
	folder, err := pretrained.Path(pretrained.SentenceEncoder)
	if err != nil {
		return nil, err
	}
	description, err := pretrained.Describe[pretrained.SentenceDescription](folder)
	if err != nil {
		return nil, err
	}
	if layers < 1 || layers > description.Layers {
		return nil, fmt.Errorf("the sentence encoder has layers 1 to %d, not %d", description.Layers, layers)
	}
	e := &Encoder{width: description.Width, tokenizer: newTokenizer(description.Pieces, description.Scores)}
	if e.embeddings, err = pretrained.OpenEmbeddings(folder, e.width); err != nil {
		return nil, err
	}
	for layer := range layers {
		graph, err := onnx.Load(filepath.Join(folder, pretrained.SentenceLayer(layer)), 1, []string{"states"}, []string{"next"})
		if err != nil {
			e.Close()
			return nil, err
		}
		e.layers = append(e.layers, graph)
	}
	debug.FreeOSMemory() // Reading the vocabulary leaves 20 MB of garbage, which a quiet room would not collect for minutes.
	return e, nil
}

// Width is the length of the vectors.
func (e *Encoder) Width() int { return e.width }

// Encode reads a text. Of a long one it reads the last 126 word pieces.
func (e *Encoder) Encode(text string) (States, error) {
	tokens := e.tokenizer.encode(text)
	vectors, err := e.embeddings.Of(tokens)
	if err != nil {
		return States{}, err
	}
	states := []onnx.Tensor{{Shape: []int64{1, int64(len(tokens)), int64(e.width)}, Data: vectors}}
	for _, layer := range e.layers {
		if states, err = layer.Run(context.Background(), states...); err != nil {
			return States{}, err
		}
	}
	result := States{Mean: make([]float32, e.width), Last: make([]float32, e.width)}
	copy(result.Last, states[0].Data[(len(tokens)-2)*e.width:])
	for token := range tokens {
		for i, value := range states[0].Data[token*e.width:][:e.width] {
			result.Mean[i] += value / float32(len(tokens))
		}
	}
	return result, nil
}

// Close frees the model, once no Encode is under way.
func (e *Encoder) Close() {
	for _, layer := range e.layers {
		layer.Close()
	}
	e.embeddings.Close()
}
