package streamforest

import (
	"cmp"
	"math"
	"math/rand/v2"

	"github.com/parley/parley/plugins/classifiers/streamforest/internal/probe"
	"github.com/parley/parley/plugins/classifiers/streamforest/internal/tree"
)

// The settings of Vinyals, Bohus and Caruana (ICMI 2012).
const (
	publishedTrees = 200
	// featureShare of the points and streams are drawn at each node.
	featureShare = 0.3
	// candidateShare of a stream's function and window pairs are tried, or of its pivots and of its windows.
	candidateShare = 0.1
	// windowSteps puts a window's ends on every third of 60 frames.
	windowSteps = 20
)

var basisFunctions = []probe.Stat{probe.Min, probe.Max, probe.Mean, probe.Moment2, probe.Moment3, probe.Variance, probe.Central3}

// finestEdges is how many thresholds a forest can choose from in a column.
const finestEdges = 254

type window struct{ from, to int }

// windows lists a stream's windows: 210 of them, unless it has under 20 frames.
func windows(frames int) (all []window) {
	steps := min(windowSteps, frames)
	for from := range steps {
		for to := from + 1; to <= steps; to++ {
			all = append(all, window{from * frames / steps, to * frames / steps})
		}
	}
	return all
}

func (w window) probe(stat probe.Stat, frames int) probe.Probe {
	return probe.Probe{Stat: stat, From: probe.Back(frames - w.from), To: probe.Back(frames - w.to)}
}

// urn deals the numbers below its length without replacement, in constant time each.
type urn []int32

func newUrn(n int) urn {
	u := make(urn, n)
	for i := range u {
		u[i] = int32(i)
	}
	return u
}

// draw returns a number other than the results of draws 0 to i-1.
func (u urn) draw(i int, rng *rand.Rand) int {
	j := i + rng.IntN(len(u)-i)
	u[i], u[j] = u[j], u[i]
	return int(u[i])
}

// some is a share of n, and at least one of any.
func some(share float64, n int) int { return min(n, max(1, int(math.Round(share*float64(n))))) }

// featureSource draws a node's features: columns of the table, and streams.
type featureSource struct {
	rng      *rand.Rand
	columns  []int
	features urn
	tried    int
	// stream offers the candidates of one stream.
	stream func(s *tree.Search, stream int)
	// prepare may be nil.
	prepare func(s *tree.Search)
}

func newFeatureSource(rng *rand.Rand, columns []int, streams int) *featureSource {
	features := len(columns) + streams
	return &featureSource{rng: rng, columns: columns, features: newUrn(features), tried: some(featureShare, features)}
}

// Offer goes on drawing while no feature has parted the node's cases.
func (f *featureSource) Offer(s *tree.Search) {
	if f.prepare != nil {
		f.prepare(s)
	}
	for i := 0; i < len(f.features) && (i < f.tried || !s.Found()); i++ {
		if feature := f.features.draw(i, f.rng); feature < len(f.columns) {
			s.TryColumn(f.columns[feature])
		} else {
			f.stream(s, feature-len(f.columns))
		}
	}
}

func (t *training) pointBank() *probe.Bank {
	bank := &probe.Bank{}
	bank.AddPoints(t.Schema, t.expert)
	return bank
}

// firstColumns lists the columns below n.
func firstColumns(n int) []int {
	columns := make([]int, n)
	for i := range columns {
		columns[i] = i
	}
	return columns
}

// randomForest tabulates the bank and grows a forest on it. adopt may change each tree before it joins, and may be nil.
func (t *training) randomForest(bank *probe.Bank, source func(int, *rand.Rand) tree.Source, adopt func(int, *tree.Grown)) (*parts, error) {
	const tableShare = 0.1
	count := cmp.Or(t.Trees, publishedTrees)
	if err := t.fits(len(t.cases), 4*count*t.blank.Classes); err != nil {
		return nil, err
	}
	table, err := t.tabulate(bank, finestEdges, tableShare)
	if err != nil {
		return nil, err
	}
	trees, err := table.Grow(t.ctx, tree.Forest{Trees: count, NewSource: source, Seed: t.rng.Uint64(), OnTree: t.steps(1-tableShare, count)})
	if err != nil {
		return nil, err
	}
	p := &parts{bank: bank, lazy: t.streams, forestWeight: 1, floor: 1e-9}
	for i := range trees {
		if adopt != nil {
			adopt(i, &trees[i])
		}
		p.forest.Append(&trees[i])
	}
	tree.Shorten(p.forest.Leaves, 1/float64(count))
	return p, nil
}

// pointForest is an ordinary random forest.
func (t *training) pointForest() (*parts, error) {
	bank := t.pointBank()
	columns := firstColumns(len(bank.Probes))
	return t.randomForest(bank, func(_ int, rng *rand.Rand) tree.Source { return newFeatureSource(rng, columns, 0) }, nil)
}

// basisForest splits a stream by a threshold on a basis function of a window.
func (t *training) basisForest() (*parts, error) {
	bank := t.pointBank()
	columns := firstColumns(len(bank.Probes))
	starts := []int{len(bank.Probes)}
	for s, stream := range t.Schema.Streams {
		for _, w := range windows(int(stream.Frames)) {
			for _, function := range basisFunctions {
				bank.Add(probe.Raw(s), w.probe(function, int(stream.Frames)))
			}
		}
		starts = append(starts, len(bank.Probes))
	}
	return t.randomForest(bank, func(_ int, rng *rand.Rand) tree.Source {
		source, urns := newFeatureSource(rng, columns, len(t.Schema.Streams)), map[int]urn{}
		source.stream = func(s *tree.Search, stream int) {
			pairs := starts[stream+1] - starts[stream]
			if urns[pairs] == nil {
				urns[pairs] = newUrn(pairs)
			}
			for i, u := 0, urns[pairs]; i < some(candidateShare, pairs); i++ {
				s.TryColumn(starts[stream] + u.draw(i, rng))
			}
		}
		return source
	}, nil)
}
