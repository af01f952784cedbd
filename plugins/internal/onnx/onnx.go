// Package onnx runs the models that `parley setup` installs. It needs a build with cgo.
package onnx

import (
	"fmt"

	"github.com/parley/parley/plugins/internal/pretrained"
)

// port is one of a model's inputs or outputs.
type port struct {
	name  string
	shape []int64
}

type signature struct {
	inputs, outputs []port
	// constants are whole-number inputs that never change.
	constants map[string]int64
}

var signatures = map[string]signature{
	// This is what micarray's own Silero is tested against.
	// "input" is the last 64 samples of the previous block and 512 new ones; "stateN" is the next "state".
	pretrained.Silero: {
		inputs:    []port{{"input", []int64{1, 576}}, {"state", []int64{2, 1, 128}}},
		outputs:   []port{{"output", []int64{1, 1}}, {"stateN", []int64{2, 1, 128}}},
		constants: map[string]int64{"sr": 16000},
	},
	pretrained.FaceDetector: {
		inputs:  []port{{"image", []int64{1, 3, 192, 192}}},
		outputs: []port{{"output0", []int64{1, 2304, 16}}, {"output1", []int64{1, 2304, 1}}},
	},
	pretrained.FaceMesh: {
		inputs:  []port{{"image", []int64{1, 3, 192, 192}}},
		outputs: []port{{"output0", []int64{1, 1, 1, 1404}}, {"output1", []int64{1, 1, 1, 1}}},
	},
}

// Session is a loaded model of fixed shapes, on one thread, with its buffers: fill the inputs, call Run, read the outputs.
// It is not safe for concurrent use.
type Session struct {
	buffers map[string][]float32
	run     func() error
	release []func() error
}

// Open loads an installed model, such as "silero". Its errors say what to do; they wrap pretrained.ErrNotInstalled
// where the model or runtime is absent, or the build has no cgo.
func Open(model string) (*Session, error) {
	ports, ok := signatures[model]
	if !ok {
		return nil, fmt.Errorf("there is no model named %q", model)
	}
	s := &Session{buffers: map[string][]float32{}}
	if err := s.load(model, ports); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Buffer is the memory of the input or output with that name. It stays the same for the session's life.
func (s *Session) Buffer(name string) []float32 { return s.buffers[name] }

// Run computes the outputs from the inputs.
func (s *Session) Run() error { return s.run() }

// Close frees the model.
func (s *Session) Close() {
	for _, release := range s.release {
		_ = release() // Freeing cannot fail in a way that the caller could mend.
	}
	s.release = nil
}

// Tensor is an input or output of a Graph.
type Tensor struct {
	Shape []int64
	Data  []float32
}
