package svm

import (
	"math"
	"slices"
)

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
	var ends [2]shortlist
	for i, residual := range d.residuals {
		if residual >= bottom && d.canRise(i) {
			ends[0].offer(key(top-residual, i))
		}
		if residual <= top && d.canFall(i) {
			ends[1].offer(key(residual-bottom, i))
		}
	}
	sorted := [][]uint64{ends[0].sorted(), ends[1].sorted()}
	for rank := range shortlisted {
		for _, end := range sorted {
			if rank < len(end) && len(set) < workingCases && !chosen[uint32(end[rank])] {
				set, chosen[uint32(end[rank])] = append(set, int(uint32(end[rank]))), true
			}
		}
	}
	return set
}

// shortlist keeps the smallest keys of those offered, enough for half a working set, without sorting them all.
type shortlist struct {
	keys []uint64
	full bool
}

const shortlisted = workingCases / 2

func (s *shortlist) offer(key uint64) {
	if s.full && key > s.keys[shortlisted-1] {
		return
	}
	if s.keys = append(s.keys, key); len(s.keys) == 2*shortlisted {
		s.keys, s.full = s.sorted(), true
	}
}

func (s *shortlist) sorted() []uint64 {
	slices.Sort(s.keys)
	return s.keys[:min(shortlisted, len(s.keys))]
}
