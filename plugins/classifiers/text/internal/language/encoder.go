package language

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/parley/parley/plugins/internal/simd"
)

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

// encoder is the twin of the one in training/lstm.py.
type encoder struct {
	// keys are the features' hashes, in order. Each has a scale, and a row of signed bytes in table.
	keys              []uint32
	scales            []float32
	table             []byte
	forward, backward layer
}

func nextEncoder(w *weights) encoder {
	return encoder{nextArray[uint32](w), nextArray[float32](w), w.next(), nextLayer(w), nextLayer(w)}
}

func (e *encoder) embed(features []uint32) []float32 {
	sum := make([]float32, len(e.table)/len(e.keys))
	for _, feature := range features {
		if row, known := slices.BinarySearch(e.keys, feature); known {
			for i, value := range e.table[row*len(sum):][:len(sum)] {
				sum[i] += e.scales[row] * float32(int8(value))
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

// states gives, for each input, the state after reading up to it and the state after reading back to it.
func (e *encoder) states(inputs [][]float32) (forward, backward [][]float32) {
	reversed := slices.Clone(inputs)
	slices.Reverse(reversed)
	backward = lstm(e.backward, reversed)
	slices.Reverse(backward)
	return lstm(e.forward, inputs), backward
}
