package features

import (
	"slices"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/engine/scene"
	"github.com/parley/parley/host/engine/utterance"
)

const (
	// lastVoiceSpan is how far back a change of voice is looked for.
	lastVoiceSpan = 10 * contracts.Second
	// voiceMargin is how many frames' worth of direction each of two voices must have over the other.
	voiceMargin = 3
)

// lastVoice narrows unattributed speech, in which voices may run together, to the last of them: it is that
// voice's addressee and ending that count. It gives u itself where the sound never changed direction.
func lastVoice(s *scene.Scene, u *utterance.Utterance, now contracts.Time) *utterance.Utterance {
	if u.Person != "" || len(s.People) < 2 {
		return u
	}
	edge := u.Edge(now)
	times := scene.Frames(max(u.Start, edge-lastVoiceSpan)+arrayLag*contracts.Second/scene.FrameRate, edge)
	heard := make([][]float32, len(s.People))
	last, most := 0, float32(-1)
	for i, p := range s.People {
		heard[i] = make([]float32, len(times))
		p.Heard.Sample(times, heard[i], 0)
		if sum, _ := sumKnown(heard[i][max(0, len(times)-scene.FrameRate/2):]); sum > most {
			last, most = i, sum
		}
	}
	change := -1
	for i := range heard {
		if i != last {
			change = max(change, takeover(heard[last], heard[i]))
		}
	}
	if change < 0 {
		return u
	}
	narrowed := *u
	narrowed.Start = min(u.SpeechEnd(now), times[change]-arrayLag*contracts.Second/scene.FrameRate)
	narrowed.Words = slices.DeleteFunc(slices.Clone(u.Words), func(w utterance.Words) bool {
		return w.End < narrowed.Start+utterance.Tail/2
	})
	return &narrowed
}

// takeover finds the frame from which one voice leads another that led just before it, or -1.
func takeover(later, earlier []float32) int {
	var lead, best float32
	from := -1
	for i := range slices.Backward(later) {
		lead += known(later[i], 0) - known(earlier[i], 0)
		if lead > best {
			best, from = lead, i
		} else if best >= voiceMargin && best-lead >= voiceMargin {
			return from
		}
	}
	return -1
}
