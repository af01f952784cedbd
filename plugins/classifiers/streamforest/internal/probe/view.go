package probe

import (
	"math/bits"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/plugins/internal/simd"
)

// Filter is what a view does to its mix of streams.
type Filter uint8

// Models store these numbers: add new ones at the end.
const (
	Plain Filter = iota
	// Change is the difference from the frame before.
	Change
	// Spectrum is the magnitude at each frequency, lowest first.
	Spectrum
	// Kernel is a convolution with nine dilated taps, three of them 2 and the others -1.
	Kernel
	filters
)

const (
	maxTerms   = 4
	kernelTaps = 9
)

// View is a series made of one or several streams of equal length. Its fields are stored in models as they are.
type View struct {
	Terms   uint8
	Streams [maxTerms]uint32
	Weights [maxTerms]float32
	// Product multiplies the terms, which are otherwise added.
	Product  bool
	Filter   Filter
	Dilation uint32
	// Peaks has a bit for each tap of a kernel that is 2.
	Peaks uint16
}

// Raw is the view of one stream as it is.
func Raw(stream int) View {
	return View{Terms: 1, Streams: [maxTerms]uint32{uint32(stream)}, Weights: [maxTerms]float32{1}}
}

func (v *View) fits(streams []*contracts.Stream) bool {
	if v.Terms < 1 || v.Terms > maxTerms || v.Filter >= filters {
		return false
	}
	for _, s := range v.Streams[:v.Terms] {
		if int(s) >= len(streams) || streams[s].Frames == 0 || streams[s].Frames != streams[v.Streams[0]].Frames {
			return false
		}
	}
	return v.Filter != Kernel || v.Dilation <= streams[v.Streams[0]].Frames && v.Peaks < 1<<kernelTaps && bits.OnesCount16(v.Peaks) == 3
}

// series is a view of one case, with the frame at which its utterance starts.
type series struct {
	values []float32
	start  int
}

// render computes a view, in buffer unless the case already holds it.
func (r *Reader) render(v *View, c *contracts.Case, buffer []float32) series {
	x := r.stream(c, v.Streams[0])
	out := buffer[:len(x)]
	if v.Terms > 1 {
		r.mix(v, c, out)
		x = out
	}
	start := r.start(c, v.Streams[0], x)
	switch v.Filter {
	case Plain:
		return series{x, start}
	case Change:
		before := unknown
		for i, now := range x {
			out[i], before = now-before, now
		}
	case Spectrum:
		return series{values: append(out[:0], r.spectrum(v.Streams[0], x)...)}
	default:
		r.convolve(v, x, out)
	}
	return series{out, start}
}

func (r *Reader) mix(v *View, c *contracts.Case, out []float32) {
	clear(out)
	for term, stream := range v.Streams[:v.Terms] {
		if v.Product && term > 0 {
			simd.Multiply(out, out, r.stream(c, stream))
		} else {
			simd.AddScaled(out, v.Weights[term], r.stream(c, stream))
		}
	}
}

// convolve reads unknown frames, and those past the ends, as 0. Its result is unknown where x is.
func (r *Reader) convolve(v *View, x, out []float32) {
	step, n := int(v.Dilation), len(x)
	reach := kernelTaps / 2 * step
	padded := r.padded[:n+2*reach]
	clear(padded)
	copy(padded[reach:], x)
	if _, known := countAbove(x, 0); known < n {
		for i, value := range x {
			if value != value {
				padded[reach+i] = 0
			}
		}
	}
	var offsets [kernelTaps]int
	peak, trough := 0, 3
	for tap := range kernelTaps {
		isPeak := int(v.Peaks >> tap & 1)
		offsets[isPeak*peak+(1-isPeak)*trough] = tap * step
		peak, trough = peak+isPeak, trough+1-isPeak
	}
	convolve(out[:n], x, padded, &offsets)
}
