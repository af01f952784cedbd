package engine_test

import (
	"slices"
	"testing"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/engine"
)

func TestUtterances(t *testing.T) {
	for name, test := range map[string]struct {
		config       engine.Config
		script, want string
	}{
		"judged every 500 ms, after 200 ms of silence, and at the close": {script: `
			{"t":1,"speech":{"person":"ana","active":true}}
			{"t":2.2,"words":{"person":"ana","start":1,"text":"what is that"}}
			{"t":2.2,"speech":{"person":"ana","active":false}}`, want: `
			1.5 u1 1-1.5 ""
			2 u1 1-2 ""
			2.4 u1 1-2.2 "what is that"
			2.7 u1 1-2.2 "what is that"!`},
		"a shorter gap is bridged, and one of exactly the pause is not": {script: `
			{"t":1,"speech":{"person":"ana","active":true}}
			{"t":1.1,"speech":{"person":"ana","active":false}}
			{"t":1.599,"speech":{"person":"ana","active":true}}
			{"t":1.7,"words":{"person":"ana","start":1,"text":"one"}}
			{"t":1.7,"speech":{"person":"ana","active":false}}
			{"t":2.2,"speech":{"person":"ana","active":true}}
			{"t":2.3,"words":{"person":"ana","start":2.2,"text":"two"}}
			{"t":2.3,"speech":{"person":"ana","active":false}}`, want: `
			1.3 u1 1-1.1 ""
			1.9 u1 1-1.7 "one"
			2.2 u1 1-1.7 "one"!
			2.5 u2 2.2-2.3 "two"
			2.8 u2 2.2-2.3 "two"!`},
		"the final judgement waits for a late transcript": {script: `
			{"t":1,"speech":{"active":true}}
			{"t":1.4,"speech":{"active":false}}
			{"t":1.4,"at":2.1,"words":{"start":1,"text":"hello"}}`, want: `
			1.6 u1 1-1.4 ""
			2.1 u1 1-1.4 "hello"!`},
		"a transcript with no times goes to the speech that lacks one": {script: `
			{"t":1,"speech":{"active":true}}
			{"t":1.4,"speech":{"active":false}}
			{"t":2,"speech":{"active":true}}
			{"t":2.1,"words":{"text":"hello"}}
			{"t":2.3,"speech":{"active":false}}
			{"t":3,"words":{"text":"there"}}`, want: `
			1.6 u1 1-1.4 ""
			2.1 u1 1-1.4 "hello"!
			2.5 u2 2-2.3 ""
			3 u2 2-2.3 "there"!`},
		"words after the final judgement get a new id, and the next are waited for": {script: `
			{"t":1,"speech":{"active":true}}
			{"t":1.4,"speech":{"active":false}}
			{"t":1.4,"at":5,"words":{"start":1,"text":"hello"}}
			{"t":7,"speech":{"active":true}}
			{"t":7.4,"speech":{"active":false}}
			{"t":7.4,"at":12,"words":{"start":7,"text":"again"}}`, want: `
			1.6 u1 1-1.4 ""
			3.4 u1 1-1.4 ""!
			5 u2 1-1.4 "hello"!
			7.6 u3 7-7.4 ""
			12 u3 7-7.4 "again"!`},
		"a recogniser that gives a word at a time is heard out": {script: `
			{"t":1,"speech":{"active":true}}
			{"t":1.8,"speech":{"active":false}}
			{"t":1.25,"at":1.95,"words":{"start":1,"text":"the"}}
			{"t":1.8,"at":2.55,"words":{"start":1.25,"text":"monkey"}}`, want: `
			1.5 u1 1-1.5 ""
			2 u1 1-1.8 "the"
			2.55 u1 1-1.8 "the monkey"!`},
		"partial words with no speech are speech in progress": {script: `
			{"t":1,"words":{"id":"a","text":"is","final":false}}
			{"t":1.4,"words":{"id":"a","text":"is it","final":false}}
			{"t":2.2,"words":{"id":"a","text":"Is it far?","final":true}}`, want: `
			1.5 u1 1-1.5 "is it"
			2 u1 1-2 "is it"
			2.4 u1 1-2.2 "Is it far?"
			2.7 u1 1-2.2 "Is it far?"!`},
		"partial words that stop growing end it": {script: `
			{"t":1,"words":{"text":"hello","final":false}}
			{"t":2.2,"words":{"text":"hello","final":false}}`, want: `
			1.5 u1 1-1.5 "hello"
			2 u1 1-2 "hello"
			2.5 u1 1-1 "hello"
			3 u1 1-1 "hello"!`},
		"words over an agent's speech are judged at once": {script: `
			{"t":0,"agent":{"speaking":true}}
			{"t":1,"speech":{"person":"ana","active":true}}
			{"t":1.3,"words":{"person":"ana","start":1,"text":"basta"}}
			{"t":1.35,"speech":{"person":"ana","active":false}}`, want: `
			1.3 u1 1-1.3 "basta"
			1.55 u1 1-1.35 "basta"
			1.85 u1 1-1.35 "basta"!`},
		"a room with no recogniser soon stops waiting for one": {script: `
			{"t":1,"speech":{"active":true}}
			{"t":1.7,"speech":{"active":false}}
			{"t":4,"speech":{"active":true}}
			{"t":4.7,"speech":{"active":false}}
			{"t":7,"speech":{"active":true}}
			{"t":7.4,"speech":{"active":false}}`, want: `
			1.5 u1 1-1.5 ""
			1.9 u1 1-1.7 ""
			3.7 u1 1-1.7 ""!
			4.5 u2 4-4.5 ""
			4.9 u2 4-4.7 ""
			6.7 u2 4-4.7 ""!
			7.6 u3 7-7.4 ""
			7.9 u3 7-7.4 ""!`},
		"final words replace partial ones": {script: `
			{"t":1,"speech":{"person":"ana","active":true}}
			{"t":1.3,"words":{"person":"ana","start":1,"text":"wreck a","final":false}}
			{"t":1.8,"speech":{"person":"ana","active":false}}
			{"t":1.8,"words":{"person":"ana","start":1,"text":"recognise speech","final":true}}`, want: `
			1.5 u1 1-1.5 "wreck a"
			2 u1 1-1.8 "recognise speech"
			2.3 u1 1-1.8 "recognise speech"!`},
		"a typed line is judged at once, and each is its own": {script: `
			{"t":1,"words":{"person":"ana","text":"hi","typed":true}}
			{"t":1.1,"words":{"person":"ana","text":"bye","typed":true}}`, want: `
			1 u1 1-1 "hi"!
			1.1 u2 1.1-1.1 "bye"!`},
		"words with no speech around them are an utterance": {script: `
			{"t":1.3,"words":{"start":1,"text":"over"}}
			{"t":1.45,"words":{"start":1.3,"text":"here"}}`, want: `
			1.65 u1 1-1.45 "over here"
			1.95 u1 1-1.45 "over here"!`},
		"people with microphones of their own overlap": {script: `
			{"t":1,"speech":{"person":"ana","active":true}}
			{"t":1.1,"speech":{"person":"ben","active":true}}
			{"t":1.3,"words":{"person":"ben","start":1.1,"text":"no"}}
			{"t":1.3,"speech":{"person":"ben","active":false}}
			{"t":1.4,"words":{"person":"ana","start":1,"text":"yes"}}
			{"t":1.4,"presence":{"person":"ana","present":false}}`, want: `
			1.5 u2 1.1-1.3 "no"
			1.6 u1 1-1.4 "yes"
			1.8 u2 1.1-1.3 "no"!
			1.9 u1 1-1.4 "yes"!`},
		"a look-ahead delays only the final judgement": {config: engine.Config{After: 2}, script: `
			{"t":1,"speech":{"person":"ana","active":true}}
			{"t":1.4,"words":{"person":"ana","start":1,"text":"yes"}}
			{"t":1.4,"speech":{"person":"ana","active":false}}`, want: `
			1.6 u1 1-1.4 "yes"
			2.6 u1 1-1.4 "yes"!`},
		"the end of a stream closes speech, and another stream may follow": {config: engine.Config{Run: "k"}, script: `
			{"t":9,"speech":{"person":"ana","active":true}}
			{"t":9.3,"end":true}
			{"t":1,"words":{"person":"ana","text":"again","typed":true}}`, want: `
			9.5 k-u1 9-9.3 ""
			9.8 k-u1 9-9.3 ""!
			1 k-u2 1-1 "again"!`},
		"an agent's own voice is no utterance, nor is its late transcript": {script: `
			{"t":1,"agent":{"speaking":true,"text":"Lemurs live in Madagascar."}}
			{"t":1.1,"speech":{"active":true}}
			{"t":3,"agent":{"speaking":false}}
			{"t":3.1,"speech":{"active":false}}
			{"t":3.1,"at":3.8,"words":{"start":1.1,"text":"lemons live in madagascar"}}`},
		"two words that are only near some of the agent's are kept": {script: `
			{"t":1,"agent":{"speaking":true,"text":"I can also set up a list for your shopping."}}
			{"t":2,"speech":{"active":true}}
			{"t":2.7,"speech":{"active":false}}
			{"t":2.7,"words":{"start":2,"text":"shut up"}}
			{"t":5,"agent":{"speaking":false}}`, want: `
			2.9 u1 2-2.7 "shut up"
			3.2 u1 2-2.7 "shut up"!`},
		"an answer that runs on from the agent's voice is one": {script: `
			{"t":1,"agent":{"speaking":true,"text":"Where do lemurs live?"}}
			{"t":1.1,"speech":{"active":true}}
			{"t":3,"agent":{"speaking":false}}
			{"t":3.5,"speech":{"active":false}}
			{"t":3.5,"words":{"start":3.1,"text":"madagascar"}}`, want: `
			3.7 u1 3.1-3.5 "madagascar"
			4 u1 3.1-3.5 "madagascar"!`},
		"one result over two utterances goes to the longer, and the other waits no more": {script: `
			{"t":1,"speech":{"active":true}}
			{"t":1.3,"speech":{"active":false}}
			{"t":2,"speech":{"active":true}}
			{"t":2.4,"speech":{"active":false}}
			{"t":2.4,"at":2.55,"words":{"start":1,"text":"so what now"}}`, want: `
			1.5 u1 1-1.3 ""
			2.55 u1 1-1.3 ""!
			2.6 u2 2-2.4 "so what now"
			2.9 u2 2-2.4 "so what now"!`},
		"a stop gets through the agent's voice": {script: `
			{"t":1,"agent":{"speaking":true,"text":"Lemurs live in Madagascar and eat fruit."}}
			{"t":1.1,"speech":{"active":true}}
			{"t":2.5,"words":{"start":1.1,"text":"lemurs live in stop"}}
			{"t":3,"agent":{"speaking":false}}
			{"t":3,"speech":{"active":false}}`, want: `
			2.7 u1 2-2.5 "stop"
			3 u1 2-2.5 "stop"!`},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, play(test.config, nil, parse(t, test.script)).judgements(), test.want)
		})
	}
}

func TestSpeechThatNeverEndsIsCut(t *testing.T) {
	finals := play(engine.Config{}, nil, parse(t, `
		{"t":0,"speech":{"person":"ana","active":true}}
		{"t":500}`)).finals()
	if len(finals) != 1 || finals[0].End != 120 {
		t.Errorf("got %v", finals)
	}
}

func TestRefusalsAreNamedAndTheRoomGoesOn(t *testing.T) {
	p := play(engine.Config{}, nil, parse(t, `
		{"t":20,"speech":{"person":"ana","active":true}}
		{"t":17.9,"gaze":{"person":"ana","target":"agent"}}
		{"t":18.1,"gaze":{"person":"ana","target":"agent"}}
		{"t":-11,"words":{"text":"too late"}}
		{"t":20,"speech":{"person":"agent","active":true}}
		{"t":20,"agent":{"id":"ghost","speaking":true}}
		{"t":20.3,"speech":{"person":"ana","active":false}}`))
	if want := []string{"late", "late", "agent_as_person", "unknown_agent"}; !slices.Equal(p.refusals, want) || len(p.finals()) != 1 {
		t.Errorf("refused %v, judged %v", p.refusals, p.finals())
	}
}

func TestSpeechThatTheEndCutsOffGetsNoTake(t *testing.T) {
	addressed := fixed("a", map[string][]float32{"target": {1, 0, 0}, "ending": {1, 0, 0}})
	for stop, want := range map[string]bool{`{"t":1.3,"speech":{"person":"ana","active":false}}`: true, "": false} {
		p := play(engine.Config{}, addressed, parse(t, `{"t":1,"speech":{"person":"ana","active":true}}
			{"t":1.3,"words":{"person":"ana","start":1,"text":"what now"}}`+"\n"+stop+"\n"+`{"t":1.3,"end":true}`))
		if taken := slices.ContainsFunc(p.events, func(e *contracts.Event) bool { return e.Decision.GetAction() == "take" }); taken != want {
			t.Errorf("after %q: %v", stop, p.events)
		}
	}
}
