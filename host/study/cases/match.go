package cases

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/corpus"
)

// slack is how far apart, in seconds, a label and the detected speech may be and still be the same.
const slack = 0.3

// row is a label with what matching found out about it.
type row struct {
	corpus.Label
	// heardUntil is the end of the last utterance that it matches.
	heardUntil float64
	matched    bool
	// follower is the next turn that anybody begins, if it has one.
	follower *turn
}

// turn is a stretch in which a person or an agent has something to say.
type turn struct {
	start, end float64
	speaker    string
}

// spell gives an id as the recording writes it, where a label differs only in letter case.
func (s *Survey) spell(id string) (spelled string, known bool) {
	if s.people[id] || s.agents[id] || id == "" || id == contracts.Group || id == contracts.Other {
		return id, true
	}
	for _, ids := range []map[string]bool{s.agents, s.people} {
		for candidate := range ids {
			if strings.EqualFold(candidate, id) && (!known || candidate < spelled) {
				spelled, known = candidate, true
			}
		}
	}
	return cmp.Or(spelled, id), known
}

// readRows sorts the labels by time. An agent's own rows only count as turns.
func (s *Survey) readRows() {
	speakers := map[string]bool{}
	for _, label := range s.Labels {
		label.Speaker, _ = s.spell(label.Speaker)
		if label.Kind != corpus.KindBackchannel {
			s.turns = append(s.turns, turn{label.Start, label.End, label.Speaker})
		}
		if !s.agents[label.Speaker] {
			s.rows = append(s.rows, &row{Label: label})
			if label.Speaker != "" && !speakers[label.Speaker] {
				speakers[label.Speaker] = true
				s.Speakers = append(s.Speakers, label.Speaker)
			}
		}
	}
	for _, speaker := range s.Speakers {
		s.people[speaker] = true
	}
	for _, r := range s.rows {
		var known bool
		if r.Addressee, known = s.spell(r.Addressee); !known {
			s.Strangers[r.Addressee]++
		}
	}
	slices.Sort(s.Speakers)
	slices.SortStableFunc(s.rows, func(a, b *row) int { return cmp.Compare(a.Start, b.Start) })
	slices.SortStableFunc(s.turns, func(a, b turn) int { return cmp.Compare(a.start, b.start) })
}

// match gives each row to the utterances that share half of the shorter one's time with it, or else to the nearest.
func (s *Survey) match() {
	slices.SortStableFunc(s.utterances, func(a, b *utterance) int { return cmp.Compare(a.start, b.start) })
	reach := runningMax(s.utterances, func(u *utterance) float64 { return u.end })
	for _, r := range s.rows {
		var nearest *utterance
		best := -slack
		for _, u := range s.utterances[sort.SearchFloat64s(reach, r.Start-slack):] {
			if u.start > r.End+slack {
				break
			}
			if u.person != "" && r.Speaker != "" && u.person != r.Speaker {
				continue
			}
			shared := min(u.end, r.End) - max(u.start, r.Start)
			if shared >= min(u.end-u.start, r.End-r.Start)/2 {
				u.take(r)
			}
			if shared >= best {
				nearest, best = u, shared
			}
		}
		switch {
		case r.matched:
		case nearest != nil:
			nearest.take(r)
		case !r.Blank():
			s.Unmatched = append(s.Unmatched, r.Label)
		}
	}
}

func (u *utterance) take(r *row) {
	u.rows = append(u.rows, r)
	if !r.matched || u.end > r.heardUntil {
		r.matched, r.heardUntil = true, u.end
	}
}

// runningMax lets a binary search skip the spans that are over, in a list sorted by start.
func runningMax[T any](spans []T, end func(T) float64) []float64 {
	reach := make([]float64, len(spans))
	for i, span := range spans {
		reach[i] = end(span)
		if i > 0 {
			reach[i] = max(reach[i], reach[i-1])
		}
	}
	return reach
}

// findFollowers finds who has the next turn after each row: somebody who cut in and is still talking, or else the next to begin.
func (s *Survey) findFollowers() {
	for _, r := range s.rows {
		for i := sort.Search(len(s.turns), func(i int) bool { return s.turns[i].start > r.Start }); i < len(s.turns); i++ {
			if s.turns[i].end > r.End {
				r.follower = &s.turns[i]
				break
			}
		}
	}
}
