package floor

import (
	"slices"
	"strings"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/engine/scene"
)

// retracted is the probability of being addressed under which later evidence voids a take.
const retracted = 0.15

// offerTurn prepares an agent for the speech that goes on, and decides on the latest that has ended.
func (f *Floor) offerTurn(s *seat) {
	if f.speaking(s) || s.claim != nil || s.yielded != nil && s.yielded.active {
		return
	}
	var latest *talk
	busy := false
	for _, t := range f.talks {
		if !f.open(s, t) {
			continue
		}
		if t.active || !t.fresh {
			busy = busy || f.contends(s, t)
			if t.fresh {
				f.prepare(s, t)
			}
		} else if latest == nil || f.supersedes(s, t, latest) {
			latest = t
		}
	}
	for _, t := range f.talks {
		if f.open(s, t) && t.fresh && t.reading.Final && (t != latest || busy) && t.told[s.ID] != contracts.ActionCancel {
			f.decline(s, t, "floor_taken", nil)
		}
	}
	if latest != nil && !busy {
		f.consider(s, latest)
	}
}

// open is true of what an agent hears and has not yet answered, been excused from or forgotten.
func (f *Floor) open(s *seat, t *talk) bool {
	if !f.hears(s, t) {
		return false
	}
	if t.active {
		return true
	}
	fades := validFor
	if t.told[s.ID] == contracts.ActionCancel {
		fades = 2 * validFor
	}
	// What was said over the agent's speech is open only if it stopped for it, or had as good as finished.
	since := s.spoken == nil || t.told[s.ID] == contracts.ActionYield ||
		t.end > s.spoken.Start && (t.end > s.spoken.End-contracts.Second || s.stopped)
	return since && t.taker != s.ID && f.now-t.end < fades
}

// supersedes reports that one ended utterance matters more to an agent than another.
func (f *Floor) supersedes(s *seat, t, other *talk) bool {
	if counts, otherCounts := f.counts(s, t), f.counts(s, other); counts != otherCounts {
		return counts
	}
	return t.end >= other.end
}

func (f *Floor) counts(s *seat, t *talk) bool {
	return f.contends(s, t) && (!t.slight() || f.answers(s, t))
}

// answers is true of the first speech after an agent's question, where even a bare "yes" is a turn.
func (f *Floor) answers(s *seat, t *talk) bool {
	if s.spoken == nil || t.start < s.spoken.End-reaction || t.start > s.spoken.End+validFor || t.reading.noise() > 0.5 {
		return false
	}
	said := s.spoken.Said(contracts.Never)
	return said != nil && (said.Prompt || strings.HasSuffix(said.Text, "?"))
}

func (f *Floor) prepare(s *seat, t *talk) {
	if t.toward(s.ID, 0)*(1-t.reading.backchannel()) > 0.5 && t.taker == "" {
		s.prepared, s.preparedAt = t, f.now
		f.tell(s, t, contracts.ActionPrepare, "addressed", nil)
	}
}

func (f *Floor) consider(s *seat, t *talk) {
	if t.taker != "" || f.favourite(t) != s {
		f.decline(s, t, "other_agent", nil)
		return
	}
	choice := f.weigh(f.prior(s, t), f.now-t.end)
	switch {
	case choice.wait == contracts.Never:
		f.decline(s, t, "unsure", choice.explain())
	case choice.wait > 0 || f.waitForText && t.reading.TextPending || f.spokenFor(s, t):
		f.prepare(s, t)
		f.wake(f.now + waitStep)
	default:
		reason := "addressed"
		if t.reading.group() > t.reading.PAddressee[s.ID] {
			reason = "group"
		}
		s.claim, s.claimedAt, s.prepared, s.yielded, t.taker = t, f.now, nil, nil, s.ID
		f.tell(s, t, contracts.ActionTake, reason, choice.explain())
		f.wake(f.now + validFor)
	}
}

// prior is what an utterance may be to an agent. Noise and backchannels call for no answer, like side-talk.
func (f *Floor) prior(s *seat, t *talk) (p [outcomes]float64) {
	r := t.reading
	finished := r.PEnding["finished"]
	if f.answers(s, t) {
		finished += r.backchannel()
	}
	voice := 1 - r.noise()
	p[toAgent], p[toGroup], p[paused] = voice*finished*r.PAddressee[s.ID], voice*finished*r.group(), voice*r.PEnding["pause"]
	p[toOther] = max(0, 1-p[toAgent]-p[toGroup]-p[paused])
	return p
}

// decline gives the plainest reason there is.
func (f *Floor) decline(s *seat, t *talk, reason string, costs map[string]float64) {
	if told := t.told[s.ID]; told == contracts.ActionHold || told == contracts.ActionResume {
		return
	}
	switch r := t.reading; {
	case r.noise() > 0.5:
		reason = "noise"
	case r.backchannel() > 0.5:
		reason = "backchannel"
	case t.toward(s.ID, 1) < 0.5 && f.scene.Agent(r.Addressee) == nil:
		reason = "side_talk"
	case r.Addressee == contracts.Group && reason == "unsure":
		reason = "group"
	}
	if s.prepared == t {
		s.prepared = nil
	}
	f.tell(s, t, contracts.ActionWait, reason, costs)
}

// checkClaim voids a prepare or a take that events have overtaken.
func (f *Floor) checkClaim(s *seat) {
	if t := s.prepared; t != nil && !t.active && f.interloper(s, t, s.preparedAt) != nil || t != nil && t.active && !t.fresh && !t.reading.Speaking {
		s.prepared = nil
		f.tell(s, t, contracts.ActionCancel, "went_on", nil)
	}
	t := s.claim
	if t == nil {
		return
	}
	lapses := s.claimedAt + validFor
	if s.Thinking {
		lapses = s.claimedAt + longestThought
	}
	reason := ""
	switch {
	case f.now >= lapses:
		s.claim = nil
		return
	case t.active || f.interloper(s, t, s.claimedAt) != nil:
		reason = "went_on"
	case t.fresh && t.toward(s.ID, 1) < retracted:
		reason = "not_addressed"
	default:
		f.wake(lapses)
		return
	}
	s.claim, t.taker = nil, ""
	f.tell(s, t, contracts.ActionCancel, reason, nil)
}

// interloper finds speech that has taken the floor since a time. An agent that is thinking keeps its claim until
// another person's speech proves to be more than a backchannel.
func (f *Floor) interloper(s *seat, claimed *talk, since contracts.Time) *talk {
	for _, t := range f.talks {
		if t == claimed || !t.active && t.end < since || !f.hears(s, t) || !f.contends(s, t) || t.slight() {
			continue
		}
		if !s.Thinking || t.speaker == claimed.speaker || t.fresh && t.reading.backchannel()+t.reading.noise() < 0.5 {
			return t
		}
	}
	return nil
}

// saidSince joins what a turn's speaker has said to an agent since it last spoke.
func (f *Floor) saidSince(s *seat, turn *talk) (text string, pending bool) {
	var parts []string
	runsOn := contracts.Never
	for _, t := range slices.Backward(f.talks) {
		if t.reading == nil || t.speaker != turn.speaker || t.start > turn.start {
			continue
		}
		if t != turn && !after(t, s.spoken) {
			break
		}
		unfinished := runsOn-t.end < 2*contracts.Second && t.reading.PEnding["pause"] > 0.3
		if t == turn || !t.slight() && (unfinished || t.toward(s.ID, 1) > 0.5) {
			parts, pending, runsOn = append(parts, t.reading.Text), pending || t.reading.TextPending, t.start
		}
	}
	slices.Reverse(parts)
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " "), pending
}

func after(t *talk, spoken *scene.Turn) bool { return spoken == nil || t.end > spoken.Start }
