package text

import (
	"iter"
	"maps"
	"math"
	"slices"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/plugins/classifiers/internal/learn"
	"github.com/parley/parley/plugins/sdk/compute"
)

const (
	modelKind    = "text"
	modelVersion = 1
)

// model is a multinomial logistic regression, added to the language models' own scores.
type model struct {
	*reader
	schema *contracts.Schema
	// points are the indexes of those that it reads.
	points []int
	// columns gives each known feature's place, and weights has one value a class for each.
	columns map[uint32]int
	weights []float32
}

func newModel(r *reader, schema *contracts.Schema) *model {
	m := &model{reader: r, schema: schema, columns: map[uint32]int{}}
	for i, point := range schema.Points {
		if readsPoint(point) {
			m.points = append(m.points, i)
		}
	}
	return m
}

// input is a feature under one of its weights. Names are hashed, so a stored model spells out nobody's words.
type input struct {
	key   uint32
	kind  kind
	value float32
}

func (e *evidence) inputs(sensing string) iter.Seq[input] {
	return func(yield func(input) bool) {
		own, shared := hash(hashStart, sensing), hash(hashStart, "all")
		for _, f := range e.features {
			if !yield(f.under(own)) || f.kind == kindReading && !yield(f.under(shared)) {
				return
			}
		}
	}
}

func (f feature) under(sensing uint32) input {
	return input{hash((sensing^uint32(f.kind))*hashPrime, f.name) & math.MaxInt32, f.kind, f.value}
}

const hashStart, hashPrime = 2166136261, 16777619

// hash goes on with an FNV-1a hash, which the standard library cannot do from a given state.
func hash(state uint32, text string) uint32 {
	for i := range len(text) {
		state = (state ^ uint32(text[i])) * hashPrime
	}
	return state
}

func (m *model) Classify(c *contracts.Case) []float32 {
	e := m.gather(c)
	defer spareEvidence.Put(e)
	for in := range e.inputs(c.Sensing) {
		if column, known := m.columns[in.key]; known {
			for class := range e.scores {
				e.scores[class] += in.value * m.weights[column*len(e.scores)+class]
			}
		}
	}
	compute.Softmax(e.scores)
	return e.scores
}

func (m *model) marshal() []byte {
	w, classes := learn.NewWriter(modelKind, modelVersion), len(m.schema.Classes)
	w.Int(classes)
	w.Int(len(m.columns))
	for _, key := range slices.Sorted(maps.Keys(m.columns)) {
		w.Int(int(key))
		w.Floats(m.weights[m.columns[key]*classes:][:classes]...)
	}
	return w.Finish()
}

func (m *model) unmarshal(stored []byte) error {
	r, err := learn.NewReader(stored, modelKind, modelVersion)
	if err != nil {
		return err
	}
	classes := len(m.schema.Classes)
	r.Require(r.Int(math.MaxInt32) == classes)
	for column := range r.Count() {
		key := uint32(r.Int(math.MaxInt32))
		m.columns[key], m.weights = column, append(m.weights, r.Floats(classes)...)
	}
	return r.Close()
}
