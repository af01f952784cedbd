package scene

import (
	"slices"
	"strings"

	"github.com/parley/parley/contracts"
)

const (
	maxTurns = 256
	// maxSayings covers a long answer that is reported a sentence at a time, whose echo may come as one transcript.
	maxSayings = 64
	// afterQuestion is how many bytes, about a sentence, may follow a question that still awaits its answer.
	afterQuestion = 60
)

// Turn is one stretch of one person's or agent's speech.
type Turn struct {
	// Who is empty for unattributed speech until it ends, and then a guess that needs no classifier.
	Who     string
	ByAgent bool
	// End lies ahead while the speech goes on.
	Start, End contracts.Time

	sayings []Saying
	assumed bool
}

// Saying is what was known, at one time, of what a turn said.
type Saying struct {
	At     contracts.Time
	Text   string
	To     []string
	Prompt bool
	Act    string
}

// Begin logs a turn that has no end yet.
func (s *Scene) Begin(who string, start contracts.Time) *Turn {
	turn := &Turn{Who: who, Start: start, End: contracts.Never}
	if len(s.Turns) >= maxTurns {
		s.Turns = slices.Delete(s.Turns, 0, maxTurns/8)
	}
	at := len(s.Turns)
	for at > 0 && s.Turns[at-1].Start > start {
		at--
	}
	s.Turns = slices.Insert(s.Turns, at, turn)
	return turn
}

// Finish ends a person's turn.
func (s *Scene) Finish(turn *Turn, end contracts.Time, attributed bool) {
	turn.End = end
	if !attributed {
		h := s.stretch(turn.Start, end)
		s.turned.check(s, h)
		times, best := h.times, -1.0
		if !slices.ContainsFunc(s.People, func(p *Person) bool { return s.HeardShare(p, times) >= 0 }) {
			s.creditUnseen(h)
		}
		for _, p := range s.People {
			if evidence := s.Evidence(p, times); evidence > best {
				turn.Who, best = p.ID, evidence
			}
		}
	}
	if p := s.Person(turn.Who); p != nil {
		p.Spoke(end)
	}
}

// Said gives what was known before a time, or nil.
func (t *Turn) Said(before contracts.Time) *Saying {
	for i := len(t.sayings) - 1; i >= 0; i-- {
		if t.sayings[i].At < before {
			return &t.sayings[i]
		}
	}
	return nil
}

// Say records what is known of a turn from now on.
func (t *Turn) Say(saying Saying) {
	t.sayings = append(t.sayings[max(0, len(t.sayings)+1-maxSayings):], saying)
}

func (t *Turn) tell(at contracts.Time, state *contracts.AgentState) {
	var saying Saying
	if earlier := t.Said(contracts.Never); earlier != nil {
		saying = *earlier
	}
	saying.At = at
	if state.Text != "" {
		saying.Text = state.Text
	}
	if state.To != nil {
		saying.To = state.To
	}
	if state.Act != "" {
		saying.Act = state.Act
	}
	take(&saying.Prompt, state.Prompt)
	t.Say(saying)
}

// Asks reports that an agent's turn was known, before a time, to await an answer: the agent said so, or there is
// a question near its end, as in "Shall I book it? It costs forty pounds."
func (t *Turn) Asks(before contracts.Time) bool {
	last := t.Said(before)
	if last == nil || !t.ByAgent {
		return false
	}
	var tail string
	for _, saying := range slices.Backward(t.sayings) {
		// A report that changes no text repeats the one before it.
		if saying.At < before && len(tail) < afterQuestion && !strings.HasPrefix(tail, saying.Text) {
			tail = saying.Text + tail
		}
	}
	return last.Prompt || strings.ContainsAny(tail[max(0, len(tail)-afterQuestion):], "?？؟")
}

// Texts joins all that a turn is known to have said, for an agent that reports a sentence at a time.
func (t *Turn) Texts() string {
	var texts string
	for _, saying := range t.sayings {
		texts += " " + saying.Text
	}
	return texts
}
