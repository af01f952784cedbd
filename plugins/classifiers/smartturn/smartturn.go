// Package smartturn is the classifier that hears whether a turn is over, with the published Smart Turn model.
package smartturn

import (
	"context"
	"encoding/binary"
	"hash/maphash"
	"log/slog"
	"math"
	"slices"
	"sync"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/plugins/internal/dsp"
	"github.com/parley/parley/plugins/internal/onnx"
	"github.com/parley/parley/plugins/internal/pretrained"
	"github.com/parley/parley/plugins/sdk"
)

const (
	// The model hears the last 8 s, as Whisper's log-mel spectrogram.
	samples, bands = 8 * contracts.AudioRate, 80
	// unsettled is how many of a case's last bytes, a quarter second's, may not have arrived when it is first judged.
	unsettled = contracts.AudioRate / 2
	// remembered is how many utterances' answers are kept.
	remembered = 32
	// leastShare bounds the answer, since the model is surer of itself than it is right.
	leastShare = 0.03
	// deadline, in seconds, is about four times what a run takes on a laptop.
	deadline = 0.25
)

// Plugin declares the classifier.
func Plugin() sdk.Plugin {
	plugin := sdk.NewClassifier("smartturn", "Whether a turn is over, from its sound alone. It needs no training.",
		func(struct{}) (sdk.Classifier, error) { return classifier{}, nil })
	plugin.Installed = Installed
	return plugin
}

// Installed reports that `parley setup` has installed the model, and that this build can run it.
func Installed() bool {
	_, err := pretrained.Path(pretrained.SmartTurn)
	return err == nil && onnx.Check() == nil
}

type classifier struct{ sdk.Untrained }

func (classifier) Needs() *contracts.Needs {
	return &contracts.Needs{Audio: true, Tasks: []string{contracts.TaskEnding}, AtSilence: true, Deadline: deadline}
}

func (classifier) Pretrained(string) (sdk.Model, error) {
	path, err := pretrained.Path(pretrained.SmartTurn)
	if err != nil {
		return nil, err
	}
	graph, err := onnx.Load(path, 1, []string{"input_features"}, []string{"logits"})
	if err != nil {
		return nil, err
	}
	return &model{graph: graph, seed: maphash.MakeSeed()}, nil
}

type model struct {
	graph *onnx.Graph
	seed  maphash.Seed

	mu sync.Mutex
	// answers lets the model run once for a silence, which has a case for each possible speaker and is judged again
	// when its words come.
	answers []answer
}

type answer struct {
	sound    uint64
	complete func() (float32, error)
}

// Classify abstains where there is no sound. The model knows nothing of backchannels, so they keep a third.
func (m *model) Classify(c *contracts.Case) []float32 {
	if len(c.Audio) == 0 {
		return nil
	}
	complete, err := m.answer(c.Audio)()
	if err != nil {
		slog.Warn("Smart Turn failed", "error", err)
		return nil
	}
	complete = max(leastShare, min(1-leastShare, complete))
	return []float32{contracts.EndingFinished: complete * 2 / 3, contracts.EndingPause: (1 - complete) * 2 / 3, contracts.EndingBackchannel: 1.0 / 3}
}

func (m *model) answer(pcm []byte) func() (float32, error) {
	sound := maphash.Bytes(m.seed, pcm[:max(len(pcm)-unsettled, len(pcm)/4)]) + uint64(len(pcm))
	m.mu.Lock()
	defer m.mu.Unlock()
	if i := slices.IndexFunc(m.answers, func(a answer) bool { return a.sound == sound }); i >= 0 {
		return m.answers[i].complete
	}
	complete := sync.OnceValues(func() (float32, error) { return m.run(pcm) })
	m.answers = append(m.answers[max(0, len(m.answers)+1-remembered):], answer{sound, complete})
	return complete
}

func (m *model) run(pcm []byte) (float32, error) {
	features := onnx.Tensor{Shape: []int64{1, bands, samples / dsp.MelHop}, Data: dsp.NewMel(bands).Log(standardized(pcm))}
	outputs, err := m.graph.Run(context.Background(), features)
	if err != nil {
		return 0, err
	}
	return outputs[0].Data[0], nil // Despite its name, it is a probability.
}

// standardized is the end of the sound, after as much silence as fills the model's span, with mean 0 and variance 1.
func standardized(pcm []byte) []float32 {
	sound, count := make([]float32, samples), min(samples, len(pcm)/2)
	var sum, squares float64
	for i := 1; i <= count; i++ {
		sample := float64(int16(binary.LittleEndian.Uint16(pcm[2*(len(pcm)/2-i):]))) / (1 << 15)
		sound[samples-i], sum, squares = float32(sample), sum+sample, squares+sample*sample
	}
	mean := sum / samples
	deviation := math.Sqrt(squares/samples - mean*mean + 1e-7)
	for i, sample := range sound {
		sound[i] = float32((float64(sample) - mean) / deviation)
	}
	return sound
}
