package streamforest

import (
	"cmp"
	"math"
	"slices"

	"github.com/parley/parley/plugins/classifiers/internal/folds"
	"github.com/parley/parley/plugins/classifiers/streamforest/internal/probe"
	"github.com/parley/parley/plugins/classifiers/streamforest/internal/tree"
)

const (
	drawnProbes  = 1500
	keptProbes   = 400
	boostedTrees = 600
)

// prior is the logarithm of each class's share.
func (t *training) prior() []float32 {
	scores := make([]float32, t.blank.Classes)
	for row, label := range t.blank.Labels {
		scores[label] += t.blank.Masses[row]
	}
	for k, mass := range scores {
		scores[k] = float32(math.Log((float64(mass) + 0.5) / float64(len(t.cases))))
	}
	return scores
}

// boost draws probes, lets quick cross-validated runs pick the useful ones and say how far to go, and then boosts on all the cases.
func (t *training) boost(p *parts) error {
	probe.NewDrawer(t.Schema, t.cases, t.rng).Windows(p.bank, drawnProbes)
	table, err := t.tabulate(p.bank, 62, 0.3)
	if err != nil {
		return err
	}
	p.bias = t.prior()
	columns := varying(table)
	packed, split := table.Pack(columns, t.rng), folds.New(t.Examples, 3, t.Seed)
	setting := tree.Boosting{Rounds: 120, TreesPerRound: 1, Rate: 0.2, Depth: 5, RowShare: 0.5, Columns: max(32, len(columns)/8), Damping: min(10, float64(len(t.cases))/200), Patience: 12, OnRound: t.steps(0.3, 360)}
	pilots := make([]*tree.Boosted, split.Count)
	err = folds.Each(split.Count, func(fold int) (err error) {
		setting := setting
		setting.Seed = t.Seed + uint64(fold)
		pilots[fold], err = packed.Boost(t.ctx, setting, p.bias, split.Held(fold))
		return err
	})
	if err != nil {
		return err
	}
	var all tree.Grown
	rounds := 0.0
	for _, pilot := range pilots {
		all.Append(&pilot.Grown)
		rounds += float64(slices.Index(pilot.Losses, slices.Min(pilot.Losses))) / float64(len(pilots))
	}
	gain := gains(&all, len(table.Columns))
	slices.SortStableFunc(columns, func(a, b int) int { return cmp.Compare(gain[b], gain[a]) })
	columns = columns[:min(len(columns), keptProbes)]
	setting.TreesPerRound = 6
	setting.Rounds = (cmp.Or(t.Trees, boostedTrees) + 5) / 6
	setting.Rate = min(0.5, setting.Rate*1.5*rounds/float64(setting.Rounds))
	setting.Columns, setting.OnRound = max(32, len(columns)/5), t.steps(0.4, setting.Rounds)
	boosted, err := table.Pack(columns, t.rng).Boost(t.ctx, setting, p.bias, nil)
	if err != nil {
		return err
	}
	p.boosted = boosted.Grown
	p.boosted.Scale(1)
	return nil
}
