package tree

import (
	"errors"
	"math"
	"slices"
)

// step is a node made ready to walk.
type step struct {
	input     int32
	threshold float32
	// left is followed by the right child. unknown is where an unknown value goes: the node itself for Both.
	// A leaf reads input 0, and leads to itself whatever that is.
	left, unknown int32
}

// Ensemble evaluates a sum of trees. Its nodes lie level by level, the roots first, so that a walk down all the trees
// reads memory in order: a live model is seldom in the cache.
type Ensemble struct {
	steps        []step
	trees, depth int
	inputs       int
	classes      int
	// values has every node's answer; that of a split is the mean of its sides.
	values []float32
}

var errMalformed = errors.New("a tree is malformed")

// Compile checks trees and makes them ready to evaluate.
func (t *Trees) Compile(inputs, classes int) (*Ensemble, error) {
	order, rights, values, err := t.link(inputs, classes)
	if err != nil {
		return nil, err
	}
	e := &Ensemble{steps: make([]step, len(t.Nodes)), trees: len(order), inputs: inputs, classes: classes, values: make([]float32, 0, len(values))}
	order = slices.Grow(order, len(t.Nodes))
	for at, levelEnd := 0, len(order); at < len(order); at++ {
		if at == levelEnd {
			e.depth, levelEnd = e.depth+1, len(order)
		}
		stored, self, left := order[at], int32(at), int32(len(order))
		e.values = append(e.values, values[int(stored)*classes:][:classes]...)
		if node := t.Nodes[stored]; node.Input == Leaf {
			e.steps[at] = step{0, float32(math.Inf(1)), self, self}
		} else {
			e.steps[at] = step{node.Input, node.Threshold, left, [...]int32{Left: left, Right: left + 1, Both: self}[node.Unknown]}
			order = append(order, stored+1, rights[stored])
		}
	}
	return e, nil
}

// link finds the roots, last first, and each node's right child and answer.
func (t *Trees) link(inputs, classes int) (roots, rights []int32, values []float32, err error) {
	if len(t.Nodes)*classes > 2*len(t.Leaves) {
		return nil, nil, nil, errMalformed
	}
	rights, values = make([]int32, len(t.Nodes)), make([]float32, len(t.Nodes)*classes)
	value := func(node int32) []float32 { return values[int(node)*classes:][:classes] }
	leaves := t.Leaves
	// Read backwards, a split's children are the two latest subtrees, and what is left over are the roots.
	for i := int32(len(t.Nodes)) - 1; i >= 0; i-- {
		switch node, top := t.Nodes[i], len(roots); {
		case node.Input == Leaf && len(leaves) >= classes:
			copy(value(i), leaves[len(leaves)-classes:])
			leaves = leaves[:len(leaves)-classes]
		case node.Input >= 0 && int(node.Input) < inputs && node.Unknown <= Both && top >= 2:
			rights[i], roots = roots[top-2], roots[:top-2]
			right := float32(node.RightShare) / 255
			for k := range classes {
				value(i)[k] = (1-right)*value(i + 1)[k] + right*value(rights[i])[k]
			}
		default:
			return nil, nil, nil, errMalformed
		}
		roots = append(roots, i)
	}
	if len(leaves) > 0 {
		return nil, nil, nil, errMalformed
	}
	return roots, rights, values, nil
}

// next has no branch to mispredict.
func (s step) next(v float32) int32 {
	next := s.left
	if v > s.threshold {
		next++
	}
	if v != v {
		next = s.unknown
	}
	return next
}

// Add adds the trees' answers to sum. If there are no values, each input is asked of measure as it is needed.
func (e *Ensemble) Add(sum, values []float32, measure func(input int) float32) {
	if len(values) >= max(1, e.inputs) {
		e.addAbreast(sum, values)
		return
	}
	for at := range int32(e.trees) {
		for from := int32(-1); at != from && e.steps[at].left != at; {
			from, at = at, e.steps[at].next(measure(int(e.steps[at].input)))
		}
		for k, v := range e.values[int(at)*e.classes:][:e.classes] {
			sum[k] += v
		}
	}
}

// abreast is how many trees are walked together.
const abreast = 512

// addAbreast goes down many trees a level at a time. One tree's steps wait for each other's loads, and those of
// different trees do not. The answers are added in the same order as by Add, so the sum is the same to the bit.
func (e *Ensemble) addAbreast(sum, values []float32) {
	var places [abreast]int32
	for first := 0; first < e.trees; first += abreast {
		at := places[:min(abreast, e.trees-first)]
		for tree := range at {
			at[tree] = int32(first + tree)
		}
		for range e.depth {
			descend(e.steps, values, at)
		}
		for k, total := range sum[:e.classes] {
			for _, end := range at {
				total += e.values[int(end)*e.classes+k]
			}
			sum[k] = total
		}
	}
}

// descend takes one step in each tree.
//
//go:noinline
func descend(steps []step, values []float32, at []int32) {
	for tree, from := range at {
		s := steps[from]
		at[tree] = s.next(values[s.input])
	}
}
