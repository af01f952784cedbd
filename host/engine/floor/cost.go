package floor

import (
	"math"

	"github.com/parley/parley/contracts"
)

const (
	waitStep    = 50 * contracts.Millisecond
	longestWait = 2500 * contracts.Millisecond
	// firstHeard is the silence after which an utterance is judged, and so what its judgement already allows for.
	firstHeard = 200 * contracts.Millisecond
	// reaction is how long a person takes to notice that the agent has started.
	reaction = 200 * contracts.Millisecond
	// intrusionFades is the silence, in seconds, over which speaking out of turn gets e times cheaper.
	intrusionFades = 8
)

// plan is the wait with the least expected cost.
type plan struct {
	// wait is counted from now, and is Never if it is best not to speak.
	wait              contracts.Time
	now, later, never float64
}

// weigh chooses a wait, given what the utterance may be and the silence so far, which is itself evidence.
func (f *Floor) weigh(prior [outcomes]float64, silence contracts.Time) plan {
	var belief [outcomes]float64
	total := 1e-12
	for kind := range outcomes {
		belief[kind] = prior[kind] * f.lasts(kind, min(silence, firstHeard), silence)
		total += belief[kind]
	}
	missed := [outcomes]float64{toAgent: 1, toGroup: f.costs.missedGroup}
	best := plan{wait: contracts.Never, later: math.Inf(1)}
	for kind := range outcomes {
		belief[kind] /= total
		best.never += belief[kind] * missed[kind]
	}
	least := best.never
	for wait := contracts.Time(0); wait <= max(0, longestWait-silence); wait += waitStep {
		var cost float64
		for kind := range outcomes {
			quiet := f.lasts(kind, silence, silence+wait)
			cost += belief[kind] * ((1-quiet)*missed[kind] + quiet*f.takeCost(kind, silence+wait, wait, missed[kind]))
		}
		if wait == 0 {
			best.now = cost
		} else {
			best.later = min(best.later, cost)
		}
		if cost < least {
			least, best.wait = cost, wait
		}
	}
	return best
}

// lasts is the chance that a silence that has reached one length reaches another.
func (f *Floor) lasts(kind outcome, from, to contracts.Time) float64 {
	return f.onsets.survival(kind, to) / max(1e-12, f.onsets.survival(kind, from))
}

// takeCost is the cost of a take after so much silence, of which wait is still to come.
func (f *Floor) takeCost(kind outcome, silence, wait contracts.Time, missed float64) float64 {
	cost := f.costs.collision * (1 - f.lasts(kind, silence, silence+f.costs.outputDelay+reaction))
	switch kind {
	case toOther:
		return cost + f.costs.intrusion*math.Exp(-silence.Seconds()/intrusionFades)
	case paused:
		return cost + f.costs.pause
	}
	return cost + missed*min(0.9, f.costs.delay*wait.Seconds())
}

func (p plan) explain() map[string]float64 {
	costs := map[string]float64{"take": round(p.now), "never": round(p.never)}
	if !math.IsInf(p.later, 0) {
		costs["later"] = round(p.later)
	}
	return costs
}

func round(cost float64) float64 { return math.Round(cost*1000) / 1000 }
