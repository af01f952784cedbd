package features

import (
	"cmp"
	"slices"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/engine/scene"
	"github.com/parley/parley/host/engine/utterance"
)

// Limits on who takes part in one window. The likeliest speakers and the nearest others are kept.
const (
	maxSpeakers  = 6
	maxListeners = 8
	maxAgents    = 8
)

// Cast lists an utterance's cases with what the fusion reads of them: whom they are about, what was sensed, and the
// names in the words.
func (b *Builder) Cast(s *scene.Scene, u *utterance.Utterance, now contracts.Time) (cases []*contracts.Case) {
	speakers := candidates(s, u, now)
	if len(speakers) == 0 {
		return nil
	}
	b.last = lastVoice(s, u, now)
	text := b.last.Text(contracts.Never)
	for _, p := range speakers {
		if !p.silent {
			cases = appendSpoken(cases, s, p.Person, sensing(u, p.LookAt(u.Edge(now)).Known(), text != ""))
		}
		if u.Person == "" {
			cases = append(cases, &contracts.Case{Task: contracts.TaskSpeaker, Speaker: p.ID})
		}
	}
	members := Members(s)
	mentions := b.names.mentions(text, members)
	if text != "" {
		cases = append(cases, &contracts.Case{Task: contracts.TaskIntent, Speaker: u.Person})
		for _, callee := range callees(mentions, u.Person) {
			cases = append(cases, &contracts.Case{Task: contracts.TaskCall, Speaker: u.Person, Callee: callee})
		}
	}
	for _, c := range cases {
		c.Text, c.Members, c.Mentions = text, members, mentions
	}
	if u.Person == "" {
		cases = append(cases, &contracts.Case{Task: contracts.TaskVoices, Text: u.Text(contracts.Never), Members: members})
	}
	return cases
}

// appendSpoken adds the cases that take a person to have spoken.
func appendSpoken(cases []*contracts.Case, s *scene.Scene, p *scene.Person, sensed string) []*contracts.Case {
	ending := &contracts.Case{Task: contracts.TaskEnding, Speaker: p.ID, Sensing: sensed}
	for _, a := range nearest(s.Agents, maxAgents, func(a *scene.Agent) (float64, bool) { return a.Place.Distance(p.Place), a.Hears(p) }) {
		cases = append(cases, &contracts.Case{Task: contracts.TaskTarget, Speaker: p.ID, Agent: a.ID, Sensing: sensed})
		ending.Agent = cmp.Or(ending.Agent, a.ID)
	}
	return append(cases, ending)
}

// callees lists who may be called, in the order of their last mentions, after the empty id of someone unknown.
func callees(mentions []*contracts.Mention, speaker string) []string {
	ids := []string{""}
	for _, m := range mentions {
		if m.Member != speaker {
			ids = append(slices.DeleteFunc(ids, func(id string) bool { return id == m.Member }), m.Member)
		}
	}
	return ids
}

func sensing(u *utterance.Utterance, gaze, words bool) string {
	sensed := contracts.SensingHeadset
	switch {
	case u.Typed:
		sensed = contracts.SensingTyped
	case u.Person == "":
		sensed = contracts.SensingMicrophone
	}
	if gaze {
		sensed += contracts.SensingGaze
	}
	if words {
		sensed += contracts.SensingWords
	}
	return sensed
}

// nearest keeps up to limit of the items that qualify, nearest first.
func nearest[T any](items []T, limit int, measure func(T) (distance float64, qualifies bool)) []T {
	kept := make([]T, 0, min(len(items), limit+1))
	distances := make([]float64, 0, limit+1)
	for _, item := range items {
		distance, qualifies := measure(item)
		if !qualifies {
			continue
		}
		at := len(kept)
		for at > 0 && distances[at-1] > distance {
			at--
		}
		size := min(len(kept)+1, limit)
		kept, distances = slices.Insert(kept, at, item)[:size], slices.Insert(distances, at, distance)[:size]
	}
	return kept
}
