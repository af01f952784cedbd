package streamforest

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/parley/parley/contracts"
)

// faint is a bump that noise often hides, so that trees grow deep.
func faint(c *contracts.Case, label int, rng *rand.Rand) {
	raise(c.Streams[30+rng.IntN(15):][:10], 0.8*float32(label))
}

// BenchmarkRecipes times training and one case at the size of the published corpus, and the default at a tenth and at ten times that.
func BenchmarkRecipes(b *testing.B) {
	for _, run := range []struct {
		recipe string
		cases  int
	}{{"default", 210}, {"default", 2101}, {"default", 21010}, {"basis", 2101}, {"pivot", 2101}} {
		b.Run(fmt.Sprint(run.recipe, "-", run.cases), func(b *testing.B) {
			data, c := draw(1, run.cases, 25, 60, faint), build(b, run.recipe, 0)
			var stored []byte
			b.Run("train", func(b *testing.B) {
				for b.Loop() {
					trained, _ := fit(b, c, data)
					stored = trained.Model
				}
				b.ReportMetric(float64(len(stored)), "model-bytes")
			})
			model, err := c.Load(data.Schema, stored)
			if err != nil {
				b.Skip("classify needs train to run too")
			}
			b.Run("classify", func(b *testing.B) {
				for i := 0; b.Loop(); i++ {
					model.Classify(data.Examples[i%run.cases].Case)
				}
			})
		})
	}
}
