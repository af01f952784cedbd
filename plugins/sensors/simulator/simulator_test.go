package simulator

import (
	"slices"
	"strings"
	"testing"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/plugins/sdk/sdktest"
)

func TestOnTheStreamClockItPlaysItsLengthAndTheAgentTakesItsOwnTurns(t *testing.T) {
	people, agentTurns, latest := 0, 0, 0.0
	for _, o := range sdktest.Collect(t, sdktest.Sensor(t, Plugin(), `{"length":"60s"}`)) {
		if o.Presence != nil {
			people++
		}
		if o.Agent.GetSpeaking() {
			agentTurns++
		}
		latest = max(latest, o.GetT())
	}
	if people != 3 || agentTurns < 4 || latest != 60 {
		t.Errorf("%d people and %d turns of the agent in %g s", people, agentTurns, latest)
	}
}

func TestLiveItObeysDecisions(t *testing.T) {
	host := sdktest.Start(t, sdktest.Sensor(t, Plugin(), `{"think":"30s"}`), false)
	// A take means nothing until the agent has finished its opening line.
	host.Await(t, func(observations []*contracts.Observation) bool {
		return slices.ContainsFunc(observations, func(o *contracts.Observation) bool {
			return o.Agent != nil && o.Agent.Speaking != nil && !o.Agent.GetSpeaking()
		})
	})
	host.Send(&contracts.SensorInput{Event: &contracts.Event{Decision: &contracts.Decision{Agent: "agent", Action: contracts.ActionTake}}})
	host.Await(t, func(observations []*contracts.Observation) bool {
		return slices.ContainsFunc(observations, func(o *contracts.Observation) bool { return o.Agent.GetThinking() })
	})
}

func TestAnUnknownSenseIsRefused(t *testing.T) {
	if _, err := Plugin().Build(&Options{Without: []string{"smell"}}); err == nil || !strings.Contains(err.Error(), "direction, prosody") {
		t.Errorf("got %v", err)
	}
}
