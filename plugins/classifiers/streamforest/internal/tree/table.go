package tree

import (
	"math"
	"slices"
)

// Column is one input's values over the training cases, as ranks.
type Column struct {
	// Edges ascend. A value above the first i of them has rank i+1.
	Edges []float32
	// Ranks has 0 for unknown.
	Ranks []uint8
}

// NewColumn places at most maxEdges edges, up to 254, between the values of a sample, which it reorders.
func NewColumn(sample []float32, maxEdges, rows int) Column {
	sample = slices.DeleteFunc(sample, func(v float32) bool { return v != v })
	slices.Sort(sample)
	c := Column{Ranks: make([]uint8, rows)}
	if len(sample) == 0 {
		return c
	}
	// The outer edges set apart rare values that the sample missed.
	c.Edges = append(c.Edges, math.Nextafter32(sample[0], -math.MaxFloat32))
	sample = slices.Compact(sample)
	gaps := len(sample) - 1
	for i, inner := 0, min(gaps, maxEdges-2); i < inner; i++ {
		at := (2*i + 1) * gaps / (2 * inner)
		middle := sample[at]/2 + sample[at+1]/2
		if middle >= sample[at+1] {
			middle = sample[at]
		}
		c.Edges = append(c.Edges, middle)
	}
	c.Edges = append(c.Edges, sample[gaps])
	return c
}

// NewEvenColumn ranks values between evenly spaced edges, which needs no sorting.
func NewEvenColumn(values []float32, edges int) Column {
	c := Column{Ranks: make([]uint8, len(values))}
	low, high := math.Inf(1), math.Inf(-1)
	for _, v := range values {
		if v == v {
			low, high = min(low, float64(v)), max(high, float64(v))
		}
	}
	step, perStep := (high-low)/float64(edges), 0.0
	if step > 0 {
		c.Edges, perStep = make([]float32, edges), 1/step
		for i := range c.Edges {
			c.Edges[i] = float32(low + (float64(i)+0.5)*step)
		}
	}
	for row, v := range values {
		if v == v {
			c.Ranks[row] = uint8((float64(v)-low)*perStep + 1.5)
		}
	}
	return c
}

// Set ranks the values of the rows from first on.
func (c *Column) Set(first int, values []float32) {
	ranks, edges := c.Ranks[first:][:len(values)], c.Edges
	clear(ranks)
	// All the values take each step of the binary search together, so that none waits for another's loads.
	for n := len(edges); n > 0; n /= 2 {
		step := (n + 1) / 2
		for i, v := range values {
			ranks[i] += uint8(step & -bit(v > edges[int(ranks[i])+step-1]))
		}
	}
	for i, v := range values {
		ranks[i] += uint8(bit(v == v))
	}
}

// Varies is false where no split can part two rows.
func (c *Column) Varies() bool {
	return slices.ContainsFunc(c.Ranks, func(rank uint8) bool { return rank != c.Ranks[0] })
}

// threshold is the value that parts the ranks up to cut from those above it.
func (c *Column) threshold(cut int) float32 {
	switch {
	case cut == 0:
		return -math.MaxFloat32
	case cut > len(c.Edges):
		return math.MaxFloat32
	}
	return c.Edges[cut-1]
}

// Table is what trees are grown on.
type Table struct {
	Columns []Column
	Classes int
	Labels  []int32
	// Masses are the rows' weights, with a mean of 1.
	Masses []float32
}

// split is a way to part rows by rank.
type split struct {
	column  int
	cut     int
	unknown Side
	gain    float64
}

// goesRight is 1 or 0.
func goesRight(rank uint8, cut int, unknown Side) int {
	// Subtracting 1 wraps the unknown rank round to the top.
	shift := bit(unknown == Right)
	return bit(int(rank-uint8(shift)) > cut-shift)
}

// part moves the rows that go left to the front, in order, and counts them. spare is as long as rows.
func part(rows, spare []int32, ranks []uint8, cut int, unknown Side) int {
	left, right := 0, 0
	for _, row := range rows {
		side := goesRight(ranks[row], cut, unknown)
		rows[left], spare[right] = row, row
		left, right = left+1-side, right+side
	}
	copy(rows[left:], spare[:right])
	return left
}
