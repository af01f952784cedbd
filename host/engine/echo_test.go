package engine_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/engine"
)

// credulous takes everything for a finished turn to the agent, so that only the engine stands between it and its echo.
var credulous = fixed("a", map[string][]float32{"target": {1, 0, 0}, "ending": {1, 0, 0}})

// acts lists the takes and yields, with their texts.
func acts(t *testing.T, script string) string {
	var all []string
	observations := parse(t, script)
	slices.SortStableFunc(observations, func(a, b *contracts.Observation) int { return cmp.Compare(a.Arrival(), b.Arrival()) })
	for _, e := range play(engine.Config{}, credulous, observations).events {
		if d := e.Decision; d.GetAction() == "take" || d.GetAction() == "yield" {
			all = append(all, strings.TrimSpace(d.Action+" "+d.Text))
		}
	}
	return strings.Join(all, "; ")
}

func agentSays(start, end float64, text string) string {
	return fmt.Sprintf(`{"t":%g,"agent":{"speaking":true,"text":%q}}`+"\n"+`{"t":%g,"agent":{"speaking":false}}`+"\n", start, text, end)
}

// heard is sound on the room's microphone, and its words 0.3 s later.
func heard(start, end float64, text string) string {
	return fmt.Sprintf(`{"t":%g,"speech":{"active":true}}
		{"t":%g,"speech":{"active":false}}
		{"t":%[2]g,"at":%g,"words":{"start":%[1]g,"text":%[4]q}}`+"\n", start, end, end+0.3, text)
}

func TestAQuickReplyAsLongAsTheQuestionIsNoEcho(t *testing.T) {
	for _, gap := range []float64{0.3, 0.5, 0.8} {
		if got := acts(t, agentSays(1, 2, "For how long?")+heard(2+gap, 2.8+gap, "Ten minutes.")); got != "take Ten minutes." {
			t.Errorf("after %g s: %q", gap, got)
		}
	}
}

func TestAnAgentNeverAnswersItself(t *testing.T) {
	for _, line := range []struct {
		seconds     float64
		said, heard string
	}{
		{3, "The train to Leeds leaves from the far platform.", "the train to leeds leaves from the far platform"},
		{3, "The train to Leeds leaves from the far platform.", "The trained leads leave from the fire platform."},
		{2, "That will be forty-two euros fifty.", "That'll be €42.50."},
		{2, "Gate 17, at 8:45.", "gate seventeen at eight forty five"},
		{0.6, "Okay.", "OK"},
		{0.6, "Done.", "Dan?"},
		{2, "明日は晴れるでしょう。", "あしたは晴れるでしょう"},
		{2, "Grüß Gott, wie geht's?", "Cruise got, we gates"},
		{2, "", "welcome to the museum of natural history"},
	} {
		for _, late := range []float64{0, 0.1, 0.5, 1, 1.8} {
			var script string
			for at := 1.0; at < 30; at += 10 {
				script += agentSays(at, at+line.seconds, line.said) + heard(at+late, at+late+line.seconds, line.heard)
			}
			if got := acts(t, script); got != "" {
				t.Errorf("%q, heard %g s late as %q: %s", line.said, late, line.heard, got)
			}
		}
	}
}

func TestNorAcrossTheGapsBetweenItsSentences(t *testing.T) {
	sentences := []string{"Turn left here.", "Then go up.", "It is the red door.", "Good luck."}
	for _, late := range []float64{0.1, 0.6, 1, 1.5} {
		for _, gap := range []float64{0.2, 0.6, 1.2} {
			var apart, sound string
			for i, sentence := range sentences {
				at := 1 + float64(i)*(0.9+gap)
				apart, sound = apart+agentSays(at, at+0.9, sentence), sound+heard(at+late, at+late+0.9, sentence)
			}
			whole := agentSays(1, 4.6+3*gap, strings.Join(sentences, " "))
			if got := acts(t, apart+sound) + acts(t, whole+sound); got != "" {
				t.Errorf("%g s late, with gaps of %g s: %s", late, gap, got)
			}
		}
	}
}

func TestPeopleAreHeardThroughAnEcho(t *testing.T) {
	const question = "Shall I book the early train or the late train for you?"
	asks := agentSays(1, 5, question)
	for name, test := range map[string]struct{ script, want string }{
		"in the middle of it":          {asks + heard(1.1, 5.1, "Shall I book the early train, Actually, make it a bus. or the late train for you?"), "take Actually, make it a bus."},
		"drowning out a part of it":    {asks + heard(1.1, 5.1, "Shall I book the what does it cost train for you?"), "take what does it cost"},
		"running on from it":           {asks + heard(1.1, 6.2, question+" The late train."), "take The late train."},
		"repeating it just afterwards": {asks + heard(1.1, 5.1, question) + heard(5.3, 6.3, "the late train"), "take the late train"},
		"on a headset": {asks + `{"t":3,"speech":{"person":"ana","active":true}}
			{"t":4.5,"speech":{"person":"ana","active":false}}
			{"t":4.5,"words":{"person":"ana","start":3,"text":"book the early train"}}`, "yield; take book the early train"},
		"behind an echo canceller": {asks + strings.Replace(heard(1.2, 4, "shall I book the early train"), "true", `true,"echo_free":true`, 1),
			"yield; take shall I book the early train"},
		"in words that a number might take": {agentSays(1, 5, "The bridge was finished in 1932.") + heard(2, 3.5, "turn on the kitchen lights"),
			"yield; take turn on the kitchen lights"},
		"where the agent has gone unheard": {asks + agentSays(11, 15, question) + heard(11.5, 13, "the early train"), "yield; take the early train"},
	} {
		if got := acts(t, test.script); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
