package floor

import (
	"slices"
	"strings"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/engine/scene"
)

// retracted is the probability of being addressed under which later evidence voids a take.
const retracted = 0.15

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
		s.claim, s.settled = nil, t.end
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
		if t == claimed || !t.active && t.end < since || !f.hears(s, t) || !f.rivals(s, t, claimed) || t.slight() {
			continue
		}
		if !s.Thinking || t.speaker == claimed.speaker || t.fresh && t.reading.backchannel()+t.reading.noise() < 0.5 {
			return t
		}
	}
	return nil
}

// saidSince joins what a turn's speaker has said to an agent since it last spoke, less what another agent took.
func (f *Floor) saidSince(s *seat, turn *talk) (text string, pending bool) {
	var parts []string
	runsOn := contracts.Never
	for _, t := range slices.Backward(f.talks) {
		if t.reading == nil || !t.maybeBy(turn.speaker) || t.start > turn.start || t.taker != "" && t.taker != s.ID {
			continue
		}
		if t != turn && !after(t, s.spoken) {
			break
		}
		// That the speaker went on shows that it was a pause, unless it was plainly a whole remark to someone else.
		unfinished := runsOn-t.end < 2*contracts.Second && (t.reading.PEnding["pause"] > 0.3 || t.toward(s.ID, 1) > retracted)
		if t == turn || !t.slight() && (unfinished || t.toward(s.ID, 1) > 0.5) {
			parts, pending, runsOn = append(parts, t.reading.Text), pending || t.reading.TextPending, t.start
		}
	}
	slices.Reverse(parts)
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " "), pending
}

func after(t *talk, spoken *scene.Turn) bool { return spoken == nil || t.end > spoken.Start }
