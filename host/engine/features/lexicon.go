package features

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/parley/parley/contracts"
)

// lexeme is a word in a place: anywhere near the end, first or last.
type lexeme struct{ place, word string }

// quotas is how many words of each place a task learns. Who spoke does not depend on what was said.
var quotas = map[string]map[string]int{
	contracts.TaskTarget: {"word": 80, "first": 20, "last": 12},
	contracts.TaskEnding: {"word": 15, "first": 15, "last": 40},
}

// rareWord is the number of different texts that a word must be in to be learned.
const rareWord = 8

// lexemes may yield one twice.
func lexemes(tokens []string) iter.Seq[lexeme] {
	return func(yield func(lexeme) bool) {
		if len(tokens) == 0 || !yield(lexeme{"first", tokens[0]}) || !yield(lexeme{"last", tokens[len(tokens)-1]}) {
			return
		}
		for _, token := range last(tokens, 2*lastClause) {
			if !yield(lexeme{"word", token}) {
				return
			}
		}
	}
}

// learnWords picks words by how common they are, not by their labels, so inner folds learn nothing from each other.
func learnWords(task string, examples []*contracts.Example) []*contracts.Point {
	counts, seen := map[lexeme]int{}, map[string]bool{}
	for _, example := range examples {
		if text := example.Case.Text; !seen[text] {
			seen[text] = true
			for word := range lexemes(Tokens(text)) {
				counts[word]++
			}
		}
	}
	var points []*contracts.Point
	left := maps.Clone(quotas[task])
	for _, word := range slices.SortedFunc(maps.Keys(counts), func(a, b lexeme) int {
		return cmp.Or(counts[b]-counts[a], cmp.Compare(a.place, b.place), cmp.Compare(a.word, b.word))
	}) {
		if counts[word] >= rareWord && left[word.place] > 0 {
			left[word.place]--
			points = append(points, &contracts.Point{Name: word.place + ":" + word.word, Family: familyLexicon})
		}
	}
	return points
}
