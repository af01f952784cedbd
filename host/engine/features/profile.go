package features

import (
	"math"

	"github.com/parley/parley/host/engine/scene"
)

// profile sums a share up at several depths: its mean under each of the memories, and over the utterance.
// A fading memory has no edge for a turn to fall either side of, and generalises better than a span.
type profile [len(memories) + 1]float32

// memories are time constants, in seconds.
var memories = [...]float64{0.6, 2, 6, 20}

var profileNames = [len(profile{})]string{"0.6s", "2s", "6s", "20s", "utterance"}

// fadingWeights gives each frame's weight under each memory. Context frames count only where the fast ones do not reach.
var fadingWeights = func() (weights [2 * frames][len(memories)]float32) {
	for i := range frames {
		slow, fast := float64(frames-1-i)/contextRate, float64(frames-1-i)/scene.FrameRate
		for m, memory := range memories {
			if weights[frames+i][m] = float32(math.Exp(-fast / memory)); slow >= frames/scene.FrameRate {
				weights[i][m] = slowWeight * float32(math.Exp(-slow/memory))
			}
		}
	}
	return weights
}()

func (v *view) profile(r *row) (p profile) {
	var sums, totals [len(memories)]float32
	for i, value := range r {
		if value == value {
			for m, weight := range &fadingWeights[i] {
				sums[m] += weight * value
				totals[m] += weight
			}
		}
	}
	for m := range memories {
		p[m] = sums[m] / totals[m]
	}
	p[len(memories)] = v.mean(r, whole)
	return p
}

// share writes a row of shares at both rates, and the roots of its profile, since a glance says nearly as much as a stare.
func (s *caseWriter) share(name string, r *row) profile {
	s.streamWithContext(name, r)
	p := s.view.profile(r)
	for i, value := range p {
		s.point(name, profileNames[i], true, float32(math.Sqrt(float64(value))))
	}
	return p
}

// contest writes how three parties' profiles compare. Talk to one person puts it all on one party, and talk to
// the group spreads it; the lead says whether that one party is the agent.
func (s *caseWriter) contest(name string, agent, partner, others profile) {
	if s.schema == nil {
		name = "" // Nothing reads it, and joining it to each suffix would allocate.
	}
	for i, depth := range profileNames {
		rival := max(known(partner[i], 0), known(others[i], 0))
		top := max(agent[i], rival)
		s.point(name+".top", depth, true, top)
		s.point(name+".rest", depth, true, agent[i]+known(partner[i], 0)+known(others[i], 0)-top)
		s.point(name+".agent_lead", depth, true, agent[i]-rival)
	}
}
