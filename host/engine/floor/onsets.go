package floor

import (
	"math"

	"github.com/parley/parley/contracts"
)

const (
	onsetStep  = 100 * contracts.Millisecond
	onsetSteps = 30
	// priorGaps is how many gaps' worth the usual hazards count for against a corpus's.
	priorGaps = 10
)

// Gap is the silence after one stretch of speech.
type Gap struct {
	// Target and Ending are the speech's classes in those tasks.
	Target, Ending int
	// Silence lasts until the next human onset. If Censored, an agent spoke or the recording ended then instead.
	Silence  contracts.Time
	Censored bool
}

// Onsets gives, for each way that speech can end, the chance that no person has started after each 100 ms of silence.
// The zero value holds the usual ones.
type Onsets struct {
	Agent []float64 `json:"agent,omitempty"`
	Group []float64 `json:"group,omitempty"`
	Other []float64 `json:"other,omitempty"`
	Pause []float64 `json:"pause,omitempty"`
}

// outcome is what an utterance may truly be, to one agent.
type outcome int

const (
	toAgent outcome = iota
	toGroup
	toOther
	paused
	outcomes
)

// usualRates are onsets a second: people wait for an agent whom they addressed, and soon answer each other.
var usualRates = [outcomes]float64{toAgent: 0.15, toGroup: 0.7, toOther: 1.2, paused: 2}

// LearnOnsets estimates each curve by Kaplan and Meier's method, so that an agent's answer hides no onset.
func LearnOnsets(gaps []Gap) Onsets {
	var waiting, started [outcomes][onsetSteps]float64
	for _, gap := range gaps {
		kind := outcome(gap.Target)
		if gap.Ending == contracts.EndingPause {
			kind = paused
		} else if gap.Ending == contracts.EndingBackchannel || kind < 0 || kind > toOther {
			continue
		}
		for step := 0; step < onsetSteps && gap.Silence >= contracts.Time(step)*onsetStep; step++ {
			waiting[kind][step]++
			if !gap.Censored && gap.Silence < contracts.Time(step+1)*onsetStep {
				started[kind][step]++
			}
		}
	}
	var curves [outcomes][]float64
	for kind := range outcomes {
		usual := 1 - math.Exp(-usualRates[kind]*onsetStep.Seconds())
		curves[kind] = []float64{1}
		for step := range onsetSteps {
			hazard := (started[kind][step] + priorGaps*usual) / (waiting[kind][step] + priorGaps)
			curves[kind] = append(curves[kind], curves[kind][step]*(1-hazard))
		}
	}
	return Onsets{curves[toAgent], curves[toGroup], curves[toOther], curves[paused]}
}

// survival is the chance that the silence lasts so long.
func (o *Onsets) survival(kind outcome, silence contracts.Time) float64 {
	curve := [outcomes][]float64{o.Agent, o.Group, o.Other, o.Pause}[kind]
	step := min(int(silence/onsetStep), len(curve)-1)
	if step < 0 {
		return math.Exp(-usualRates[kind] * silence.Seconds())
	}
	beyond := silence - contracts.Time(step)*onsetStep
	if step == len(curve)-1 {
		return curve[step] * math.Exp(-usualRates[kind]*beyond.Seconds())
	}
	return curve[step] + (curve[step+1]-curve[step])*float64(beyond)/float64(onsetStep)
}
