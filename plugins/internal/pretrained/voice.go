package pretrained

import (
	"encoding/binary"
	"errors"
	"slices"
)

// The voice encoder takes "mels", [frames, sounds, VoiceBands], and gives "embeddings", [frames × sounds, VoiceSize]: for
// each frame, that of each sound so far, not yet scaled to unit length.
const (
	VoiceBands = 40
	VoiceSize  = 256
)

// fromResemblyzer builds three LSTM layers and a linear one. The file is a pickle, which could run code, so its weights
// are read from where they lie in the one version whose checksum is accepted.
func fromResemblyzer(file []byte) ([]byte, error) {
	const layers, linearBias, linearWeights, lstm = 3, 6699, 7731, 269883
	var at int
	var err error
	read := func(count int) []float32 {
		values := make([]float32, count)
		n, failed := binary.Decode(file[min(at, len(file)):], binary.LittleEndian, values)
		at, err = at+n, errors.Join(err, failed)
		return values
	}
	// PyTorch's gates are input, forget, cell and output; ONNX's are input, output, forget and cell.
	gates := func(columns int) []float32 {
		gate := slices.Collect(slices.Chunk(read(4*VoiceSize*columns), VoiceSize*columns))
		return slices.Concat(gate[0], gate[3], gate[1], gate[2])
	}
	g := &graph{}
	g.input("mels", []int64{anySize, anySize, VoiceBands})
	var input, hidden [layers][]float32
	at = lstm
	for layer, inputs := range [layers]int{VoiceBands, VoiceSize, VoiceSize} {
		input[layer], hidden[layer] = gates(inputs), gates(VoiceSize)
	}
	states, size := "mels", intAttribute("hidden_size", VoiceSize)
	for layer := range layers {
		biases := g.floats(slices.Concat(gates(1), gates(1)), 1, 8*VoiceSize)
		if layer == 0 {
			// Its input is power, whose range is too wide for int8.
			w, r := g.floats(input[0], 1, 4*VoiceSize, VoiceBands), g.floats(hidden[0], 1, 4*VoiceSize, VoiceSize)
			states = g.node("LSTM", []string{states, w, r, biases}, size)
		} else {
			w, wScales := g.quantized(input[layer], 1, VoiceSize, 4*VoiceSize)
			r, rScales := g.quantized(hidden[layer], 1, VoiceSize, 4*VoiceSize)
			zeros := g.constant(int8Type, make([]byte, 4*VoiceSize), []int64{1, 4 * VoiceSize})
			const unused = "" // Lengths, first states and peepholes.
			operands := []string{states, w, r, biases, unused, unused, unused, unused, wScales, zeros, rScales, zeros}
			states = g.node(runtimeDomain+".DynamicQuantizeLSTM", operands, size)
		}
		states = g.node("Squeeze", []string{states, g.ints(1)})
	}
	states = g.node("Reshape", []string{states, g.ints(-1, VoiceSize)})
	at = linearBias
	bias := g.floats(read(VoiceSize), VoiceSize)
	at = linearWeights
	linear := g.node("Gemm", []string{states, g.floats(read(VoiceSize*VoiceSize), VoiceSize, VoiceSize), bias}, intAttribute("transB", 1))
	g.result("embeddings", g.node("Relu", []string{linear}), anySize, VoiceSize)
	return g.model(), err
}
