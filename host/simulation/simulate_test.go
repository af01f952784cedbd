package simulation_test

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/contracts/jsonl"
	"github.com/parley/parley/host/corpus"
	"github.com/parley/parley/host/eval/policy"
	"github.com/parley/parley/plugins/sdk/testenv"
)

// simulate gives the first recording that the flags make.
func simulate(t *testing.T, flags ...string) (*corpus.Recording, []*contracts.Observation) {
	t.Helper()
	dir := t.TempDir()
	testenv.Succeed(t, append([]string{"simulate", "--out", dir}, flags...)...)
	made, err := corpus.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	var observations []*contracts.Observation
	if err := jsonl.Each(made.Recordings[0].Path, func(o *contracts.Observation) { observations = append(observations, o) }); err != nil {
		t.Fatal(err)
	}
	return made.Recordings[0], observations
}

var short = []string{"--sessions=1", "--length=30s"}

func TestMountsUndoATurnedMirroredOrMovedSensor(t *testing.T) {
	plain, want := simulate(t, short...)
	mounted, got := simulate(t, append(short, "--array=yaw=90,mirror", "--camera=x=0.3,y=-0.2,yaw=-25,mirror")...)
	if len(got) != len(want) || !slices.Equal(plain.Labels, mounted.Labels) {
		t.Fatal("the mounts changed the conversation")
	}
	for i, o := range got {
		angle, place := 0.0, 0.0
		if face := want[i].Face; face != nil {
			angle, place = o.Face.GetYaw()-face.GetYaw(), math.Hypot(o.Face.GetX()-face.GetX(), o.Face.GetY()-face.GetY())
		} else if sound := want[i].Sound; sound != nil {
			angle = o.Sound.GetAzimuth() - sound.GetAzimuth()
		}
		if math.Abs(math.Remainder(angle, 360)) > 0.2 || place > 0.02 {
			t.Fatalf("got %v, want %v", o, want[i])
		}
	}
}

func TestAScriptKeepsItsLabelsAndLosesItsAttribution(t *testing.T) {
	script, _ := simulate(t, append(short, "--sensing=headsets")...)
	far, observations := simulate(t, "--script", script.Path)
	if !slices.Equal(far.Labels, script.Labels) {
		t.Errorf("got labels %v, want %v", far.Labels, script.Labels)
	}
	if slices.ContainsFunc(observations, func(o *contracts.Observation) bool { return o.Speech.GetPerson() != "" || o.Gaze != nil }) ||
		!slices.ContainsFunc(observations, func(o *contracts.Observation) bool { return o.Words != nil && o.At != nil }) {
		t.Error("the sensors are not far-field ones with late words")
	}
}

func TestMistakesAreRefusedAndNothingIsOverwritten(t *testing.T) {
	existing, _ := simulate(t, short...)
	dir := filepath.Dir(filepath.Dir(existing.Path))
	before, _ := os.ReadFile(existing.Path)
	for flag, want := range map[string]string{
		"--scenario=quiz,quizz":     "choose from adventure",
		"--sensing=radar":           "choose from far-field",
		"--people=7":                "1 to 6 people",
		"--sessions=0":              "1 to 10000 sessions",
		"--length=100h":             "4h0m0s",
		"--array=yaw=north":         "yaw=DEGREES",
		"--script=" + existing.Path: "name their person",
		"--length=10s":              "is there already",
	} {
		if _, stderr, err := testenv.Attempt(t, "simulate", "--out", dir, flag); err == nil || !strings.Contains(stderr, want) {
			t.Errorf("%s gave %v and %q, want %q", flag, err, stderr, want)
		}
	}
	if after, _ := os.ReadFile(existing.Path); !bytes.Equal(before, after) {
		t.Error("the recording changed")
	}
}

func policyRows(t *testing.T, args ...string) (rows []policy.Row) {
	t.Helper()
	stdout := testenv.Succeed(t, append(args, "--json")...)
	for _, line := range jsonl.Lines([]byte(stdout)) {
		var row policy.Row
		if json.Unmarshal(line, &row) == nil && row.Task == "policy" {
			rows = append(rows, row)
		}
	}
	if len(rows) < 4 {
		t.Fatalf("no scores for Parley and three baselines in %s", stdout)
	}
	return rows
}

// TestEachScenarioMeetsItsBoundsInClosedLoop holds Parley near docs/performance.md on the default seed. Other seeds can miss these bounds.
func TestEachScenarioMeetsItsBoundsInClosedLoop(t *testing.T) {
	if testing.Short() {
		t.Skip("plays hours of conversation for each policy")
	}
	// Where about half the requests are missed, the median says nothing.
	unbounded := math.Inf(1)
	// wrongShare is Parley's wrong takes as a share of the 500 ms time-out's.
	type bounds struct{ medianDelay, answered, wrongShare float64 }
	for sensing, scenarios := range map[string]map[string]bounds{
		"far-field": {
			"adventure": {1.5, 0.5, 0.4}, "children": {1, 0.72, 0.45}, "discussion": {1.3, 0.6, 0.4}, "quiz": {1.1, 0.68, 0.5}, "reception": {1, 0.72, 0.35},
		},
		"array": {
			"adventure": {unbounded, 0.35, 0.6}, "children": {1.5, 0.52, 0.6}, "discussion": {unbounded, 0.28, 0.4}, "quiz": {unbounded, 0.45, 0.6}, "reception": {1.2, 0.65, 0.5},
		},
	} {
		rows := policyRows(t, "eval", "closed-loop", "--sessions=50", "--length=4m", "--sensing="+sensing)
		for scenario, want := range scenarios {
			i := slices.IndexFunc(rows, func(r policy.Row) bool { return r.Set == scenario })
			ours, timeout := rows[i], rows[i+1]
			got := bounds{*ours.MedianDelay, *ours.Answered, float64(ours.WrongTakes) / float64(timeout.WrongTakes)}
			if got.medianDelay > want.medianDelay || got.answered < want.answered || got.wrongShare > want.wrongShare {
				t.Errorf("%s with %s sensing: got %+v, and the bounds are %+v", scenario, sensing, got, want)
			}
		}
	}
}

func TestRecordingsAreScoredInOpenLoopWithAPlot(t *testing.T) {
	recording, _ := simulate(t, "--sessions=1", "--length=2m", "--sensing=headsets")
	page := filepath.Join(t.TempDir(), "report.html")
	rows := policyRows(t, "eval", recording.Path, "--models=builtin", "--policy", "--report", page)
	if ours, timeout := rows[0], rows[1]; ours.Cases == 0 || ours.TakesOnSideTalk >= timeout.TakesOnSideTalk {
		t.Errorf("got %+v", rows)
	}
	if untrained := policyRows(t, "eval", "open-loop", recording.Path); !reflect.DeepEqual(untrained, rows[:len(untrained)]) {
		t.Errorf("open-loop gave %+v, and --policy %+v", untrained, rows)
	}
	if html, _ := os.ReadFile(page); !bytes.Contains(html, []byte("False takes against delay")) {
		t.Error("the report has no plot")
	}
}

func TestTheTimeOutScoresOnRealPausesAsTheLabelsSay(t *testing.T) {
	// Of the 205 pauses in these 180 commands, 110 are longer than 500 ms.
	timeout := policyRows(t, "eval", "open-loop", testenv.Corpus(t, "alone/hesitant"))[1]
	if timeout.Cases != 180 || *timeout.Answered != 1 || *timeout.MedianDelay != 0.5 || timeout.Pauses != 205 || *timeout.PausesCut != 110.0/205 {
		t.Errorf("got %+v", timeout)
	}
}
