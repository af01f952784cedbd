package text

import (
	"math"
	"slices"
	"strings"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/plugins/classifiers/text/internal/language"
	"github.com/parley/parley/plugins/classifiers/text/internal/tokens"
)

// addSubject says whether a line keeps to what people have been talking about. That tells chat from a request where
// the language models have never met the subject. Someone who got no answer and says it all again is another matter.
func (m *model) addSubject(e *evidence, c *contracts.Case, reading *language.Reading) {
	if c.Text == "" {
		return
	}
	var chat []*language.Reading
	for i, turn := range c.Turns {
		switch {
		case turn.ByAgent || turn.Text == "" || slices.Contains(turn.To, c.Agent):
		case i == len(c.Turns)-1 && turn.Speaker == c.Speaker && gap(c, turn) > longestPause && repeats(c.Text, turn.Text):
			e.add(kindContext, "repeated", 1)
		default:
			if earlier := m.turn(turn); earlier.Machine < 0.9 {
				chat = append(chat, earlier)
			}
		}
	}
	shared := sharedSubject(reading, chat...)
	e.add(kindContext, "subject of the chat", shared)
	e.add(kindContext, "plain request on the subject of the chat", shared*max(0, request(reading)))
}

// sharedSubject sums, with falling returns, the rarity of the words that a line has in common with any of the others.
func sharedSubject(line *language.Reading, others ...*language.Reading) float32 {
	var sum float32
	for _, word := range line.Subject {
		if slices.ContainsFunc(others, func(other *language.Reading) bool { return slices.Contains(other.Subject, word) }) {
			sum += word.Rarity
		}
	}
	return float32(math.Log1p(float64(sum)))
}

// repeats allows for a word in four to be new or misheard.
func repeats(text, earlier string) bool {
	const fewestWords = 3
	words, before := strings.Fields(tokens.Plain(text)), strings.Fields(tokens.Plain(earlier))
	most, same := max(len(words), len(before)), 0
	if most > lastWords {
		return false
	}
	for _, word := range words {
		if slices.Contains(before, word) {
			same++
		}
	}
	return same >= fewestWords && 4*same >= 3*most
}
