package svm

import (
	"cmp"
	"context"

	"github.com/parley/parley/plugins/classifiers/internal/folds"
	"github.com/parley/parley/plugins/classifiers/internal/points"
	"github.com/parley/parley/plugins/classifiers/internal/simd"
)

// costs are tried in turn by the reduced solver, until one does not do clearly better than the last.
var costs = []float64{0.015, 0.04, 0.1, 0.3, 1, 3, 10, 30}

// clearGain is the share of the held-out loss that a higher cost must save. Less is within the noise between groups.
const clearGain = 0.02

// reach sets the default gamma: two cases at the mean squared distance have a kernel value of exp(-2 × reach).
const reach = 0.5

// layer scores each class from a row of numbers.
type layer struct {
	encoder *points.Encoder
	machine *machine
}

func (l layer) scores(rows [][]float32) simd.Matrix {
	return l.machine.scores(l.encoder.EncodeAll(rows))
}

// solver trains a machine on the cases outside a fold. Different folds may be trained at once.
type solver func(ctx context.Context, fold int, cost float64) (*machine, error)

// training is what the layers of one model are fitted with.
type training struct {
	classifier
	labels *points.Labels
	split  folds.Split
	seed   uint64
}

// fitted is a layer, with what cross-validation found on the way.
type fitted struct {
	layer
	// byFold are the machines that each lack one fold.
	byFold      []*machine
	calibration calibration
	loss        float64
}

func (t *training) fitLayer(ctx context.Context, rows [][]float32, use func(point int) bool) (*fitted, error) {
	encoder := points.NewEncoder(rows, t.labels.Weights, !t.likeLIBSVM(), use)
	x := encoder.EncodeAll(rows)
	gamma := 1 / float64(max(encoder.Inputs(), 1))
	if !t.likeLIBSVM() {
		gamma = reach / max(totalVariance(x), 1)
	}
	solve, candidates := t.newSolver(x, float32(cmp.Or(t.Gamma, gamma)))

	best, bestCost := &fitted{}, candidates[0]
	for i := 0; i < len(candidates) && t.split.Count > 0; i++ {
		next, err := t.crossValidate(ctx, solve, candidates[i], x)
		if err != nil {
			return nil, err
		}
		if i > 0 && next.loss > (1-clearGain)*best.loss {
			break
		}
		best, bestCost = next, candidates[i]
	}
	whole, err := solve(ctx, folds.None, bestCost)
	if err != nil {
		return nil, err
	}
	best.layer = layer{encoder, whole}
	if t.split.Count == 0 {
		best.calibration = plainCalibration(whole.classes)
	}
	return best, nil
}

// totalVariance is half the mean squared distance between two rows.
func totalVariance(x simd.Matrix) float64 {
	mean, squares := make([]float32, x.Cols), 0.0
	for i := range x.Rows {
		simd.AddScaled(mean, 1/float32(x.Rows), x.Row(i))
		squares += float64(simd.Dot(x.Row(i), x.Row(i)))
	}
	return squares/float64(x.Rows) - float64(simd.Dot(mean, mean))
}

// newSolver also gives the costs to choose from.
func (t *training) newSolver(x simd.Matrix, gamma float32) (solver, []float64) {
	exact := t.Solver == "smo" || t.Solver == "auto" && (t.likeLIBSVM() || t.families != nil && x.Rows <= exactCases)
	only := []float64{cmp.Or(t.C, 1)}
	switch {
	case exact:
		return t.exactSolver(x, gamma), only
	case t.C > 0 || t.split.Count == 0:
		return t.reducedSolver(x, gamma), only
	}
	return t.reducedSolver(x, gamma), costs
}

func (t *training) crossValidate(ctx context.Context, solve solver, cost float64, x simd.Matrix) (*fitted, error) {
	f := &fitted{byFold: make([]*machine, t.split.Count)}
	heldOut := simd.NewMatrix(x.Rows, len(t.labels.Seen))
	err := folds.Each(t.split.Count, func(fold int) (err error) {
		if f.byFold[fold], err = solve(ctx, fold, cost); err != nil {
			return err
		}
		held := t.split.Held(fold)
		scores := f.byFold[fold].scores(x.Gather(held))
		for i, row := range held {
			copy(heldOut.Row(row), scores.Row(i))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	f.calibration, f.loss = calibrate(heldOut, t.labels, !t.likeLIBSVM())
	return f, nil
}
