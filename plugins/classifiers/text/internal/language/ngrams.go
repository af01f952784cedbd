package language

import (
	_ "embed"
	"math"
	"slices"

	"github.com/parley/parley/plugins/classifiers/text/internal/tokens"
)

//go:embed ngrams.bin
var ngramWeights []byte

// The n-gram models' shares of the log odds. They are wrong about other lines than the LSTM, so the mean beats both.
const wordingShare, endingShare = 0.65, 0.65

// linear is a weight for each of some hashes, which are in order.
type linear struct {
	keys        []uint32
	weights     []byte // signed
	scale, bias float32
}

func (l linear) sum(features []uint32) float32 {
	var sum int
	for _, feature := range features {
		if i, known := slices.BinarySearch(l.keys, feature); known {
			sum += int(int8(l.weights[i]))
		}
	}
	return l.scale * float32(sum)
}

// ngramModels are the linear models of training/ngrams.py. They know English alone, and see no other turn.
type ngramModels struct{ wording, ending, rarity linear }

func openNGrams() (m ngramModels) {
	w := weights(ngramWeights)
	for _, l := range []*linear{&m.wording, &m.ending, &m.rarity} {
		l.keys, l.weights = nextArray[uint32](&w), w.next()
		numbers := nextArray[float32](&w)
		l.scale, l.bias = numbers[0], numbers[1]
	}
	return m
}

// request is the log odds that a line is for a machine.
func (m ngramModels) request(n tokens.NGrams) float32 {
	return m.wording.bias + m.wording.sum(n.Wording)/float32(math.Sqrt(float64(len(n.Wording))))
}

// unfinished is the log odds that a line goes on, if it is a request.
func (m ngramModels) unfinished(n tokens.NGrams) float32 {
	return m.ending.bias + m.ending.sum(n.Ending)
}

// subject gives those of a line's words that are rare in talk.
func (m ngramModels) subject(n tokens.NGrams) (rare []RareWord) {
	const least = 0.1 // more than rounding leaves of a common word's rarity
	for i, stem := range n.Stems {
		if rarity := m.rarity.bias + m.rarity.sum(n.Stems[i:i+1]); rarity > least {
			rare = append(rare, RareWord{stem, rarity})
		}
	}
	return rare
}
