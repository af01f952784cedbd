package streamforest

import (
	"fmt"
	"hash/crc32"
	"math"
	"slices"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/plugins/classifiers/internal/modelfile"
	"github.com/parley/parley/plugins/classifiers/internal/points"
	"github.com/parley/parley/plugins/classifiers/streamforest/internal/probe"
	"github.com/parley/parley/plugins/classifiers/streamforest/internal/tree"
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
	p.bank, index = p.bank.Keep(func(probe int) bool { return used[probe] })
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

func decode(schema *contracts.Schema, stored []byte) (*parts, error) {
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
	classes := len(p.classes.Seen)
	r.Require(len(p.bias) <= classes && p.linear.fits(len(p.bank.Probes), classes) && (!p.lazy || len(p.linear.terms) == 0))
	return p, r.Close()
}

func (p *parts) floats() []*[]float32 {
	return []*[]float32{&p.bank.Pivots, &p.bias, &p.boosted.Leaves, &p.forest.Leaves, &p.linear.weights}
}
