package silero

import (
	"math"
	"slices"
	"testing"

	"github.com/parley/parley/plugins/internal/dsp"
	"github.com/parley/parley/plugins/internal/pretrained"
	"github.com/parley/parley/plugins/internal/sensortest"
)

func TestItAgreesWithTheMakersGraph(t *testing.T) {
	graph := sensortest.Model(t, pretrained.Silero)
	network, err := Open()
	if err != nil {
		t.Fatal(err)
	}
	speech := sensortest.Say(t, "en-us", "the quick brown fox jumps over the lazy dog")
	sound := slices.Concat(sensortest.Silence(1), speech, sensortest.Pink(2, -30, 1), sensortest.AtLevel(speech, -55), sensortest.AtLevel(speech, 0))
	var wanted []float32
	for block := range slices.Chunk(sound[:len(sound)/dsp.Block*dsp.Block], dsp.Block) {
		dsp.History(graph.Buffer("input")).Push(block)
		if err := graph.Run(); err != nil {
			t.Fatal(err)
		}
		copy(graph.Buffer("state"), graph.Buffer("stateN"))
		want := graph.Buffer("output")[0]
		if got := network.Hear(block); !(math.Abs(float64(got-want)) < 1e-3) {
			t.Fatalf("block %d has %v, not %v", len(wanted), got, want)
		}
		wanted = append(wanted, want)
	}
	if slices.Min(wanted) > 0.1 || slices.Max(wanted) < 0.9 {
		t.Error("the sound should have both speech and none")
	}
}

func BenchmarkHear(b *testing.B) {
	network, err := Open()
	sensortest.NeedModel(b, err)
	block := sensortest.Pink(1, -30, 1)[:dsp.Block]
	for b.Loop() {
		network.Hear(block)
	}
}
