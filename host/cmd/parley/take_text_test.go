package main

import (
	"testing"

	"github.com/parley/parley/contracts"
)

// spokenLine lasts 1.5 s, after a gap. Its voice and its person may be empty.
type spokenLine struct {
	gap                 float64
	voice, person, text string
}

func TestTheLastTakeHasTheWholeTurnAndNoSideTalk(t *testing.T) {
	t.Parallel()
	const question = "Pepper, when does the museum open?"
	for name, test := range map[string]struct {
		lines []spokenLine
		want  string
	}{
		"another voice runs on from a question": {
			[]spokenLine{{voice: "a", text: question}, {gap: 0.3, voice: "b", text: "I told him it was way too expensive"}}, question,
		},
		"a call to a person runs on from a question": {
			[]spokenLine{{text: question}, {gap: 0.3, text: "Sarah, can you pass the salt?"}}, question,
		},
		"the asker adds to it": {
			[]spokenLine{{voice: "a", text: question}, {gap: 0.3, voice: "a", text: "On Sundays, I mean."}}, question + " On Sundays, I mean.",
		},
		"a name ends it after a pause": {
			[]spokenLine{{text: "Pepper, play something by"}, {gap: 1, text: "Nina Simone"}}, "Pepper, play something by Nina Simone",
		},
		"three people chat without the agent": {
			[]spokenLine{{person: "ana", text: "Mm."}, {gap: 4, person: "carla", text: "Right."}, {gap: 4, person: "ben", text: "No way, she actually said that?"}}, "",
		},
	} {
		set := householdLines("")
		set.script = func(s *rowScript, _ []string) {
			end := 1.0
			for _, line := range test.lines {
				start := end + line.gap
				end = start + 1.5
				s.add(start, `"speech":{"active":true,"person":%q}`, line.person)
				s.add(end, `"speech":{"active":false,"person":%q}`, line.person)
				if line.voice != "" {
					s.add(end, `"voice":{"track":%q,"start":%g,"confidence":0.95}`, line.voice, start)
				}
				s.add(end+0.15, `"words":{"start":%g,"person":%q,"text":%q,"final":true}`, start, line.person, line.text)
			}
		}
		got := ""
		for _, decision := range set.replay(t, make([][]string, 1))[0] {
			if decision.Action == contracts.ActionTake || decision.Action == contracts.ActionCancel {
				got = decision.Text
			}
		}
		if got != test.want {
			t.Errorf("%s: the agent is left with %q", name, got)
		}
	}
}
