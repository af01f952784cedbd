package text

import (
	"strings"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/plugins/classifiers/text/internal/language"
)

type callModel struct{ *reader }

func (m callModel) Classify(c *contracts.Case) []float32 {
	called := callOf(c, m.utterance(c))
	// A name that ends a sentence after a pause, as in "play something by … Nina Simone", looks like a call by itself.
	if turns := lately(c); len(turns) > 0 {
		last := turns[len(turns)-1]
		if !last.ByAgent && (c.Speaker == "" || last.Speaker == c.Speaker) && gap(c, last) < longestPause && m.turn(last).Unfinished > 0.5 {
			called = min(called, callOf(c, m.read(joined(named(last.Text, last.Mentions), named(c.Text, c.Mentions)))))
		}
	}
	return []float32{1 - called, called}
}

// callOf is the chance that a case's callee is called, in a reading of a line that ends with its words.
func callOf(c *contracts.Case, reading *language.Reading) (called float32) {
	if c.Callee == "" {
		return reading.CallsStranger
	}
	for i, p := range reading.Called[len(reading.Called)-len(c.Mentions):] {
		if c.Mentions[i].GetMember() == c.Callee {
			called = max(called, p)
		}
	}
	return called
}

// joined makes one line of a sentence's two pieces, without the full stop that a recogniser puts after the first.
func joined(first, second language.Line) language.Line {
	first.Text = strings.TrimRight(first.Text, ".,…") + " "
	for _, name := range second.Names {
		first.Names = append(first.Names, language.Span{From: len(first.Text) + name.From, To: len(first.Text) + name.To, Match: name.Match})
	}
	first.Text += second.Text
	return first
}
