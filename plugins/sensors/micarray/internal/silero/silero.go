// Package silero computes Silero's voice activity network for 16 kHz. The network is so small that ONNX Runtime, woken for
// each block, spends most of its time on its own bookkeeping.
package silero

import (
	"encoding/binary"
	"math"
	"os"
	"slices"

	"github.com/parley/parley/plugins/internal/dsp"
	"github.com/parley/parley/plugins/internal/pretrained"
	"github.com/parley/parley/plugins/internal/simd"
)

const (
	// A block has overlap samples of the one before in front, and as many mirrored behind. That makes four frames.
	overlap, frame, hop, frames = 64, 256, 128, 4
	bins, taps, hidden          = frame/2 + 1, 3, 128
)

// Network follows one channel. It is not safe for concurrent use.
type Network struct {
	sound    [overlap + dsp.Block + overlap]float32
	analyser *dsp.Analyser
	spectrum []complex128
	// magnitudes is the first convolution's input.
	magnitudes   simd.Matrix
	convolutions []layer
	// The LSTM's input is the last convolution's output, and then its own.
	lstm       layer
	cell       [hidden]float32
	output     []float32
	outputBias float32
}

type layer struct {
	weights *simd.Panels
	bias    []float32
	in, out simd.Matrix
}

func (l *layer) apply() {
	for row := range l.out.Rows {
		copy(l.out.Row(row), l.bias)
	}
	l.weights.AddProducts(l.out, l.in)
}

// Open reads the model that `parley setup` installs. Its errors are those of pretrained.Path.
func Open() (*Network, error) {
	path, err := pretrained.Path(pretrained.Silero)
	if err != nil {
		return nil, err
	}
	file, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	// The weights are read from where they lie in the one file whose checksum is accepted.
	read := func(at, count int) []float32 {
		values := make([]float32, count)
		if _, failed := binary.Decode(file[min(at, len(file)):], binary.LittleEndian, values); failed != nil {
			err = failed
		}
		return values
	}
	n := &Network{analyser: dsp.NewFrameAnalyser(frame), output: read(2255538, hidden), outputBias: read(2256158, 1)[0]}
	// With a row of zeros on either side, each place of a kernel is one run of values.
	padded := simd.NewMatrix(frames+2, bins)
	n.magnitudes = padded.Slice(1, frames+1)
	for _, c := range []struct{ weightsAt, biasAt, outputs, stride int }{
		{1280249, 1478516, 128, 1}, {1479163, 1577589, 64, 2}, {1577979, 1627253, 64, 2}, {1627644, 1726071, hidden, 1},
	} {
		inputs, rows := padded.Cols, (padded.Rows-2)/c.stride
		kernels := simd.NewMatrix(c.outputs, taps*inputs)
		for i, weight := range read(c.weightsAt, len(kernels.Data)) {
			kernels.Row(i / taps / inputs)[i%taps*inputs+i/taps%inputs] = weight
		}
		in := simd.Matrix{Rows: rows, Cols: taps * inputs, Stride: c.stride * inputs, Data: padded.Data}
		padded = simd.NewMatrix(rows+2, c.outputs)
		n.convolutions = append(n.convolutions, layer{simd.Pack(kernels), read(c.biasAt, c.outputs), in, padded.Slice(1, rows+1)})
	}
	fromInput, fromHidden := read(1726701, 4*hidden*hidden), read(1988963, 4*hidden*hidden)
	n.lstm = layer{new(simd.Panels), read(2251214, 4*hidden), simd.NewMatrix(1, 2*hidden), simd.NewResult(1, 4*hidden)}
	simd.AddScaled(n.lstm.bias, 1, read(2253369, 4*hidden))
	n.lstm.weights.Fill(4*hidden, 2*hidden, func(i int) []float32 {
		return slices.Concat(fromInput[i*hidden:][:hidden], fromHidden[i*hidden:][:hidden])
	})
	return n, err
}

// Hear gives the probability that the next block is speech.
func (n *Network) Hear(block []float32) float32 {
	const end = overlap + dsp.Block
	dsp.History(n.sound[:end]).Push(block)
	for i := range overlap {
		n.sound[end+i] = n.sound[end-2-i]
	}
	for f := range frames {
		n.spectrum = n.analyser.Spectrum(n.spectrum, n.sound[f*hop:])
		row := n.magnitudes.Row(f)
		for i, bin := range n.spectrum {
			row[i] = float32(math.Sqrt(dsp.Power(bin)))
		}
	}
	var features []float32
	for _, convolution := range n.convolutions {
		convolution.apply()
		features = convolution.out.Data
		for i, value := range features {
			features[i] = max(0, value)
		}
	}
	copy(n.lstm.in.Data, features)
	n.lstm.apply()
	gates, state, logit := n.lstm.out.Data, n.lstm.in.Data[hidden:], n.outputBias
	for i := range hidden {
		input, forget, fresh, output := gates[i], gates[hidden+i], gates[2*hidden+i], gates[3*hidden+i]
		n.cell[i] = sigmoid(forget)*n.cell[i] + sigmoid(input)*tanh(fresh)
		state[i] = sigmoid(output) * tanh(n.cell[i])
		logit += n.output[i] * max(0, state[i])
	}
	return sigmoid(logit)
}

func sigmoid(x float32) float32 { return float32(1 / (1 + math.Exp(-float64(x)))) }
func tanh(x float32) float32    { return 2*sigmoid(2*x) - 1 }
