// Package panel runs a set of models in their classifier plugins, and has them judge windows.
package panel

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
)

// Panel is the running classifiers. It is safe for concurrent use.
type Panel struct {
	settings engine.Settings
	set      *models.Set
	members  []*Member
	supply   *supply
}

// Start runs the config's classifiers, or else all that the set holds.
// A task that none of them was trained for is served by the built-in models.
func Start(ctx context.Context, cfg *config.Config, set *models.Set) (*Panel, error) {
	specs, err := choose(cfg.Classifiers, set)
	if err != nil {
		return nil, err
	}
	if specs, set, err = borrow(specs, set); err != nil {
		return nil, err
	}
	return start(ctx, cfg.Settings, specs, set)
}

// StartAlone is Start without the built-in models' help, for scoring a set by itself.
func StartAlone(ctx context.Context, cfg *config.Config, set *models.Set) (*Panel, error) {
	specs, err := choose(cfg.Classifiers, set)
	if err != nil {
		return nil, err
	}
	return start(ctx, cfg.Settings, specs, set)
}

func start(ctx context.Context, settings engine.Settings, specs []config.Classifier, set *models.Set) (*Panel, error) {
	native := features.Schemas(set.Signals)
	p := &Panel{settings: settings, set: set, members: make([]*Member, len(specs)), supply: newSupply(native, set)}
	err := together(len(specs), func(i int) (err error) {
		p.members[i], err = startMember(ctx, specs[i], set, native, p.supply)
		return err
	})
	if err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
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

// Members lists the classifiers in the config's order.
func (p *Panel) Members() []*Member { return p.members }

// Judge asks all members at once, with no deadline but the context's.
func (p *Panel) Judge(ctx context.Context, window *contracts.Window) ([]*contracts.Verdict, error) {
	verdicts, err := p.JudgeAll(ctx, []*contracts.Window{window})
	if err != nil {
		return nil, err
	}
	return verdicts[0], nil
}

// JudgeAll is Judge for many windows in one call to each member. It gives each window's verdicts in the members' order.
func (p *Panel) JudgeAll(ctx context.Context, windows []*contracts.Window) ([][]*contracts.Verdict, error) {
	verdicts := make([][]*contracts.Verdict, len(windows))
	for w := range verdicts {
		verdicts[w] = make([]*contracts.Verdict, len(p.members))
	}
	return verdicts, together(len(p.members), func(m int) error {
		given, err := p.members[m].judgeAll(ctx, windows)
		for w, verdict := range given {
			verdicts[w][m] = verdict
		}
		return err
	})
}

// EngineConfig sets up an engine to make the windows that the members need, and to fuse their verdicts.
func (p *Panel) EngineConfig(room, run string) engine.Config {
	cfg := engine.Config{Room: room, Run: run, Settings: p.settings, Pools: fusion.Pools{}, Onsets: p.set.Onsets, Signals: p.set.Signals}
	for name, task := range p.set.Tasks {
		cfg.Pools[name] = task.Fusion
	}
	for _, member := range p.members {
		Provide(&cfg, member.Needs())
		if member.Shadow {
			cfg.Shadow = append(cfg.Shadow, member.Name)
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

// Takes tells whether a classifier with these needs takes a task.
func Takes(needs *contracts.Needs, task string) bool {
	return len(needs.GetTasks()) == 0 || slices.Contains(needs.Tasks, task)
}

// Problem names the streams that the models rely on and that no window has had yet. It is empty when there are none.
func (p *Panel) Problem() string { return p.supply.problem() }

// Close stops the plugins.
func (p *Panel) Close() {
	_ = together(len(p.members), func(i int) error {
		if p.members[i] != nil {
			p.members[i].plugin.Close()
		}
		return nil
	})
}
