package classify

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/config"
	"github.com/parley/parley/host/engine/features"
	"github.com/parley/parley/host/supervisor"
	"github.com/parley/parley/plugins/sdk/transport"
)

// Plugin is a Classifier that this process runs, with its models loaded.
type Plugin struct {
	Name   string
	Shadow bool

	// deadline is how long a live room waits for it, and typedDeadline how long for a typed line.
	deadline, typedDeadline time.Duration

	process *supervisor.Classifier
	layouts map[string]*features.Layout
	// pretrained lists the tasks that it answers with no stored model.
	pretrained []string
	streams    *streamWatch
	// digest is the same in two processes only if they hold the same models under the same name.
	digest string
}

func (s *Set) launch(ctx context.Context, spec config.Classifier) (*supervisor.Classifier, error) {
	for _, plugin := range s.inProcess {
		if plugin.Name == spec.Plugin {
			return supervisor.OpenInProcess(ctx, spec, plugin)
		}
	}
	return supervisor.StartClassifier(ctx, spec)
}

func (s *Set) startPlugin(ctx context.Context, spec config.Classifier) (*Plugin, error) {
	process, err := s.launch(ctx, spec)
	if err != nil {
		return nil, err
	}
	set, needs := s.models, process.Needs()
	p := &Plugin{
		Name: spec.Name, Shadow: spec.Shadow, process: process, layouts: map[string]*features.Layout{},
		streams: s.streams,
	}
	p.deadline = cmp.Or(spec.Deadline, min(max(0, contracts.FromSeconds(needs.Deadline).Duration()), streamDeadline), config.DefaultDeadline)
	p.typedDeadline = cmp.Or(spec.Deadline, max(p.deadline, typedDeadline))
	p.pretrained = slices.DeleteFunc(slices.Clone(needs.Tasks), func(task string) bool { return !transport.IsPretrained(needs, task) })
	if set.Classifier(spec.Name) == nil && len(p.pretrained) == 0 {
		process.Close()
		return nil, fmt.Errorf("%s: no model for the classifier %s, only for: %s; train it with parley train and set models in the config",
			set.Source, spec.Name, cmp.Or(strings.Join(set.Names(), ", "), "none"))
	}
	digest := sha256.New()
	digest.Write([]byte(spec.Name + "/"))
	for _, task := range contracts.Tasks {
		model := modelsOf(set, spec.Name)[task]
		if model == nil || slices.Contains(p.pretrained, task) {
			continue
		}
		schema := set.SchemaOf(set.Classifier(spec.Name), task)
		if err := process.Load(ctx, schema, model.Data); err != nil {
			process.Close()
			return nil, fmt.Errorf("%s: loading %s's %s model: %w", set.Source, spec.Name, task, err)
		}
		p.layouts[task] = features.NewLayout(s.native[task], schema)
		digest.Write(model.Data)
	}
	p.digest = fmt.Sprintf("%.8x", digest.Sum(nil))
	return p, nil
}

// Needs says which parts of a case it reads.
func (p *Plugin) Needs() *contracts.Needs { return p.process.Needs() }

// Answers says whether it judges a task.
func (p *Plugin) Answers(task string) bool {
	return p.layouts[task] != nil || slices.Contains(p.pretrained, task)
}

// wants says whether it has anything to say of a window.
func (p *Plugin) wants(window *contracts.Window) bool {
	if window.Stage == contracts.Stage_STAGE_INTERIM && p.Needs().AtSilence {
		return false
	}
	return slices.ContainsFunc(window.Cases, func(c *contracts.Case) bool { return p.Answers(c.Task) })
}

// Health is the state of its process.
func (p *Plugin) Health() *contracts.PluginHealth { return p.process.Health() }

// Classify takes a window whose cases are in the engine's layout. A task that it has no model for gets an empty prediction.
func (p *Plugin) Classify(ctx context.Context, window *contracts.Window) (*contracts.Verdict, error) {
	verdicts, err := p.classifyAll(ctx, []*contracts.Window{window})
	if err != nil {
		return nil, err
	}
	return verdicts[0], nil
}

func (p *Plugin) classifyAll(ctx context.Context, windows []*contracts.Window) ([]*contracts.Verdict, error) {
	verdicts := make([]*contracts.Verdict, len(windows))
	var cases []*contracts.Case
	var awaiting []*contracts.Prediction
	for w, window := range windows {
		p.streams.see(window)
		verdicts[w] = &contracts.Verdict{Room: window.Room, Window: window.Id, Classifier: p.Name}
		wanted := p.wants(window)
		for _, c := range window.Cases {
			prediction := new(contracts.Prediction)
			verdicts[w].Predictions = append(verdicts[w].Predictions, prediction)
			if !wanted || !p.Answers(c.Task) {
				continue
			}
			c = transport.Strip(c, p.Needs()) // What it does not read is not worth laying out.
			if layout := p.layouts[c.Task]; layout != nil {
				layout.Rewrite(c)
			}
			cases, awaiting = append(cases, c), append(awaiting, prediction)
		}
	}
	if len(cases) == 0 {
		return verdicts, nil
	}
	predictions, err := p.process.Classify(ctx, cases)
	if err != nil {
		return nil, err
	}
	for i, prediction := range predictions {
		awaiting[i].P = prediction.GetP()
	}
	return verdicts, nil
}
