package micarray

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/parley/parley/plugins/internal/dsp"
	"github.com/parley/parley/plugins/internal/pretrained"
	"github.com/parley/parley/plugins/internal/sensortest"
	"github.com/parley/parley/plugins/sdk/testenv"
	"github.com/parley/parley/plugins/sdk/testenv/property"
)

type span struct{ start, end float64 }

// finder gives the utterances in a sound: its speech, with pauses under 500 ms bridged as the engine does.
type finder func(sound sensortest.Sound) []span

func eachDetector(t *testing.T, test func(t *testing.T, find finder)) {
	t.Run("harmonic", func(t *testing.T) {
		test(t, func(sound sensortest.Sound) []span { return utterances(t, NewHarmonic(), sound) })
	})
	t.Run("silero", func(t *testing.T) {
		sensortest.Model(t, pretrained.Silero)
		test(t, func(sound sensortest.Sound) []span {
			silero, err := NewSilero()
			if err != nil {
				t.Fatal(err)
			}
			return utterances(t, silero, sound)
		})
	})
}

func utterances(t *testing.T, detector Detector, sound sensortest.Sound) (spans []span) {
	var gate Gate
	for end := dsp.Block; end <= len(sound); end += dsp.Block {
		evidence := detector.Hear(sound[end-dsp.Block : end])
		ago, changed := gate.Step(evidence)
		at := sensortest.Seconds(sound[:end-ago*dsp.Block])
		if changed && gate.Open() && (spans == nil || at-spans[len(spans)-1].end >= 0.5) {
			spans = append(spans, span{start: at})
		}
		if changed || gate.Open() {
			spans[len(spans)-1].end = at
		}
	}
	return spans
}

func TestSteadySoundMakesNoUtterance(t *testing.T) {
	seconds := 60.0
	if testing.Short() {
		seconds = 5
	}
	hiss := sensortest.Pink(seconds, -65, 2)
	sounds := map[string]sensortest.Sound{
		"silence":        sensortest.Silence(seconds),
		"pink noise":     sensortest.Pink(seconds, -20, 1),
		"50 Hz hum":      sensortest.Mix(hiss, sensortest.Hum(seconds, 50, -20)),
		"120 Hz hum":     sensortest.Hum(seconds, 120, -30),
		"a fan starting": slices.Concat(sensortest.Silence(1.01), sensortest.Pink(5, -20, 3)),
	}
	switchedOn := sensortest.Mix(slices.Concat(sensortest.Silence(1.01), sensortest.Hum(4, 100, -25)), hiss)
	eachDetector(t, func(t *testing.T, find finder) {
		if found := find(switchedOn); found != nil && found[len(found)-1].end > 1.3 {
			t.Errorf("a hum that starts at 1 s is speech at %v", found)
		}
		for name, sound := range sounds {
			if found := find(sound); found != nil {
				t.Errorf("%s is speech at %v", name, found)
			}
		}
	})
}

func TestSpeechIsDatedToItsEdges(t *testing.T) {
	for _, voice := range []string{"en-us", "en-us+f3"} {
		sentence := sensortest.Say(t, voice, "what is the name of that animal")
		clean, end := slices.Concat(sensortest.Silence(2), sentence, sensortest.Silence(1)), 2+sensortest.Seconds(sentence)
		eachDetector(t, func(t *testing.T, find finder) {
			for _, noise := range []float64{-90, -46, -36} {
				found := find(sensortest.Mix(clean, sensortest.Pink(6, noise, 1)))
				if len(found) != 1 || math.Abs(found[0].start-2) > 0.12 || math.Abs(found[0].end-end) > 0.2 {
					t.Errorf("%s in noise of %v dB: found %v, want 2 to %.2f", voice, noise, found, end)
				}
			}
		})
	}
}

// The thresholds were chosen on the trn files; the dev files were only scored.
func TestMeetings(t *testing.T) {
	folder := testenv.Corpus(t, "ami-audio")
	if testing.Short() {
		t.Skip("four minutes of sound")
	}
	eachDetector(t, func(t *testing.T, find finder) {
		// For each part: twice the 10 ms frames that agree on speech, and the frames of speech on both sides.
		agreed, total := map[string]float64{}, map[string]float64{}
		paths, _ := filepath.Glob(filepath.Join(folder, "*.wav"))
		for _, path := range paths {
			sound := sensortest.Read(t, path)[0]
			found, spoken := find(sound), readRTTM(t, strings.TrimSuffix(path, "wav")+"rttm")
			for at := 0.005; at < sensortest.Seconds(sound); at += 0.01 {
				for _, part := range []string{filepath.Base(path)[:3], "all"} {
					agreed[part] += 2 * covers(found, at) * covers(spoken, at)
					total[part] += covers(found, at) + covers(spoken, at)
				}
			}
		}
		f1 := func(part string) float64 { return agreed[part] / total[part] }
		t.Logf("frame F1: trn %.3f, dev %.3f, pooled %.3f", f1("trn"), f1("dev"), f1("all"))
		if want := map[string]float64{"harmonic": 0.8, "silero": 0.9}[filepath.Base(t.Name())]; !(f1("all") >= want) {
			t.Errorf("the pooled F1 is under %v", want)
		}
	})
}

func covers(spans []span, at float64) float64 {
	if slices.ContainsFunc(spans, func(s span) bool { return s.start <= at && at < s.end }) {
		return 1
	}
	return 0
}

func readRTTM(t *testing.T, path string) (spans []span) {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		fields := strings.Fields(line)
		start, _ := strconv.ParseFloat(fields[3], 64)
		length, _ := strconv.ParseFloat(fields[4], 64)
		spans = append(spans, span{start, start + length})
	}
	return spans
}

func TestAGateDatesItsChangesInOrderAndStopsPromptly(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		var gate Gate
		last, quiet := -1, 0
		for i, evidence := range rapid.SliceOf(rapid.SampledFrom([]Evidence{Quiet, Stir, Unsure, Voice})).Draw(t, "blocks") {
			if ago, changed := gate.Step(evidence); changed {
				if at := i + 1 - ago; at <= last || ago > MaxLag {
					t.Fatalf("block %d dates a change to %d, after one at %d", i, at, last)
				}
				last = i + 1 - ago
			}
			if quiet++; evidence >= Unsure {
				quiet = 0
			}
			if gate.Open() && quiet*dsp.Block >= len(sensortest.Silence(0.1)) {
				t.Fatalf("still open after %d quiet blocks", quiet)
			}
		}
	})
}
