package tree

import (
	"math/rand/v2"
)

const (
	// blockWidth columns share a word, so that one load serves as many histograms.
	blockWidth = 8
	// A histogram has a bin for unknown and 15 for values. Their borders move from tree to tree, in steps of 1/16 of a bin.
	bins       = 16
	firstCode  = 16
	codeRange  = 223
	everyByte  = 0x0101010101010101
	maxSampled = 1 << 13
)

// Packed is a table laid out for boosting.
type Packed struct {
	*Table
	blocks []block
}

// block holds a byte of each of its columns for each row: the rank, stretched over all the bins.
type block struct {
	columns []int
	codes   []uint64
}

func (c *Column) code(rank int) int {
	if rank == 0 {
		return 0
	}
	return firstCode + (rank-1)*codeRange/max(1, len(c.Edges))
}

// Pack deals the given columns to blocks at random.
func (t *Table) Pack(columns []int, rng *rand.Rand) *Packed {
	p := &Packed{Table: t, blocks: make([]block, (len(columns)+blockWidth-1)/blockWidth)}
	for i, pick := range rng.Perm(len(columns)) {
		b, column := &p.blocks[i/blockWidth], &t.Columns[columns[pick]]
		if b.codes == nil {
			b.codes = make([]uint64, len(t.Labels))
		}
		var codes [256]uint64
		for rank := range len(column.Edges) + 2 {
			codes[rank] = uint64(column.code(rank)) << (8 * len(b.columns))
		}
		for row, rank := range column.Ranks {
			b.codes[row] |= codes[rank]
		}
		b.columns = append(b.columns, columns[pick])
	}
	return p
}

// tally packs sums over rows into one integer, so that a single addition updates a bin: from the top, the residual
// along two directions and the curvature. A row adds at most 127 to each, and a tree samples at most maxSampled rows.
type tally int64

const laneBits = 21

func newTally(u, v, curvature int) tally { return tally(u<<(2*laneBits) + v<<laneBits + curvature) }

func (t tally) curvature() int64 { return int64(t) & (1<<laneBits - 1) }

// merit is the squared residual over the damped curvature, as a fraction.
func (t tally) merit(damping float64) (squares, curvature float64) {
	both := int64(t) >> laneBits
	v := both << (64 - laneBits) >> (64 - laneBits)
	u := (both - v) >> laneBits
	return float64(u*u + v*v), float64(t.curvature()) + damping
}

type histogram [blockWidth][bins]tally

// fill adds up the rows' tallies, with the bins' borders moved by phase.
func (h *histogram) fill(codes []uint64, phase uint64, rows []int32, tallies []tally) {
	*h = histogram{}
	phase *= everyByte
	for _, row := range rows {
		word, t := codes[row]+phase, tallies[row]
		h[0][word>>4&15] += t
		h[1][word>>12&15] += t
		h[2][word>>20&15] += t
		h[3][word>>28&15] += t
		h[4][word>>36&15] += t
		h[5][word>>44&15] += t
		h[6][word>>52&15] += t
		h[7][word>>60] += t
	}
}

func (h *histogram) subtract(other *histogram) {
	for column := range h {
		for bin := range bins {
			h[column][bin] -= other[column][bin]
		}
	}
}

// bestCut raises best to the highest merit of two sides that a column's bins offer, and says whether it did.
// The cut is then the last bin on the left.
func bestCut(column *[bins]tally, total tally, damping float64, least int64, best *split) bool {
	found, missing := false, column[0]
	for side := Left; side == Left || side == Right && missing != 0; side++ {
		left := missing * tally(1-side)
		for bin := range bins - 1 {
			if bin > 0 {
				if column[bin] == 0 {
					continue
				}
				left += column[bin]
			}
			right := total - left
			if left.curvature() < least {
				continue
			}
			if right.curvature() < least {
				break
			}
			a, x := left.merit(damping)
			b, y := right.merit(damping)
			if a*y+b*x > best.gain*x*y {
				found, best.cut, best.unknown, best.gain = true, bin, side, a/x+b/y
				if missing == 0 {
					best.unknown = Both
				}
			}
		}
	}
	return found
}
