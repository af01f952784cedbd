package world

import "github.com/parley/parley/contracts"

// How often people speak up while an agent has the floor, per second of its speech.
const (
	bargeInRate  = 0.025
	sideTalkRate = 0.025
)

// backchannelRate is how often an addressee says mm-hm, per second. Other listeners do so a third as often.
const backchannelRate = 0.09

// listenTo plans what the others do during a leading turn.
func (c *conversation) listenTo(t *turn) {
	w := c.world
	if w.sensing.typed {
		return
	}
	for _, listener := range c.members() {
		if listener == t.by || listener.isAgent && !w.scenario.peers {
			continue
		}
		rate := backchannelRate
		if listener != t.to {
			rate /= 3
		}
		c.during(t, rate, func() { c.backchannel(listener, t) })
	}
	if t.by.isAgent {
		c.during(t, bargeInRate, func() { c.bargeIn(t, c.personBut(nil)) })
		c.during(t, sideTalkRate, c.whisper)
		c.talkOver(t)
	} else if w.luck.happens(w.scenario.chorus) {
		c.joinIn(t)
	}
}

// during does something at random moments of a turn, once it is under way and while it lasts.
func (c *conversation) during(t *turn, rate float64, action func()) {
	w := c.world
	for due := w.now + 800*ms; ; {
		if due += seconds(w.luck.ExpFloat64() / rate); due > t.end() {
			return
		}
		w.at(due, func() {
			if t.by.turn == t {
				action()
			}
		})
	}
}

func (c *conversation) backchannel(by *actor, t *turn) {
	w := c.world
	if !by.isAgent && w.luck.happens(0.5) {
		w.nod(by, w.luck.span(0.4, 1.2))
	}
	murmur := &turn{by: by, to: t.by, kind: KindBackchannel}
	murmur.setText(c.phrase("backchannel", by))
	c.aside(murmur)
}

func (w *World) nod(by *actor, length moment) {
	start := w.now.Seconds()
	w.after(length, func() {
		if w.sensing.gestures {
			w.emit(&contracts.Observation{Gesture: &contracts.Gesture{Person: by.id, Kind: "nod", Start: &start}})
		}
	})
}

// joinIn has somebody else speak along with a turn, or right after it.
func (c *conversation) joinIn(t *turn) {
	w := c.world
	by := c.among(c.people, func(a *actor) bool { return a != t.by && a != t.to && a.child == t.by.child })
	if by == nil {
		return
	}
	to, act := t.to, t.act
	if w.scenario.peers || w.luck.happens(0.25) {
		to, act = t.by, "aside"
	}
	w.at(w.now+w.luck.span(0.1, (t.end()-w.now).Seconds()+0.4), func() { c.aside(c.newTurn(by, to, act)) })
}

func (c *conversation) whisper() {
	by := c.personBut(nil)
	if to := c.personBut(by); to != nil {
		c.aside(c.newTurn(by, to, "aside"))
	}
}

// bargeIn interrupts an agent, and tries again if it talks on.
func (c *conversation) bargeIn(speech *turn, by *actor) {
	w := c.world
	if by.turn != nil || speech.by.turn != speech || speech.end() < w.now+second {
		return
	}
	t := c.newTurn(by, speech.by, "interrupt")
	t.insistent = true
	c.lead(t)
	w.at(t.end()+w.luck.span(1, 1.6), func() { c.bargeIn(speech, by) })
}

// talkOver is what people do when an agent starts while they are in a turn: half give way, and half go on.
func (c *conversation) talkOver(speech *turn) {
	w := c.world
	for _, person := range c.people {
		t := person.turn
		if t == nil || t.kind != KindTurn || w.luck.happens(0.5) {
			continue
		}
		w.after(reaction+w.luck.span(0, 0.4), func() {
			if speech.by.turn == speech {
				w.breakOff(t)
			}
		})
	}
}

// insist repeats a turn that the agent ignored, louder and often by name. After two repeats people give up.
func (c *conversation) insist(ignored *turn) {
	w := c.world
	if !c.quiet() {
		c.plan(w.now+2*second, func() { c.insist(ignored) })
		return
	}
	if ignored.repeats == 2 {
		c.partner.mind.speak()
		return
	}
	again := &turn{by: ignored.by, to: ignored.to, act: ignored.act, kind: KindTurn, insistent: true, repeats: ignored.repeats + 1}
	text := ignored.text
	if w.luck.happens(0.3) {
		text = c.phrase("nudge", again.by)
	}
	if ignored.repeats == 0 && w.luck.happens(0.5) {
		text = addName(w.luck, text, again.to.name)
	}
	again.setText(text)
	c.lead(again)
}
