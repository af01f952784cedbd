package language

import (
	_ "embed"
	"encoding/binary"
	"math"
	"slices"

	"github.com/parley/parley/plugins/classifiers/text/internal/tokens"
	"github.com/parley/parley/plugins/internal/simd"
)

//go:embed compact.bin
var compactWeights []byte

// layer is a linear layer.
type layer struct {
	weights *simd.Panels
	biases  []float32
}

// nextLayer reads a row of weights for each output, and then the biases.
func nextLayer(w *weights) layer {
	rows, biases := nextArray[float32](w), nextArray[float32](w)
	inputs := len(rows) / len(biases)
	return layer{simd.Pack(simd.Matrix{Rows: len(biases), Cols: inputs, Stride: inputs, Data: rows}), biases}
}

func (l layer) apply(inputs ...[]float32) []float32 {
	return l.into(simd.NewResult(1, len(l.biases)), slices.Concat(inputs...))
}

// into reuses the one row of out.
func (l layer) into(out simd.Matrix, in []float32) []float32 {
	copy(out.Row(0), l.biases)
	l.weights.AddProducts(out, simd.Matrix{Rows: 1, Cols: len(in), Stride: len(in), Data: in})
	return out.Row(0)
}

func relu(x []float32) []float32 {
	for i := range x {
		x[i] = max(0, x[i])
	}
	return x
}

func sigmoid(x float32) float32 { return float32(1 / (1 + math.Exp(-float64(x)))) }

// tanh cuts Lambert's continued fraction short, which is within 0.0001 and several times as fast as an exponential.
func tanh(x float32) float32 {
	const reachesOne = 4.97
	if x > reachesOne {
		return 1
	} else if x < -reachesOne {
		return -1
	}
	s := x * x
	return x * (135135 + s*(17325+s*(378+s))) / (135135 + s*(62370+s*(3150+s*28)))
}

// gate is a sigmoid with the speed and the precision of tanh.
func gate(x float32) float32 { return 0.5 + 0.5*tanh(0.5*x) }

// network is the twin of the one in training/compact.py.
type network struct {
	// keys are the features' hashes, in order. Each has a scale, and a row of signed bytes in table.
	keys   []uint32
	scales []float32
	table  []byte

	forward, backward, summary, alone, situation, situated, token, call layer
	ending                                                              []float32
}

// weights is a run of arrays, each after its length in bytes.
type weights []byte

func (w *weights) next() []byte {
	size := binary.LittleEndian.Uint32(*w)
	array := (*w)[4:][:size]
	*w = (*w)[4+size:]
	return array
}

func nextArray[T uint32 | float32](w *weights) []T {
	data := w.next()
	values := make([]T, len(data)/4)
	_, _ = binary.Decode(data, binary.LittleEndian, values) // The lengths agree.
	return values
}

func openNetwork() *network {
	w, n := weights(compactWeights), new(network)
	n.keys, n.scales, n.table = nextArray[uint32](&w), nextArray[float32](&w), w.next()
	for _, l := range []*layer{&n.forward, &n.backward, &n.summary, &n.alone, &n.situation, &n.situated, &n.token, &n.call} {
		*l = nextLayer(&w)
	}
	n.ending = nextArray[float32](&w)
	return n
}

func (n *network) embed(features []uint32) []float32 {
	sum := make([]float32, len(n.table)/len(n.keys))
	for _, feature := range features {
		if row, known := slices.BinarySearch(n.keys, feature); known {
			for i, value := range n.table[row*len(sum):][:len(sum)] {
				sum[i] += n.scales[row] * float32(int8(value))
			}
		}
	}
	return sum
}

// lstm gives the state after each input.
func lstm(gates layer, inputs [][]float32) (states [][]float32) {
	size := len(gates.biases) / 4
	in, out := make([]float32, gates.weights.Length), simd.NewResult(1, len(gates.biases))
	state, cell := in[len(in)-size:], make([]float32, size)
	for _, input := range inputs {
		copy(in, input)
		g := gates.into(out, in)
		for i := range state {
			cell[i] = gate(g[size+i])*cell[i] + gate(g[i])*tanh(g[2*size+i])
			state[i] = gate(g[3*size+i]) * tanh(cell[i])
		}
		states = append(states, slices.Clone(state))
	}
	return states
}

// run gives the scores of a line that has tokens, and of each token as a call.
func (n *network) run(f tokens.Features) (situated, alone, calls []float32) {
	var inputs [][]float32
	mean := n.embed(nil)
	for i, token := range f.Tokens {
		inputs = append(inputs, n.embed(token.Features[:]))
		simd.AddScaled(mean, 1/float32(len(f.Tokens)), inputs[i])
	}
	forward := lstm(n.forward, inputs)
	slices.Reverse(inputs)
	backward := lstm(n.backward, inputs)
	slices.Reverse(backward)
	largest := slices.Concat(forward[0], backward[0])
	for i, token := range f.Tokens {
		state := slices.Concat(forward[i], backward[i])
		for j := range state {
			largest[j] = max(largest[j], state[j])
		}
		calls = append(calls, n.call.apply(relu(n.token.apply(state, token.Layout[:])))[0])
	}
	summary := relu(n.summary.apply(largest, forward[len(forward)-1], backward[0], mean))
	return n.situated.apply(relu(n.situation.apply(summary, n.embed(f.Context)))), n.alone.apply(summary), calls
}
