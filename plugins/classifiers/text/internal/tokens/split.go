// Package tokens turns a line into the hashed features that the compact model is trained on and reads.
package tokens

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Mark is the punctuation that follows a word.
type Mark int

// The marks, from the weakest to the strongest.
const (
	NoMark Mark = iota
	Comma
	Period
	Exclamation
	Question
	Ellipsis
	Marks // their number
)

// word is a run of letters or digits, or one character of a script that is written without spaces.
type word struct {
	text     string // in lower case, with no apostrophe
	from, to int
	capital  bool
	single   bool // a character, not a whole word
	// possessive is true of a word that ends in an apostrophe and s.
	possessive bool
	after      Mark
	name       bool
	match      float32
}

func unspaced(r rune) bool {
	return r >= 0x0e00 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai))
}

func apostrophe(r rune) bool { return r == '\'' || r == '’' || r == '`' }

func letter(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// split finds the words of text.
func split(text string) []word {
	var words []word
	for i := 0; i < len(text); {
		first, size := utf8.DecodeRuneInString(text[i:])
		if !letter(first) {
			if n := len(words); n > 0 {
				words[n-1].after = max(words[n-1].after, markAt(text[i:], first))
			}
			i += size
			continue
		}
		w := word{from: i, to: i + size, capital: unicode.IsUpper(first), single: unspaced(first)}
		for w.to < len(text) {
			r, size := utf8.DecodeRuneInString(text[w.to:])
			next, _ := utf8.DecodeRuneInString(text[w.to+size:])
			joins := letter(r) && !unspaced(r) && unicode.IsDigit(r) == unicode.IsDigit(first) || apostrophe(r) && unicode.IsLetter(next)
			if !unicode.IsMark(r) && (w.single || !joins) {
				break
			}
			w.to += size
		}
		w.text = fold(text[w.from:w.to])
		last, _ := utf8.DecodeLastRuneInString(strings.TrimRight(text[w.from:w.to], "sS"))
		w.possessive = apostrophe(last)
		words = append(words, w)
		i = w.to
	}
	return words
}

func markAt(rest string, r rune) Mark {
	switch {
	case r == '…' || strings.HasPrefix(rest, ".."), r == '-' && len(rest) == 1:
		return Ellipsis
	case strings.ContainsRune("?？؟", r):
		return Question
	case strings.ContainsRune("!！", r):
		return Exclamation
	case strings.ContainsRune(".。।", r):
		return Period
	case strings.ContainsRune(",;:—、，،", r):
		return Comma
	}
	return NoMark
}

// fold removes the differences between how people and recognisers spell a word.
func fold(text string) string {
	return strings.Map(func(r rune) rune {
		if apostrophe(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKC.String(text))
}

// Plain is text in lower case and with no punctuation, as a recogniser writes it.
func Plain(text string) string {
	var plain strings.Builder
	words := split(text)
	for i, w := range words {
		if i > 0 && !w.single && !words[i-1].single {
			plain.WriteByte(' ')
		}
		plain.WriteString(strings.ToLower(norm.NFKC.String(text[w.from:w.to])))
	}
	return plain.String()
}
