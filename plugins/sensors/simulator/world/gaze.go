package world

import "github.com/parley/parley/contracts"

// habits are the chances that a fixation falls on the other party.
type habits struct {
	// atAgent and atPerson hold while speaking to one, and atSpeaker while listening.
	atAgent, atPerson, atSpeaker float64
	// drawn is the share of the other fixations that the agent or its screen attracts.
	drawn float64
}

// Speakers look away as they start and while they search for words, and look back as they finish.
// These multiply the odds of looking at the addressee.
const (
	oddsStarting   = 0.7
	oddsHesitating = 0.4
	oddsFinishing  = 2.2
)

const (
	startingSpan  = 600 * ms
	finishingSpan = 900 * ms
)

// watch plans the shifts of gaze that a turn brings about.
func (c *conversation) watch(t *turn) {
	w := c.world
	shift := func(person *actor, due moment) {
		if !person.isAgent && w.luck.happens(0.8) {
			w.at(due, func() { c.glance(person) })
		}
	}
	shift(t.by, w.now)
	for _, s := range t.stretches {
		shift(t.by, max(s.start, s.end-w.luck.span(0.1, finishingSpan.Seconds())))
	}
	for _, listener := range c.people {
		if listener != t.by && t.leads {
			shift(listener, w.now+w.luck.span(0.2, 0.8))
			// Listeners look ahead to whoever should answer.
			shift(listener, t.end()+w.luck.span(0, 0.6))
		}
	}
}

// glance starts a new fixation, and plans the next.
func (c *conversation) glance(person *actor) {
	w := c.world
	w.look(person, c.chooseTarget(person))
	person.glances++
	glance := person.glances
	w.after(seconds(0.2+w.luck.logNormal(1.4, 0.7)), func() {
		if glance == person.glances {
			c.glance(person)
		}
	})
}

func (w *World) look(person *actor, target spot) {
	changed := target.id != person.looksAt.id || person.glances == 0
	person.looksAt = target
	if changed && w.sensing.gaze {
		w.emit(&contracts.Observation{Gaze: &contracts.Gaze{Person: person.id, Target: target.id}})
	}
}

func (c *conversation) chooseTarget(person *actor) spot {
	luck, h := c.world.luck, c.world.scenario.adult
	if person.child {
		h = c.world.scenario.child
	}
	party, chance := c.otherParty(person, h)
	switch {
	case party != nil && party != outsider && party != person && luck.happens(tilt(chance, person.direct*c.absorbed)):
		return party.spot
	case party != c.partner && luck.happens(h.drawn), party == c.partner && person.turn == nil && luck.happens(h.drawn):
		return c.partner.spot
	case luck.happens(0.25):
		return c.among(c.members(), func(a *actor) bool { return a != person }).spot
	case luck.happens(0.7):
		return pick(luck, c.things)
	}
	return person.toward("away", person.bearingTo(person.front)+luck.normal(0, 45), 2, person.z+luck.normal(-0.4, 0.6))
}

// otherParty is whom a person is dealing with, and the chance of looking at them.
func (c *conversation) otherParty(person *actor, h habits) (*actor, float64) {
	t := person.turn
	if t == nil || t.kind != KindTurn {
		t = c.last
	}
	if t.by != person {
		if t.by.turn != t && t.to != nil && t.to != person {
			return t.to, h.atSpeaker
		}
		if t.to == person {
			return t.by, tilt(h.atSpeaker, 2)
		}
		return t.by, h.atSpeaker
	}
	to, chance := t.to, h.atPerson
	if to == nil {
		to = c.among(c.members(), func(a *actor) bool { return a != person })
	} else if to.isAgent {
		chance = h.atAgent
	}
	return to, tilt(chance, t.gazeOdds(c.world.now))
}

func (t *turn) gazeOdds(now moment) float64 {
	for i, s := range t.stretches {
		switch {
		case now < s.start, s.unfinished && now < s.end && now > s.end-finishingSpan:
			return oddsHesitating
		case now >= s.end:
		case now > s.end-finishingSpan:
			return oddsFinishing
		case i == 0 && now < s.start+startingSpan:
			return oddsStarting
		default:
			return 1
		}
	}
	return oddsFinishing
}
