package floor_test

import (
	"testing"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/engine/floor"
)

func TestAnEagerAgentIsNotGivenATurnOnlyToLoseIt(t *testing.T) {
	for _, share := range []float32{0.05, 0.1, 0.14, 0.16, 0.3} {
		s, _ := believing(t, floor.Settings{Eagerness: new(1.0)}, []float32{share, 0, 1 - share}, finished)
		s.says("ana", "is it far")
		// Each report has the floor look at its claim again.
		for range 40 {
			s.reports(&contracts.AgentState{Thinking: new(false)})
			s.notTold("agent", "cancel", 100*ms)
		}
	}
}
