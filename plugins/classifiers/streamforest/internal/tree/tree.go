// Package tree grows decision trees on a table of ranked values, as a forest or by boosting, and evaluates them.
package tree

import "math"

// Leaf is the Input of a node that does not split.
const Leaf = -1

// Side says where a node sends an unknown value.
type Side uint8

// Models store these numbers.
const (
	Left Side = iota
	Right
	// Both is for a node that met no unknown value in training: the answer is then the mean of its two sides.
	Both
)

// Node sends a value above its threshold to the right. Its fields are stored in models as they are.
type Node struct {
	Input     int32
	Threshold float32
	Unknown   Side
	// RightShare is the part of the training cases that went right, in 255ths.
	RightShare uint8
}

// Trees is a sum of trees, each in preorder.
type Trees struct {
	Nodes []Node
	// Leaves holds a value for each class of each leaf, in order.
	Leaves []float32
}

// Grown is trees, with what each node gained in training.
type Grown struct {
	Trees
	Gains []float32
}

func (g *Grown) add(node Node, gain float64) {
	g.Nodes, g.Gains = append(g.Nodes, node), append(g.Gains, float32(gain))
}

// Append adds other trees to the sum.
func (g *Grown) Append(other *Grown) {
	g.Nodes, g.Gains = append(g.Nodes, other.Nodes...), append(g.Gains, other.Gains...)
	g.Leaves = append(g.Leaves, other.Leaves...)
}

// Shorten multiplies values and keeps their eight leading bits, so that models compress well.
func Shorten(values []float32, factor float64) {
	for i, v := range values {
		values[i] = math.Float32frombits((math.Float32bits(v*float32(factor)) + 1<<15) &^ (1<<16 - 1))
	}
}

// Renumber replaces each input by its entry in index.
func (t *Trees) Renumber(index []int32) {
	for i := range t.Nodes {
		if node := &t.Nodes[i]; node.Input != Leaf {
			node.Input = index[node.Input]
		}
	}
}

func share(right, all float64) uint8 { return uint8(math.Round(255 * right / all)) }

// bit compiles to a flag read, where a branch would often be mispredicted.
func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}
