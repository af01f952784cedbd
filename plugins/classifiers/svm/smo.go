package svm

import (
	"context"
	"math"
	"slices"

	"github.com/parley/parley/plugins/classifiers/internal/simd"
)

const (
	// tolerance is the largest violation of optimality at which SMO stops. It is LIBSVM's default.
	tolerance = 1e-3
	// workingCases is how many cases SMO works on at a time. Their kernel fits the cache.
	workingCases = 256
	// maxRounds bounds the working sets, and maxPairs the steps within one.
	maxRounds = 20000
	maxPairs  = 20 * workingCases
)

// dual is a two-class SVM's dual problem. Each case has a coefficient between its low and high bound,
// one of which is 0 and the other its signed cost. The coefficients sum to 0.
type dual struct {
	coefficients, low, high []float64
	// residuals are each case's label, ±1, less the decision function without its bias.
	residuals []float64
}

// newDual takes each case's cost, negated for the second class.
func newDual(signedCosts []float64) *dual {
	d := &dual{coefficients: make([]float64, len(signedCosts))}
	for _, cost := range signedCosts {
		d.low, d.high = append(d.low, min(cost, 0)), append(d.high, max(cost, 0))
		d.residuals = append(d.residuals, math.Copysign(1, cost))
	}
	return d
}

func (d *dual) canRise(i int) bool { return d.coefficients[i] < d.high[i] }
func (d *dual) canFall(i int) bool { return d.coefficients[i] > d.low[i] }

// extremes gives the largest residual of a case that can rise, and the smallest of one that can fall.
// The solution is optimal once the first is no longer above the second.
func (d *dual) extremes() (top, bottom float64) {
	top, bottom = math.Inf(-1), math.Inf(1)
	for i, residual := range d.residuals {
		if residual > top && d.canRise(i) {
			top = residual
		}
		if residual < bottom && d.canFall(i) {
			bottom = residual
		}
	}
	return top, bottom
}

// solve runs SMO on one working set after another, and returns the bias. Only then are the other
// cases' residuals brought up to date, in one pass of matrix arithmetic, so no kernel cache is needed.
func (d *dual) solve(ctx context.Context, x simd.Matrix, gamma float32) (float64, error) {
	all := newKernel(x, 0, gamma)
	buffer, change := simd.NewResult(workingCases, workingCases), make([]float32, x.Rows)
	var set []int
	for range maxRounds {
		top, bottom := d.extremes()
		if top-bottom < tolerance || ctx.Err() != nil {
			break
		}
		set = d.nextSet(set, top, bottom)
		members, part := x.Gather(set), d.part(set)
		newKernel(members, 0, gamma).fill(buffer, members)
		part.optimise(buffer, max(0.9*tolerance, (top-bottom)/10))

		var moved []int
		var moves []float32
		for at, i := range set {
			if by := part.coefficients[at] - d.coefficients[i]; by != 0 {
				moved, moves, d.coefficients[i] = append(moved, i), append(moves, float32(by)), part.coefficients[at]
			}
		}
		clear(change)
		for at, values := range all.rows(x.Gather(moved)) {
			simd.AddScaled(change, moves[at], values)
		}
		for i, by := range change {
			d.residuals[i] -= float64(by)
		}
	}
	return d.bias(), ctx.Err()
}

// nextSet keeps cases of the last set that lie between their bounds, which stops the solution
// from zigzagging, and adds the worst violators from both ends.
func (d *dual) nextSet(last []int, top, bottom float64) []int {
	set := slices.DeleteFunc(last, func(i int) bool { return !d.canRise(i) || !d.canFall(i) })
	set = set[max(0, len(set)-workingCases/2):]
	chosen := make([]bool, len(d.residuals))
	for _, i := range set {
		chosen[i] = true
	}
	// A key sorts by how far a residual lies from its extreme, and ends in the case's index.
	key := func(distance float64, i int) uint64 {
		return uint64(math.Float32bits(float32(distance)))<<32 | uint64(i)
	}
	var ends [2][]uint64
	for i, residual := range d.residuals {
		if residual >= bottom && d.canRise(i) {
			ends[0] = append(ends[0], key(top-residual, i))
		}
		if residual <= top && d.canFall(i) {
			ends[1] = append(ends[1], key(residual-bottom, i))
		}
	}
	ends[0], ends[1] = smallest(ends[0], workingCases), smallest(ends[1], workingCases)
	for rank := range workingCases {
		for _, end := range ends {
			if rank < len(end) && len(set) < workingCases && !chosen[uint32(end[rank])] {
				set, chosen[uint32(end[rank])] = append(set, int(uint32(end[rank]))), true
			}
		}
	}
	return set
}

// smallest returns the n smallest keys in order, without sorting them all.
func smallest(keys []uint64, n int) []uint64 {
	kept, limit := keys[:0], uint64(math.MaxUint64)
	for _, key := range keys {
		if key >= limit {
			continue
		}
		if kept = append(kept, key); len(kept) == 2*n {
			slices.Sort(kept)
			kept, limit = kept[:n], kept[n]
		}
	}
	slices.Sort(kept)
	return kept[:min(n, len(kept))]
}

func (d *dual) part(set []int) *dual {
	pick := func(all []float64) []float64 {
		picked := make([]float64, len(set))
		for at, i := range set {
			picked[at] = all[i]
		}
		return picked
	}
	return &dual{pick(d.coefficients), pick(d.low), pick(d.high), pick(d.residuals)}
}

// optimise is SMO with the second-order choice of pairs of Fan, Chen and Lin (2005), down to a violation of enough.
func (d *dual) optimise(kernel simd.Matrix, enough float64) {
	rising, falling := 0, 0
	var step float64
	for range maxPairs {
		// Apply the last step, and find the case that most wants to rise.
		up, down, top := kernel.Row(rising), kernel.Row(falling), math.Inf(-1)
		for i := range d.residuals {
			residual := d.residuals[i] - step*float64(up[i]-down[i])
			if d.residuals[i] = residual; residual > top && d.canRise(i) {
				top, rising = residual, i
			}
		}
		// Its partner is the one with which the objective gains most: gap² / bend.
		up = kernel.Row(rising)
		widest, bestGap, bestBend := 0.0, 0.0, 1.0
		for i, residual := range d.residuals {
			if gap := top - residual; gap > 0 && d.canFall(i) {
				if gap > widest {
					widest = gap
				}
				if bend := 2 - 2*float64(up[i]) + 1e-12; gap*gap*bestBend > bestGap*bestGap*bend {
					falling, bestGap, bestBend = i, gap, bend
				}
			}
		}
		if widest < enough {
			return
		}
		step = d.trade(rising, falling, bestGap/bestBend)
	}
}

// trade moves up to most from one coefficient to another, landing exactly on a bound that stops it.
func (d *dual) trade(rising, falling int, most float64) float64 {
	headroom, legroom := d.high[rising]-d.coefficients[rising], d.coefficients[falling]-d.low[falling]
	step := min(most, headroom, legroom)
	d.coefficients[rising] += step
	d.coefficients[falling] -= step
	if step == headroom {
		d.coefficients[rising] = d.high[rising]
	}
	if step == legroom {
		d.coefficients[falling] = d.low[falling]
	}
	return step
}

// bias puts the cases that lie between their bounds on the margin.
func (d *dual) bias() float64 {
	var sum, free float64
	for i, residual := range d.residuals {
		if d.canRise(i) && d.canFall(i) {
			sum, free = sum+residual, free+1
		}
	}
	if free > 0 {
		return sum / free
	}
	top, bottom := d.extremes()
	if math.IsInf(top, 0) || math.IsInf(bottom, 0) {
		// A class has no case. Its rival, if that has any, wins by the margin.
		return (max(top, -1) + min(bottom, 1)) / 2
	}
	return (top + bottom) / 2
}
