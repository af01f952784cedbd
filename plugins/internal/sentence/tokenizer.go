package sentence

import (
	"hash/maphash"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// The special tokens, which come first in the vocabulary.
const (
	startToken = iota
	_
	endToken
	unknownToken
	firstPiece
)

const (
	// maxPieces and the two marks make the 128 tokens that the model was trained on.
	maxPieces = 126
	// maxBytes of a text hold more than maxPieces, and bound the work.
	maxBytes = 4096
	// wordStart stands for the space before a word.
	wordStart = "▁"
	// unknownPenalty is how much less likely than the rarest piece SentencePiece makes an unknown character, as a log.
	unknownPenalty = 10
)

// tokenizer is SentencePiece's Unigram model: it cuts each word into the pieces that are together most likely.
type tokenizer struct {
	// The pieces lie end to end in text, and slots is a hash table of their tokens. A map would take five times the memory.
	text         string
	starts       []int32
	slots        []int32
	seed         maphash.Seed
	scores       []float64
	longest      int
	unknownScore float64
}

func newTokenizer(pieces []string, scores []float64) *tokenizer {
	t := &tokenizer{
		text: strings.Join(pieces, ""), starts: make([]int32, len(pieces)+1), slots: make([]int32, 2*len(pieces)), seed: maphash.MakeSeed(),
		scores: scores, unknownScore: slices.Min(scores) - unknownPenalty,
	}
	for token, piece := range pieces {
		if t.starts[token+1] = t.starts[token] + int32(len(piece)); token >= firstPiece {
			*t.slot(piece), t.longest = int32(token), max(t.longest, len(piece))
		}
	}
	return t
}

// slot holds a piece's token, or 0 if it has none.
func (t *tokenizer) slot(piece string) *int32 {
	for i := maphash.String(t.seed, piece); ; i++ {
		slot := &t.slots[i%uint64(len(t.slots))]
		if *slot == 0 || t.text[t.starts[*slot]:t.starts[*slot+1]] == piece {
			return slot
		}
	}
}

func (t *tokenizer) encode(text string) []int {
	var tokens []int
	for word := range strings.FieldsSeq(normalize(text[max(0, len(text)-maxBytes):])) {
		tokens = append(tokens, t.cut(wordStart+word)...)
	}
	return slices.Concat([]int{startToken}, tokens[max(0, len(tokens)-maxPieces):], []int{endToken})
}

// normalize is SentencePiece's nmt_nfkc: NFKC, with invisible characters dropped or made spaces.
func normalize(text string) string {
	// The model keeps the full-width tilde, which in Japanese is no ASCII tilde.
	const tilde = "～"
	parts := strings.Split(text, tilde)
	for i, part := range parts {
		parts[i] = norm.NFKC.String(strings.Map(visible, part))
	}
	return strings.Join(parts, tilde)
}

func visible(r rune) rune {
	switch {
	case r >= '\u200b' && r <= '\u200f', strings.ContainsRune("\t\n\f\r\ufeff\ufffd"+wordStart, r):
		return ' '
	case r > 0 && r < unicode.MaxASCII && unicode.IsControl(r), r == 0x7f, r == 0x8f, r == 0x9f:
		return -1
	}
	return r
}

// cut finds a word's likeliest pieces by the Viterbi algorithm. A run of unknown characters is one token.
func (t *tokenizer) cut(word string) (tokens []int) {
	// best[i] is the last piece of the best way to cut word[:i].
	type step struct {
		score       float64
		from, token int
	}
	best := slices.Repeat([]step{{score: math.Inf(-1)}}, len(word)+1)
	best[0].score = 0
	offer := func(from, to, token int, score float64) {
		if score += best[from].score; score > best[to].score {
			best[to] = step{score, from, token}
		}
	}
	for from := range word {
		_, size := utf8.DecodeRuneInString(word[from:])
		offer(from, from+size, unknownToken, t.unknownScore)
		for to := from + size; to <= min(len(word), from+t.longest); to++ {
			if to < len(word) && !utf8.RuneStart(word[to]) {
				continue
			}
			if token := *t.slot(word[from:to]); token != 0 {
				offer(from, to, int(token), t.scores[token])
			}
		}
	}
	for at := len(word); at > 0; at = best[at].from {
		tokens = append(tokens, best[at].token)
	}
	slices.Reverse(tokens)
	return slices.CompactFunc(tokens, func(a, b int) bool { return a == unknownToken && b == unknownToken })
}
