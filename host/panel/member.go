package panel

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"time"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/config"
	"github.com/parley/parley/host/engine/features"
	"github.com/parley/parley/host/models"
	"github.com/parley/parley/host/supervisor"
)

// Member is one running classifier with its models loaded.
type Member struct {
	Name     string
	Deadline time.Duration
	Shadow   bool

	plugin  *supervisor.Classifier
	layouts map[string]*features.Layout
	supply  *supply
	digest  string
}

func startMember(ctx context.Context, spec config.Classifier, set *models.Set, native map[string]*contracts.Schema, supply *supply) (*Member, error) {
	plugin, err := supervisor.StartClassifier(ctx, spec)
	if err != nil {
		return nil, err
	}
	m := &Member{Name: spec.Name, Deadline: spec.Deadline, Shadow: spec.Shadow, plugin: plugin, layouts: map[string]*features.Layout{}, supply: supply}
	digest := sha256.New()
	for _, task := range contracts.Tasks {
		model := set.Classifier(spec.Name).Models[task]
		if model == nil {
			continue
		}
		schema := set.Tasks[task].Schema
		if err := plugin.Load(ctx, schema, model.Data); err != nil {
			plugin.Close()
			return nil, fmt.Errorf("%s: loading %s's %s model: %w", set.Source, spec.Name, task, err)
		}
		m.layouts[task] = features.NewLayout(native[task], schema)
		digest.Write(model.Data)
	}
	m.digest = hex.EncodeToString(digest.Sum(nil))
	return m, nil
}

// Needs says which parts of a case it reads.
func (m *Member) Needs() *contracts.Needs { return m.plugin.Needs() }

// Health is the state of its process.
func (m *Member) Health() *contracts.PluginHealth { return m.plugin.Health() }

// Digest is the same for two members that hold the same models.
func (m *Member) Digest() string { return m.digest }

// Judge classifies a window's cases, which are in the native layout. A task that it has no model for gets an empty prediction.
func (m *Member) Judge(ctx context.Context, window *contracts.Window) (*contracts.Verdict, error) {
	verdicts, err := m.judgeAll(ctx, []*contracts.Window{window})
	if err != nil {
		return nil, err
	}
	return verdicts[0], nil
}

func (m *Member) judgeAll(ctx context.Context, windows []*contracts.Window) ([]*contracts.Verdict, error) {
	verdicts := make([]*contracts.Verdict, len(windows))
	var cases []*contracts.Case
	var awaiting []*contracts.Prediction
	for w, window := range windows {
		m.supply.watch(window)
		verdicts[w] = &contracts.Verdict{Room: window.Room, Window: window.Id, Classifier: m.Name}
		for _, c := range window.Cases {
			prediction := new(contracts.Prediction)
			verdicts[w].Predictions = append(verdicts[w].Predictions, prediction)
			if layout := m.layouts[c.Task]; layout != nil {
				cases, awaiting = append(cases, layout.Apply(c)), append(awaiting, prediction)
			}
		}
	}
	if len(cases) == 0 {
		return verdicts, nil
	}
	predictions, err := m.plugin.Classify(ctx, cases)
	if err != nil {
		return nil, err
	}
	for i, prediction := range predictions {
		awaiting[i].P = prediction.GetP()
	}
	return verdicts, nil
}
