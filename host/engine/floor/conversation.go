package floor

import (
	"cmp"
	"maps"
	"slices"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/engine/scene"
)

// partnerLasts is how long someone stays in a conversation with the agent that they last addressed.
const partnerLasts = 30 * contracts.Second

// partnership puts a person in one agent's conversation.
type partnership struct {
	agent string
	until contracts.Time
}

func (f *Floor) notePartner(s *speech) {
	if s.judgement.Addressee == s.to {
		maps.DeleteFunc(f.partners, func(_ string, old partnership) bool { return old.until <= f.now })
		f.partners[s.judgement.Speaker] = partnership{s.to, f.now + partnerLasts}
	}
}

// partnerOf is the agent that a person talks with or, failing that, the nearest that hears them. It may be nil.
func (f *Floor) partnerOf(p *scene.Person) *scene.Agent {
	if partner := f.partners[p.ID]; partner.until > f.now {
		if agent := f.scene.Agent(partner.agent); agent != nil && agent.Hears(p) {
			return agent
		}
	}
	var nearest *scene.Agent
	for _, agent := range f.scene.Agents {
		if agent.Hears(p) && (nearest == nil || agent.Place.Distance(p.Place) < nearest.Place.Distance(p.Place)) {
			nearest = agent
		}
	}
	return nearest
}

func (f *Floor) hears(a *agent, s *speech) bool {
	if s.judgement != nil {
		return slices.Contains(s.judgement.HeardBy, a.ID)
	}
	p := f.scene.Person(s.Person)
	return p == nil || a.Hears(p)
}

// inConversation reports that speech competes with an agent for the floor: its speaker is a participant,
// and is not talking with another agent.
func (f *Floor) inConversation(a *agent, s *speech) bool {
	p := f.scene.Person(cmp.Or(s.Person, s.judgement.GetSpeaker()))
	return p == nil || p.Engaged(f.now) && f.partnerOf(p) == a.Agent
}

// candidate is the one agent that may answer: the one addressed or, for the group, the one looked at or else the speaker's own.
func (f *Floor) candidate(s *speech) (id string) {
	if a := f.agent(s.judgement.Addressee); a != nil && f.hears(a, s) {
		return a.ID
	}
	var own *scene.Agent
	if p := f.scene.Person(s.judgement.Speaker); p != nil {
		own = f.partnerOf(p)
	}
	most := -1.0
	for _, a := range f.agents {
		score := s.judgement.PAddressee[a.ID]
		switch {
		case f.looksAt(s, a.ID):
			score += s.group()
		case a.Agent == own:
			score += s.group() / 2
		}
		if f.hears(a, s) && score > most {
			id, most = a.ID, score
		}
	}
	return id
}

// inGroup is the chance that a remark to the group includes an agent. People who have not been talking with it mean only each
// other, unless they plainly address everyone.
func (f *Floor) inGroup(a *agent, s *speech) float64 {
	if a.spoken != nil && s.Start-partnerLasts < a.spoken.End {
		return 1
	}
	return s.group()
}

// otherHasFloor reports that another agent is speaking, or about to, where someone would hear both.
func (f *Floor) otherHasFloor(a *agent) bool {
	return slices.ContainsFunc(f.agents, func(other *agent) bool {
		if other == a || f.idle(other) && !other.Speaking(f.now) && !f.resumes(other) {
			return false
		}
		return slices.ContainsFunc(f.scene.People, func(p *scene.Person) bool { return a.Hears(p) && other.Hears(p) })
	})
}

// A voice that has talked for monologue out of the last lately talks on regardless of the agents.
const (
	monologue = 30 * contracts.Second
	lately    = 40 * contracts.Second
)

// background is true of what may be a television or a lecture: a voice that has not addressed an agent,
// and that either talks on and on, or comes from where nobody is seen though others are.
func (f *Floor) background(s *speech) bool {
	p := f.scene.Person(s.judgement.Speaker)
	if p == nil || s.Typed || f.partners[p.ID].until > f.now {
		return false
	}
	unseen := !p.Place.Known && p.Voice.Speech.Empty()
	if unseen && slices.ContainsFunc(f.scene.People, func(other *scene.Person) bool { return other.Place.Known }) {
		return true
	}
	var talked contracts.Time
	for _, other := range f.speeches {
		if other.judgement.GetSpeaker() == p.ID {
			talked += max(0, other.SpeechEnd(f.now)-max(other.Start, f.now-lately))
		}
	}
	return talked > monologue
}

// Conversations lists who talks together, and who has each floor.
func (f *Floor) Conversations() []*contracts.Conversation {
	var conversations []*contracts.Conversation
	byAgent := map[*scene.Agent]*contracts.Conversation{}
	join := func(agent *scene.Agent) *contracts.Conversation {
		if byAgent[agent] == nil {
			byAgent[agent] = new(contracts.Conversation)
			conversations = append(conversations, byAgent[agent])
		}
		return byAgent[agent]
	}
	for _, agent := range f.scene.Agents {
		c := join(agent)
		c.Members = append(c.Members, agent.ID)
		if a := f.agent(agent.ID); a != nil && !f.idle(a) {
			c.Holder = agent.ID
		}
	}
	for _, p := range f.scene.People {
		if !p.Engaged(f.now) {
			continue
		}
		c := join(f.partnerOf(p))
		c.Members = append(c.Members, p.ID)
		if c.Holder == "" && slices.ContainsFunc(f.open, func(s *speech) bool { return s.Active && cmp.Or(s.Person, s.judgement.GetSpeaker()) == p.ID }) {
			c.Holder = p.ID
		}
	}
	return conversations
}
