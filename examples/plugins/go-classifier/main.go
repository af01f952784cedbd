// Command example is a Parley classifier: naive Bayes over whether each point is above its mean.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"slices"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/plugins/sdk"
)

func main() {
	sdk.Serve(sdk.NewClassifier("example", "Naive Bayes over whether each point is above its mean.",
		func(o options) (sdk.Classifier, error) { return bayes{o}, nil }))
}

// options are set under `options:` in the config, which is checked against these tags.
type options struct {
	Smoothing float64 `option:"smoothing" default:"1" min:"0.001" doc:"Added to every count."`
}

type bayes struct{ options }

// Needs could ask for streams or audio. Points and text always come.
func (bayes) Needs() *contracts.Needs { return nil }

type model struct {
	Means []float64
	// Mass is the weight of the examples of each class.
	Mass []float64
	// Sides is, for each point and class, the weight at or below the mean, and above it.
	Sides [][][2]float64
}

// side is false for an unknown value, which is NaN.
func (m *model) side(point int, value float32) (int, bool) {
	if float64(value) > m.Means[point] {
		return 1, true
	}
	return 0, !math.IsNaN(float64(value))
}

func (b bayes) Train(_ context.Context, data *sdk.Dataset) (*sdk.Trained, error) {
	classes := len(data.Schema.Classes)
	m := &model{Mass: slices.Repeat([]float64{b.Smoothing}, classes)}
	for _, example := range data.Examples {
		m.Mass[example.Label] += example.Mass()
	}
	for point := range data.Schema.Points {
		m.Means = append(m.Means, mean(data.Examples, point))
		sides := slices.Repeat([][2]float64{{b.Smoothing, b.Smoothing}}, classes)
		for _, example := range data.Examples {
			if side, known := m.side(point, example.Case.Points[point]); known {
				sides[example.Label][side] += example.Mass()
			}
		}
		m.Sides = append(m.Sides, sides)
	}
	saved, err := json.Marshal(m)
	return &sdk.Trained{Model: saved}, err
}

func mean(examples []*contracts.Example, point int) float64 {
	sum, known := 0.0, 0.0
	for _, example := range examples {
		if value := float64(example.Case.Points[point]); !math.IsNaN(value) {
			sum, known = sum+value, known+1
		}
	}
	return sum / max(known, 1)
}

func (bayes) Load(schema *contracts.Schema, saved []byte) (sdk.Model, error) {
	m := &model{}
	if err := json.Unmarshal(saved, m); err != nil {
		return nil, err
	}
	if len(m.Mass) != len(schema.Classes) || len(m.Means) != len(schema.Points) {
		return nil, errors.New("the model was trained for other classes or points")
	}
	return m, nil
}

// Classify returns the probability of each class.
func (m *model) Classify(c *contracts.Case) []float32 {
	scores := make([]float64, len(m.Mass))
	for class := range scores {
		scores[class] = math.Log(m.Mass[class])
		for point, value := range c.Points {
			if side, known := m.side(point, value); known {
				sides := m.Sides[point][class]
				scores[class] += math.Log(sides[side] / (sides[0] + sides[1]))
			}
		}
	}
	best, total := slices.Max(scores), 0.0
	for _, score := range scores {
		total += math.Exp(score - best)
	}
	p := make([]float32, len(scores))
	for class, score := range scores {
		p[class] = float32(math.Exp(score-best) / total)
	}
	return p
}
