package language

import (
	_ "embed"

	"github.com/parley/parley/plugins/classifiers/text/internal/tokens"
)

//go:embed calls.bin
var callWeights []byte

// callNetwork is the twin of the one in training/calls.py.
type callNetwork struct {
	encoder
	token, call layer
}

func openCallNetwork() *callNetwork {
	w := new(weights(callWeights))
	return &callNetwork{nextEncoder(w), nextLayer(w), nextLayer(w)}
}

// run gives the chance that each token is a call.
func (n *callNetwork) run(f tokens.Features) (calls []float32) {
	var inputs [][]float32
	for _, token := range f.Tokens {
		inputs = append(inputs, append(n.embed(token.Features[:]), token.Layout[:]...))
	}
	forward, backward := n.states(inputs)
	context := n.embed(f.Context)
	for i, token := range f.Tokens {
		calls = append(calls, sigmoid(n.call.apply(relu(n.token.apply(forward[i], backward[i], token.Layout[:], context)))[0]))
	}
	return calls
}
