package features

import (
	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/engine/scene"
	"github.com/parley/parley/host/engine/utterance"
)

// Once someone has clearEvidence of speaking, a person with under silentShare of it is taken to be silent.
const clearEvidence, silentShare = 0.4, 0.1

// candidate is a person who may have spoken.
type candidate struct {
	*scene.Person
	evidence float64
	// A silent person gets no target or ending case: those cost most, and would have next to no weight.
	silent bool
}

func candidates(s *scene.Scene, u *utterance.Utterance, now contracts.Time) []candidate {
	if u.Person != "" {
		if p := s.Person(u.Person); p != nil {
			return []candidate{{Person: p}}
		}
		return nil
	}
	edge := u.Edge(now)
	times := scene.Frames(max(u.Start, edge-contracts.Second), edge)
	all, best := make([]candidate, len(s.People)), 0.0
	for i, p := range s.People {
		all[i] = candidate{Person: p, evidence: s.Evidence(p, times)}
		best = max(best, all[i].evidence)
	}
	for i := range all {
		all[i].silent = best >= clearEvidence && all[i].evidence < silentShare*best
	}
	if len(all) <= maxSpeakers {
		return all
	}
	return nearest(all, maxSpeakers, func(c candidate) (float64, bool) { return -c.evidence, true })
}
