package doctor

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/config"
	"github.com/parley/parley/plugins"
)

// visit is four seconds of a room in which someone at 45° speaks for the last two.
type visit struct {
	quiet, loud, azimuth float64
	pcm                  []byte
	parent               string
	mics                 *contracts.PluginHealth
}

func (v visit) report() (string, int) {
	monitor := NewMonitor(&config.Config{Sensors: []config.Sensor{
		{Name: "mics", Plugin: "micarray", Mount: config.Mount{Parent: v.parent}}, {Plugin: "camera"}, {Plugin: "mqtt"},
	}})
	monitor.Observe("mqtt", &contracts.Observation{T: new(0.0), Pose: &contracts.Pose{Of: "base", Yaw: new(0.0)}})
	for frame := range 80 {
		t, sound := new(float64(frame)/20), &contracts.Sound{EnergyDb: &v.quiet}
		if frame == 40 {
			monitor.Observe("mics", &contracts.Observation{T: t, Speech: &contracts.Speech{Active: new(true)}})
		}
		if frame >= 40 {
			sound.EnergyDb, sound.Azimuth = &v.loud, &v.azimuth
		}
		monitor.Observe("mics", &contracts.Observation{T: t, Sound: sound})
		monitor.Observe("mics", &contracts.Observation{T: t, Audio: &contracts.Audio{Pcm: v.pcm}})
		if frame%2 == 0 {
			monitor.Observe("camera", &contracts.Observation{T: t, Face: &contracts.Face{Track: "1", X: new(1.0), Y: new(1.0)}})
		}
	}
	v.mics.Name = "mics"
	monitor.Health([]*contracts.PluginHealth{v.mics})
	if v.mics.Problem != "" {
		monitor.Health([]*contracts.PluginHealth{{Name: "mics", State: contracts.StateDone}})
	}
	var text strings.Builder
	report := monitor.Report()
	report.Print(&text)
	return text.String(), report.Fixes()
}

func healthy() visit {
	return visit{quiet: -60, loud: -24, azimuth: 42, pcm: make([]byte, 64), parent: "base", mics: &contracts.PluginHealth{Lag: 0.03}}
}

func TestAHealthyRoomHasNothingToFix(t *testing.T) {
	text, fixes := healthy().report()
	for _, want := range []string{
		"mics (micarray): ok", "20 frames a second", "-60 dB at its quietest, -24 dB at its loudest", "30 ms", "within 3°",
		"up to 1 at once, 10 frames a second",
	} {
		if fixes != 0 || !strings.Contains(text, want) {
			t.Fatalf("want %q and no fix in\n%s", want, text)
		}
	}
}

func TestEachFaultGivesOneFix(t *testing.T) {
	for want, spoil := range map[string]func(*visit){
		"unmute":           func(v *visit) { v.quiet, v.loud = -200, -200 },
		"gain up":          func(v *visit) { v.quiet, v.loud = -75, -58 },
		"gain down":        func(v *visit) { v.pcm = bytes.Repeat([]byte{0xff, 0x7f, 0, 0}, 16) },
		"parley calibrate": func(v *visit) { v.azimuth = -45 },
		`parent "head"`:    func(v *visit) { v.parent = "head" },
		"0.9 s late":       func(v *visit) { v.mics.Lag = 0.9 },
		"plug it in":       func(v *visit) { v.mics.Problem = "plug it in" },
		"rows wait":        func(v *visit) { v.mics.Problem, v.mics.Lag = "rows wait", 0.9 },
		"restarts: 2":      func(v *visit) { v.mics.Restarts = 2 },
	} {
		v := healthy()
		spoil(&v)
		if text, fixes := v.report(); fixes != 1 || !strings.Contains(text, want) {
			t.Errorf("want one fix with %q in\n%s", want, text)
		}
	}
}

func TestOnlyASensorThatShouldKeepSendingIsFaultedForSilence(t *testing.T) {
	monitor := NewMonitor(&config.Config{Sensors: []config.Sensor{{Plugin: "mqtt"}, {Plugin: "asr"}, {Plugin: "camera"}, {Command: []string{"mine.py"}}}})
	monitor.Health([]*contracts.PluginHealth{{Name: "camera", Rate: 15}})
	var text strings.Builder
	monitor.Report().Print(&text)
	if monitor.Report().Fixes() != 1 || !strings.Contains(text.String(), "mine: needs fixing") || !strings.Contains(text.String(), "sensed nobody") {
		t.Error(text.String())
	}
}

func TestMissingModelsThatNothingRunsAreNamedButFailNothing(t *testing.T) {
	t.Setenv("PARLEY_CACHE", t.TempDir())
	var report Report
	var text strings.Builder
	report.AddModels(plugins.CheckModels(), &config.Config{})
	report.Print(&text)
	for _, want := range []string{"models: incomplete", "Whisper base", "`parley setup`", "Without it, camera does not run"} {
		if report.Fixes() != 0 || !strings.Contains(text.String(), want) {
			t.Fatalf("want %q and no fix in\n%s", want, &text)
		}
	}
}

func TestAMissingModelNeedsFixingWhereTheConfigWouldRunIt(t *testing.T) {
	t.Setenv("PARLEY_CACHE", t.TempDir())
	type options = map[string]any
	models := slices.DeleteFunc(plugins.CheckModels(), func(m plugins.ModelStatus) bool { return m.Name == "runtime" })
	for _, c := range []struct {
		sensor config.Sensor
		fixes  int
	}{
		{config.Sensor{Plugin: "micarray"}, 2},
		{config.Sensor{Plugin: "micarray", Options: options{"headsets": []any{"ana"}}}, 1},
		{config.Sensor{Plugin: "micarray", Options: options{"detector": "harmonic", "voices": false}}, 0},
		{config.Sensor{Plugin: "asr"}, 1},
		{config.Sensor{Plugin: "asr", Options: options{"grammar": "quiz.gram"}}, 0},
		{config.Sensor{Plugin: "asr", Options: options{"backend": "vosk"}}, 0},
		{config.Sensor{Plugin: "camera"}, 3},
		{config.Sensor{Plugin: "mqtt"}, 0},
	} {
		var report Report
		if report.AddModels(models, &config.Config{Sensors: []config.Sensor{c.sensor}}); report.Fixes() != c.fixes {
			t.Errorf("%v has %d fixes, not %d", c.sensor, report.Fixes(), c.fixes)
		}
	}
}
