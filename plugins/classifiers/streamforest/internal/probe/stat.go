package probe

import "math"

// Stat is a statistic of the known frames in a window. It is NaN where there are none.
type Stat uint8

// Models store these numbers: add new ones at the end.
const (
	Point Stat = iota
	Min
	Max
	Mean
	Moment2
	Moment3
	Variance
	Central3
	// Cosine is the cosine distance to a pivot.
	Cosine
	Slope
	// Last is the newest known value.
	Last
	// Known counts the frames that are not NaN.
	Known
	// Above is the share of frames above the level.
	Above
	// Since counts the frames after the last one above the level.
	Since
	// Crossings counts the passes through the level.
	Crossings
	stats
)

var statNames = [stats]string{
	"point", "min", "max", "mean", "second moment", "third moment", "variance", "third central moment", "cosine distance",
	"slope", "last value", "known frames", "share above", "time since", "crossings",
}

func (s Stat) String() string { return statNames[s] }

func (s Stat) of(x []float32, level float32) float32 {
	switch s {
	case Mean:
		return mean(x)
	case Above:
		above, known := countAbove(x, level)
		return float32(above) / float32(known)
	case Min:
		return summarise(x, 0).lowest
	case Max:
		return summarise(x, 0).highest
	case Moment2, Moment3, Variance, Central3:
		return s.moment(x)
	case Slope:
		return slope(x)
	case Last:
		return last(x)
	case Known:
		return summarise(x, 0).count
	case Since:
		return since(x, level)
	default:
		return crossings(x, level)
	}
}

// count compiles to a flag read, where a branch would often be mispredicted.
func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

func (s Stat) moment(x []float32) float32 {
	var centre float32
	if s == Variance || s == Central3 {
		centre = mean(x)
	}
	powers := summarise(x, centre)
	if s == Moment3 || s == Central3 {
		return powers.cubes / powers.count
	}
	return powers.squares / powers.count
}

func slope(x []float32) float32 {
	var sum, timed float32
	var n, t, tt int
	origin := last(x)
	for i, v := range x {
		if v == v {
			sum += v - origin
			timed += (v - origin) * float32(i)
			n, t, tt = n+1, t+i, tt+i*i
		}
	}
	centre := float32(t) / float32(n)
	return (timed - centre*sum) / (float32(tt) - centre*float32(t))
}

func last(x []float32) float32 {
	for i := len(x) - 1; i >= 0; i-- {
		if x[i] == x[i] {
			return x[i]
		}
	}
	return unknown
}

// since is the window's length where no known frame is above the level.
func since(x []float32, level float32) float32 {
	for i := len(x) - 1; i >= 0; i-- {
		if x[i] > level {
			return float32(len(x) - 1 - i)
		}
	}
	if v := last(x); v != v {
		return unknown
	}
	return float32(len(x))
}

func crossings(x []float32, level float32) float32 {
	passes, side, n := 0, 0, 0
	for _, v := range x {
		if v == v {
			now := count(v > level)
			passes += (now ^ side) & count(n > 0)
			side = now
			n++
		}
	}
	if n == 0 {
		return unknown
	}
	return float32(passes)
}

// cosine counts an unknown frame of x as 0. The pivot has none.
func cosine(x, pivot []float32) float32 {
	var dot, xx, pp float64
	n := 0
	for i, v := range x[:min(len(x), len(pivot))] {
		p := float64(pivot[i])
		pp += p * p
		if v == v {
			dot += float64(v) * p
			xx += float64(v) * float64(v)
			n++
		}
	}
	switch {
	case n == 0:
		return unknown
	case xx == 0 || pp == 0:
		return 1
	}
	return float32(1 - dot/math.Sqrt(xx*pp))
}
