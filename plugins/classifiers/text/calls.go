package text

import (
	"slices"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/plugins/classifiers/text/internal/language"
)

const (
	// sentenceWords is the length from which a sentence shows by itself whether its names are called.
	sentenceWords = 3
	// longestSplit bounds the work on one line, in bytes.
	longestSplit = 512
)

type callModel struct{ *reader }

func (m callModel) Classify(c *contracts.Case) []float32 {
	line := named(c.Text, c.Mentions)
	called := callOf(c, m.bySentence(line, *m.utterance(c)))
	// A name that ends a sentence after a pause, as in "play something by … Nina Simone", looks like a call by itself.
	if turns := lately(c); len(turns) > 0 {
		last := turns[len(turns)-1]
		if !last.ByAgent && (c.Speaker == "" || last.Speaker == c.Speaker) && gap(c, last) < longestPause && m.turn(last).Unfinished > 0.5 {
			called = min(called, callOf(c, m.read(joined(named(last.Text, last.Mentions), line))))
		}
	}
	return []float32{1 - called, called}
}

// bySentence revises a line's calls by reading each of its sentences alone, since the LSTM does not see where they end.
func (m callModel) bySentence(line language.Line, whole language.Reading) *language.Reading {
	if len(line.Text) > longestSplit {
		return &whole
	}
	whole.Called = slices.Clone(whole.Called)
	for from, state := 0, -1; from < len(line.Text); {
		var sentence language.Line
		sentence.Text, _, state = uniseg.FirstSentenceInString(line.Text[from:], state)
		to := from + len(sentence.Text)
		if to-from < len(line.Text) && len(strings.Fields(sentence.Text)) >= sentenceWords {
			var indexes []int
			for i, name := range line.Names {
				if from <= name.From && name.To <= to {
					indexes = append(indexes, i)
					sentence.Names = append(sentence.Names, language.Span{From: name.From - from, To: name.To - from, Match: name.Match})
				}
			}
			reading := m.read(sentence)
			whole.CallsStranger = max(whole.CallsStranger, reading.CallsStranger)
			for n, i := range indexes {
				whole.Called[i] = reading.Called[n]
			}
		}
		from = to
	}
	return &whole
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
