package tree

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
)

// Search finds the best split of one node after another.
type Search struct {
	*Table
	// Rows are the node's.
	Rows []int32
	// Settle is set by a source whose own ranks are the best so far. Given the last rank that goes left, it returns the
	// node's input and threshold, and the ranks of a Column with that one edge.
	Settle func(cut int) (input int32, threshold float32, ranks []uint8)

	rng   *rand.Rand
	extra bool
	// counts is how often each of the table's rows is in the tree's sample.
	counts []int32
	// xlogx is n log n for each count.
	xlogx []float32
	// members describes Rows; totals counts their classes, and total all of them.
	members      []member
	totals, left []int32
	total        int32
	// byRank counts each class of each rank. It is all zeros between candidates.
	byRank []int32
	best   split
	spare  []int32
	tree   Grown
}

type member struct{ row, label, count int32 }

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

// Narrow has the node's splits weighed on the given rows only. It comes before any is tried.
func (s *Search) Narrow(rows []int32) {
	s.Rows, s.members = rows, s.members[:0]
	clear(s.totals)
	for _, row := range rows {
		s.totals[s.Labels[row]] += s.counts[row]
		s.members = append(s.members, member{row, s.Labels[row], s.counts[row]})
	}
	s.total = sum(s.totals)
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
func (s *Search) purity() float64 {
	var purity float32
	for k, n := range s.left {
		purity += s.xlogx[n] + s.xlogx[s.totals[k]-n]
	}
	count := sum(s.left)
	return float64(purity - s.xlogx[count] - s.xlogx[s.total-count])
}

// keep makes a cut the best so far, if it is.
func (s *Search) keep(cut int, unknown Side, purity float64) bool {
	better := purity > s.best.gain
	if better {
		s.best = split{cut: cut, unknown: unknown, gain: purity}
	}
	return better
}

// TryRanks weighs every cut of some ranks, with 0 for unknown, and says whether one is the best so far.
func (s *Search) TryRanks(ranks []uint8) (better bool) {
	var occupied [4]uint64
	classes, byRank := s.Classes, s.byRank
	for _, m := range s.members {
		rank := ranks[m.row]
		byRank[int(rank)*classes+int(m.label)] += m.count
		occupied[rank>>6] |= 1 << (rank & 63)
	}
	var list [256]uint8
	n := 0
	for word, set := range occupied {
		for ; set != 0; set &= set - 1 {
			list[uint8(n)] = uint8(word<<6 + bits.TrailingZeros64(set))
			n++
		}
	}
	if list[0] == 0 {
		better = s.sweep(list[1:n], Right)
		better = s.sweep(list[:n], Left) || better
	} else {
		better = s.sweep(list[:n], Both)
	}
	for _, m := range s.members {
		byRank[int(ranks[m.row])*classes+int(m.label)] = 0
	}
	return better
}

// sweep moves one rank after another to the left, and keeps the best cut, midway between two of them.
func (s *Search) sweep(ranks []uint8, unknown Side) bool {
	if len(ranks) < 2 {
		return false
	}
	// Class by class, the running count stays in a register.
	var sums [256]struct {
		purity float32
		count  int32
	}
	xlogx, classes, cuts := s.xlogx, s.Classes, ranks[:len(ranks)-1]
	for k, total := range s.totals {
		if total == 0 {
			continue
		}
		byRank, left := s.byRank[k:], int32(0)
		for i, rank := range cuts {
			left += byRank[int(rank)*classes]
			at := &sums[uint8(i)]
			at.purity += xlogx[left] + xlogx[total-left]
			at.count += left
		}
	}
	best, purest := -1, float32(s.best.gain)
	for i, at := range sums[:len(cuts)] {
		if purity := at.purity - xlogx[at.count] - xlogx[s.total-at.count]; purity > purest {
			best, purest = i, purity
		}
	}
	if best < 0 {
		return false
	}
	// Unknown alone on the left is cut 0, which takes no known value with it.
	return s.keep((int(ranks[best])+int(ranks[best+1])-1)/2*bit(ranks[best] > 0), unknown, float64(purest))
}

// tryRandomCut weighs one cut, drawn evenly between the node's lowest and highest ranks.
func (s *Search) tryRandomCut(ranks []uint8) (better bool) {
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
	try := func(unknown Side) bool {
		left := s.left
		clear(left)
		for _, m := range s.members {
			left[m.label] += m.count * int32(1-goesRight(ranks[m.row], cut, unknown))
		}
		return s.keep(cut, unknown, s.purity())
	}
	if least > 0 {
		return try(Both)
	}
	better = cut > 0 && try(Right)
	return try(Left) || better
}
