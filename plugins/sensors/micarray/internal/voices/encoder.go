// Package voices tells speakers apart by embeddings of their voices. Those stay in memory, unless a voice is enrolled.
package voices

import (
	"context"
	"math"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/plugins/internal/dsp"
	"github.com/parley/parley/plugins/internal/onnx"
	"github.com/parley/parley/plugins/internal/pretrained"
)

const (
	second = contracts.AudioRate
	// window is how many samples the encoder was trained on, and level how loud they are made, in decibels.
	window = 50 * dsp.Block
	level  = -27
)

// embedding has unit length for one window. That of longer speech is the mean of its windows', so that a product of two
// is a mean cosine, whatever their lengths.
type embedding [pretrained.VoiceSize]float32

func (e *embedding) dot(other *embedding) float64 { return float64(dsp.Dot(e[:], other[:])) }

// mean is the mean of count embeddings.
type mean struct {
	embedding
	count int
}

// add weighs the new embedding as one of at most limit.
func (m *mean) add(e *embedding, limit int) {
	m.count = min(m.count+1, limit)
	for i, value := range e {
		m.embedding[i] += (value - m.embedding[i]) / float32(m.count)
	}
}

// Encoder runs the model that `parley setup` installs. It is not safe for concurrent use.
type Encoder struct {
	graph *onnx.Graph
	mel   *dsp.Mel
}

// OpenEncoder's errors are those of onnx.Open.
func OpenEncoder() (*Encoder, error) {
	path, err := pretrained.Path(pretrained.VoiceEncoder)
	if err != nil {
		return nil, err
	}
	graph, err := onnx.Load(path, 1, []string{"mels"}, []string{"embeddings"})
	if err != nil {
		return nil, err
	}
	return &Encoder{graph, dsp.NewMel(pretrained.VoiceBands)}, nil
}

// Close frees the model.
func (e *Encoder) Close() { e.graph.Close() }

// embed takes up to a window of speech, and embeds its end at each of some lengths. Two at once cost a third more than one.
// Less than a window is repeated to fill it, which keeps a short turn nearer to its speaker.
func (e *Encoder) embed(speech []float32, lengths ...int) ([]*embedding, error) {
	const frames, bands = window / dsp.MelHop, pretrained.VoiceBands
	power, count := e.mel.Power(speech), len(lengths)
	heard, mels := len(power)/bands, make([]float32, frames*count*bands)
	for i, length := range lengths {
		own, gain := length/dsp.MelHop, float32(math.Pow(10, (level-dsp.Level(speech[len(speech)-length:]))/10))
		for frame := range frames {
			for band := range bands {
				mels[(frame*count+i)*bands+band] = gain * power[band*heard+heard-own+frame%own]
			}
		}
	}
	outputs, err := e.graph.Run(context.Background(), onnx.Tensor{Shape: []int64{frames, int64(count), bands}, Data: mels})
	if err != nil {
		return nil, err
	}
	embeddings := make([]*embedding, count)
	for i := range embeddings {
		// The last frame's embedding leans on the last syllables. The mean over the second half tells speakers apart better.
		var all mean
		for frame := frames/2 - 1; frame < frames; frame += 10 {
			all.add((*embedding)(outputs[0].Data[(frame*count+i)*pretrained.VoiceSize:]).normalize(), frames)
		}
		embeddings[i] = all.normalize()
	}
	return embeddings, nil
}

func (e *embedding) normalize() *embedding {
	length := float32(math.Sqrt(e.dot(e)) + 1e-9)
	for i := range e {
		e[i] /= length
	}
	return e
}
