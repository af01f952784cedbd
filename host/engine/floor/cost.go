package floor

import (
	"math"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/engine/utterance"
)

const (
	waitStep    = 50 * contracts.Millisecond
	longestWait = 2500 * contracts.Millisecond
	// firstHeard is the silence after which an utterance is judged, and so what its judgement already allows for.
	firstHeard = utterance.Tail
	// reaction is how long a person takes to notice that the agent has started, and an agent to stop.
	reaction = 200 * contracts.Millisecond
	// intrusionFades is the silence, in seconds, over which speaking out of turn gets e times cheaper.
	intrusionFades = 8
	// wordsSettle is the share of wrong takes that a transcript, once it is in, heads off.
	wordsSettle = 0.75
	// unheardShare is the part of a wrong take's cost that remains if it is cancelled before the agent makes a sound.
	unheardShare = 0.6
)

// lateness is the cost of an answer after so many seconds of silence, as a share of giving none. People notice
// a gap as soon as it is longer than their own, put up with it for a second, and then doubt that they were heard.
var lateness = [][2]float64{{0.2, 0}, {0.8, 0.25}, {1.45, 0.34}, {1.8, 0.65}, {2.5, 0.95}}

// situation is what the choice of a wait rests on.
type situation struct {
	// prior is what the utterance may be, by its judgement.
	prior   [outcomes]float64
	silence contracts.Time
	// wordsIn is the silence by which the transcript is expected; Never if none is awaited.
	wordsIn contracts.Time
	// typed lines are whole, and no silence follows them to learn from.
	typed bool
}

// plan is the wait with the least expected cost.
type plan struct {
	// wait is counted from now, and is Never if it is best not to speak.
	wait              contracts.Time
	now, later, never float64
}

// weigh chooses a wait. The silence so far is itself evidence, and so is the silence that a wait would add.
func (f *Floor) weigh(s situation) plan {
	var belief [outcomes]float64
	total := 1e-12
	for kind := range outcomes {
		belief[kind] = s.prior[kind] * f.lasts(kind, min(s.silence, firstHeard), s.silence)
		total += belief[kind]
	}
	missed := [outcomes]float64{toAgent: 1, toGroup: f.costs.missedGroup}
	best := plan{wait: contracts.Never, later: math.Inf(1)}
	for kind := range outcomes {
		belief[kind] /= total
		best.never += belief[kind] * missed[kind]
	}
	least := best.never
	for wait := contracts.Time(0); wait == 0 || !s.typed && s.silence+wait <= longestWait; wait += waitStep {
		at := s.silence + wait
		doubt := 1.0
		if wait > 0 && at >= s.wordsIn {
			doubt -= wordsSettle
		}
		var cost float64
		for kind := range outcomes {
			quiet := f.lasts(kind, s.silence, at)
			// A remark to the group that a person answers first has not been missed.
			if kind == toAgent {
				cost += belief[kind] * (1 - quiet)
			}
			cost += belief[kind] * quiet * (missed[kind]*late(at) + f.collision(kind, at) + doubt*f.intrusion(kind, at))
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

func late(silence contracts.Time) float64 {
	seconds, before := max(silence.Seconds(), lateness[0][0]), lateness[0]
	for _, next := range lateness[1:] {
		if seconds < next[0] {
			return before[1] + (next[1]-before[1])*(seconds-before[0])/(next[0]-before[0])
		}
		before = next
	}
	return before[1]
}

// collision is the expected cost of a person starting too late for a cancel and too early to have heard the agent.
func (f *Floor) collision(kind outcome, silence contracts.Time) float64 {
	sounds := silence + f.costs.outputDelay
	return f.costs.collision * (f.lasts(kind, silence, max(silence, sounds-reaction)) - f.lasts(kind, silence, sounds+reaction))
}

// intrusion is the expected cost of taking a turn that was not offered.
func (f *Floor) intrusion(kind outcome, silence contracts.Time) float64 {
	heard := unheardShare + (1-unheardShare)*f.lasts(kind, silence, silence+f.costs.outputDelay)
	cost := [outcomes]float64{toOther: f.costs.sideTalk, paused: f.costs.pause}[kind]
	return heard * cost * math.Exp(-silence.Seconds()/intrusionFades)
}

func (p plan) explain() map[string]float64 {
	costs := map[string]float64{"take": round(p.now), "never": round(p.never)}
	if !math.IsInf(p.later, 0) {
		costs["later"] = round(p.later)
	}
	return costs
}

func round(cost float64) float64 { return math.Round(cost*1000) / 1000 }
