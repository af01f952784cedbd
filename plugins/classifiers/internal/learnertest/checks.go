package learnertest

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/plugins/sdk"
)

func train(t testing.TB, classifier sdk.Classifier, data *sdk.Dataset) ([]byte, sdk.Model) {
	t.Helper()
	trained, err := classifier.Train(t.Context(), data)
	if err != nil {
		t.Fatal(err)
	}
	model, err := classifier.Load(data.Schema, trained.Model)
	if err != nil {
		t.Fatal(err)
	}
	return trained.Model, model
}

func checkDistributions(t testing.TB, model sdk.Model, schema *contracts.Schema) {
	t.Helper()
	odd := func(value float32) *contracts.Case {
		x := slices.Repeat([]float32{value}, len(schema.Points))
		return &contracts.Case{Points: x, Before: x, After: x[:len(x)/2]}
	}
	for _, c := range []*contracts.Case{{}, odd(0), odd(Unknown), odd(float32(math.Inf(1))), odd(-math.MaxFloat32)} {
		p, sum := model.Classify(c), float32(0)
		for _, share := range p {
			sum += share
		}
		if len(p) != len(schema.Classes) || slices.Min(p) < 0 || !(math.Abs(float64(sum)-1) < 1e-4) {
			t.Fatalf("%v gives %v", c.Points, p)
		}
	}
}

func easy(seed uint64) *sdk.Dataset { return Draw(seed, 150, 4, 3, Blobs(3, 6)) }

// Awkward checks that data which is poor, but valid, gives a sound model.
func Awkward(t *testing.T, classifier sdk.Classifier) {
	for name, spoil := range map[string]struct {
		example  func(i int, e *contracts.Example)
		cases    int
		accuracy float64
	}{
		"one class":        {func(_ int, e *contracts.Example) { e.Label = 1 }, 150, 1},
		"a class unseen":   {func(_ int, e *contracts.Example) { e.Label = e.Label / 2 * 2 }, 150, 0.95},
		"a class of one":   {func(i int, e *contracts.Example) { e.Label = max(min(e.Label, 1), uint32(2-min(i, 2))/2*2) }, 150, 0.95},
		"one case":         {func(int, *contracts.Example) {}, 1, 1},
		"two cases":        {func(i int, e *contracts.Example) { e.Label = uint32(i) }, 2, 0},
		"one group":        {func(_ int, e *contracts.Example) { e.Group = "only" }, 150, 0.95},
		"a group a class":  {func(_ int, e *contracts.Example) { e.Group = fmt.Sprint(e.Label) }, 150, 0.95},
		"a constant point": {func(_ int, e *contracts.Example) { e.Case.Points[3] = 7 }, 150, 0.95},
		"a point unknown":  {func(_ int, e *contracts.Example) { e.Case.Points[3] = Unknown }, 150, 0.95},
		"nothing varies":   {func(_ int, e *contracts.Example) { e.Case.Points = []float32{1, Unknown, 0, 0} }, 150, 0.33},
		"unknown tells": {func(_ int, e *contracts.Example) {
			e.Case.Points = []float32{0, 0, 0, 0}
			e.Case.Points[e.Label] = Unknown
		}, 150, 1},
	} {
		t.Run(name, func(t *testing.T) {
			data := easy(1)
			data.Examples = data.Examples[:spoil.cases]
			for i, example := range data.Examples {
				spoil.example(i, example)
			}
			_, model := train(t, classifier, data)
			checkDistributions(t, model, data.Schema)
			if got := Accuracy(model, data); got < spoil.accuracy {
				t.Errorf("accuracy %.2f, want %.2f", got, spoil.accuracy)
			}
		})
	}
}

// Refusals checks the messages for data that cannot be learned from, and that training can be cancelled.
func Refusals(t *testing.T, classifier sdk.Classifier) {
	for want, spoil := range map[string]func(*sdk.Dataset){
		"no labelled cases":   func(d *sdk.Dataset) { d.Examples = nil },
		"only streams":        func(d *sdk.Dataset) { d.Schema = &contracts.Schema{Streams: []*contracts.Stream{{Frames: 3}}} },
		"case 2 has class 9":  func(d *sdk.Dataset) { d.Examples[1].Label = 9 },
		"case 2 has 0 points": func(d *sdk.Dataset) { d.Examples[1].Case = nil },
		"case 2 has weight":   func(d *sdk.Dataset) { d.Examples[1].Weight = -1 },
	} {
		data := easy(1)
		spoil(data)
		if _, err := classifier.Train(t.Context(), data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := classifier.Train(ctx, easy(1)); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled training gave %v", err)
	}
}

// Storage checks that a seed gives the same model on any number of cores, and that a damaged one is refused.
func Storage(t *testing.T, classifier sdk.Classifier) {
	data := easy(2)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	stored, _ := train(t, classifier, data)
	runtime.GOMAXPROCS(4)
	if again, _ := train(t, classifier, data); !bytes.Equal(stored, again) {
		t.Error("the model depends on the number of cores")
	}
	for i := range stored {
		flipped := slices.Clone(stored)
		flipped[i] ^= 0x10
		for _, damaged := range [][]byte{stored[:i], flipped} {
			if _, err := classifier.Load(data.Schema, damaged); err == nil {
				t.Fatalf("damage at byte %d went unnoticed", i)
			}
		}
	}
	if _, err := classifier.Load(Draw(1, 0, 5, 3, nil).Schema, stored); err == nil {
		t.Error("the model loaded for other points")
	}
}

// Released checks that a model in an earlier format, stored in hexadecimal, still tells apart the cases that it was trained on.
func Released(t *testing.T, classifier sdk.Classifier, path string) {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	stored, err := hex.DecodeString(strings.Join(strings.Fields(string(text)), ""))
	if err != nil {
		t.Fatal(err)
	}
	model, err := classifier.Load(easy(1).Schema, stored)
	if err != nil {
		t.Fatal(err)
	}
	if got := Accuracy(model, easy(1)); got < 0.98 {
		t.Errorf("accuracy %.2f", got)
	}
}

// FuzzLoad feeds Load changed models whose checksum is right. What it accepts must classify.
func FuzzLoad(f *testing.F, classifiers ...sdk.Classifier) {
	data := Draw(3, 12, 4, 3, Blobs(3, 6))
	for _, classifier := range classifiers {
		stored, _ := train(f, classifier, data)
		f.Add(stored[:len(stored)-crc32.Size])
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		sealed := binary.LittleEndian.AppendUint32(slices.Clone(body), crc32.ChecksumIEEE(body))
		if model, err := classifiers[0].Load(data.Schema, sealed); err == nil {
			checkDistributions(t, model, data.Schema)
		}
	})
}

// Benchmark times training and one case at the size of a corpus of meetings, on points that overlap as real ones do.
func Benchmark(b *testing.B, classifier sdk.Classifier) {
	data := Draw(4, 15000, 350, 3, func(x []float32, random *rand.Rand) int {
		class := Blobs(3, 1.2)(x, random)
		for i := 20; i < len(x); i++ {
			x[i] = 0.5*x[i] + x[i%20] + x[i/20]
		}
		return class
	})
	stored, model := train(b, classifier, data)
	b.Run("train", func(b *testing.B) {
		for b.Loop() {
			train(b, classifier, data)
		}
		b.ReportMetric(float64(len(stored)), "model-bytes")
	})
	b.Run("classify", func(b *testing.B) {
		for b.Loop() {
			model.Classify(data.Examples[0].Case)
		}
	})
}
