//go:build !cgo

package onnx

import (
	"context"
	"fmt"

	"github.com/parley/parley/plugins/internal/pretrained"
)

// Start fails, as the runtime needs cgo.
func Start() error {
	return fmt.Errorf("support for ONNX Runtime is %w in this parley, which was built without cgo: "+
		"build it with a C compiler and CGO_ENABLED=1, then run `parley setup`", pretrained.ErrNotInstalled)
}

// Check fails as Start does.
func Check() error { return Start() }

func (*Session) load(string, signature) error { return Start() }

// Graph stands in for a model, which cannot be loaded.
type Graph struct{}

// Load fails as Start does.
func Load(string, int, []string, []string) (*Graph, error) { return nil, Start() }

// Run fails as Start does.
func (*Graph) Run(context.Context, ...Tensor) ([]Tensor, error) { return nil, Start() }

// Close does nothing.
func (*Graph) Close() {}
