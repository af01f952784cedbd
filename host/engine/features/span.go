package features

import (
	"math"
	"sort"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/engine/scene"
)

// The stretches of time over which expert points sum a stream up.
const (
	whole = iota
	opening
	closing
	lastWord
	tail
	slice
	leadIn
	recent
	context
	spanCount
)

var spanNames = [spanCount]string{"utterance", "opening", "closing", "last_word", "tail", "slice", "lead_in", "10s", "30s"}

// span is a stretch of a row: context frames as far as the fast ones do not reach, then fast ones.
type span struct{ slowFrom, slowTo, fastFrom, fastTo int }

const slowWeight = float32(scene.FrameRate) / contextRate

func (v *view) laySpans() {
	const second = contracts.Second
	v.spans = [spanCount]span{
		whole:    v.span(v.start, v.end),
		opening:  v.span(v.start, min(v.end, v.start+second)),
		closing:  v.span(max(v.start, v.end-second), v.end),
		lastWord: v.span(max(v.start, v.end-second/3), v.end),
		tail:     v.span(v.edge-second/4, v.edge),
		slice:    v.span(v.edge-second/2, v.edge),
		leadIn:   v.span(v.start-3*second, v.start),
		recent:   v.span(v.edge-10*second, v.edge),
		context:  v.span(v.edge-30*second, v.edge),
	}
}

// span covers the frames from one time to another, and at least the last before its end.
func (v *view) span(from, to contracts.Time) span {
	find := func(offset int, t contracts.Time) int {
		return offset + sort.Search(frames, func(i int) bool { return v.times[offset+i] >= t })
	}
	s := span{find(0, from), find(0, min(to+1, v.times[frames])), find(frames, from), find(frames, to+1)}
	s.slowFrom = min(s.slowFrom, s.slowTo)
	if s.fastFrom == s.fastTo && s.fastTo > frames {
		s.fastFrom--
	}
	return s
}

func sumKnown(values []float32) (sum, count float32) {
	for _, value := range values {
		if value == value {
			sum += value
			count++
		}
	}
	return sum, count
}

// total is a row's sum over a span, and how many frames were known, both counted in fast frames.
func (s span) total(r *row) (sum, count float32) {
	slowSum, slowCount := sumKnown(r[s.slowFrom:s.slowTo])
	sum, count = sumKnown(r[s.fastFrom:s.fastTo])
	return sum + slowWeight*slowSum, count + slowWeight*slowCount
}

func (v *view) mean(r *row, span int) float32 {
	sum, count := v.spans[span].total(r)
	return sum / count
}

// seconds is how long a share held over a span.
func (v *view) seconds(r *row, span int) float32 {
	sum, count := v.spans[span].total(r)
	if count == 0 {
		return scene.Unknown
	}
	return sum / scene.FrameRate
}

func (v *view) deviation(r *row, span int) float32 {
	mean := v.mean(r, span)
	squares := each(func(i int) float32 { return (r[i] - mean) * (r[i] - mean) })
	return float32(math.Sqrt(float64(v.mean(&squares, span))))
}

// changes is how far a row moves from each frame to the next.
func changes(r *row) row {
	return each(func(i int) float32 {
		if i%frames == 0 {
			return scene.Unknown
		}
		return abs(r[i] - r[i-1])
	})
}

func abs(x float32) float32 { return max(x, -x) }

// squash keeps long times and large counts from dominating a linear model.
func squash(x float32) float32 {
	return float32(math.Copysign(math.Log1p(math.Abs(float64(x))), float64(x)))
}

func squashTime(t contracts.Time) float32 { return squash(float32(t.Seconds())) }
