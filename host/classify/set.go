package classify

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/config"
	"github.com/parley/parley/host/engine"
	"github.com/parley/parley/host/engine/features"
	"github.com/parley/parley/host/engine/fusion"
	"github.com/parley/parley/host/models"
	"github.com/parley/parley/plugins/sdk"
	"github.com/parley/parley/plugins/sdk/transport"
)

// Set is the running classifiers. It is safe for concurrent use.
type Set struct {
	settings engine.Settings
	models   *models.Set
	// Plugins are in the config's order.
	Plugins []*Plugin
	streams *streamWatch
	// native holds the schemas of the cases that the engine makes.
	native map[string]*contracts.Schema
	// inProcess are the plugins that get no process of their own.
	inProcess []sdk.Plugin
}

// Start runs the config's classifiers, or else the set's default ones.
// A task that none of them was trained for is served by the built-in models. extra are pretrained classifiers to run as well.
func Start(ctx context.Context, cfg *config.Config, set *models.Set, extra ...config.Classifier) (*Set, error) {
	specs, err := choose(cfg.Classifiers, set)
	if err != nil {
		return nil, err
	}
	for _, spec := range extra {
		if !slices.Contains(names(specs), spec.Name) {
			specs = append(specs, spec)
		}
	}
	if specs, set, err = borrow(specs, set); err != nil {
		return nil, err
	}
	if !set.BuiltIn { // Someone's own models may be of any size and speed.
		return start(ctx, cfg.Settings, specs, set, nil)
	}
	return start(ctx, cfg.Settings, specs, set, cfg.InProcess)
}

// StartAlone is Start without the built-in models' help in the trained tasks, for scoring a set by itself.
func StartAlone(ctx context.Context, cfg *config.Config, set *models.Set) (*Set, error) {
	specs, err := choose(cfg.Classifiers, set)
	if err != nil {
		return nil, err
	}
	return start(ctx, cfg.Settings, specs, set, nil)
}

func start(ctx context.Context, settings engine.Settings, specs []config.Classifier, set *models.Set, inProcess []sdk.Plugin) (*Set, error) {
	native := features.Schemas(set.Signals)
	s := &Set{settings: settings, models: set, native: native, Plugins: make([]*Plugin, len(specs)), streams: newStreamWatch(native, set), inProcess: inProcess}
	err := together(len(specs), func(i int) (err error) {
		s.Plugins[i], err = s.startPlugin(ctx, specs[i])
		return err
	})
	if err == nil {
		err = s.borrowWords(ctx, specs)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func together(n int, do func(i int) error) error {
	errs := make([]error, n)
	var running sync.WaitGroup
	for i := range n {
		running.Go(func() { errs[i] = do(i) })
	}
	running.Wait()
	return errors.Join(errs...)
}

// Judge asks all plugins at once, with no deadline but the context's.
func (s *Set) Judge(ctx context.Context, window *contracts.Window) ([]*contracts.Verdict, error) {
	verdicts, err := s.JudgeAll(ctx, []*contracts.Window{window})
	if err != nil {
		return nil, err
	}
	return verdicts[0], nil
}

// JudgeAll is Judge for many windows in one call to each plugin. It gives each window's verdicts in the plugins' order.
func (s *Set) JudgeAll(ctx context.Context, windows []*contracts.Window) ([][]*contracts.Verdict, error) {
	verdicts := make([][]*contracts.Verdict, len(windows))
	for w := range verdicts {
		verdicts[w] = make([]*contracts.Verdict, len(s.Plugins))
	}
	return verdicts, together(len(s.Plugins), func(m int) error {
		given, err := s.Plugins[m].classifyAll(ctx, windows)
		for w, verdict := range given {
			verdicts[w][m] = verdict
		}
		return err
	})
}

// EngineConfig sets up an engine to make the windows that the plugins need, and to fuse their verdicts.
func (s *Set) EngineConfig(room, run string) engine.Config {
	cfg := engine.Config{Room: room, Run: run, Settings: s.settings, Pools: fusion.Pools{}, Signals: s.models.Signals}
	for name, task := range s.models.Tasks {
		cfg.Pools[name] = task.Fusion
	}
	for _, plugin := range s.Plugins {
		Provide(&cfg, plugin.Needs())
		if plugin.Shadow {
			cfg.Shadow = append(cfg.Shadow, plugin.Name)
		}
	}
	return cfg
}

// Provide widens an engine's config to meet a classifier's needs.
func Provide(cfg *engine.Config, needs *contracts.Needs) {
	cfg.Before = max(cfg.Before, int(needs.GetBefore()))
	cfg.After = max(cfg.After, int(needs.GetAfter()))
	cfg.Audio = cfg.Audio || needs.GetAudio()
}

// Takes tells whether a classifier with these needs is trained for a task.
func Takes(needs *contracts.Needs, task string) bool {
	return slices.Contains(transport.TrainedTasks(needs), task)
}

// Problem names the streams that the models rely on and that no window has had yet. It is empty when there are none.
func (s *Set) Problem() string { return s.streams.problem() }

// Close stops the plugins.
func (s *Set) Close() {
	_ = together(len(s.Plugins), func(i int) error {
		if s.Plugins[i] != nil {
			s.Plugins[i].process.Close()
		}
		return nil
	})
}
