package exchange

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/contracts/jsonl"
)

// facts gathers observations, and keeps the first fault.
type facts struct {
	list []*contracts.Observation
	err  error
}

func (f *facts) add(source cue, t contracts.Time, o *contracts.Observation) {
	o.T = new(t.Seconds())
	f.fail(source, jsonl.Validate(o))
	f.list = append(f.list, o)
}

func (f *facts) fail(source cue, err error) {
	if f.err == nil && err != nil {
		f.err = source.tier.Locate(source.Span, err)
	}
}

// observations gives the script as a recording. One that is to stand alone also says who is there,
// and has speech wherever there is a label.
func (s *script) observations(alone bool) ([]*contracts.Observation, error) {
	f := &facts{}
	for i := 0; i < len(s.cast.people) && alone; i++ {
		presence := &contracts.Presence{Person: s.cast.people[i], Present: new(true)}
		f.list = append(f.list, &contracts.Observation{T: new(s.start.Seconds()), Presence: presence})
	}
	// At one moment the order is that of adding: person by person, and speech first.
	for _, person := range s.cast.everyone() {
		s.addSpeech(f, person, alone)
		for _, p := range s.parts {
			// What the agent looks at or does with its head is no input to its own judgement.
			if p.person == person && (person != contracts.DefaultAgent || p.role == roleSignal) {
				s.addBehaviour(f, p)
			}
		}
	}
	slices.SortStableFunc(f.list, func(a, b *contracts.Observation) int { return cmp.Compare(a.GetT(), b.GetT()) })
	return f.list, f.err
}

func (s *script) addBehaviour(f *facts, p part) {
	cues := s.cues[p]
	switch p.role {
	case roleGaze:
		s.eachChange(cues, func(c cue, t contracts.Time, name string) {
			target, _ := s.cast.find(name)
			f.add(c, t, &contracts.Observation{Gaze: &contracts.Gaze{Person: p.person, Target: target}})
		})
	case roleSignal:
		s.eachChange(cues, func(c cue, t contracts.Time, text string) {
			value, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
			if err == nil {
				f.add(c, t, &contracts.Observation{Signal: &contracts.Signal{Name: p.signal, Person: p.person, Value: &value}})
			} else if text != "" {
				f.fail(c, fmt.Errorf("%.40q is not a number: give it one under values in the map", text))
			}
		})
	case roleGesture:
		for _, c := range cues {
			if c.Text != "" {
				gesture := &contracts.Gesture{Person: p.person, Kind: strings.ToLower(c.Text), Start: new(c.Start.Seconds())}
				f.add(c, c.End, &contracts.Observation{Gesture: gesture})
			}
		}
	case roleLeader:
		for _, c := range join(cues, 1) {
			f.add(c, c.Start, &contracts.Observation{Presence: &contracts.Presence{Person: p.person, Leader: new(true)}})
			if c.End > c.Start {
				f.add(c, c.End, &contracts.Observation{Presence: &contracts.Presence{Person: p.person, Leader: new(false)}})
			}
		}
	}
}

// eachChange reports each cue's text at its start, and what holds between cues wherever there is a gap.
// A point holds until the next cue.
func (s *script) eachChange(cues []cue, report func(source cue, t contracts.Time, text string)) {
	if first := cues[0]; first.between != "" && first.Start > s.start {
		report(first, s.start, first.between)
	}
	for i, c := range cues {
		report(c, c.Start, c.Text)
		if c.End > c.Start && (i+1 == len(cues) || cues[i+1].Start > c.End) && c.Text != c.between {
			report(c, c.End, c.between)
		}
	}
}
