package vad

import (
	"github.com/parley/parley/plugins/neural"
	"github.com/parley/parley/plugins/sensors/internal/dsp"
	"github.com/parley/parley/plugins/sensors/internal/onnx"
)

// Silero's usual threshold of 0.5 loses the quiet voices in a meeting.
const (
	sileroVoice  = 0.3
	sileroUnsure = 0.15
)

type silero struct{ *onnx.Session }

// NewSilero opens the neural detector that `parley setup` installs. Its errors are those of onnx.Open.
func NewSilero() (Detector, error) {
	session, err := onnx.Open(neural.Silero)
	if err != nil {
		return nil, err
	}
	return silero{session}, nil
}

func (s silero) Hear(block []float32) (Evidence, error) {
	dsp.History(s.Buffer("input")).Push(block)
	if err := s.Run(); err != nil {
		return Quiet, err
	}
	copy(s.Buffer("state"), s.Buffer("stateN"))
	switch probability := s.Buffer("output")[0]; {
	case probability >= sileroVoice:
		return Voice, nil
	case probability >= sileroUnsure:
		return Unsure, nil
	}
	return Quiet, nil
}
