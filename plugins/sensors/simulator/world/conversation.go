package world

import (
	"slices"
	"strings"
)

// conversation moves one circle of people and agents from turn to turn.
type conversation struct {
	world          *World
	centre         spot
	people, agents []*actor
	things         []spot
	// last is the latest turn that led the conversation, and heard the latest of a person's that did.
	last, heard *turn
	// partner is the agent that people last dealt with.
	partner *actor
	topic   topic
	// absorbed multiplies the odds of looking at one another: some groups hardly look up from their things.
	absorbed float64
	// plans counts the plans for the next turn; only the latest holds. planned is when that one is due.
	plans   int
	planned moment
	// quietSince is when a voice last stopped.
	quietSince moment
}

// reaction is the least time that people need to hold back what they were about to say.
const reaction = 200 * ms

func (c *conversation) open() {
	w := c.world
	c.partner, c.absorbed = c.agents[0], 1
	if w.scenario.peers {
		c.absorbed = w.luck.logNormal(1, 0.5)
	}
	c.topic = drawTopic(w.luck)
	c.last = &turn{by: c.people[0]}
	c.heard = c.last
	for _, member := range c.members() {
		member.conversation = c
	}
	for _, agent := range c.agents {
		agent.mind = &mind{actor: agent, world: w}
	}
	w.after(0, func() {
		for _, person := range c.people {
			c.glance(person)
		}
	})
	if w.scenario.hosted {
		w.after(500*ms, c.partner.mind.speak)
	}
	w.every(second, c.endLull)
}

func (c *conversation) quiet() bool {
	return !slices.ContainsFunc(c.members(), func(a *actor) bool {
		return a.turn != nil && a.turn.kind == KindTurn || a.mind != nil && a.mind.thinking
	})
}

// endLull starts the talk again when nobody has anything planned.
func (c *conversation) endLull() {
	w := c.world
	if !c.quiet() || w.now < max(c.quietSince+3*second, c.planned+second) {
		return
	}
	if next, _ := c.nextTurn(w.scenario.moves, &turn{by: c.partner}, nil); next != nil {
		c.lead(next)
	} else {
		c.partner.mind.speak()
	}
}

// plan replaces the plan for the next turn.
func (c *conversation) plan(due moment, action func()) {
	c.dropPlan()
	c.planned = due
	plan := c.plans
	c.world.at(due, func() {
		if plan == c.plans {
			action()
		}
	})
}

func (c *conversation) dropPlan() { c.plans, c.planned = c.plans+1, 0 }

// lead starts a turn that the conversation goes on from.
func (c *conversation) lead(t *turn) {
	w := c.world
	if t.by.turn != nil {
		c.plan(t.by.turn.end()+w.luck.span(0.1, 0.5), func() { c.lead(t) })
		return
	}
	tooLate := t.by.isAgent && c.planned > w.now && c.planned < w.now+reaction
	c.last, t.leads = t, true
	if t.by.isAgent {
		c.partner = t.by
	} else if c.heard = t; t.toAgent() {
		c.partner = t.to
	}
	w.utter(t)
	c.listenTo(t)
	if !tooLate {
		c.planAfter(t)
	}
}

// aside is a turn beside the leading one. It is dropped if its speaker is busy.
func (c *conversation) aside(t *turn) {
	if t.by.turn == nil {
		c.world.utter(t)
	}
}

func (c *conversation) planAfter(t *turn) {
	w := c.world
	if t.toAgent() {
		c.plan(t.end()+w.luck.span(2.5, 4), func() { c.insist(t) })
		return
	}
	next, pace := c.nextTurn(w.scenario.moves, t, nil)
	if next == nil {
		c.dropPlan()
		return
	}
	final := t.stretches[len(t.stretches)-1]
	due := max(t.end()+pace.gap(w.luck), (final.start+final.end)/2)
	c.plan(due, func() { c.lead(next) })
}

func (c *conversation) newTurn(by, to *actor, act string) *turn {
	w := c.world
	if act == "quiz-question" && c.heard.act != "request" {
		c.topic = drawTopic(w.luck)
	}
	t := &turn{by: by, to: to, act: act, kind: KindTurn}
	text := c.phrase(act, by)
	if to != nil && to != outsider && w.luck.happens(c.naming(by, to)) {
		text = addName(w.luck, text, to.name)
	}
	t.setText(text)
	return t
}

func (c *conversation) phrase(symbol string, by *actor) string {
	luck := c.world.luck
	return expand(luck, "<"+symbol+">", func(slot string) string {
		switch slot {
		case "question":
			return c.topic.question
		case "option":
			return pick(luck, c.topic.options)
		case "options":
			return strings.Join(c.topic.options, " or ")
		case "agent":
			return pick(luck, c.agents).name
		case "friend":
			if friend := c.personBut(by); friend != nil {
				return friend.name
			}
			return pick(luck, phrasebook["person"])
		}
		return pick(luck, phrasebook[slot])
	})
}

// naming is the chance of calling the addressee by name. People do so most when they turn to someone new.
func (c *conversation) naming(by, to *actor) float64 {
	switch {
	case to.isAgent && to != c.partner:
		return 0.6
	case to == c.last.by:
		return 0.05
	case to.isAgent && len(c.agents) > 1:
		return 0.3
	case by.isAgent:
		return 0.5
	}
	return 0.12
}
