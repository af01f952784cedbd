// Package tree grows decision trees on a table of ranked values, as a forest or by boosting, and evaluates them.
package tree

import (
	"errors"
	"math"
	"slices"
)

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

// step is a node made ready to walk.
type step struct {
	input     int32
	threshold float32
	// next is the left child, the right one, and where an unknown value goes: the node itself for Both.
	// All of a leaf's lead to itself.
	next [3]int32
}

// Ensemble evaluates a sum of trees.
type Ensemble struct {
	roots   []int32
	steps   []step
	inputs  int
	classes int
	// values has every node's answer; that of a split is the mean of its sides.
	values []float32
}

var errMalformed = errors.New("a tree is malformed")

// Compile checks trees and makes them ready to evaluate.
func (t *Trees) Compile(inputs, classes int) (*Ensemble, error) {
	if len(t.Nodes)*classes > 2*len(t.Leaves) {
		return nil, errMalformed
	}
	e := &Ensemble{steps: make([]step, len(t.Nodes)), inputs: inputs, classes: classes, values: make([]float32, len(t.Nodes)*classes)}
	leaves := t.Leaves
	// Read backwards, a split's children are the two latest subtrees, and what is left over are the roots.
	for i := int32(len(t.Nodes)) - 1; i >= 0; i-- {
		node, top := t.Nodes[i], len(e.roots)
		e.steps[i] = step{input: node.Input, threshold: node.Threshold, next: [3]int32{i, i, i}}
		switch {
		case node.Input == Leaf && len(leaves) >= classes:
			copy(e.value(i), leaves[len(leaves)-classes:])
			leaves = leaves[:len(leaves)-classes]
		case node.Input >= 0 && int(node.Input) < inputs && node.Unknown <= Both && top >= 2:
			next := [3]int32{e.roots[top-1], e.roots[top-2], i}
			next[Both] = next[node.Unknown]
			e.steps[i].next, e.roots = next, e.roots[:top-2]
			right := float32(node.RightShare) / 255
			for k := range classes {
				e.value(i)[k] = (1-right)*e.value(next[Left])[k] + right*e.value(next[Right])[k]
			}
		default:
			return nil, errMalformed
		}
		e.roots = append(e.roots, i)
	}
	if len(leaves) > 0 {
		return nil, errMalformed
	}
	return e, nil
}

func (e *Ensemble) value(node int32) []float32 { return e.values[int(node)*e.classes:][:e.classes] }

// Add adds the trees' answers to sum. An input past the end of values is asked of measure.
func (e *Ensemble) Add(sum, values []float32, measure func(input int) float32) {
	if len(values) >= max(1, e.inputs) {
		e.addAbreast(sum, values)
		return
	}
	for _, at := range e.roots {
		for s := &e.steps[at]; s.input != Leaf; s = &e.steps[at] {
			var v float32
			if int(s.input) < len(values) {
				v = values[s.input]
			} else {
				v = measure(int(s.input))
			}
			if v == v {
				at = s.next[bit(v > s.threshold)]
			} else if s.next[Both] != at {
				at = s.next[Both]
			} else {
				break
			}
		}
		for k, v := range e.value(at) {
			sum[k] += v
		}
	}
}

// abreast is how many trees are walked together.
const abreast = 256

// addAbreast goes down many trees a level at a time. One tree's steps wait for each other's loads, and those of
// different trees do not. The answers are added in the same order as by Add, so the sum is the same to the bit.
func (e *Ensemble) addAbreast(sum, values []float32) {
	var at [abreast]int32
	var walking [abreast]uint8
	for roots := range slices.Chunk(e.roots, abreast) {
		for tree, root := range roots {
			at[tree], walking[tree] = root, uint8(tree)
		}
		for left := len(roots); left > 0; {
			left = descend(e.steps, values, &at, &walking, left)
		}
		for k, total := range sum[:e.classes] {
			for _, end := range at[:len(roots)] {
				total += e.values[int(end)*e.classes+k]
			}
			sum[k] = total
		}
	}
}

// descend takes one step in each of the first walking trees, and keeps those that moved. It has no branch to mispredict.
func descend(steps []step, values []float32, at *[abreast]int32, walking *[abreast]uint8, left int) (moved int) {
	for _, tree := range walking[:left] {
		from := at[tree]
		s := &steps[from]
		v := values[s.input&^(s.input>>31)] // A leaf reads input 0, and stays whatever that is.
		at[tree] = s.next[bit(v > s.threshold)+2*bit(v != v)]
		walking[uint8(moved)] = tree
		moved += bit(at[tree] != from)
	}
	return moved
}

// bit compiles to a flag read, where a branch would often be mispredicted.
func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}
