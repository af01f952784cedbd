package study

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/parley/parley/host/study/cases"
)

// The ways to split a corpus.
const (
	ByGroup     = "group"
	ByRecording = "recording"
	ByPerson    = "person"
	// InHalves trains on the first half of the groups and tests on the second.
	InHalves = "halves"
)

// curveDraws is how many training sets each point of a learning curve averages.
const curveDraws = 4

// division cuts a corpus into units that are never split between training and test.
type division struct {
	by string
	// units are those that have a labelled window, in order.
	units []string
}

func divide(surveys []*cases.Survey, by string) division {
	d, found := division{by: by}, map[string]bool{}
	for _, s := range surveys {
		for _, m := range s.Moments {
			if m.Truth.Ending != cases.Unknown || m.Truth.Voices != cases.Unknown {
				found[d.unitOf(s, m)] = true
			}
		}
	}
	d.units = slices.Sorted(maps.Keys(found))
	return d
}

func (d division) unitOf(s *cases.Survey, m *cases.Moment) string {
	switch d.by {
	case ByRecording:
		return s.Name
	case ByPerson:
		return s.Group + "/" + m.Truth.Speaker
	}
	return s.Group
}

// fold trains on some units. It is tested on the others, unless there is a test corpus.
type fold struct {
	division
	name  string
	train map[string]bool
}

func (d division) fold(name string, train []string) fold {
	f := fold{d, name, map[string]bool{}}
	for _, unit := range train {
		f.train[unit] = true
	}
	return f
}

func (f fold) trains(s *cases.Survey, m *cases.Moment) bool { return f.train[f.unitOf(s, m)] }

// crossValidation gives folds that test every unit once, or the one fold of InHalves.
func (d division) crossValidation() ([]fold, error) {
	if len(d.units) < 2 {
		if d.by == ByRecording || d.by == ByPerson {
			return nil, fmt.Errorf("the corpus has one %s only, so none can be left out; add more, or give a --test corpus", d.by)
		}
		return nil, fmt.Errorf("the corpus has one group only, so none can be left out; put each group of people in a subfolder, " +
			"give a --test corpus, or accept an optimistic score with --folds recording or --folds person")
	}
	if d.by == InHalves {
		return []fold{d.fold("first half", d.units[:(len(d.units)+1)/2])}, nil
	}
	var folds []fold
	for i, unit := range d.units {
		name := fmt.Sprintf("fold %d of %d (%s)", i+1, len(d.units), unit)
		folds = append(folds, d.fold(name, slices.Delete(slices.Clone(d.units), i, i+1)))
	}
	return folds, nil
}

// curve draws training sets of 1, 3, 7, 15… of the candidates, short of full. A corpus too small for that gets 2 as well.
func (d division) curve(candidates []string, full int, seed uint64) (folds []fold) {
	order := slices.Clone(candidates)
	rand.New(rand.NewPCG(seed, 0)).Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
	draws := min(curveDraws, len(order))
	for size := 1; size < full; size++ {
		if size&(size+1) != 0 && (size != 2 || full > 4) {
			continue
		}
		for draw := range draws {
			first := draw * len(order) / draws
			name := fmt.Sprintf("curve at %d, draw %d of %d", size, draw+1, draws)
			folds = append(folds, d.fold(name, slices.Concat(order, order)[first:first+size]))
		}
	}
	return folds
}
