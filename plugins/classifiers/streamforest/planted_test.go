package streamforest

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/plugins/classifiers/internal/learnertest"
	"github.com/parley/parley/plugins/sdk"
)

const (
	frames = 30
	few    = 200
	many   = fewCases + 100
)

// variants covers every recipe, and ours at both its sizes.
var variants = []struct {
	recipe string
	cases  int
}{{"default", few}, {"default", many}, {"all", few}, {"basis", few}, {"pivot", few}, {"basic", few}, {"expert", few}}

func eachVariant(t *testing.T, test func(t *testing.T, recipe string, cases int)) {
	for _, v := range variants {
		t.Run(fmt.Sprint(v.recipe, v.cases), func(t *testing.T) { test(t, v.recipe, v.cases) })
	}
}

func bothSizes(t *testing.T, test func(t *testing.T, cases int)) {
	for _, cases := range []int{few, many} {
		t.Run(fmt.Sprint(cases), func(t *testing.T) { test(t, cases) })
	}
}

func build(t testing.TB, recipe string, trees int) sdk.Classifier {
	c, err := New(Options{Recipe: recipe, Trees: trees, PivotSample: 100})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// plant writes a label into a case of noise.
type plant func(c *contracts.Case, label int, rng *rand.Rand)

// draw makes cases of two classes, with a basic and an expert point, and streams of normal noise.
func draw(seed uint64, cases, streams, frames int, plant plant) *sdk.Dataset {
	data := &sdk.Dataset{Seed: seed, Schema: &contracts.Schema{
		Classes: []string{"no", "yes"}, Points: []*contracts.Point{{Name: "basic"}, {Name: "expert", Expert: true}},
	}}
	for s := range streams {
		data.Schema.Streams = append(data.Schema.Streams, &contracts.Stream{Name: fmt.Sprint("s", s), Frames: uint32(frames), Rate: 10})
	}
	rng := rand.New(rand.NewPCG(seed, 7))
	for range cases {
		values := make([]float32, 2+streams*frames)
		for i := range values {
			values[i] = float32(rng.NormFloat64())
		}
		c, label := &contracts.Case{Points: values[:2:2], Streams: values[2:]}, rng.IntN(2)
		plant(c, label, rng)
		data.Examples = append(data.Examples, &contracts.Example{Case: c, Label: uint32(label)})
	}
	return data
}

func raise(values []float32, by float32) {
	for i := range values {
		values[i] += by
	}
}

// bump raises frames 18 to 23 of the second stream.
func bump(c *contracts.Case, label int, _ *rand.Rand) {
	raise(c.Streams[frames+18:frames+24], 3*float32(label))
}

func fit(t testing.TB, c sdk.Classifier, data *sdk.Dataset) (*sdk.Trained, sdk.Model) {
	t.Helper()
	trained, err := c.Train(t.Context(), data)
	if err != nil {
		t.Fatal(err)
	}
	model, err := c.Load(data.Schema, trained.Model)
	if err != nil {
		t.Fatal(err)
	}
	return trained, model
}

func slow(t *testing.T) {
	if testing.Short() {
		t.Skip("trains many models")
	}
}

// expect checks whether a recipe finds what was planted, on cases that it has not seen.
func expect(t *testing.T, finds bool, recipe string, cases int, plant plant) {
	t.Helper()
	slow(t)
	_, model := fit(t, build(t, recipe, 40), draw(1, cases, 3, frames, plant))
	if got := learnertest.Accuracy(model, draw(2, 400, 3, frames, plant)); finds && got < 0.9 || !finds && got > 0.62 {
		t.Errorf("accuracy %.2f, where finding it is %v", got, finds)
	}
}
