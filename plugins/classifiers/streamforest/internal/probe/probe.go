// Package probe turns a case into numbers. A probe is a point, or one statistic over one window of a view of the streams.
package probe

import (
	"errors"
	"math"

	"github.com/parley/parley/contracts"
)

// Whole is the Share of an edge at the last frame.
const Whole = 128

// Edge is one end of a window: a place in the utterance, moved by some frames.
// Where a case has no onset, its utterance is taken to start at the first known frame.
type Edge struct {
	// Share runs from 0 at the utterance's start to Whole just past the last frame.
	Share  uint8
	Frames int32
}

// Back is the edge that lies some frames before the streams' end.
func Back(frames int) Edge { return Edge{Share: Whole, Frames: int32(-frames)} }

func (e Edge) at(start, frames int) int {
	return min(max(start+((frames-start)*int(e.Share)+Whole/2)/Whole+int(e.Frames), 0), frames)
}

// Probe measures one number. Its fields are stored in models as they are.
type Probe struct {
	Stat Stat
	// Source is a point's index for Point, and otherwise a view's.
	Source   uint32
	From, To Edge
	// Level is what Above and its kin compare with.
	Level float32
	// Pivot is where Cosine's pivot starts in the bank's Pivots.
	Pivot uint32
}

// Window gives the frames [from, to) that the probe covers in a series whose utterance begins at start.
func (p *Probe) Window(start, frames int) (from, to int) {
	from, to = p.From.at(start, frames), p.To.at(start, frames)
	// A window within a short utterance keeps one frame.
	if to == from && p.From.Share != p.To.Share && to > 0 {
		from--
	}
	return from, max(from, to)
}

// Bank is a list of probes. Those of one view are neighbours, so that the view is computed once.
type Bank struct {
	Views  []View
	Probes []Probe
	Pivots []float32
}

// Add appends probes of a view.
func (b *Bank) Add(view View, probes ...Probe) {
	if last := len(b.Views) - 1; last < 0 || b.Views[last] != view {
		b.Views = append(b.Views, view)
	}
	for _, p := range probes {
		p.Source = uint32(len(b.Views) - 1)
		b.Probes = append(b.Probes, p)
	}
}

// AddPoints appends a probe for each basic point, and for each expert point if asked.
func (b *Bank) AddPoints(schema *contracts.Schema, expert bool) {
	for i, point := range schema.Points {
		if expert || !point.Expert {
			b.Probes = append(b.Probes, Probe{Stat: Point, Source: uint32(i)})
		}
	}
}

// Keep returns a bank of only the wanted probes, and each one's index in it.
func (b *Bank) Keep(wanted func(probe int) bool) (*Bank, []int32) {
	kept, index := &Bank{Pivots: b.Pivots}, make([]int32, len(b.Probes))
	for i, p := range b.Probes {
		index[i] = int32(len(kept.Probes))
		switch {
		case !wanted(i):
		case p.Stat == Point:
			kept.Probes = append(kept.Probes, p)
		default:
			kept.Add(b.Views[p.Source], p)
		}
	}
	return kept, index
}

// Check refuses a bank that would read outside the schema's cases.
func (b *Bank) Check(schema *contracts.Schema) error {
	for i := range b.Views {
		if !b.Views[i].fits(schema.Streams) {
			return errors.New("a view does not fit the streams")
		}
	}
	for _, p := range b.Probes {
		sources := len(b.Views)
		if p.Stat == Point {
			sources = len(schema.Points)
		}
		if p.Stat >= stats || int(p.Source) >= sources || int(p.Pivot) > len(b.Pivots) {
			return errors.New("a probe reads something that is not there")
		}
	}
	return nil
}

var unknown = float32(math.NaN())

// finite turns an infinity into NaN, so that nothing downstream meets one.
func finite(v float32) float32 {
	if v-v != 0 {
		return unknown
	}
	return v
}
