package fusion

import (
	"slices"
	"testing"

	"github.com/parley/parley/contracts"
)

func TestASpeakerWithoutCasesIsJudgedByThoseOfTheOthers(t *testing.T) {
	cases := []*contracts.Case{
		{Task: contracts.TaskTarget, Speaker: "ana", Agent: "agent"},
		{Task: contracts.TaskEnding, Speaker: "ana"},
		{Task: contracts.TaskSpeaker, Speaker: "ana"},
		{Task: contracts.TaskSpeaker, Speaker: "ben"},
	}
	verdict := &contracts.Verdict{Classifier: "any", Predictions: []*contracts.Prediction{
		{P: []float32{0.9, 0, 0.1}}, {P: []float32{0.8, 0.2, 0}}, {P: []float32{0.7, 0.3}}, {P: []float32{0.3, 0.7}},
	}}
	got := Fusion{}.Judge(&Facts{Agents: []string{"agent"}}, cases, []*contracts.Verdict{verdict})
	if got.Speaker != "ben" || got.PAddressee["agent"] != 0.9 || got.PEnding["finished"] != 0.8 || !slices.Equal(got.HeardBy, []string{"agent"}) {
		t.Errorf("got %v", got)
	}
}
