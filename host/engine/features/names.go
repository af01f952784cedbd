package features

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/engine/utterance"
)

// How well each kind of spelling matches a name, beside 1 for the name itself.
const (
	// lastWordMatch is "Hermann" for "Old Hermann", and otherWordMatch "Old".
	lastWordMatch  = 0.95
	otherWordMatch = 0.75
	// soundMatch is "Otto" for "Odo", and typoMatch "Matra" for "Marta". A spelling that is both has nearMatch.
	nearMatch  = 0.8
	soundMatch = 0.65
	typoMatch  = 0.6
)

const (
	// shortestName is the fewest letters of an id, or of a word of a name, that people would call someone by.
	shortestName = 3
	// maxMentions and maxNameWords bound the work on a long text: its last mentions among its last words are kept.
	maxMentions  = 16
	maxNameWords = 512
	// maxSpellings bounds the names that a room keeps prepared, and maxSearched the texts whose mentions it keeps.
	maxSpellings, maxSearched = 1024, 32
)

// word is one word of a text, or several run together, folded for comparing.
type word struct {
	letters, sound string
	// from and to are its bytes in the text.
	from, to int
}

// spelling is one way in which a name is said: whole, or by one of its words.
type spelling struct {
	word
	words int
	match float32
}

// nameFinder searches a text once, though it comes back in each window and then as an earlier turn.
type nameFinder struct {
	spellings spellings
	members   []*contracts.Member
	found     map[string][]*contracts.Mention
}

func (f *nameFinder) mentions(text string, members []*contracts.Member) []*contracts.Mention {
	same := func(a, b *contracts.Member) bool { return a.Id == b.Id && slices.Equal(a.Names, b.Names) }
	if len(f.found) >= maxSearched || !slices.EqualFunc(f.members, members, same) {
		f.members = members
		clear(f.found)
	}
	found, searched := f.found[text]
	if !searched {
		found = f.spellings.mentions(text, members)
		f.found[text] = found
	}
	return found
}

// spellings remembers the ways of saying each name.
type spellings map[string][]spelling

func (known spellings) of(name string) []spelling {
	if all, found := known[name]; found {
		return all
	}
	if len(known) >= maxSpellings {
		clear(known)
	}
	var all []spelling
	parts := splitWords(name)
	if len(parts) > 0 {
		all = append(all, spelling{join(parts), len(parts), 1})
	}
	for i, part := range parts {
		first, _ := utf8.DecodeRuneInString(name[part.from:])
		switch {
		case len(parts) == 1 || utf8.RuneCountInString(part.letters) < shortestName:
		case i == len(parts)-1:
			all = append(all, spelling{part, 1, lastWordMatch})
		case !unicode.IsLower(first) && part.letters != "the":
			all = append(all, spelling{part, 1, otherWordMatch})
		}
	}
	known[name] = all
	return all
}

// mentions finds what is spelled or sounds like a member's name. Where two overlap the better one is kept,
// and members who share a name each get a mention.
func (known spellings) mentions(text string, members []*contracts.Member) (found []*contracts.Mention) {
	if len(members) == 0 {
		return nil
	}
	words := splitWords(text)
	words = words[max(0, len(words)-maxNameWords):]
	var candidates []*contracts.Mention
	for _, member := range members {
		for _, name := range member.Names {
			for _, s := range known.of(name) {
				candidates = s.find(words, member.Id, candidates)
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b *contracts.Mention) int {
		if a.Match != b.Match {
			return int(1000 * (b.Match - a.Match))
		}
		return int(b.To-b.From) - int(a.To-a.From)
	})
	for _, m := range candidates {
		if !slices.ContainsFunc(found, func(kept *contracts.Mention) bool {
			shared := kept.From == m.From && kept.To == m.To && kept.Match == m.Match && kept.Member != m.Member
			return kept.From < m.To && m.From < kept.To && !shared
		}) {
			found = append(found, m)
		}
	}
	slices.SortStableFunc(found, func(a, b *contracts.Mention) int { return int(a.From) - int(b.From) })
	return found[max(0, len(found)-maxMentions):]
}

// find tries runs of as many words as the name has, and of one more or fewer, since recognisers split and join names.
func (s spelling) find(words []word, member string, found []*contracts.Mention) []*contracts.Mention {
	for size := max(1, s.words-1); size <= s.words+1; size++ {
		for i := 0; i+size <= len(words); i++ {
			said, match := words[i], float32(0)
			if size > 1 {
				said = join(words[i : i+size])
			}
			if said.letters == s.letters {
				match = 1
			} else if size <= s.words {
				match = resemblance(said, s.word)
			}
			if match > 0 {
				found = append(found, &contracts.Mention{Member: member, From: uint32(said.from), To: uint32(said.to), Match: match * s.match})
			}
		}
	}
	return found
}

// resemblance is 0 for a word that is no misspelling of the name.
func resemblance(said, name word) float32 {
	if said.letters == "" || max(len(said.letters), len(name.letters)) > 2*min(len(said.letters), len(name.letters)) {
		return 0
	}
	a, b := []rune(said.letters), []rune(name.letters)
	sounds := name.sound != "" && said.sound == name.sound
	// A typo seldom hits the first letter, and in a short name it makes another word.
	mistyped := a[0] == b[0] && len(b) > shortestName && !utterance.Unspaced(b[0])
	if !sounds && !mistyped {
		return 0
	}
	edits := levenshtein.ComputeDistance(said.letters, name.letters)
	if edits == 2 && swapped(a, b) {
		edits = 1
	}
	// A long name survives a second typo.
	sounds, mistyped = sounds && 2*edits <= max(len(a), len(b)), mistyped && edits <= 1+len(b)/8
	switch {
	case sounds && edits == 1:
		return nearMatch
	case sounds:
		return soundMatch
	case mistyped:
		return typoMatch
	}
	return 0
}

// swapped is true of two words that differ only in the order of two neighbouring letters.
func swapped(a, b []rune) bool {
	for i := 0; len(a) == len(b) && i+1 < len(a); i++ {
		if a[i] != b[i] {
			return a[i] == b[i+1] && a[i+1] == b[i] && slices.Equal(a[i+2:], b[i+2:])
		}
	}
	return false
}

func join(words []word) word {
	joined := word{from: words[0].from, to: words[len(words)-1].to}
	for _, w := range words {
		joined.letters, joined.sound = joined.letters+w.letters, joined.sound+w.sound
	}
	return joined
}

// splitWords cuts at hyphens and apostrophes too, so that "Marta's" mentions Marta.
func splitWords(text string) (words []word) {
	start, lone := -1, false
	end := func(at int) {
		if start >= 0 {
			letters := fold(text[start:at])
			words, start = append(words, word{letters, soundOf(letters), start, at}), -1
		}
	}
	for i, r := range text {
		switch {
		case unicode.IsMark(r):
		case !unicode.IsLetter(r) && !unicode.IsDigit(r):
			end(i)
		case start < 0 || lone || utterance.Unspaced(r):
			end(i)
			start, lone = i, utterance.Unspaced(r)
		}
	}
	end(len(text))
	return words
}

// fold removes what recognisers and keyboards disagree on: letter case, width, accents, and katakana against hiragana.
func fold(text string) string {
	const katakanaOffset = 'ア' - 'あ'
	return strings.Map(func(r rune) rune {
		switch {
		case '\u0300' <= r && r <= '\u036f':
			return -1
		case 'ァ' <= r && r <= 'ヶ':
			return r - katakanaOffset
		}
		return r
	}, cases.Fold().String(norm.NFKD.String(text)))
}

// soundAlike writes each sound one way, and takes voiced consonants for voiceless ones.
var soundAlike = strings.NewReplacer(
	"ph", "f", "th", "t", "sch", "s", "sh", "s", "ch", "k", "ck", "k", "gh", "", "qu", "kw", "wh", "w", "x", "ks",
	"ce", "sa", "ci", "sa", "cy", "sa", "c", "k", "g", "k", "q", "k", "d", "t", "b", "p", "v", "f", "z", "s",
	"e", "a", "i", "a", "o", "a", "u", "a", "y", "a",
)

// soundOf is the same for words in Latin letters that sound much alike, and empty for other scripts.
func soundOf(letters string) string {
	if strings.ContainsFunc(letters, func(r rune) bool { return r < 'a' || r > 'z' }) {
		return ""
	}
	var sound []byte
	for i, c := range []byte(soundAlike.Replace(letters)) {
		if silent := c == 'h' && i > 0; !silent && (len(sound) == 0 || sound[len(sound)-1] != c) {
			sound = append(sound, c)
		}
	}
	// Many accents drop a last r.
	return strings.TrimSuffix(string(sound), "r")
}
