package svm

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/parley/parley/plugins/classifiers/internal/simd"
)

const (
	maxEpochs = 30
	// enoughGain is the share of the dual objective below which an epoch's gain ends the descent.
	enoughGain = 2e-3
)

// reducedSolver trains a squared-hinge machine for each class against the rest, over a fixed set of centres.
// In their basis the machine is linear, so time grows with the cases, and the model does not.
func (t *training) reducedSolver(x simd.Matrix, gamma float32) solver {
	b := newBasis(x, t.Budget, gamma, rand.New(rand.NewPCG(t.seed, 1)))
	features, classes := b.project(x), len(t.labels.Seen)
	// Each fold goes on from its solution for the last cost.
	descents := make([]*descent, t.split.Count+1)
	return func(ctx context.Context, fold int, cost float64) (*machine, error) {
		m := &machine{kernel: b.kernel, classes: classes, duels: classes <= 2}
		functions := functionCount(classes, m.duels)
		if descents[fold+1] == nil {
			descents[fold+1] = t.newDescent(features, functions, fold)
		}
		d := descents[fold+1]
		for range maxEpochs {
			if d.epoch(float32(cost)) < enoughGain || ctx.Err() != nil {
				break
			}
		}
		m.coefficients, m.biases = b.coefficients(d.weights), make([]float32, functions)
		return m, ctx.Err()
	}
}

// descent is dual coordinate descent for linear SVMs (Hsieh et al. 2008). The functions share each pass over the cases.
type descent struct {
	features simd.Matrix
	labels   []int
	masses   []float32
	order    []int
	random   *rand.Rand
	// weights has a row for each function, and multipliers one for each case.
	weights, multipliers simd.Matrix
}

func (t *training) newDescent(features simd.Matrix, functions, fold int) *descent {
	d := &descent{
		features: features, labels: t.labels.Of, masses: t.labels.Weights, random: rand.New(rand.NewPCG(t.seed, uint64(fold+3))),
		weights: simd.NewMatrix(functions, features.Cols), multipliers: simd.NewMatrix(features.Rows, functions),
	}
	for i, of := range t.split.Of {
		if of != fold {
			d.order = append(d.order, i)
		}
	}
	return d
}

// epoch visits each case once, and returns what that gained as a share of the objective.
func (d *descent) epoch(cost float32) float64 {
	d.random.Shuffle(len(d.order), func(i, j int) { d.order[i], d.order[j] = d.order[j], d.order[i] })
	var gain, objective float64
	for _, i := range d.order {
		x, multipliers := d.features.Row(i), d.multipliers.Row(i)
		softness := 1 / (2 * cost * d.masses[i])
		bend := simd.Dot(x, x) + softness
		for function, multiplier := range multipliers {
			var sign float32 = -1
			if d.labels[i] == function {
				sign = 1
			}
			weights := d.weights.Row(function)
			slope := sign*simd.Dot(weights, x) - 1 + softness*multiplier
			if by := max(-multiplier, -slope/bend); by != 0 {
				multipliers[function] += by
				simd.AddScaled(weights, sign*by, x)
				gain -= float64(by * (slope + bend*by/2))
			}
			// At the optimum the objective is half the sum of the multipliers.
			objective += float64(multipliers[function]) / 2
		}
	}
	return gain / max(objective, math.SmallestNonzeroFloat32)
}
