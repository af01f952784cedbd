package tree

import (
	"context"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/parley/parley/plugins/classifiers/internal/folds"
)

// Forest is the setting of a random forest, whose trees are split by information gain until their leaves are pure.
type Forest struct {
	Trees int
	// Extra grows extra-trees: on all the rows, with one random threshold for each column tried.
	// Otherwise a tree has a bootstrap sample, and tries every threshold.
	Extra bool
	// Withheld lists the rows that a tree must not see. It may be nil.
	Withheld func(tree int) []int
	// NewSource makes a tree's source of candidate splits.
	NewSource func(tree int, rng *rand.Rand) Source
	Seed      uint64
	// OnTree may be nil. It is called from several goroutines.
	OnTree func()
}

// Source offers a node's candidates to its search.
type Source interface {
	Offer(s *Search)
}

// Search finds the best split of one node after another.
type Search struct {
	*Table
	// Rows are the node's.
	Rows []int32
	// Settle is set by a source whose own ranks are the best so far. Given the last rank that goes left, it returns the
	// node's input and threshold, and the ranks of a Column with that one edge.
	Settle func(cut int) (input int32, threshold float32, ranks []uint8)

	rng    *rand.Rand
	extra  bool
	counts []int32
	// xlogx is n log n for each count.
	xlogx []float32
	// totals is the count of each class among the rows that the splits are weighed on.
	totals, left []int32
	byRank       []int32
	best         split
	spare        []int32
	tree         Grown
}

// Grow returns the trees of a forest. A leaf holds its classes' shares.
func (t *Table) Grow(ctx context.Context, f Forest) ([]Grown, error) {
	xlogx := xlogxUpTo(len(t.Labels))
	trees := make([]Grown, f.Trees)
	err := folds.Each(f.Trees, func(i int) error {
		s := t.newSearch(rand.New(rand.NewPCG(f.Seed, uint64(i))), xlogx, f.Extra)
		var withheld []int
		if f.Withheld != nil {
			withheld = f.Withheld(i)
		}
		s.grow(ctx, f.NewSource(i, s.rng), s.drawRows(withheld))
		trees[i] = s.tree
		if f.OnTree != nil {
			f.OnTree()
		}
		return ctx.Err()
	})
	return trees, err
}

func xlogxUpTo(most int) []float32 {
	xlogx := make([]float32, most+1)
	for n := 1; n <= most; n++ {
		xlogx[n] = float32(float64(n) * math.Log(float64(n)))
	}
	return xlogx
}

func (t *Table) newSearch(rng *rand.Rand, xlogx []float32, extra bool) *Search {
	return &Search{
		Table: t, rng: rng, extra: extra, xlogx: xlogx, spare: make([]int32, len(t.Labels)+1),
		totals: make([]int32, t.Classes), left: make([]int32, t.Classes), byRank: make([]int32, 256*t.Classes),
	}
}

// drawRows sets how often each row counts, in proportion to its mass, and lists those that do.
func (s *Search) drawRows(withheld []int) (rows []int32) {
	cumulative, total := make([]float64, len(s.Masses)), 0.0
	for row, mass := range s.Masses {
		total += float64(mass)
		cumulative[row] = total
	}
	s.counts = make([]int32, len(s.Masses))
	phase := s.rng.Float64()
	for i := range s.Masses {
		at := s.rng.Float64()
		if s.extra {
			at = (float64(i) + phase) / float64(len(s.Masses))
		}
		row, _ := slices.BinarySearch(cumulative, at*total)
		s.counts[min(row, len(s.counts)-1)]++
	}
	for _, row := range withheld {
		s.counts[row] = 0
	}
	for row, count := range s.counts {
		if count > 0 {
			rows = append(rows, int32(row))
		}
	}
	return rows
}

// Narrow has the node's splits weighed on the given rows only. It comes before any is tried.
func (s *Search) Narrow(rows []int32) {
	s.Rows = rows
	clear(s.totals)
	for _, row := range rows {
		s.totals[s.Labels[row]] += s.counts[row]
	}
}

func sum[T int32 | float32](values []T) (total T) {
	for _, v := range values {
		total += v
	}
	return total
}

func (s *Search) grow(ctx context.Context, source Source, rows []int32) {
	s.Narrow(rows)
	total := sum(s.totals)
	if slices.Max(s.totals) < total && ctx.Err() == nil {
		s.best = split{gain: math.Inf(-1)}
		source.Offer(s)
		if s.Found() {
			clear(s.left)
			gain := (s.best.gain - s.purity(s.left, sum(s.totals))) * float64(total) / float64(sum(s.totals))
			node, ranks := s.settle(rows)
			if left := part(rows, s.spare, ranks, s.best.cut, node.Unknown); left > 0 && left < len(rows) {
				node.RightShare = share(float64(len(rows)-left), float64(len(rows)))
				s.tree.add(node, max(gain, 0))
				s.grow(ctx, source, rows[:left])
				s.grow(ctx, source, rows[left:])
				return
			}
		}
		s.Narrow(rows)
	}
	s.tree.add(Node{Input: Leaf}, 0)
	for _, count := range s.totals {
		s.tree.Leaves = append(s.tree.Leaves, float32(count)/float32(max(1, total)))
	}
}

// Found says whether some candidate has parted the node's rows.
func (s *Search) Found() bool { return !math.IsInf(s.best.gain, -1) }

// TryColumn weighs a column of the table.
func (s *Search) TryColumn(index int) {
	column := &s.Columns[index]
	if s.extra && s.tryRandomCut(column.Ranks) || !s.extra && s.TryRanks(column.Ranks) {
		s.best.column, s.Settle = index, nil
	}
}

// settle makes a node of the best candidate, and gives the ranks that its cut applies to.
func (s *Search) settle(rows []int32) (node Node, ranks []uint8) {
	if s.Settle == nil {
		column := &s.Columns[s.best.column]
		node.Input, node.Threshold, ranks = int32(s.best.column), column.threshold(s.best.cut), column.Ranks
	} else {
		node.Input, node.Threshold, ranks = s.Settle(s.best.cut)
		s.best.cut = 1
	}
	node.Unknown = s.best.unknown
	// The rows that a narrowed search left out may be unknown.
	if node.Unknown == Both && slices.ContainsFunc(rows, func(row int32) bool { return ranks[row] == 0 }) {
		node.Unknown = Left
	}
	return node, ranks
}

// purity is minus the summed entropy of the left counts and of the rest.
func (s *Search) purity(left []int32, total int32) float64 {
	var purity float32
	var count int32
	for k, n := range left {
		purity += s.xlogx[n] + s.xlogx[s.totals[k]-n]
		count += n
	}
	return float64(purity - s.xlogx[count] - s.xlogx[total-count])
}

// weigh keeps a cut, whose known rows on the left are in s.left, if it is the best so far.
func (s *Search) weigh(cut int, unknown []int32, total int32, anyUnknown bool) (better bool) {
	keep := func(side Side) {
		if purity := s.purity(s.left, total); purity > s.best.gain {
			s.best, better = split{cut: cut, unknown: side, gain: purity}, true
		}
	}
	if !anyUnknown {
		keep(Both)
		return better
	}
	if cut > 0 {
		keep(Right)
	}
	for k, n := range unknown {
		s.left[k] += n
	}
	keep(Left)
	for k, n := range unknown {
		s.left[k] -= n
	}
	return better
}

// TryRanks weighs every cut of some ranks, with 0 for unknown, and says whether one is the best so far.
func (s *Search) TryRanks(ranks []uint8) (better bool) {
	var occupied [4]uint64
	classes := s.Classes
	for _, row := range s.Rows {
		rank := ranks[row]
		s.byRank[int(rank)*classes+int(s.Labels[row])] += s.counts[row]
		occupied[rank>>6] |= 1 << (rank & 63)
	}
	unknown, anyUnknown, total := s.byRank[:classes], occupied[0]&1 == 1, sum(s.totals)
	occupied[0] &^= 1
	clear(s.left)
	previous := 0
	for word, set := range occupied {
		for ; set != 0; set &= set - 1 {
			rank := word<<6 + bits.TrailingZeros64(set)
			if previous > 0 {
				better = s.weigh((previous+rank-1)/2, unknown, total, anyUnknown) || better
			} else if anyUnknown {
				better = s.weigh(0, unknown, total, true)
			}
			counts := s.byRank[rank*classes:][:len(s.left)]
			for k, n := range counts {
				s.left[k] += n
				counts[k] = 0
			}
			previous = rank
		}
	}
	clear(unknown)
	return better
}

// tryRandomCut weighs one cut, drawn evenly between the node's lowest and highest ranks.
func (s *Search) tryRandomCut(ranks []uint8) bool {
	// In belowLowest, the unknown rank wraps round to the top.
	belowLowest, highest, least := 255, 0, 255
	for _, row := range s.Rows {
		rank := ranks[row]
		belowLowest, highest, least = min(belowLowest, int(rank-1)), max(highest, int(rank)), min(least, int(rank))
	}
	cut := 0
	if cuts := highest - belowLowest - 1; cuts > 0 {
		cut = belowLowest + 1 + s.rng.IntN(cuts)
	} else if least == highest {
		return false
	}
	unknown, left, labels, counts := s.byRank[:s.Classes], s.left, s.Labels, s.counts
	clear(left)
	for _, row := range s.Rows {
		if rank := int(ranks[row]); rank == 0 {
			unknown[labels[row]] += counts[row]
		} else {
			left[labels[row]] += counts[row] * int32(bit(rank <= cut))
		}
	}
	better := s.weigh(cut, unknown, sum(s.totals), least == 0)
	clear(unknown)
	return better
}
