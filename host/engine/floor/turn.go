package floor

import (
	"slices"
	"strings"

	"github.com/parley/parley/contracts"
)

const (
	// patience is the longest that other people's speech delays a take, and ownPatience the longest that speech
	// does which may be the asker's own.
	patience    = 3 * contracts.Second
	ownPatience = 15 * contracts.Second
	// headStart is how long speech must have lasted for someone who starts over it to have done so on purpose.
	headStart = contracts.Second
	// replyGap is the silence in which most replies begin.
	replyGap = contracts.Second
	// sentenceGap keeps the next asker's take out of the gap between two sentences of an answer.
	sentenceGap = 300 * contracts.Millisecond
	maxTurnText = 32 << 10
)

// turn is what one voice has said to one agent and had no answer to, oldest first.
type turn []*speech

func (t turn) last() *speech { return t[len(t)-1] }

func (t turn) pending() bool {
	return slices.ContainsFunc(t, func(s *speech) bool { return s.pending })
}

func (t turn) text() string {
	var texts []string
	for _, s := range t {
		if text := s.text(); text != "" {
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, " ")
}

// trim drops the oldest parts of a turn that has outgrown a message.
func (t turn) trim() turn {
	size := 0
	for i, s := range slices.Backward(t) {
		if size += len(s.text()); size > maxTurnText && i < len(t)-1 {
			t[:i+1].close(true)
			return t[i+1:]
		}
	}
	return t
}

func (t turn) close(answered bool) {
	for _, s := range t {
		s.closed, s.answered = true, answered
	}
}

// owed is true of speech that calls for an answer, and is not in a take that stands.
func (f *Floor) owed(s *speech) bool {
	return !s.closed && s.judgement != nil && f.refusal(s) == "" && !slices.ContainsFunc(f.agents, func(a *agent) bool { return a.claim.has(s) })
}

// turns lists the turns that are owed an answer, in the order that they were begun.
func (f *Floor) turns() (turns []turn) {
	for _, s := range f.open {
		if !f.owed(s) || s.Active && s.judgement.Text == "" && s.End == s.Start {
			continue
		}
		i := slices.IndexFunc(turns, func(t turn) bool { return t.last().to == s.to && sameVoice(t.last(), s) })
		if i < 0 {
			i, turns = len(turns), append(turns, nil)
		}
		// An opening such as "I was wondering" may have been too doubtful to answer alone.
		at := len(turns[i])
		turns[i] = append(turns[i], s)
		for e := s.earlier; f.opens(e, s) && !slices.Contains(turns[i], e); e = e.earlier {
			turns[i] = slices.Insert(turns[i], at, e)
		}
	}
	for _, t := range turns {
		slices.SortStableFunc(t, func(a, b *speech) int { return int(a.Start - b.Start) })
	}
	return turns
}

// opens reports that speech, which may be nil, can be an earlier part of the turn that s is in.
func (f *Floor) opens(earlier, s *speech) bool {
	if earlier == nil || earlier.answered || slices.ContainsFunc(f.agents, func(a *agent) bool { return a.claim.has(earlier) }) {
		return false
	}
	return earlier.to == s.to && earlier.wanted >= possible && !earlier.stop()
}

// offer tells a turn's agent to take it if the time has come.
func (f *Floor) offer(t turn) {
	s := t.last()
	a := f.agent(s.to)
	if reason := f.lapsed(t); reason != "" {
		t.close(false)
		if f.idle(a) {
			f.tell(a, s, contracts.ActionWait, reason)
		}
		return
	}
	if !f.free(a, t) || !s.Settled() || s.CutOff || slices.ContainsFunc(t, func(part *speech) bool { return part.pending && f.needsWords(part, a) }) {
		return
	}
	if f.before(s.End+f.wait(s)) || f.delayed(a, t) {
		return
	}
	t = t.trim()
	a.claim = &claim{turn: t, id: s.judgement.Id, end: s.End, given: t.text(), pending: t.pending(), lapses: f.now + validFor, news: f.news}
	a.takenAt, a.yielded, a.cancelled = f.now, nil, nil
	s.told[a.ID] = advice{action: contracts.ActionTake}
	take := f.decision(a, s, contracts.ActionTake, f.takeReason(s))
	take.Text, take.TextPending, take.Costs = a.claim.given, a.claim.pending, f.costs(s.wanted)
	f.decide(take)
	f.before(a.claim.lapses)
}

// takeReason also explains a take that does not go to the published addressee.
func (f *Floor) takeReason(s *speech) string {
	switch addressee := s.judgement.Addressee; {
	case s.talkedOver:
		return reasonContinued
	case addressee == s.to:
		return reasonAddressed
	case addressee == contracts.Group:
		return reasonGroup
	case s.earlier != nil:
		return reasonContinued
	}
	return reasonUnsure
}

// lapsed says why a turn is no longer owed an answer, or is empty if it still is.
func (f *Floor) lapsed(t turn) string {
	s := t.last()
	if !s.Settled() {
		return ""
	}
	// What was not said to the agent in particular is answered promptly or not at all.
	inPassing := s.judgement.Addressee != s.to && s.wanted < sure && len(t) == 1 && !s.Typed
	left := s.Person != "" && f.scene.Person(s.Person) == nil
	if age := f.now - s.End; left || age > history || inPassing && age > max(f.wait(s), f.tracker.Lag())+contracts.Second {
		return reasonStale
	}
	// Talk that follows voids no request, but it does settle a doubt: a person replied, or the sentence went on
	// to prove side-talk.
	settled := slices.ContainsFunc(f.open, func(next *speech) bool {
		if s.Typed || next.Typed || next.Start < s.End || !next.heard() || next.negligible() || f.worthTaking(next.wanted) {
			return false
		}
		if sameVoice(s, next) {
			// People who have asked something wait for the answer, and chat goes straight on.
			return next.earlier == s && s.unfinished() > likely || s.wanted < sure || s.Person == "" && !s.invited && s.wanted < certain
		}
		return s.wanted < plain && s.judgement.Addressee != s.to && f.inConversation(f.agent(s.to), next)
	})
	if settled {
		return reasonFloorTaken
	}
	return ""
}

// idle is true of an agent that is neither speaking nor about to.
func (f *Floor) idle(a *agent) bool { return !f.speaking(a) && a.claim == nil }

// free reports that an agent may be given a turn.
func (f *Floor) free(a *agent, t turn) bool {
	interrupting := slices.Contains(t, a.yielded)
	switch {
	case !f.idle(a), f.otherHasFloor(a):
		return false
	case interrupting:
		return true
	case f.paused(a), f.resumes(a):
		return false
	case a.spoken != nil && !a.stopped && t.last().End < a.spoken.End-lastMoment && f.before(a.spoken.End+sentenceGap):
		return false
	}
	return t.last().End > a.silencedAt || !f.before(a.silencedAt+afterStop)
}

// delayed reports that someone's speech holds up a take.
func (f *Floor) delayed(a *agent, t turn) bool {
	s := t.last()
	if s.Typed {
		return false
	}
	since := s.End
	if a.spoken != nil && !a.stopped {
		since = max(since, a.spoken.End)
	}
	return f.awaitsReply(s, since+patience) || slices.ContainsFunc(f.open, func(other *speech) bool {
		if other == s || other.heard() || !f.hears(a, other) {
			return false
		}
		own := sameVoice(s, other) && other.SpeechEnd(f.now) > t[0].Start-longestPause
		switch {
		case !other.Active:
			// Its words may be more of this turn.
			return !other.Settled() || own && !slices.Contains(t, other) && f.before(other.End+f.tracker.Lag()+overdue)
		case other.judgement == nil:
			return f.inConversation(a, other)
		case other.Start < s.Start-headStart, other.noise(), !own && (other.inBackground || !f.inConversation(a, other)):
			return false
		case own || s.wanted < plain:
			return f.before(since + ownPatience)
		}
		return f.before(since + patience)
	})
}

// awaitsReply reports that someone has just spoken to the speaker of s, and ended before limit. The next word is then
// theirs: said over the agent's answer, their reply would pass for an interruption.
func (f *Floor) awaitsReply(s *speech, limit contracts.Time) bool {
	last := f.speeches[len(f.speeches)-1]
	if last.Typed || last.Active || last.End > limit || last.judgement == nil || last.negligible() || sameVoice(s, last) {
		return false
	}
	return last.judgement.Addressee == s.judgement.Speaker && f.before(last.End+replyGap)
}

// advise tells the agents that hear an utterance to get ready for it, or that it is not theirs.
func (f *Floor) advise(s *speech) {
	if s.closed || s.judgement == nil {
		return
	}
	refusal := f.refusal(s)
	for _, a := range f.agents {
		told := s.told[a.ID].action
		// A wait would make an agent drop the reply that it is working on.
		if !f.idle(a) || !f.hears(a, s) || a.yielded == s || told == contracts.ActionResume {
			continue
		}
		switch {
		case refusal == "" && a.ID == s.to:
			if told == "" || told == contracts.ActionWait {
				f.prepare(a, s)
			}
		case !s.heard(), told == contracts.ActionHold, s.told[a.ID].stop:
		case refusal == "":
			f.tell(a, s, contracts.ActionWait, reasonOtherAgent)
		case refusal == reasonStop && (a.ID != s.to || !f.meantToStop(s)):
			f.tell(a, s, contracts.ActionWait, reasonSideTalk)
		default:
			f.tell(a, s, contracts.ActionWait, refusal)
		}
	}
	// It stays open while it bears on a turn before it, or may prove to answer a question that is just ending.
	if refusal != "" && s.Final && s.Settled() && f.now > s.End+lastMoment {
		s.closed = !slices.ContainsFunc(f.agents, func(a *agent) bool { return a.yielded == s })
	}
}

// prepare needs better odds than a take, since it hands over words that may yet prove to be for someone else.
func (f *Floor) prepare(a *agent, s *speech) {
	if s.wanted >= plain && !s.CutOff {
		s.told[a.ID] = advice{action: contracts.ActionPrepare}
		decision := f.decision(a, s, contracts.ActionPrepare, f.takeReason(s))
		decision.Text, decision.TextPending = s.text(), s.pending
		f.decide(decision)
	}
}
