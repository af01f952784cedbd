package streamforest

import "slices"

// furthest bounds a standardised value, so that one wild reading cannot outvote the rest.
const furthest = 5

// term standardises one probe. Its fields are stored in models as they are.
type term struct {
	Input         uint32
	Centre, Scale float32
}

// of reads an unknown value as the centre.
func (t *term) of(value float32) float32 {
	switch z := (value - t.Centre) * t.Scale; {
	case z != z:
		return 0
	case z > furthest:
		return furthest
	case z < -furthest:
		return -furthest
	default:
		return z
	}
}

// linear is a weighted sum of standardised probes for each class.
type linear struct {
	terms []term
	// weights has a value for each class of each term.
	weights []float32
}

func (l *linear) fits(inputs, classes int) bool {
	return len(l.weights) == len(l.terms)*classes && !slices.ContainsFunc(l.terms, func(t term) bool { return int(t.Input) >= inputs })
}

func (l *linear) add(scores, values []float32) {
	for i := range l.terms {
		z := l.terms[i].of(values[l.terms[i].Input])
		for k, weight := range l.weights[i*len(scores):][:len(scores)] {
			scores[k] += z * weight
		}
	}
}
