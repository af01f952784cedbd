package classify

import (
	"context"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/parley/parley/bus"
	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/config"
	"github.com/parley/parley/host/engine/features"
	"github.com/parley/parley/host/models"
	"github.com/parley/parley/host/supervisor"
	"github.com/parley/parley/plugins/sdk"
	"github.com/parley/parley/plugins/sdk/testenv"
	"github.com/parley/parley/plugins/sdk/transport"
)

// The test binary is also a pretrained classifier.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "fixture" {
		sdk.Serve(sdk.NewClassifier("fixture", "Answers with no training.", func(f fixture) (sdk.Classifier, error) { return f, nil }))
	}
	os.Exit(m.Run())
}

type fixture struct {
	sdk.Untrained
	Tasks     []string `option:"tasks"`
	AtSilence bool     `option:"at_silence"`
}

func (f fixture) Needs() *contracts.Needs {
	return &contracts.Needs{Tasks: f.Tasks, Audio: true, AtSilence: f.AtSilence, Deadline: 60}
}

func (f fixture) Pretrained(string) (sdk.Model, error) { return f, nil }

// Classify gives the first class a hundredth for each byte of audio and each turn. It never answers "hang".
func (fixture) Classify(c *contracts.Case) []float32 {
	switch c.Text {
	case "hang":
		select {}
	case "abstain":
		return nil
	}
	p := make([]float32, len(contracts.Classes[c.Task]))
	p[0] = float32(len(c.Audio)+len(c.Turns)) / 100
	p[1] = 1 - p[0]
	return p
}

func startWith(t *testing.T, options map[string]any) (*Set, *Plugin) {
	t.Helper()
	supervisor.UseBinary(testenv.Parley(t))
	builtin, err := models.Open("")
	if err != nil {
		t.Fatal(err)
	}
	self, _ := os.Executable()
	own := config.Classifier{Name: "mine", Command: []string{self, "fixture"}, Options: options}
	set, err := Start(t.Context(), &config.Config{Classifiers: []config.Classifier{own}}, builtin)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(set.Close)
	return set, set.Plugins[0]
}

func windowOf(text string, tasks ...string) *contracts.Window {
	window, schemas := &contracts.Window{Stage: contracts.Stage_STAGE_SILENCE}, features.Schemas(nil)
	for _, task := range tasks {
		c := &contracts.Case{Task: task, Text: text, Audio: make([]byte, 20), Turns: make([]*contracts.Turn, 5)}
		for i := range c.Turns {
			c.Turns[i] = &contracts.Turn{Text: "earlier"}
		}
		if schema := schemas[task]; schema != nil {
			c.Points, c.Streams = make([]float32, len(schema.Points)), make([]float32, schema.StreamValues())
		}
		window.Cases = append(window.Cases, c)
	}
	return window
}

func TestAPretrainedClassifierNeedsNoModelAndGetsOnlyItsTasks(t *testing.T) {
	set, mine := startWith(t, map[string]any{"tasks": []string{"ending", "call"}, "at_silence": true})
	window := windowOf("hello", "ending", "call", "ending", "intent", "target")
	verdicts, err := set.Judge(t.Context(), window)
	if err != nil {
		t.Fatal(err)
	}
	for i, prediction := range verdicts[0].Predictions {
		if p := prediction.P; i < 3 && (len(p) == 0 || p[0] != 0.25) || i >= 3 && len(p) > 0 {
			t.Errorf("case %d, for %s, got %v", i, window.Cases[i].Task, p)
		}
	}
	for _, verdict := range verdicts[1:] {
		if len(verdict.Predictions[1].P) > 0 {
			t.Errorf("%s was borrowed for a task that is answered", verdict.Classifier)
		}
	}
	if !slices.ContainsFunc(verdicts, func(v *contracts.Verdict) bool { return len(v.Predictions[4].P) == 3 }) {
		t.Error("no built-in model was borrowed for target")
	}
	window.Stage = contracts.Stage_STAGE_INTERIM
	for _, unanswered := range []*contracts.Window{window, windowOf("abstain", "ending")} {
		if verdict, err := mine.Classify(t.Context(), unanswered); err != nil || len(verdict.Predictions[0].P) > 0 {
			t.Errorf("got %v, %v", verdict, err)
		}
	}
	if Takes(mine.Needs(), "ending") || Takes(nil, "call") || !Takes(nil, "ending") {
		t.Error("only trained tasks are to be trained")
	}
}

func TestAClassifierWithNeitherModelsNorPretrainedTasksIsRefused(t *testing.T) {
	self, _ := os.Executable()
	_, err := StartAlone(t.Context(), &config.Config{Classifiers: []config.Classifier{{Name: "mine", Command: []string{self, "fixture"}}}}, &models.Set{})
	if err == nil || !strings.Contains(err.Error(), "no model for the classifier mine") {
		t.Errorf("got %v", err)
	}
}

func TestEveryFieldOfACaseReachesAClassifier(t *testing.T) {
	schema := &contracts.Schema{Points: []*contracts.Point{{Name: "x"}}, Streams: []*contracts.Stream{{Name: "s", Frames: 1}}}
	one := []float32{1}
	c := &contracts.Case{
		Task: "target", Points: one, Streams: one, Text: "a", Onset: 1, Before: one, After: one, Audio: []byte{1}, Speaker: "a", Agent: "a",
		Turns: []*contracts.Turn{{}}, Recording: "a", T: 1, Members: []*contracts.Member{{}}, Mentions: []*contracts.Mention{{}}, Callee: "a",
		Sensing: "a", Start: 1,
	}
	sent := transport.Strip(features.NewLayout(schema, schema).Apply(c), &contracts.Needs{Streams: true, Audio: true, Before: 1, After: 1}).ProtoReflect()
	for fields, i := sent.Descriptor().Fields(), 0; i < fields.Len(); i++ {
		if !sent.Has(fields.Get(i)) {
			t.Errorf("%s was lost", fields.Get(i).Name())
		}
	}
}

func TestAWindowsAudioIsSentOnce(t *testing.T) {
	first, second := []byte{1, 2}, []byte{3, 4}
	whole := &contracts.ClassifyRequest{Cases: []*contracts.Case{{Audio: first}, {Audio: first}, {}, {Audio: second}, {Audio: second}}}
	request := proto.CloneOf(whole)
	transport.ShareAudio(request)
	sent := 0
	for _, c := range request.Cases {
		sent += len(c.Audio)
	}
	err := transport.RestoreAudio(request)
	if request.AudioFrom = nil; sent != 4 || err != nil || !proto.Equal(request, whole) {
		t.Errorf("%d bytes were sent, and gave %v, %v", sent, request, err)
	}
}

func TestARoomInAHurryGoesOnWithoutASlowClassifier(t *testing.T) {
	set, _ := startWith(t, map[string]any{"tasks": []string{"ending"}})
	for _, p := range set.Plugins[1:] {
		p.deadline = 30 * time.Second // The machine may be loaded.
	}
	dispatcher, err := NewDispatcher(set, &config.Config{}, new(bus.Bus))
	if err != nil {
		t.Fatal(err)
	}
	defer dispatcher.Close()
	hurry, hurryUp := context.WithTimeout(t.Context(), 2*hurriedWait)
	defer hurryUp()
	room := dispatcher.Room()
	verdicts, missed := room.Judge(t.Context(), windowOf("hang", "ending", "target"), hurry.Done())
	if len(verdicts) == 0 || !slices.Contains(missed, "mine") || dispatcher.Health()[0].Missed != 0 {
		t.Fatalf("got %v; %v gave none; health is %v", verdicts, missed, dispatcher.Health())
	}
	if _, missed := room.Judge(t.Context(), windowOf("hello", "ending", "target"), nil); len(missed) > 0 {
		t.Errorf("with time to wait, %v gave no verdict", missed)
	}
}

func TestTheBuiltInModelsRunTwoClassifiersUnlessOthersAreListed(t *testing.T) {
	builtin, err := models.Open("")
	if err != nil {
		t.Fatal(err)
	}
	folder := *builtin
	folder.BuiltIn = false
	for _, run := range []struct {
		set    *models.Set
		listed []config.Classifier
		want   []string
	}{
		{builtin, nil, []string{"streamforest", "text"}},
		{builtin, []config.Classifier{{Plugin: "svm"}, {Plugin: "maxent"}}, []string{"svm", "maxent"}},
		{&folder, nil, builtin.Names()},
	} {
		if specs, err := choose(run.listed, run.set); err != nil || !slices.Equal(names(specs), run.want) {
			t.Errorf("got %v and %v, want %v", names(specs), err, run.want)
		}
	}
}

func TestATypedLineWaitsLongerUnlessTheConfigSetsADeadline(t *testing.T) {
	supervisor.UseBinary(testenv.Parley(t))
	builtin, err := models.Open("")
	if err != nil {
		t.Fatal(err)
	}
	const short = 20 * time.Millisecond
	set, err := StartAlone(t.Context(), &config.Config{Classifiers: []config.Classifier{{Plugin: "streamforest"}, {Plugin: "text", Deadline: short}}}, builtin)
	if err != nil {
		t.Fatal(err)
	}
	defer set.Close()
	for sensing, want := range map[string][]time.Duration{"typed+words": {time.Second, short}, "headset+words": {config.DefaultDeadline, short}} {
		for i, wanted := range want {
			if got := (&timed{plugin: set.Plugins[i]}).deadline(&contracts.Window{Cases: []*contracts.Case{{Sensing: sensing}}}); got != wanted {
				t.Errorf("%s has %v for %s, want %v", set.Plugins[i].Name, got, sensing, wanted)
			}
		}
	}
}
