package text

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/optimize"

	"github.com/parley/parley/plugins/sdk"
	"github.com/parley/parley/plugins/sdk/compute"
)

// penalties pull each kind of weight toward zero, where the answer is the language models' own. So a few labels move it little.
var penalties = [...]float64{kindReading: 3, kindContext: 8, kindWord: 100}

const (
	// rarestWord is the fewest examples that a word must be in to get a weight.
	rarestWord = 5
	iterations = 80
)

// row is one example, with its inputs numbered.
type row struct {
	scores  []float32
	columns []int
	values  []float64
	label   int
	weight  float64
}

// regression is the penalised log loss of the rows.
type regression struct {
	rows    []row
	classes int
	// penalties and scales have a value for each column. Scaling the columns alike lets the optimiser converge quickly.
	penalties, scales []float64
}

func (m *model) fit(ctx context.Context, data *sdk.Dataset) error {
	if len(data.Examples) == 0 {
		return errors.New("there are no examples")
	}
	r := m.newRegression(data)
	var at, gradient []float64
	steps := 0
	result, err := optimize.Minimize(optimize.Problem{
		Func: func(x []float64) (loss float64) {
			at, gradient = append(at[:0], x...), make([]float64, len(x))
			return r.loss(x, gradient)
		},
		Grad: func(into, x []float64) {
			if !slices.Equal(at, x) {
				clear(gradient)
				r.loss(x, gradient)
			}
			copy(into, gradient)
			steps++
			data.Progress(min(1, float64(steps)/iterations))
		},
		Status: func() (optimize.Status, error) { return optimize.NotTerminated, ctx.Err() },
	}, make([]float64, len(r.scales)*r.classes), &optimize.Settings{MajorIterations: iterations, GradientThreshold: 1e-3}, &optimize.LBFGS{})
	// A line search that can get no further has reached the minimum as nearly as rounding allows.
	if result == nil || ctx.Err() != nil {
		return err
	}
	for i, x := range result.X {
		m.weights = append(m.weights, float32(x*r.scales[i/r.classes]))
	}
	return nil
}

func (m *model) newRegression(data *sdk.Dataset) *regression {
	r := &regression{rows: make([]row, len(data.Examples)), classes: len(m.schema.Classes)}
	inputs, counts := make([][]input, len(data.Examples)), map[uint32]int{}
	_ = compute.For(len(inputs), func(i int) error {
		example := data.Examples[i]
		e := m.gather(example.Case)
		defer spareEvidence.Put(e)
		r.rows[i], inputs[i] = row{scores: e.scores, label: int(example.Label), weight: example.Mass()}, slices.Collect(e.inputs(example.Case.Sensing))
		return nil
	})
	for i := range inputs {
		for _, in := range inputs[i] {
			counts[in.key]++
		}
	}
	var squares []float64
	for i := range r.rows {
		row := &r.rows[i]
		for _, in := range inputs[i] {
			if in.kind == kindWord && counts[in.key] < rarestWord {
				continue
			}
			column, known := m.columns[in.key]
			if !known {
				column, m.columns[in.key] = len(squares), len(squares)
				r.penalties, squares = append(r.penalties, penalties[in.kind]), append(squares, 0)
			}
			value := float64(in.value)
			row.columns, row.values = append(row.columns, column), append(row.values, value)
			squares[column] += row.weight * value * value
		}
	}
	// A class's probability has a variance of about 0.1, which gives each column's curvature.
	for column, sum := range squares {
		r.scales = append(r.scales, 1/math.Sqrt(r.penalties[column]+0.1*sum))
	}
	return r
}

// loss also fills in the gradient, which must be zero.
func (r *regression) loss(x, gradient []float64) (loss float64) {
	weights, p := make([]float64, len(x)), make([]float64, r.classes)
	for i := range x {
		weights[i] = x[i] * r.scales[i/r.classes]
		gradient[i] = r.penalties[i/r.classes] * weights[i]
		loss += gradient[i] * weights[i] / 2
	}
	for _, row := range r.rows {
		for class := range p {
			p[class] = float64(row.scores[class])
			for i, column := range row.columns {
				p[class] += row.values[i] * weights[column*r.classes+class]
			}
		}
		compute.Softmax(p)
		loss -= row.weight * math.Log(p[row.label])
		p[row.label]--
		for class, residual := range p {
			for i, column := range row.columns {
				gradient[column*r.classes+class] += row.weight * residual * row.values[i]
			}
		}
	}
	for i := range gradient {
		gradient[i] *= r.scales[i/r.classes]
	}
	return loss
}
