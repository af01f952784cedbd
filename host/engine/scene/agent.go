package scene

import (
	"fmt"
	"slices"
	"strings"

	"github.com/parley/parley/contracts"
)

// DefaultRange is how far an agent hears, in metres.
const DefaultRange = 8

// An agent that does not report the end of its speech is taken to have stopped after its text, said slowly.
const (
	slowWord     = 600 * contracts.Millisecond
	speechMargin = 4 * contracts.Second
	untoldSpeech = 45 * contracts.Second
)

// Agent is a robot or character that Parley decides for.
type Agent struct {
	ID            string
	Names         []string
	Place         Place
	Range         float64
	Thinking      bool
	Interruptible bool
	// Turn is its latest speech, or nil.
	Turn *Turn

	// implicit is true of the agent that a room has only because none was configured.
	implicit bool
}

// Speaking reports that the agent speaks at t.
func (a *Agent) Speaking(t contracts.Time) bool {
	return a.Turn != nil && a.Turn.Start <= t && t < a.Turn.End
}

// Hears is true of anyone within range, and of anyone whose place is unknown.
func (a *Agent) Hears(p *Person) bool { return !p.Place.Known || a.Place.Distance(p.Place) <= a.Range }

// Agent finds an agent by id, or gives nil.
func (s *Scene) Agent(id string) *Agent {
	for _, a := range s.Agents {
		if a.ID == id {
			return a
		}
	}
	return nil
}

// Resolve finds the agent that a report is about, or gives nil. The id may be left out when there is one agent.
func (s *Scene) Resolve(id string) *Agent {
	if id == "" && len(s.Agents) == 1 {
		return s.Agents[0]
	}
	return s.Agent(id)
}

// Join adds an agent, at the origin unless a pose came first.
func (s *Scene) Join(id string) *Agent {
	a := &Agent{ID: id, Place: s.takeThing(id).place, Range: DefaultRange, Interruptible: true}
	a.Place.Known = true
	s.Agents = append(s.Agents, a)
	return a
}

// JoinDefault adds the agent of a room that has none configured. It gives way to the first that joins
// under another id, unless it has been heard from by then.
func (s *Scene) JoinDefault() { s.Join(contracts.DefaultAgent).implicit = true }

func (s *Scene) nearestAgent(to Place) *Agent {
	var nearest *Agent
	for _, a := range s.Agents {
		if nearest == nil || a.Place.Distance(to) < nearest.Place.Distance(to) {
			nearest = a
		}
	}
	return nearest
}

func (s *Scene) agentState(t contracts.Time, state *contracts.AgentState) error {
	a := s.Resolve(state.Id)
	if state.Present != nil && !*state.Present {
		if a != nil && a.Speaking(t) {
			a.Turn.End = t
		}
		s.Agents = slices.DeleteFunc(s.Agents, func(other *Agent) bool { return other == a })
		return nil
	}
	if a == nil {
		if err := s.admit(state); err != nil {
			return err
		}
		a = s.Join(state.Id)
	}
	a.implicit = false
	if state.Names != nil {
		a.Names = state.Names
	}
	take(&a.Range, state.Range)
	s.agentSpeech(t, a, state)
	take(&a.Thinking, state.Thinking)
	take(&a.Interruptible, state.Interruptible)
	return nil
}

func (s *Scene) admit(state *contracts.AgentState) error {
	switch {
	case state.Id == "":
		return &Refusal{"unknown_agent", fmt.Sprintf("agent.id is needed: the room has %d agents", len(s.Agents))}
	case !state.GetPresent():
		return &Refusal{"unknown_agent", fmt.Sprintf(`no agent %q is here: configure it, or have it join with "present":true`, state.Id)}
	case s.Person(state.Id) != nil:
		return &Refusal{"agent_as_person", fmt.Sprintf("%q is a person, not an agent", state.Id)}
	case len(s.Agents) >= MaxAgents:
		return tooMany("agents", MaxAgents)
	}
	s.Agents = slices.DeleteFunc(s.Agents, func(a *Agent) bool { return a.implicit })
	return nil
}

func (s *Scene) agentSpeech(t contracts.Time, a *Agent, state *contracts.AgentState) {
	tells := state.Text != "" || state.To != nil || state.Prompt != nil || state.Act != ""
	stops := state.Speaking != nil && !*state.Speaking
	// A turn whose end was only assumed is still the one that a late report of its end is about.
	ongoing := a.Speaking(t) || stops && a.Turn != nil && a.Turn.assumed
	// So is one that has just ended, if this is the first word of what was said.
	justEnded := a.Turn != nil && len(a.Turn.sayings) == 0 && t-a.Turn.End < contracts.Second && !state.GetSpeaking()
	if !ongoing && !justEnded && (state.GetSpeaking() || tells) {
		a.Turn = s.Begin(a.ID, t)
		a.Turn.ByAgent, a.Turn.End, a.Thinking = true, t, false
	}
	if tells {
		a.Turn.tell(t, state)
	}
	switch {
	case state.GetSpeaking() && state.Text != "":
		// Bytes stand in for words in scripts written without spaces.
		words := max(len(strings.Fields(state.Text)), len(state.Text)/8)
		a.Turn.End, a.Turn.assumed = t+speechMargin+slowWord*contracts.Time(words), true
	case state.GetSpeaking():
		a.Turn.End, a.Turn.assumed = t+untoldSpeech, true
	case stops && ongoing:
		a.Turn.End, a.Turn.assumed = max(t, a.Turn.Start), false
	}
}
