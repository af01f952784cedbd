package language

import (
	"math"

	"github.com/parley/parley/plugins/classifiers/text/internal/tokens"
	"github.com/parley/parley/plugins/sdk/compute"
)

// Reader reads lines. It is safe for concurrent use.
type Reader struct {
	compact      *lineNetwork
	calls        *callNetwork
	ngrams       ngramModels
	multilingual *multilingual // nil in a compact reader
}

// Open returns a reader that uses the multilingual encoder too, where it is installed.
func Open() (*Reader, error) {
	return &Reader{openLineNetwork(), openCallNetwork(), openNGrams(), newMultilingual()}, nil
}

// OpenCompact returns a reader that uses the embedded models alone.
func OpenCompact() (*Reader, error) {
	return &Reader{openLineNetwork(), openCallNetwork(), openNGrams(), nil}, nil
}

// Read reads one line.
func (r *Reader) Read(line Line) Reading {
	input := tokens.Input{
		Text: line.Text, Previous: line.Previous, PreviousByAgent: line.PreviousByAgent, PreviousAsked: line.PreviousAsked, Earlier: line.Earlier,
	}
	for _, name := range line.Names {
		input.Names = append(input.Names, tokens.Name(name))
	}
	features, reading := tokens.Extract(input), Reading{Machine: 0.5, Person: 0.5, Called: make([]float32, len(line.Names))}
	if len(features.Tokens) == 0 {
		return reading
	}
	situated, alone := r.compact.run(features)
	compute.Softmax(situated[:3])
	reading.Machine, reading.Person, reading.All = situated[0], situated[1], situated[2]
	reading.Reply = sigmoid(situated[4])
	reading.Backchannel, reading.Stop, reading.Moment, reading.Familiar = sigmoid(alone[0]), sigmoid(alone[1]), sigmoid(alone[2]), sigmoid(alone[3])
	for i, called := range r.calls.run(features) {
		token := features.Tokens[i]
		if !token.Name {
			reading.CallsStranger = max(reading.CallsStranger, called)
		}
		for n, name := range line.Names {
			if name.From < token.To && token.From < name.To {
				reading.Called[n] = max(reading.Called[n], called)
			}
		}
	}
	r.weighWording(&reading, features.NGrams, line.PreviousByAgent)
	// The n-grams of endings were learned from requests alone, of which a word or two is only the start. An answer may be that short.
	share := endingShare * reading.Familiar * reading.Machine
	if input.Asked() {
		share *= 1 - reading.Reply
	}
	unfinished := mix(situated[3], r.ngrams.unfinished(features.NGrams), share)
	reading.Unfinished = sigmoid(unfinished + r.compact.ending[features.End])
	if reading.Familiar >= WellKnown {
		reading.Subject = r.ngrams.subject(features.NGrams)
	}
	if r.multilingual != nil {
		r.multilingual.revise(&reading, input)
	}
	return reading
}

// weighWording gives the n-grams their say in the addressee, as far as the line's own words decide it.
func (r *Reader) weighWording(reading *Reading, ngrams tokens.NGrams, afterAgent bool) {
	share := wordingShare * reading.Familiar * (1 - reading.CallsStranger) * (1 - max(reading.Stop, reading.Moment, reading.Backchannel, reading.All))
	if afterAgent {
		share *= 1 - reading.Reply
	}
	const least = 1e-6
	others := reading.Person + reading.All + 2*least
	reading.Machine = sigmoid(mix(float32(math.Log(float64((reading.Machine+least)/others))), r.ngrams.request(ngrams), share))
	reading.Person, reading.All = (1-reading.Machine)*(reading.Person+least)/others, (1-reading.Machine)*(reading.All+least)/others
}

func mix(a, b, shareOfB float32) float32 { return a + shareOfB*(b-a) }

// Close frees the encoder.
func (r *Reader) Close() error {
	if r.multilingual != nil {
		r.multilingual.close()
	}
	return nil
}
