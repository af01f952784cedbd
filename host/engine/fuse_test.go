package engine_test

import (
	"math"
	"slices"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/engine"
	"github.com/parley/parley/host/engine/fusion"
)

const anaLooksAtBen = `
	{"t":0,"presence":{"person":"ben","present":true}}
	{"t":0,"presence":{"person":"cy","present":true}}
	{"t":0,"gaze":{"person":"ana","target":"ben"}}
	{"t":1,"words":{"person":"ana","text":"hello","typed":true}}`

func target(name string, p ...float32) judge {
	return fixed(name, map[string][]float32{contracts.TaskTarget: p})
}

func near(a, b float64) bool { return math.Abs(a-b) < 0.02 }

func TestSideTalkGoesToWhomTheSpeakerLooksAt(t *testing.T) {
	got := play(engine.Config{}, target("a", 0.2, 0.1, 0.7), parse(t, anaLooksAtBen)).finals()[0]
	if got.Addressee != "ben" || !near(got.Confidence, 0.69) || got.PAddressee["agent"] != 0.2 || !near(got.PAddressee["cy"], 0.01) {
		t.Errorf("got %v", got)
	}
}

func TestMissedAndShadowVerdictsHaveNoSay(t *testing.T) {
	classify := together(target("missed", 1, 0, 0), target("shadow", 0, 1, 0), target("kept", 0.1, 0.1, 0.8))
	script := `{"t":1,"miss":{"window":1,"classifier":"missed"}}` + anaLooksAtBen
	got := play(engine.Config{Shadow: []string{"shadow"}}, classify, parse(t, script)).finals()[0]
	if got.PAddressee["agent"] != 0.1 || !slices.Equal(got.JudgedBy, []string{"kept"}) || got.Shadow[0].PAddressee["group"] != 1 {
		t.Errorf("got %v", got)
	}
}

func TestAPriorShiftsTheOdds(t *testing.T) {
	config := engine.Config{Pools: fusion.Pools{contracts.TaskTarget: {Prior: []float64{0.2, 0.4, 0.4}}}}
	config.Prior = new(0.5)
	if got := play(config, target("a", 0.2, 0.4, 0.4), parse(t, anaLooksAtBen)).finals()[0]; !near(got.PAddressee["agent"], 0.5) {
		t.Errorf("got %v", got)
	}
}

func TestOnlyAgentsInEarshotCanBeAddressed(t *testing.T) {
	var config engine.Config
	config.Agents = []engine.Agent{{ID: "near", X: new(1.0)}, {ID: "rival", Y: new(1.0)}, {ID: "far", X: new(30.0)}}
	classify := fixed("a", map[string][]float32{"target near": {0.9, 0, 0.1}, "target": {0.5, 0, 0.5}})
	got := play(config, classify, parse(t, `
		{"t":0,"pose":{"of":"ana","x":0,"y":0}}
		{"t":1,"words":{"person":"ana","text":"hello","typed":true}}`)).finals()[0]
	if got.Addressee != "near" || !near(got.Confidence, 0.9) || !slices.Equal(got.HeardBy, []string{"near", "rival"}) {
		t.Errorf("got %v", got)
	}
}

func TestWithNoVerdictGazeDecides(t *testing.T) {
	finals := play(engine.Config{}, nil, parse(t, anaLooksAtBen+`
		{"t":2,"gaze":{"person":"ana","target":"agent"}}
		{"t":3,"words":{"person":"ana","text":"and you","typed":true}}`)).finals()
	if finals[0].Addressee != "ben" || finals[1].Addressee != "agent" || len(finals[1].JudgedBy) != 0 {
		t.Errorf("got %v", finals)
	}
}

func TestCasesCarryTheUtterancesSound(t *testing.T) {
	observations := parse(t, `
		{"t":1,"speech":{"active":true}}
		{"t":1.25,"speech":{"active":false}}`)
	audio := &contracts.Observation{T: new(0.5), Audio: &contracts.Audio{Rate: contracts.AudioRate, Pcm: make([]byte, 4*contracts.AudioRate)}}
	audio.Audio.Pcm[contracts.AudioRate] = 7
	pcm := play(engine.Config{Audio: true}, nil, slices.Insert(observations, 0, audio)).windows[0].Cases[0].Audio
	if len(pcm) != 2*contracts.AudioRate*45/100 || pcm[0] != 7 {
		t.Errorf("%d bytes, starting with %v", len(pcm), pcm[:2])
	}
}

// calls answers each call case from a table by callee, and has the bard be looked at.
func calls(table map[string]float32) judge {
	gaze := fixed("a", map[string][]float32{"target bard": {0.85, 0.05, 0.1}, "target": {0.02, 0.05, 0.93}})
	return func(window *contracts.Window) []*contracts.Verdict {
		verdicts := gaze(window)
		for i, c := range window.Cases {
			if c.Task == contracts.TaskCall {
				verdicts[0].Predictions[i].P = []float32{1 - table[c.Callee], table[c.Callee]}
			}
		}
		return verdicts
	}
}

func TestCallsAreWeighedWithGaze(t *testing.T) {
	var config engine.Config
	config.Agents = []engine.Agent{
		{ID: "gate", Names: []string{"Bren", "friend"}}, {ID: "bard", Names: []string{"Odo", "friend"}}, {ID: "smith", Names: []string{"Ulf"}, X: new(30.0)},
	}
	for _, test := range []struct {
		words, want string
		called      map[string]float32
	}{
		{`"text":"is it safe, Bren?"`, "gate", map[string]float32{"gate": 0.9}},
		{`"text":"Bren sent me"`, "bard", map[string]float32{"gate": 0.1}},
		{`"text":"Bren in doubt"`, "bard", map[string]float32{"gate": 0.55}},
		{`"text":"Thanks, Odo. Bren, is it safe?"`, "gate", map[string]float32{"gate": 0.95, "bard": 0.95}},
		{`"text":"hello, friend"`, "bard", map[string]float32{"gate": 0.95, "bard": 0.95}},
		{`"text":"Ulf, can you hear me?"`, "other", map[string]float32{"smith": 0.95}},
		{`"text":"Gerald, are you there?"`, "b2", map[string]float32{"": 0.95}},
		{`"text":"come here, Benedikt"`, "b2", map[string]float32{"b2": 0.95}},
		{`"text":"Bren, is it safe?","to":"bard"`, "bard", map[string]float32{"gate": 0.95}},
		{`"text":"is it safe?","to":"BREN"`, "gate", nil},
		{`"text":"shall we go?","to":"other"`, "other", nil},
		{`"text":"shall we go?","to":"smith"`, "other", nil},
	} {
		got := play(config, calls(test.called), parse(t, `
			{"t":0,"pose":{"of":"ana","x":1,"y":0}}
			{"t":0,"presence":{"person":"b2","names":["Benedikt"]}}
			{"t":1,"words":{"person":"ana","typed":true,`+test.words+`}}`)).finals()[0]
		if got.Addressee != test.want {
			t.Errorf("%s: got %v, want %s", test.words, got.PAddressee, test.want)
		}
	}
}

func TestAnUnknownNameMayBeThatOfAnAgentWithNone(t *testing.T) {
	var config engine.Config
	config.Agents = []engine.Agent{{ID: "bard"}}
	got := play(config, calls(map[string]float32{"": 0.99}), parse(t, `{"t":1,"words":{"person":"ana","text":"Robbie, sing","typed":true}}`)).finals()[0]
	if got.Addressee != "bard" {
		t.Errorf("got %v", got.PAddressee)
	}
}

func TestAConfigsMarkersSettleWhatTheyList(t *testing.T) {
	var config engine.Config
	config.Markers.Stop, config.Markers.Backchannel, config.Markers.Unfinished = []string{"basta ya"}, []string{"vale"}, []string{"pero"}
	config.Markers.Everyone = []string{"chicos"}
	classify := fixed("a", map[string][]float32{"ending": {1, 0, 0}, "intent": {1, 0, 0}, "target": {1, 0, 0}})
	for text, want := range map[string][4]float64{
		"¡Basta ya!": {1, 0, 0, 0}, "vale, vale": {0, 1, 0, 0}, "quiero ir pero": {0, 0, 1, 0}, "chicos, vamos": {0, 0, 0, 1},
		"vale, pero no basta ya con los chicos del barrio": {},
	} {
		got := play(config, classify, parse(t, `
			{"t":1,"speech":{"person":"ana","active":true}}
			{"t":2,"speech":{"person":"ana","active":false}}
			{"t":2,"words":{"person":"ana","start":1,"text":"`+text+`"}}`)).finals()[0]
		if [4]float64{got.PIntent["stop"], got.PEnding["backchannel"], got.PEnding["pause"], got.PAddressee["group"]} != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
}

func TestEveryCaseHasTheRecentTurnsTheRecordingAndTheTime(t *testing.T) {
	windows := play(engine.Config{Recording: "monday"}, nil, parse(t, `
		{"t":1,"words":{"person":"ana","text":"free rooms?","typed":true}}
		{"t":2,"agent":{"speaking":true,"text":"One. Want it?","to":["ana"],"prompt":true}}
		{"t":3,"agent":{"speaking":false}}
		{"t":4,"words":{"person":"ana","text":"yes","typed":true}}`)).windows
	want := []*contracts.Turn{
		{Speaker: "ana", To: []string{"agent"}, Text: "free rooms?", Start: 1, End: 1},
		{Speaker: "agent", To: []string{"ana"}, Text: "One. Want it?", Start: 2, End: 3, ByAgent: true, Prompt: true},
	}
	for _, c := range windows[len(windows)-1].Cases {
		if !slices.EqualFunc(c.Turns, want, func(a, b *contracts.Turn) bool { return proto.Equal(a, b) }) || c.Recording != "monday" || c.T != 4 {
			t.Errorf("the %s case of %q at %v has %v", c.Task, c.Recording, c.T, c.Turns)
		}
	}
}

func TestAnEarlierTurnHasTheMentionsOfThoseWhoAreNamedNow(t *testing.T) {
	windows := play(engine.Config{}, nil, parse(t, `
		{"t":1,"words":{"person":"ana","text":"seen Odo?","typed":true}}
		{"t":2,"words":{"person":"ana","text":"anyone?","typed":true}}
		{"t":3,"presence":{"person":"p2","names":["Odo"]}}
		{"t":4,"words":{"person":"ana","text":"oh there","typed":true}}`)).windows
	before, after := windows[1].Cases[0].Turns[0].Mentions, windows[len(windows)-1].Cases[0].Turns[0].Mentions
	if len(before) != 0 || len(after) != 1 || !proto.Equal(after[0], &contracts.Mention{Member: "p2", From: 5, To: 8, Match: 1}) {
		t.Errorf("the mentions are %v before Odo is known, and %v after", before, after)
	}
}
