package policy

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/corpus"
	"github.com/parley/parley/host/engine"
)

type span struct{ start, end contracts.Time }

// act is a take or a yield, with the speech that it was about as far as that had been heard.
type act struct {
	t contracts.Time
	// to is the person whom a take names, if any.
	agent, to string
	about     span
}

// history is what happened in one room under one policy.
type history struct {
	takes, yields []act
	// speech has a key for every agent.
	speech corpus.AgentSpeech
	// people are those whom an observation has named.
	people map[string]bool
	// sole is the agent that a report with no id is about.
	sole  string
	heard map[string]span
	// decided, if set, is told of each decision.
	decided func(*contracts.Decision)
}

func newHistory(cfg engine.Config) *history {
	h := &history{speech: corpus.AgentSpeech{}, people: map[string]bool{}, sole: contracts.DefaultAgent, heard: map[string]span{}}
	for _, agent := range cfg.Agents {
		h.speech[agent.ID], h.sole = nil, agent.ID
	}
	h.speech[h.sole] = nil
	return h
}

func (h *history) observe(o *contracts.Observation) {
	if person := cmp.Or(o.Presence.GetPerson(), o.Speech.GetPerson(), o.Words.GetPerson()); person != "" {
		h.people[person] = true
	}
	h.speech.Observe(o, h.sole)
}

func (h *history) note(event *contracts.Event) {
	if u := event.Utterance; u != nil {
		h.heard[u.Id] = span{contracts.FromSeconds(u.Start), contracts.FromSeconds(u.End)}
		return
	}
	h.decide(contracts.FromSeconds(event.T), event.Decision, h.heard[event.Decision.Utterance])
}

func (h *history) decide(t contracts.Time, decision *contracts.Decision, about span) {
	switch decision.Action {
	case contracts.ActionTake:
		h.takes = append(h.takes, act{t, decision.Agent, decision.To, about})
	case contracts.ActionYield:
		h.yields = append(h.yields, act{t, decision.Agent, decision.To, about})
	}
	if h.decided != nil {
		h.decided(decision)
	}
}

func (h *history) isAgent(id string) bool {
	_, is := h.speech[id]
	return is
}

// idOf spells a label's name as the recording does, whatever its letter case.
func (h *history) idOf(name string) string {
	if h.isAgent(name) || h.people[name] {
		return name
	}
	for _, id := range slices.Concat(slices.Sorted(maps.Keys(h.speech)), slices.Sorted(maps.Keys(h.people))) {
		if strings.EqualFold(id, name) {
			return id
		}
	}
	return name
}

// mayMean is false only if a take names someone other than the speaker, where the sensors had named the speaker.
func (h *history) mayMean(to, speaker string) bool {
	return to == "" || to == speaker || !h.people[speaker]
}

// latest is an agent's last speech to start before t.
func (h *history) latest(agent string, t contracts.Time) span {
	spans := h.speech[agent]
	i, _ := slices.BinarySearchFunc(spans, t, func(s corpus.AgentSpan, t contracts.Time) int { return cmp.Compare(s.Start, t) })
	if i == 0 {
		return span{-contracts.Never, -contracts.Never}
	}
	return span{spans[i-1].Start, spans[i-1].End}
}

// speaks reports that an agent speaks at some time between two moments, and starts that it begins to.
func (h *history) speaks(agent string, from, to contracts.Time) bool {
	return h.latest(agent, to).end > from
}

func (h *history) starts(agent string, from, to contracts.Time) bool {
	return h.latest(agent, to).start > from
}

func (h *history) anyAgentSpeaks(from, to contracts.Time) bool {
	for agent := range h.speech {
		if h.speaks(agent, from, to) {
			return true
		}
	}
	return false
}

func (h *history) anyAgentStarts(from, to contracts.Time) bool {
	for agent := range h.speech {
		if h.starts(agent, from, to) {
			return true
		}
	}
	return false
}

// first is when the first of the acts from one moment to another, both included, came; Never if none did.
// An empty agent stands for any.
func first(acts []act, agent string, from, to contracts.Time) contracts.Time {
	i, _ := slices.BinarySearchFunc(acts, from, func(a act, t contracts.Time) int { return cmp.Compare(a.t, t) })
	for ; i < len(acts) && acts[i].t <= to; i++ {
		if agent == "" || acts[i].agent == agent {
			return acts[i].t
		}
	}
	return contracts.Never
}
