package text

import (
	"testing"

	"github.com/parley/parley/contracts"
)

func TestEarlierTurnsPointToAListener(t *testing.T) {
	calls := func(speaker, member string) *contracts.Turn {
		return &contracts.Turn{
			Speaker: speaker, ByAgent: speaker == "agent", Text: "Tilda, can you open the gate?", Start: 5, End: 7,
			Mentions: []*contracts.Mention{{Member: member, To: 5, Match: 1}},
		}
	}
	r, err := build(t).(classifier).open()
	if err != nil {
		t.Fatal(err)
	}
	m := newModel(r, &contracts.Schema{Task: contracts.TaskTarget, Classes: contracts.Classes[contracts.TaskTarget]})
	for _, c := range []struct {
		turn  *contracts.Turn
		cue   int
		agent bool
	}{
		{calls("ana", "agent"), cueCalledBefore, true},
		{calls("ana", "ben"), cueCalledBefore, false},
		{calls("agent", "ana"), cueCalledSpeaker, true},
		{calls("ben", "ana"), cueCalledSpeaker, false},
		{&contracts.Turn{Speaker: "ben", Text: "the bridge is down", Start: 5, End: 7}, cueEchoed, false},
		{&contracts.Turn{Speaker: "agent", ByAgent: true, Start: 8.5, End: 9}, cueSpeaksNow, true},
	} {
		said := line("headset+words", "and then the bridge")
		said.Start, said.Turns = 8, []*contracts.Turn{c.turn}
		var lead float32
		for _, f := range m.gather(said).features {
			if f.name == cueNames[c.cue] {
				lead = f.value
			}
		}
		if !c.agent {
			lead = -lead
		}
		if lead < 0.4 {
			t.Errorf("after %v, the right listener's %s is %v", c.turn, cueNames[c.cue], lead)
		}
	}
}
