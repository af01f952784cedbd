package streamforest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/plugins/classifiers/internal/learnertest"
	"github.com/parley/parley/plugins/sdk"
)

func TestEachRecipeReadsOnlyItsOwnInputs(t *testing.T) {
	eachVariant(t, func(t *testing.T, recipe string, cases int) {
		readsStreams := recipe != "basic" && recipe != "expert"
		if build(t, recipe, 0).Needs().Streams != readsStreams {
			t.Error("Needs is wrong about streams")
		}
		expect(t, readsStreams, recipe, cases, bump)
		for point, reads := range []bool{true, recipe == "all" || recipe == "expert"} {
			expect(t, reads, recipe, cases, func(c *contracts.Case, label int, _ *rand.Rand) { c.Points[point] += 8 * float32(label) })
		}
	})
}

func TestWindowsFollowTheOnset(t *testing.T) {
	// The stream is high or low in runs of three frames, and only the run before the onset tells the class.
	atOnset := func(c *contracts.Case, label int, rng *rand.Rand) {
		for i := 0; i < frames; i += 3 {
			raise(c.Streams[i:i+3], 6*float32(rng.IntN(2)))
		}
		start := 3 * (1 + rng.IntN(frames/3-1))
		c.Onset = (float32(frames-1-start) + 0.5) / 10
		copy(c.Streams[start-3:], slices.Repeat([]float32{6 * float32(label)}, 3))
	}
	expect(t, true, "default", many, atOnset)
}

func TestSplitsAcrossTwoStreams(t *testing.T) {
	together := func(c *contracts.Case, label int, _ *rand.Rand) {
		for i, v := range c.Streams[:frames] {
			c.Streams[frames+i] = 0.5*c.Streams[frames+i] + v*float32(2*label-1)
		}
	}
	bothSizes(t, func(t *testing.T, cases int) { expect(t, true, "default", cases, together) })
}

func TestUnknownFramesAndUnequalLengths(t *testing.T) {
	for _, v := range variants[:5] {
		expect(t, true, v.recipe, v.cases, func(c *contracts.Case, label int, rng *rand.Rand) {
			bump(c, label, rng)
			padding := rng.IntN(15)
			for i := range c.Streams {
				if i%frames < padding || rng.IntN(10) == 0 {
					c.Streams[i] = learnertest.Unknown
				}
			}
		})
		expect(t, true, v.recipe, v.cases, func(c *contracts.Case, label int, _ *rand.Rand) {
			raise(c.Streams[:frames*label], learnertest.Unknown)
		})
	}
}

func TestWeightsCount(t *testing.T) {
	eachVariant(t, func(t *testing.T, recipe string, cases int) {
		data := draw(1, cases, 1, frames, func(c *contracts.Case, _ int, _ *rand.Rand) { clear(c.Points); clear(c.Streams) })
		var masses [2]float32
		for _, example := range data.Examples {
			example.Weight = 1 + 3*float32(example.Label)
			masses[example.Label] += example.Weight
		}
		_, model := fit(t, build(t, recipe, 40), data)
		if got, want := model.Classify(data.Examples[0].Case)[1], masses[1]/(masses[0]+masses[1]); math.Abs(float64(got-want)) > 0.03 {
			t.Errorf("got %.2f for a class with %.2f of the weight", got, want)
		}
	})
}

// Copies of a case share its group. Folds that parted them would reward learning the noise by heart.
func TestGroupsKeepNoiseFromLookingUseful(t *testing.T) {
	slow(t)
	bothSizes(t, func(t *testing.T, cases int) {
		noise := func(*contracts.Case, int, *rand.Rand) {}
		confidence := func(group func(i int) string) (mean float32) {
			const draws, unseen = 4, 100
			for seed := range uint64(draws) {
				data := draw(10+seed, cases/4, 3, frames, noise)
				for i, example := range data.Examples {
					example.Group = group(i)
				}
				data.Examples = slices.Repeat(data.Examples, 4)
				_, model := fit(t, build(t, "default", 40), data)
				for _, example := range draw(2, unseen, 3, frames, noise).Examples {
					mean += slices.Max(model.Classify(example.Case)) / (draws * unseen)
				}
			}
			return mean
		}
		alone, grouped := confidence(func(int) string { return "" }), confidence(func(i int) string { return fmt.Sprint(i % 10) })
		if grouped > alone-0.1 {
			t.Errorf("mean confidence on noise is %.2f with groups, and %.2f without", grouped, alone)
		}
	})
}

func TestStreamsThatNeverArriveLeaveTheModelUnsure(t *testing.T) {
	slow(t)
	eachVariant(t, func(t *testing.T, recipe string, cases int) {
		_, model := fit(t, build(t, recipe, 40), draw(1, cases, 3, frames, bump))
		if p := model.Classify(&contracts.Case{}); math.Abs(float64(p[0])-0.5) > 0.15 {
			t.Errorf("got %v from nothing", p)
		}
	})
}

func checkDistribution(t testing.TB, model sdk.Model, schema *contracts.Schema) {
	t.Helper()
	for _, value := range []float32{0, 1, learnertest.Unknown, float32(math.Inf(1)), -math.MaxFloat32} {
		filled := func(n int) []float32 { return slices.Repeat([]float32{value}, n) }
		for _, c := range []*contracts.Case{
			nil, {Points: filled(1), Streams: filled(1)}, {Points: filled(len(schema.Points)), Streams: filled(schema.StreamValues()), Onset: value},
		} {
			p := model.Classify(c)
			if len(p) != 2 || !(slices.Min(p) >= 0 && math.Abs(float64(p[0]+p[1])-1) < 1e-4) {
				t.Fatalf("a case of %v gives %v", value, p)
			}
		}
	}
}

func TestPoorStreamsDoNoHarm(t *testing.T) {
	for _, value := range []float32{7, learnertest.Unknown, float32(math.Inf(-1)), math.MaxFloat32} {
		for _, v := range variants[:5] {
			spoilt := func(c *contracts.Case, label int, rng *rand.Rand) {
				bump(c, label, rng)
				copy(c.Streams, slices.Repeat([]float32{value}, frames))
				c.Streams[2*frames+rng.IntN(frames)] = value
			}
			expect(t, true, v.recipe, v.cases, spoilt)
		}
	}
}

func TestTinyDataGivesSoundModels(t *testing.T) {
	eachVariant(t, func(t *testing.T, recipe string, cases int) {
		for _, shape := range [][3]int{{1, 2, 5}, {2, 2, 5}, {3, 1, 1}, {5, 2, 2}, {cases, 1, 1}, {cases, 0, 0}, {cases, 1, 0}} {
			data := draw(3, shape[0], shape[1], shape[2], func(*contracts.Case, int, *rand.Rand) {})
			_, model := fit(t, build(t, recipe, 3), data)
			checkDistribution(t, model, data.Schema)
		}
	})
}

func TestAwkwardPoints(t *testing.T) {
	for _, recipe := range []string{"default", "basic"} {
		t.Run(recipe, func(t *testing.T) { learnertest.Awkward(t, build(t, recipe, 30)) })
	}
}

func TestRefusals(t *testing.T) {
	learnertest.Refusals(t, build(t, "basic", 1))
	data := draw(1, 5, 3, frames, bump)
	data.Examples[1].Case.Streams = nil
	if _, err := build(t, "default", 1).Train(t.Context(), data); err == nil || !strings.Contains(err.Error(), "case 2 has 0 stream values") {
		t.Errorf("a case with no streams gave %v", err)
	}
	data = learnertest.Draw(1, 3000, 1, 300, func(_ []float32, rng *rand.Rand) int { return rng.IntN(300) })
	if _, err := build(t, "default", 1).Train(t.Context(), data); err == nil || !strings.Contains(err.Error(), "300 classes") {
		t.Errorf("300 classes gave %v", err)
	}
	data = draw(1, 8, 100, frames, bump)
	data.Examples = slices.Repeat(data.Examples, 2000)
	if _, err := build(t, "basis", 1).Train(t.Context(), data); err == nil || !strings.Contains(err.Error(), "the limit is 2 GB") {
		t.Errorf("a huge table gave %v", err)
	}
}

func TestProgressRisesAndTrainingCanBeStopped(t *testing.T) {
	eachVariant(t, func(t *testing.T, recipe string, cases int) {
		data := draw(1, cases, 3, frames, bump)
		var seen []float64
		data.OnProgress = func(fraction float64) { seen = append(seen, fraction) }
		fit(t, build(t, recipe, 20), data)
		if len(seen) < 5 || !slices.IsSorted(seen) || seen[len(seen)-1] != 1 {
			t.Errorf("progress went %v", seen)
		}
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		data.OnProgress = func(float64) { cancel() }
		if _, err := build(t, recipe, 20).Train(ctx, data); !errors.Is(err, context.Canceled) {
			t.Errorf("stopped training gave %v", err)
		}
	})
}

func TestUsagePointsAtWhatMattered(t *testing.T) {
	slow(t)
	for _, v := range variants[:5] {
		trained, _ := fit(t, build(t, v.recipe, 40), draw(1, v.cases, 3, frames, bump))
		var total, onBump float64
		for _, use := range trained.Usage {
			total += use.Share
			if use.Feature == "s1" && use.From < 24 && use.To > 18 && use.Function != "" {
				onBump += use.Share
			}
		}
		if math.Abs(total-1) > 1e-6 || onBump < 0.5 {
			t.Errorf("%v: shares sum to %g, with %.2f on the bump", v, total, onBump)
		}
	}
}

func TestASeedGivesOneModelOnAnyNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	eachVariant(t, func(t *testing.T, recipe string, cases int) {
		data := draw(1, cases, 3, frames, bump)
		on := func(cores int) []byte {
			runtime.GOMAXPROCS(cores)
			trained, _ := fit(t, build(t, recipe, 20), data)
			return trained.Model
		}
		first := on(1)
		if !bytes.Equal(first, on(5)) {
			t.Error("the model depends on the number of cores")
		}
		if data.Seed++; bytes.Equal(first, on(5)) {
			t.Error("the model does not depend on the seed")
		}
	})
}
