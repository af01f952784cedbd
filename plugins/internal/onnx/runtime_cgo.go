//go:build cgo

package onnx

/*
#include <stdlib.h>
#ifdef __GLIBC__
#include <malloc.h>
static void trim(void) { malloc_trim(0); }
#else
static void trim(void) {}
#endif
*/
import "C"

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	ort "github.com/yalue/onnxruntime_go"

	"github.com/parley/parley/plugins/internal/pretrained"
)

var starting sync.Mutex

// Start loads the library once. A failure is not remembered, so a sensor recovers after `parley setup`.
func Start() error {
	starting.Lock()
	defer starting.Unlock()
	if ort.IsInitialized() {
		return nil
	}
	return start()
}

// Check fails as Start would. It is for a process that runs no model, and need not keep the library's 10 MB.
func Check() error {
	starting.Lock()
	defer starting.Unlock()
	if ort.IsInitialized() {
		return nil
	}
	if err := start(); err != nil {
		return err
	}
	defer func() { C.trim() }()
	return ort.DestroyEnvironment()
}

func start() error {
	library, err := pretrained.Path(pretrained.Runtime)
	if err != nil {
		return err
	}
	ort.SetSharedLibraryPath(library)
	if err := ort.InitializeEnvironment(ort.WithLogLevelError()); err != nil {
		return fmt.Errorf("ONNX Runtime does not load (%w): set PARLEY_ONNXRUNTIME to a library of version 1.24 or later that suits this system", err)
	}
	return ort.DisableTelemetry()
}

func (s *Session) load(model string, ports signature) error {
	path, err := pretrained.Path(model)
	if err != nil {
		return err
	}
	if err := Start(); err != nil {
		return err
	}
	inputNames, inputs, err := s.allocate(ports.inputs)
	if err != nil {
		return err
	}
	outputNames, outputs, err := s.allocate(ports.outputs)
	if err != nil {
		return err
	}
	for name, value := range ports.constants {
		constant, err := ort.NewScalar(value)
		if err != nil {
			return err
		}
		s.release = append(s.release, constant.Destroy)
		inputNames, inputs = append(inputNames, name), append(inputs, constant)
	}
	options, err := newOptions(1)
	if err != nil {
		return err
	}
	defer func() { _ = options.Destroy() }()
	session, err := ort.NewAdvancedSession(path, inputNames, outputNames, inputs, outputs, options)
	if err != nil {
		return fmt.Errorf("loading %s: %w", path, err)
	}
	s.run, s.release = session.Run, append(s.release, session.Destroy)
	C.trim()
	return nil
}

func (s *Session) allocate(ports []port) (names []string, values []ort.Value, err error) {
	for _, p := range ports {
		tensor, err := ort.NewEmptyTensor[float32](p.shape)
		if err != nil {
			return nil, nil, err
		}
		s.buffers[p.name], s.release = tensor.GetData(), append(s.release, tensor.Destroy)
		names, values = append(names, p.name), append(values, tensor)
	}
	return names, values, nil
}

func newOptions(threads int) (*ort.SessionOptions, error) {
	options, err := ort.NewSessionOptions()
	if err != nil {
		return nil, err
	}
	return options, errors.Join(options.SetIntraOpNumThreads(threads), options.SetInterOpNumThreads(1),
		// A thread that spins while it waits for work takes a core from the sensors.
		options.AddSessionConfigEntry("session.intra_op.allow_spinning", "0"))
}

// Graph is a loaded model whose inputs may change in shape. It is safe for concurrent use.
type Graph struct {
	session *ort.DynamicAdvancedSession
	outputs int
}

// Load loads the file at path, to run on so many threads with the inputs and outputs of these names.
func Load(path string, threads int, inputs, outputs []string) (*Graph, error) {
	if err := Start(); err != nil {
		return nil, err
	}
	options, err := newOptions(threads)
	if err != nil {
		return nil, err
	}
	defer func() { _ = options.Destroy() }()
	// The runtime would keep a plan of memory for every shape that it meets.
	if err := options.SetMemPattern(false); err != nil {
		return nil, err
	}
	session, err := ort.NewDynamicAdvancedSession(path, inputs, outputs, options)
	if err != nil {
		return nil, fmt.Errorf("loading %s: %w", path, err)
	}
	C.trim() // Loading frees the file's copy of the weights, which glibc would keep.
	return &Graph{session, len(outputs)}, nil
}

// Run computes the outputs from the inputs, both in the order given to Load. It stops early when the context ends.
func (g *Graph) Run(ctx context.Context, inputs ...Tensor) ([]Tensor, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	values := make([]ort.Value, len(inputs)+g.outputs)
	defer func() {
		for _, value := range values {
			if value != nil {
				_ = value.Destroy()
			}
		}
	}()
	for i, input := range inputs {
		tensor, err := ort.NewTensor(input.Shape, input.Data)
		if err != nil {
			return nil, err
		}
		values[i] = tensor
	}
	if err := g.run(ctx, values[:len(inputs)], values[len(inputs):]); err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	outputs := make([]Tensor, g.outputs)
	for i, value := range values[len(inputs):] {
		tensor, ok := value.(*ort.Tensor[float32])
		if !ok {
			return nil, fmt.Errorf("output %d is not of float32", i)
		}
		outputs[i] = Tensor{tensor.GetShape(), tensor.GetData()}
	}
	return outputs, nil
}

func (g *Graph) run(ctx context.Context, inputs, outputs []ort.Value) error {
	options, err := ort.NewRunOptions()
	if err != nil {
		return err
	}
	terminated := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		_ = options.Terminate()
		close(terminated)
	})
	err = g.session.RunWithOptions(inputs, outputs, options)
	if !stop() {
		<-terminated
	}
	return errors.Join(err, options.Destroy())
}

// Close frees the model, once no Run is under way.
func (g *Graph) Close() { _ = g.session.Destroy() }
