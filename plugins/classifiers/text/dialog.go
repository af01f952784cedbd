package text

import (
	"math"
	"slices"
	"strings"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/plugins/classifiers/text/internal/language"
)

const (
	// longestPause is the most seconds after which speech may still go on with the same sentence.
	longestPause = 2.5
	// replySpan is how many seconds an agent's turn waits for its reply.
	replySpan = 10
	// unreadDoubt is the log odds against words in an unknown language being for the agent, once people are chatting.
	unreadDoubt = 3
)

// addContinuation covers words that go on from the same voice's last ones. It gives the reading of the whole sentence.
func (m *model) addContinuation(e *evidence, c *contracts.Case, turns []*contracts.Turn, reading *language.Reading) *language.Reading {
	// The sentence began with the earliest piece from which it has been unfinished at every pause.
	first, start := len(turns), c.Start
	for ; first > 0 && c.Text != ""; first-- {
		turn := turns[first-1]
		if turn.ByAgent || turn.Speaker != c.Speaker || start-turn.End > longestPause || first < len(turns) && m.after(turns[:first-1], turn.Text).Unfinished < 0.5 {
			break
		}
		start = turn.Start
	}
	if first == len(turns) {
		return reading
	}
	var pieces []string
	for _, turn := range turns[first:] {
		pieces = append(pieces, turn.Text)
	}
	soFar := strings.Join(pieces, " ")
	before, whole := m.after(turns[:first], soFar), m.after(turns[:first], soFar+" "+c.Text)
	e.add(kindContext, "goes on", 1)
	e.add(kindContext, "goes on from a request", before.Machine)
	e.add(kindContext, "goes on from an unfinished request", before.Machine*before.Unfinished)
	e.add(kindContext, "request when joined", before.Unfinished*request(whole))
	e.add(kindContext, "unfinished when joined", before.Machine*logOdds(whole.Unfinished))
	if before.Unfinished > 0.5 {
		return whole
	}
	return reading
}

// hesitations measures how often the speaker has lately paused in a turn that an agent then answered.
func (m *model) hesitations(c *contracts.Case) float32 {
	var pauses float64
	var next *contracts.Turn
	answered := false
	for _, turn := range slices.Backward(c.Turns) {
		switch {
		case turn.ByAgent:
			answered = true
		case turn.Speaker != c.Speaker || !answered:
			answered = false
		case !next.ByAgent:
			// A piece that reads as plain chat came before the turn, and is no part of it.
			answered = next.Start-turn.End < longestPause && m.alone(turn.Text+" "+next.Text).Machine > 0.5 && m.turn(turn).Machine > 0.1
			pauses += float64(flag(answered))
		}
		next = turn
	}
	return float32(math.Log1p(pauses))
}

// addDialog says whether people are chatting, and whether this agent or another awaits a reply.
func (m *model) addDialog(e *evidence, c *contracts.Case, turns []*contracts.Turn, reading *language.Reading) {
	var chat, joinsChat float32
	for i, turn := range turns {
		if turn.ByAgent {
			continue
		}
		if talk := 1 - m.turn(turn).Machine; i+1 < len(turns) && turns[i+1].Speaker == c.Agent {
			joinsChat += talk
		} else {
			chat += talk
		}
	}
	e.add(kindContext, "chat", float32(math.Log1p(float64(chat))))
	e.add(kindContext, "any chat", min(1, chat))
	e.add(kindContext, "agent joins chat", min(2, joinsChat))
	e.add(kindContext, "request where the agent joins chat", min(1, joinsChat)*request(reading))

	for back, turn := range slices.Backward(turns) {
		who := "person"
		switch {
		case turn.Speaker == c.Speaker:
			continue
		case turn.Speaker == c.Agent:
			who = "agent"
		case turn.ByAgent:
			who = "other agent"
		}
		toOthers := turn.ByAgent && len(turn.To) > 0 && !slices.Contains(turn.To, c.Speaker) && !slices.Contains(turn.To, contracts.Group)
		if gap(c, turn) < replySpan && back == len(turns)-1 && !toOthers {
			if asked(turn) {
				who += " asked"
			}
			e.add(kindContext, "after "+who, 1)
			e.add(kindContext, "reply to "+who, reading.Reply)
			e.add(kindContext, "odds of a reply to "+who, reading.Familiar*logOdds(reading.Reply))
			e.add(kindContext, "request after "+who, request(reading))
			if turn.ByAgent && asked(turn) && c.Text != "" {
				// An answer is read as a request because of the question. A new request is one without it too.
				e.add(kindContext, "request by itself after "+who, request(m.read(named(c.Text, c.Mentions))))
			}
			e.add(kindContext, "backchannel after "+who, reading.Backchannel)
			e.add(kindContext, "backchannel during "+who, flag(gap(c, turn) < 0)*reading.Backchannel)
		}
		e.add(kindContext, "last other speaker is "+who, 1)
		break
	}
}

// unreadChat is how much to doubt words that cannot be read. No training case has such words, since training has the encoder.
// Amid chat they are as likely a request as not, and a missed request costs less than a private line handed over.
func unreadChat(c *contracts.Case, turns []*contracts.Turn) float32 {
	for i, turn := range turns {
		answered := i+1 < len(turns) && turns[i+1].ByAgent
		// A more recent line may be the start of the same request.
		if !turn.ByAgent && !answered && gap(c, turn) > longestPause {
			return unreadDoubt
		}
	}
	return 0
}

// addHabits says what kind of room this is, from all the turns: one where people chat, or one where only the agent is spoken to.
func (m *model) addHabits(e *evidence, c *contracts.Case, reading *language.Reading) {
	var chat, served float64
	for _, turn := range c.Turns {
		if turn.ByAgent || turn.Text == "" {
			continue
		}
		// An answer counts only as far as it followed a request, or wrong answers would lead to more.
		if earlier := m.turn(turn); slices.Contains(turn.To, c.Agent) {
			served += float64(earlier.Machine)
		} else {
			chat += float64(earlier.Person * (1 - earlier.Unfinished/2))
		}
	}
	onlyRequests := float32(math.Log1p(served) * math.Exp(-chat))
	e.add(kindContext, "chat of late", float32(math.Log1p(chat)))
	e.add(kindContext, "only requests of late", onlyRequests)
	e.add(kindContext, "doubt after only requests", onlyRequests*min(0, request(reading)))
	e.add(kindContext, "hesitant speaker", m.hesitations(c))
}
