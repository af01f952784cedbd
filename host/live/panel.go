package live

import (
	"context"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/engine"
)

// Panel gives the config that the host's rooms share, and a way to ask its classifiers about any window.
// The judge is nil where the classifiers run on another machine.
func (h *Host) Panel() (config engine.Config, judge func(context.Context, *contracts.Window) ([]*contracts.Verdict, error)) {
	if h.classifiers == nil {
		return config, nil
	}
	if h.classifiers.panel != nil {
		judge = h.classifiers.panel.Judge
	}
	return h.classifiers.engine, judge
}
