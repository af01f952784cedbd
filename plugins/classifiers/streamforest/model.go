package streamforest

import (
	"fmt"
	"hash/crc32"
	"math"
	"slices"
	"sync"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/plugins/classifiers/internal/modelfile"
	"github.com/parley/parley/plugins/classifiers/internal/points"
	"github.com/parley/parley/plugins/classifiers/internal/simd"
	"github.com/parley/parley/plugins/classifiers/streamforest/internal/probe"
	"github.com/parley/parley/plugins/classifiers/streamforest/internal/tree"
	"github.com/parley/parley/plugins/sdk"
)

const formatVersion = 1

// parts is what every recipe makes. A class's score is the sum of its bias, the boosted trees, the linear terms,
// and forestWeight times the logarithm of floor plus the forest's vote. Any of them may be empty.
type parts struct {
	classes points.Classes
	bank    *probe.Bank
	// lazy has a probe measured only when a tree reaches it, which pays where nearly every node has its own.
	lazy                bool
	bias                []float32
	boosted, forest     tree.Grown
	forestWeight, floor float32
	linear              linear
}

func newParts() *parts { return &parts{bank: &probe.Bank{}} }

// prune drops the probes that nothing reads.
func (p *parts) prune() {
	used := make([]bool, len(p.bank.Probes))
	for _, node := range slices.Concat(p.boosted.Nodes, p.forest.Nodes) {
		if node.Input != tree.Leaf {
			used[node.Input] = true
		}
	}
	for _, term := range p.linear.terms {
		used[term.Input] = true
	}
	var index []int32
	p.bank, index = p.bank.Keep(used)
	p.boosted.Renumber(index)
	p.forest.Renumber(index)
	for i := range p.linear.terms {
		p.linear.terms[i].Input = uint32(index[p.linear.terms[i].Input])
	}
}

// fingerprint tells apart schemas whose cases mean different things.
func fingerprint(schema *contracts.Schema) int {
	sum := crc32.NewIEEE()
	for _, point := range schema.GetPoints() {
		fmt.Fprintln(sum, point.GetName())
	}
	for _, stream := range schema.GetStreams() {
		fmt.Fprintln(sum, stream.GetName(), stream.GetFrames())
	}
	return int(sum.Sum32() >> 1)
}

func (p *parts) encode(schema *contracts.Schema) []byte {
	w := modelfile.NewWriter(name, formatVersion)
	w.Int(fingerprint(schema))
	p.classes.Write(w)
	w.Bool(p.lazy)
	w.Floats(p.forestWeight, p.floor)
	modelfile.WriteRecords(w, p.bank.Views)
	modelfile.WriteRecords(w, p.bank.Probes)
	modelfile.WriteRecords(w, p.boosted.Nodes)
	modelfile.WriteRecords(w, p.forest.Nodes)
	modelfile.WriteRecords(w, p.linear.terms)
	for _, values := range p.floats() {
		modelfile.WriteRecords(w, *values)
	}
	return w.Finish()
}

func (p *parts) floats() []*[]float32 {
	return []*[]float32{&p.bank.Pivots, &p.bias, &p.boosted.Leaves, &p.forest.Leaves, &p.linear.weights}
}

// model is a loaded model.
type model struct {
	*parts
	boostedTrees, forestTrees *tree.Ensemble
	// blank is a case of which nothing is known.
	blank      *contracts.Case
	workspaces sync.Pool
}

type workspace struct {
	reader *probe.Reader
	values []float32
}

func load(schema *contracts.Schema, stored []byte) (sdk.Model, error) {
	r, err := modelfile.NewReader(stored, name, formatVersion)
	if err != nil {
		return nil, err
	}
	p := newParts()
	r.Require(r.Int(math.MaxInt32) == fingerprint(schema))
	p.classes = points.ReadClasses(r, schema)
	p.lazy, p.forestWeight, p.floor = r.Bool(), r.Float(), r.Float()
	p.bank.Views = modelfile.ReadRecords[probe.View](r)
	p.bank.Probes = modelfile.ReadRecords[probe.Probe](r)
	p.boosted.Nodes = modelfile.ReadRecords[tree.Node](r)
	p.forest.Nodes = modelfile.ReadRecords[tree.Node](r)
	p.linear.terms = modelfile.ReadRecords[term](r)
	for _, values := range p.floats() {
		*values = modelfile.ReadRecords[float32](r)
	}
	m := &model{parts: p}
	inputs, classes := len(p.bank.Probes), len(p.classes.Seen)
	if r.Require(p.bank.Check(schema) == nil && len(p.bias) <= classes && p.linear.fits(inputs, classes) && !(p.lazy && len(p.linear.terms) > 0)) {
		m.boostedTrees, err = p.boosted.Compile(inputs, classes)
		r.Require(err == nil)
		m.forestTrees, err = p.forest.Compile(inputs, classes)
		r.Require(err == nil)
	}
	if err := r.Close(); err != nil {
		return nil, err
	}
	p.boosted, p.forest = tree.Grown{}, tree.Grown{}
	unknown := []float32{float32(math.NaN())}
	m.blank = &contracts.Case{Points: slices.Repeat(unknown, len(schema.Points)), Streams: slices.Repeat(unknown, schema.StreamValues())}
	m.workspaces.New = func() any {
		if p.lazy {
			return &workspace{reader: probe.NewReader(schema)}
		}
		return &workspace{probe.NewReader(schema), make([]float32, inputs)}
	}
	return m, nil
}

// shaped reads points or streams that do not fit the schema as unknown.
func (m *model) shaped(c *contracts.Case) *contracts.Case {
	shaped := &contracts.Case{Points: c.GetPoints(), Streams: c.GetStreams(), Onset: c.GetOnset()}
	if len(shaped.Points) != len(m.blank.Points) {
		shaped.Points = m.blank.Points
	}
	if len(shaped.Streams) != len(m.blank.Streams) {
		shaped.Streams = m.blank.Streams
	}
	return shaped
}

func (m *model) Classify(c *contracts.Case) []float32 {
	c = m.shaped(c)
	w := m.workspaces.Get().(*workspace)
	defer m.workspaces.Put(w)
	if !m.lazy {
		w.reader.All(m.bank, c, w.values)
	}
	measure := func(input int) float32 { return w.reader.One(m.bank, input, c) }
	scores := make([]float32, len(m.classes.Seen))
	if m.forestWeight > 0 {
		m.forestTrees.Add(scores, w.values, measure)
		for k, vote := range scores {
			scores[k] = m.forestWeight * float32(math.Log(float64(m.floor+vote)))
		}
	}
	for k, bias := range m.bias {
		scores[k] += bias
	}
	m.boostedTrees.Add(scores, w.values, measure)
	m.linear.add(scores, w.values)
	simd.Softmax(scores)
	return m.classes.Spread(scores)
}
