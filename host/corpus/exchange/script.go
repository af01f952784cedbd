package exchange

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/corpus/exchange/tiers"
)

// script is an annotation with its names, texts and times put in Parley's terms.
type script struct {
	cast *cast
	// start is when the people are first there.
	start contracts.Time
	// cues are in the order of their starts.
	cues map[part][]cue
	// parts are the keys of cues, in the order of the tiers.
	parts []part
}

// part is the cues of one role about one person, who may be empty.
type part struct{ role, person, signal string }

// cue is one span.
type cue struct {
	tiers.Span
	tier *tiers.Tier
	// between is what holds after a gaze or a signal ends.
	between string
	// to and kind are a label's.
	to   []string
	kind string
}

func newScript(all []*tiers.Tier, m Mapping) (*script, error) {
	tracks, err := m.assign(all)
	if err != nil {
		return nil, err
	}
	offset := contracts.FromDuration(m.Offset)
	s := &script{cast: newCast(m), start: offset, cues: map[part][]cue{}}
	for _, name := range m.People {
		if _, err := s.cast.member(name); err != nil {
			return nil, fmt.Errorf("people: %w", err)
		}
	}
	for _, t := range tracks {
		if _, err := s.cast.member(t.Person); err != nil {
			return nil, fmt.Errorf("%s: tier %.60q: %w", t.Path, t.Name, err)
		}
		for _, span := range t.Spans {
			span.Start, span.End, span.Text = span.Start+offset, span.End+offset, replace(t.Values, span.Text)
			if err := s.add(t, cue{Span: span, tier: t.Tier, between: t.Between}); err != nil {
				return nil, t.Locate(span, err)
			}
		}
	}
	if len(s.parts) == 0 && !slices.ContainsFunc(all, func(tier *tiers.Tier) bool { return tier.Role == "" }) {
		return nil, errors.New("there is no annotation to import")
	}
	if err := s.address(); err != nil {
		return nil, err
	}
	return s, s.cast.check()
}

func (s *script) add(t track, c cue) (err error) {
	p := part{role: t.Rule.Role, person: t.Person}
	switch p.role {
	case roleLabel:
		label := parseLabelText(c.Text, t.Person)
		p.person, c.Text, c.kind = label.speaker, label.addressees, label.kind
	case roleLeader:
		p.person = cmp.Or(p.person, c.Text)
	case rolePrompt:
		p.person = cmp.Or(p.person, contracts.DefaultAgent)
	case roleSignal:
		p.signal = cmp.Or(t.Signal, toID(t.Name))
	}
	if p.person, err = s.cast.member(p.person); err != nil {
		return err
	}
	if p.person == "" && slices.Contains([]string{roleGaze, roleGesture, roleLeader}, p.role) {
		return fmt.Errorf("say in the map whose %s this is, with person", p.role)
	}
	if s.cues[p] == nil {
		s.parts = append(s.parts, p)
	}
	s.cues[p], s.start = append(s.cues[p], c), min(s.start, c.Start)
	return nil
}

// address sorts the cues, and reads the addressees now that all the people are known.
func (s *script) address() (err error) {
	slices.Sort(s.cast.people)
	for _, p := range s.parts {
		cues := s.cues[p]
		slices.SortStableFunc(cues, func(a, b cue) int { return cmp.Compare(a.Start, b.Start) })
		for i := 0; i < len(cues) && p.role == roleLabel; i++ {
			if cues[i].to, err = s.cast.addressees(cues[i].Text); err != nil {
				return cues[i].tier.Locate(cues[i].Span, err)
			}
		}
	}
	return nil
}

func (s *script) of(role, person string) []cue { return s.cues[part{role: role, person: person}] }
