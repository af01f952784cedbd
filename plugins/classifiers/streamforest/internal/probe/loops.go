package probe

import "math"

// These are the loops that measuring spends its time in. Each has a twin in assembly.

// summary describes the known values of a series. The powers are of their distance from a centre.
type summary struct {
	count, sum, squares, cubes float32
	lowest, highest            float32
}

func summarisePortable(x []float32, centre float32) summary {
	s := summary{lowest: float32(math.Inf(1)), highest: float32(math.Inf(-1))}
	for _, v := range x {
		if v == v {
			d := v - centre
			s.count, s.sum, s.squares, s.cubes = s.count+1, s.sum+d, s.squares+d*d, s.cubes+d*d*d
			s.lowest, s.highest = min(s.lowest, v), max(s.highest, v)
		}
	}
	return s
}

func meanPortable(x []float32) float32 {
	s := summarisePortable(x, 0)
	return s.sum / s.count
}

func countAbovePortable(x []float32, level float32) (above, known int) {
	for _, v := range x {
		above += count(v > level)
		known += count(v == v)
	}
	return above, known
}

// convolvePortable weighs padded at the first three offsets by 2 and at the others by -1. Where x is unknown, so is out.
func convolvePortable(out, x, padded []float32, offsets *[kernelTaps]int) {
	for i, v := range x {
		at := func(tap int) float32 { return padded[i+offsets[tap]] }
		peaks := at(0) + at(1) + at(2)
		out[i] = peaks + peaks - (at(3) + at(4) + at(5)) - (at(6) + at(7) + at(8)) + (v - v)
	}
}
