package study

import (
	"slices"

	"github.com/parley/parley/host/study/cases"
	"github.com/parley/parley/host/study/score"
)

// prediction is an outcome and the case that it belongs to.
type prediction struct {
	score.Outcome
	recording string
	// moment is nil for a case from a table.
	moment         *cases.Moment
	speaker, agent string
}

// sheet holds one model's predictions for one task: those that are scored, and those at 200 ms of silence.
type sheet struct {
	classes      []string
	final, early []prediction
}

// cost is what one model took, over all folds.
type cost struct {
	fits, predictions []float64
	usage             usageSum
}

func (c *cost) add(fit fitted) {
	c.fits = append(c.fits, fit.seconds)
	if fit.Trained != nil {
		c.usage.add(fit.schema, fit.Usage)
	}
}

// tally gathers the folds' results.
type tally struct {
	sheets map[modelKey]*sheet
	costs  map[modelKey]*cost
	// caseless counts, by task, the labelled utterances for which the engine had no case.
	caseless map[string]int
}

func newTally() *tally {
	return &tally{map[modelKey]*sheet{}, map[modelKey]*cost{}, map[string]int{}}
}

func (t *tally) sheet(key modelKey, classes []string) *sheet {
	if t.sheets[key] == nil {
		t.sheets[key] = &sheet{classes: classes}
	}
	return t.sheets[key]
}

func (t *tally) cost(key modelKey) *cost {
	if t.costs[key] == nil {
		t.costs[key] = new(cost)
	}
	return t.costs[key]
}

func (t *tally) merge(part *tally) {
	for key, found := range part.sheets {
		sheet := t.sheet(key, found.classes)
		sheet.final, sheet.early = append(sheet.final, found.final...), append(sheet.early, found.early...)
	}
	for task, n := range part.caseless {
		t.caseless[task] += n
	}
}

func outcomes(predictions []prediction) []score.Outcome {
	all := make([]score.Outcome, len(predictions))
	for i, p := range predictions {
		all[i] = p.Outcome
	}
	return all
}

func median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(values))[len(values)/2]
}
