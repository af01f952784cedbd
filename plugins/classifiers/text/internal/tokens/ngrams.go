package tokens

import (
	"slices"
	"strconv"
)

const (
	// longestRun is the most words in an n-gram of a line's wording, and longestEnding in one of its ending.
	longestRun, longestEnding = 3, 4
	// nearEnd is how many words before the last one are each paired with it.
	nearEnd = 5
	// longLine is the length past which lines count as equally long.
	longLine = 12
)

// NGrams are hashes of a line's runs of words, each once and in order of value. Every name is alike.
type NGrams struct {
	// Wording tells whom the line is for, and Ending whether it is finished.
	Wording, Ending []uint32
	// Stems are the single words but for names and numerals, by which one line takes up another's subject.
	Stems []uint32
}

func ngrams(words []word) (n NGrams) {
	line := make([]string, 0, len(words)+2)
	for i := -1; i < len(words); i++ {
		line = append(line, masked(words, i))
	}
	last := line[len(words)]
	n.Ending = append(n.Ending, hash("ending"), hash("length", strconv.Itoa(min(len(words), longLine))), hash("opens and ends", line[1], last))
	for size := 1; size <= min(longestEnding, len(line)); size++ {
		n.Ending = append(n.Ending, hashAfter(hash("ends"), line[len(line)-size:]...))
	}
	for i, text := range line {
		if n.Ending = append(n.Ending, hash("has", text)); i < len(words) && i >= len(words)-nearEnd {
			n.Ending = append(n.Ending, hash("ends after", text, last))
		}
	}
	for _, w := range words {
		if !w.name && !numeral(w.text) {
			n.Stems = append(n.Stems, hash(stem(w.text)))
		}
	}
	line = append(line, "$")
	for i := range line {
		for size := 1; size <= min(longestRun, len(line)-i); size++ {
			n.Wording = append(n.Wording, hash(line[i:i+size]...))
		}
	}
	for _, hashes := range []*[]uint32{&n.Wording, &n.Ending, &n.Stems} {
		slices.Sort(*hashes)
		*hashes = slices.Compact(*hashes)
	}
	return n
}
