package utterance

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// maxPairs bounds the work of comparing two texts. Each may be some minutes of speech.
	maxPairs = 1 << 18
	// A respelling differs in at most respelledShare of its letters, and has at least respelledLetters,
	// since a shorter word is nearly found in any text.
	respelledShare   = 0.4
	respelledLetters = 6
	// chanceShare is the part of a sentence that can match another on the same subject by chance.
	chanceShare = 0.4
	// sentenceWords is how many words in a row are seldom all misheard.
	sentenceWords = 3
	// wordsPerDigit is the most words that it takes to say a digit, as in "nine hundred".
	wordsPerDigit = 2
)

// word is the bytes [from, to) of a text, with its punctuation. The key has only its letters and digits.
type word struct {
	from, to int
	key      string
}

// Unspaced is true of the letters of scripts that are written without spaces.
func Unspaced(r rune) bool {
	return r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
}

// splitWords splits at spaces. In scripts written without them, each character is a word.
func splitWords(text string) (words []word) {
	inWord := false
	for i, r := range text {
		_, size := utf8.DecodeRuneInString(text[i:])
		alone := Unspaced(r)
		switch {
		case unicode.IsSpace(r):
			inWord = false
		case isSpelling(r) && (alone || !inWord):
			words, inWord = append(words, word{from: i, to: i + size}), !alone
		case len(words) > 0 && words[len(words)-1].to == i:
			words[len(words)-1].to += size
		}
	}
	for i, w := range words {
		words[i].key = spelling(text[w.from:w.to])
	}
	return words
}

func isSpelling(r rune) bool { return unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) }

// spelling is a text without its case, spaces and punctuation.
func spelling(text string) string {
	return strings.Map(func(r rune) rune {
		if !isSpelling(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, text)
}

// remainder is a run of heard words that an agent's text does not explain.
type remainder struct {
	words []word
	// added is true if they stand in place of none of its words, and forNumber if they may spell out its digits.
	added, forNumber bool
}

func (r remainder) short() bool {
	// In a script without spaces, a character is about half a word.
	halves := 0
	for _, w := range r.words {
		if strings.ContainsFunc(w.key, Unspaced) {
			halves++
		} else {
			halves += 2
		}
	}
	return halves < 2*sentenceWords
}

// subtract gives what was heard beside an agent's own words, and how many of those were heard as written.
func subtract(heard, own []word) (others []remainder, matched int) {
	if len(heard)*len(own) > maxPairs {
		own = own[len(own)-maxPairs/len(heard):]
	}
	others, matched = align(heard, own)
	if matched < quoteLength && float64(matched) < chanceShare*float64(len(heard)) && len(others) > 0 {
		return unexplained(heard, own), 0
	}
	return others, matched
}

// align pairs the longest run of words that two texts share, and then what lies on either side of it.
func align(heard, own []word) (others []remainder, matched int) {
	var heardEnd, ownEnd int
	runs := make([]int, len(own)+1)
	for i, w := range heard {
		for j := len(own); j > 0; j-- {
			if runs[j] = 0; w.key == own[j-1].key {
				runs[j] = runs[j-1] + 1
			}
			if runs[j] > matched {
				matched, heardEnd, ownEnd = runs[j], i+1, j
			}
		}
	}
	if matched == 0 || matched == 1 && len(heard) > 1 {
		return unexplained(heard, own), 0
	}
	before, matchedBefore := align(heard[:heardEnd-matched], own[:ownEnd-matched])
	after, matchedAfter := align(heard[heardEnd:], own[ownEnd:])
	return append(before, after...), matchedBefore + matched + matchedAfter
}

// unexplained gives the heard words, unless they are some of the agent's words in another spelling.
func unexplained(heard, own []word) []remainder {
	heardLetters, heardDigits := letters(heard)
	ownLetters, ownDigits := letters(own)
	telling := len(heardLetters) >= respelledLetters || heardDigits > 0
	allowed := respelledShare * float64(len(heardLetters))
	if len(ownLetters) > 2*len(heardLetters) {
		// A longer text has more places that are near by chance, as "set up" is to "shut up".
		allowed = max(0, allowed-1)
	}
	if len(heard) == 0 || len(own) > 0 && telling && float64(distanceWithin(heardLetters, ownLetters)) <= allowed {
		return nil
	}
	// The words around a number are heard with it.
	unheard := remainder{words: slices.DeleteFunc(slices.Clone(own), func(w word) bool {
		return strings.ContainsFunc(w.key, unicode.IsDigit) || strings.Contains(string(heardLetters), w.key)
	})}
	forNumber := ownDigits > 0 && len(heard) <= len(own)+wordsPerDigit*ownDigits && len(own) <= len(heard)+sentenceWords && unheard.short()
	return []remainder{{words: heard, added: len(own) == 0, forNumber: forNumber}}
}

// letters joins words, less their digits, which a recogniser and an agent each write as they like.
func letters(words []word) (joined []rune, digits int) {
	for _, w := range words {
		joined = append(joined, []rune(w.key)...)
	}
	all := len(joined)
	joined = slices.DeleteFunc(joined, unicode.IsDigit)
	return joined, all - len(joined)
}

// distanceWithin is the least edit distance from part to any stretch of whole.
func distanceWithin(part, whole []rune) int {
	row := make([]int, len(whole)+1)
	for i, r := range part {
		diagonal := row[0]
		row[0] = i + 1
		for j, other := range whole {
			if r != other {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return slices.Min(row)
}
