package language

import (
	_ "embed"
	"slices"

	"github.com/parley/parley/plugins/classifiers/text/internal/tokens"
	"github.com/parley/parley/plugins/internal/simd"
)

//go:embed compact.bin
var compactWeights []byte

// lineNetwork is the twin of the one in training/compact.py.
type lineNetwork struct {
	encoder
	summary, alone, situation, situated layer
	ending                              []float32
}

func openLineNetwork() *lineNetwork {
	w := new(weights(compactWeights))
	return &lineNetwork{nextEncoder(w), nextLayer(w), nextLayer(w), nextLayer(w), nextLayer(w), nextArray[float32](w)}
}

// run gives the scores of a line that has tokens.
func (n *lineNetwork) run(f tokens.Features) (situated, alone []float32) {
	var inputs [][]float32
	mean := n.embed(nil)
	for i, token := range f.Tokens {
		inputs = append(inputs, n.embed(token.Features[:]))
		simd.AddScaled(mean, 1/float32(len(f.Tokens)), inputs[i])
	}
	forward, backward := n.states(inputs)
	largest := slices.Concat(forward[0], backward[0])
	for i := range inputs {
		for j, state := range slices.Concat(forward[i], backward[i]) {
			largest[j] = max(largest[j], state)
		}
	}
	summary := relu(n.summary.apply(largest, forward[len(forward)-1], backward[0], mean))
	return n.situated.apply(relu(n.situation.apply(summary, n.embed(f.Context)))), n.alone.apply(summary)
}
