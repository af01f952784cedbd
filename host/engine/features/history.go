package features

import (
	"hash/crc32"
	"math"
	"slices"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/engine/scene"
	"github.com/parley/parley/host/engine/utterance"
)

const (
	// fullTurn is the length from which speech is more than a listener's noise.
	fullTurn = 900 * contracts.Millisecond
	// longAgo stands for never.
	longAgo = 300 * contracts.Second
	// actBuckets is how many points an agent's dialog acts, which are free text, are hashed to.
	actBuckets = 8
)

var actNames = [actBuckets]string{"0", "1", "2", "3", "4", "5", "6", "7"}

// pastTurn is a turn as it was known at a view's time.
type pastTurn struct {
	*scene.Turn
	end     contracts.Time
	ongoing bool
	// full tells a turn that held the floor from a backchannel.
	full bool
	said *scene.Saying
	// knownAt is the time as of which it is described.
	knownAt contracts.Time
}

var nothingSaid = new(scene.Saying)

func (v *view) recall() {
	v.turns = v.pastTurns[:0]
	for _, turn := range v.scene.Turns {
		limit := v.edge
		if turn.ByAgent {
			limit = v.end
		}
		if turn == v.u.Turn || turn.Start >= limit {
			continue
		}
		past := pastTurn{Turn: turn, end: min(turn.End, limit), ongoing: turn.End >= limit, said: turn.Said(limit), knownAt: limit}
		if past.said == nil {
			past.said = nothingSaid
		}
		typed := past.end == turn.Start && past.said.Text != ""
		past.full = past.end-turn.Start >= fullTurn || typed || len(past.said.To) > 0 || past.said.Prompt
		v.turns = append(v.turns, past)
	}
	v.pastTurns = v.turns
}

// lastTurn finds the matching turn that ended last, or gives nil.
func (v *view) lastTurn(matches func(*pastTurn) bool) *pastTurn {
	var found *pastTurn
	for i := range slices.Backward(v.turns) {
		turn := &v.turns[i]
		if found != nil && turn.Start < found.end-utterance.MaxLength {
			break
		}
		if (found == nil || turn.end > found.end) && matches(turn) {
			found = turn
		}
	}
	return found
}

func (r *roles) isRival(t *pastTurn) bool { return t.Who != r.person.ID && t.Who != r.agentID }

// talkShare is someone's part of the last minutes' speech.
func (v *view) talkShare(who string) float32 {
	own, all := contracts.Time(0), 10*contracts.Second
	for _, turn := range v.turns {
		if all += turn.end - turn.Start; turn.Who == who {
			own += turn.end - turn.Start
		}
	}
	return float32(own) / float32(all)
}

// Whom an agent's turn went to, seen from the speaker.
const (
	toUnknown = iota
	toSpeaker
	toAll
	toOthers
)

func (r *roles) audienceOf(t *pastTurn) int {
	switch to := t.said.To; {
	case len(to) == 0:
		return toUnknown
	case len(to) == 1 && to[0] == r.person.ID:
		return toSpeaker
	case slices.Contains(to, contracts.Group) || slices.Contains(to, r.person.ID):
		return toAll
	}
	return toOthers
}

// writeDialog gives the head count and the state that the agent's last turn left the dialog in.
func (r *roles) writeDialog(s *caseWriter) {
	s.section("dialog", "")
	s.basic("people", float32(len(r.listeners)+1))
	s.basic("agents", float32(len(r.rivals)-len(r.listeners))+flag(r.agent != nil))
	s.basic("typed", flag(r.u.Typed))

	turn := r.lastTurn(func(t *pastTurn) bool { return t.Who == r.agentID && t.full && t.said != nothingSaid })
	if turn == nil {
		turn = &pastTurn{Turn: &scene.Turn{Start: -contracts.Never}, end: -contracts.Never, said: nothingSaid}
	}
	tokens, audience := Tokens(turn.said.Text), r.audienceOf(turn)
	asked := turn.said.Prompt || r.asks(turn.said.Text, tokens)
	answered := r.lastTurn(func(t *pastTurn) bool {
		return t.Who != r.agentID && t.full && t.Start > turn.Start && t.Start < r.start
	}) != nil
	s.section("dialog", "agent.")
	s.basic("spoke_to_speaker", flag(audience == toSpeaker))
	s.basic("spoke_to_all", flag(audience == toAll))
	s.basic("spoke_to_others", flag(audience == toOthers))
	s.basic("prompted", flag(turn.said.Prompt))
	s.basic("asked", flag(asked))
	s.basic("said_you", flag(r.vocabulary.saysYou(tokens)))
	s.basic("words", squash(float32(len(tokens))))
	s.basic("awaits_reply", flag(len(tokens)+audience > 0 && !answered))
	s.basic("awaits_speakers_reply", flag(audience == toSpeaker && !answered))
	s.basic("awaits_answer", flag(asked && !answered && audience != toOthers))
	s.basic("interrupted", flag(turn.Start < r.start && turn.end > r.start))
	bucket := crc32.ChecksumIEEE([]byte(turn.said.Act)) % actBuckets
	for i, name := range actNames {
		s.point("act", name, false, flag(turn.said.Act != "" && uint32(i) == bucket))
	}
}

// writeTurn places an earlier turn against the utterance's start.
func (r *roles) writeTurn(s *caseWriter, name string, turn *pastTurn) {
	gap, length := longAgo, contracts.Time(0)
	if turn != nil {
		gap, length = min(longAgo, r.start-turn.end), turn.end-turn.Start
	}
	s.point(name, "gap", true, squashTime(gap))
	s.point(name, "length", true, squashTime(length))
}

// writeOwnHistory says how the utterance stands to its speaker's last one and to everybody else's.
func (r *roles) writeOwnHistory(s *caseWriter) {
	own := r.lastTurn(func(t *pastTurn) bool { return t.Who == r.person.ID })
	other := r.lastTurn(func(t *pastTurn) bool { return t.Who != r.person.ID && t.full })
	s.section("history", "")
	r.writeTurn(s, "speaker.last_turn", own)
	r.writeTurn(s, "anyone.last_turn", other)
	s.expert("speaker.goes_on", flag(own != nil && own.full && (other == nil || own.end > other.end)))
	s.expert("speaker.talk_share", r.talkShare(r.person.ID))
}

// writeHistory says who spoke before, and whom the agent has been addressing.
func (r *roles) writeHistory(s *caseWriter) {
	speaker, agent := r.person.ID, r.agentID
	previous := r.lastTurn(func(t *pastTurn) bool { return t.Who != speaker && t.full && t.Start < r.start })
	s.section("history", "")
	r.writeTurn(s, "agent.last_turn", r.lastTurn(func(t *pastTurn) bool { return t.Who == agent && t.full }))
	s.expert("previous.is_agent", flag(previous != nil && previous.Who == agent))
	s.expert("previous.is_partner", flag(previous != nil && previous.Who == r.partner.id))

	asked, saidYou := false, false
	if previous != nil && r.isRival(previous) {
		tokens := Tokens(previous.said.Text)
		asked, saidYou = r.asks(previous.said.Text, tokens), r.vocabulary.saysYou(tokens)
	}
	s.section("dialog", "previous.")
	s.basic("asked", flag(asked))
	s.basic("said_you", flag(saidYou))
	s.basic("other_agent", flag(previous != nil && previous.ByAgent && previous.Who != agent))

	// Some groups talk mostly as a whole and others in pairs, and the agent's own turns show which this is.
	s.section("dialog", "agent.")
	for i, memory := range []contracts.Time{60 * contracts.Second, 600 * contracts.Second} {
		var turns [toOthers + 1]float32
		for _, turn := range r.turns {
			if turn.Who == agent && len(turn.said.To) > 0 {
				turns[r.audienceOf(&turn)] += float32(math.Exp(float64(turn.end-r.edge) / float64(memory)))
			}
		}
		total, depth := turns[toSpeaker]+turns[toAll]+turns[toOthers]+2, []string{"1m", "10m"}[i]
		s.point("speaks_to_all", depth, false, (turns[toAll]+1)/total)
		s.point("speaks_to_speaker", depth, false, (turns[toSpeaker]+0.3)/total)
	}
}
