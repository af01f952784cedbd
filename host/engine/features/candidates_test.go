package features

import (
	"slices"
	"testing"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/engine/scene"
	"github.com/parley/parley/host/engine/utterance"
)

func TestOnlyClearEvidenceRulesASpeakerOut(t *testing.T) {
	for name, test := range map[string]struct {
		anaHeard, benHeard float32
		want               []string
	}{
		"one is heard":     {1, 0, []string{"ana"}},
		"both are heard":   {0.8, 0.2, []string{"ana", "ben"}},
		"the sound is dim": {0.3, 0, []string{"ana", "ben"}},
	} {
		room := scene.New(0.6)
		room.Join("agent")
		ana, _ := room.Introduce(0, "ana")
		ben, _ := room.Introduce(0, "ben")
		ana.Heard.SetFor(0, 3*contracts.Second, test.anaHeard)
		ben.Heard.SetFor(0, 3*contracts.Second, test.benHeard)
		about := map[string][]string{}
		for _, c := range NewBuilder(Markers{}, nil, 0).Cast(room, &utterance.Utterance{End: 2 * contracts.Second}, 3*contracts.Second) {
			about[c.Task] = append(about[c.Task], c.Speaker)
		}
		if !slices.Equal(about[contracts.TaskTarget], test.want) || !slices.Equal(about[contracts.TaskEnding], test.want) || len(about[contracts.TaskSpeaker]) != 2 {
			t.Errorf("%s: the cases are about %v", name, about)
		}
	}
}
