package tokens

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// Slots is how many features a token has, and Layouts how many numbers describe its typography.
	Slots   = 9
	Layouts = 12
	// maxTokens bounds the work on one line. Of a longer one, the start and the end are read.
	maxTokens = 256
	// contextWords is how much of the previous turn's end is read.
	contextWords = 16
)

// Name is a part of the text that resembles a member's name.
type Name struct {
	From, To int
	Match    float32
}

// Input is a line and what came before it.
type Input struct {
	Text                           string
	Names                          []Name
	Previous                       string
	PreviousByAgent, PreviousAsked bool
	Earlier                        []string
}

// Asked is true of a line that follows an agent's question.
func (in Input) Asked() bool { return in.PreviousByAgent && in.PreviousAsked }

// Token is a word, or all the words of a name.
type Token struct {
	From, To int
	Name     bool
	// Features are hashes, or 0 for none: the word, the word with the one before it, five parts of its
	// spelling, its kind, and whether earlier turns had it. Punctuation and letter case never change them.
	Features [Slots]uint32
	// Layout is the punctuation and letter case around the token, which only tell whether it is a call.
	Layout [Layouts]float32
}

// Features is all that the embedded models see.
type Features struct {
	Tokens  []Token
	Context []uint32 // hashes that describe the previous turn
	End     Mark
	NGrams
}

// Extract computes a line's features.
func Extract(in Input) Features {
	words := joinNames(split(in.Text), in.Names)
	if len(words) > maxTokens {
		words = slices.Delete(words, maxTokens/2, len(words)-maxTokens/2)
	}
	previous := split(in.Previous)
	f := Features{Tokens: make([]Token, len(words)), Context: context(previous, in)}
	if len(words) == 0 {
		return f
	}
	f.End, f.NGrams = words[len(words)-1].after, ngrams(words)

	heard := heardIn(previous, in)
	punctuated := slices.ContainsFunc(words, func(w word) bool { return w.after != NoMark })
	digits := 0
	for i, w := range words {
		if n := digitsIn(w.text); n > 0 {
			digits += n
		} else {
			digits = 0
		}
		t := Token{From: w.from, To: w.to, Name: w.name, Layout: layout(words, i, punctuated)}
		t.Features[0] = hash("word", identity(w))
		t.Features[1] = hash("pair", masked(words, i-1), masked(words, i))
		spelling(t.Features[2:7], words, i)
		t.Features[7] = kind(w, digits)
		t.Features[8] = repetition(heard, words, i)
		f.Tokens[i] = t
	}
	return f
}

// joinNames makes one word of the words that each name covers.
func joinNames(words []word, names []Name) []word {
	joined, last := words[:0], -1
	for _, w := range words {
		n := slices.IndexFunc(names, func(n Name) bool { return n.From < w.to && w.from < n.To })
		if n >= 0 && n == last {
			name := &joined[len(joined)-1]
			name.text, name.to, name.after, name.possessive = name.text+w.text, w.to, w.after, w.possessive
			continue
		}
		if n >= 0 {
			w.name, w.match = true, names[n].Match
		}
		joined, last = append(joined, w), n
	}
	return joined
}

func numeral(text string) bool {
	r, _ := utf8.DecodeRuneInString(text)
	return unicode.IsDigit(r)
}

// identity is a word's text, except that numerals differ only by their length.
func identity(w word) string {
	if numeral(w.text) {
		return "#" + strconv.Itoa(min(utf8.RuneCountInString(w.text), 5))
	}
	return w.text
}

// masked is the identity of word i, with every name alike.
func masked(words []word, i int) string {
	switch {
	case i < 0:
		return "^"
	case words[i].name:
		return "@"
	}
	return identity(words[i])
}

var digitWords = strings.Fields("zero oh one two three four five six seven eight nine")

// digitsIn counts the digits that a word stands for, so that a dictated number's length is known.
func digitsIn(text string) int {
	switch {
	case numeral(text):
		return utf8.RuneCountInString(text)
	case slices.Contains(digitWords, text):
		return 1
	}
	return 0
}

// spelling fills in the starts and ends of word i, which carry over to words that training never met.
func spelling(features []uint32, words []word, i int) {
	w := words[i]
	switch {
	case w.name || numeral(w.text):
	case w.single:
		features[0] = hash("triple", masked(words, i-2), masked(words, i-1), w.text)
	default:
		letters := []rune(w.text)
		for slot, n := range []int{3, 5} {
			if len(letters) >= n {
				features[slot] = hash("start", string(letters[:n]))
			}
		}
		for n := 1; n <= 3 && n < len(letters); n++ {
			features[1+n] = hash("end", string(letters[len(letters)-n:]))
		}
	}
}

var scripts = []*unicode.RangeTable{
	unicode.Latin, unicode.Cyrillic, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Arabic, unicode.Devanagari,
}

func kind(w word, digits int) uint32 {
	switch {
	case w.name && (w.possessive || w.match < 1 && strings.HasSuffix(w.text, "s")):
		return hash("name's")
	case w.name && w.match >= 1:
		return hash("name")
	case w.name:
		return hash("near name")
	case digits > 0:
		return hash("digits", strconv.Itoa(min(digits, 12)))
	}
	first, _ := utf8.DecodeRuneInString(w.text)
	script := slices.IndexFunc(scripts, func(s *unicode.RangeTable) bool { return unicode.Is(s, first) })
	accented := strings.ContainsFunc(w.text, func(r rune) bool { return r > unicode.MaxASCII })
	return hash("script", strconv.Itoa(script), strconv.FormatBool(accented))
}

// heardIn says, for each word and pair of words in the turns before, which turn had it last.
func heardIn(previous []word, in Input) map[uint32]string {
	heard := map[uint32]string{}
	add := func(words []word, turn string) {
		for i, w := range words {
			heard[hash(stem(w.text))] = turn
			if i > 0 {
				heard[hash(words[i-1].text, w.text)] = turn
			}
		}
	}
	for _, text := range in.Earlier {
		add(split(text), "earlier")
	}
	if in.PreviousByAgent {
		add(previous, "agent")
	} else {
		add(previous, "previous")
	}
	return heard
}

func stem(text string) string { return strings.TrimSuffix(text, "s") }

// repetition describes how word i repeats the turns before. Long words are rarer, and so say more.
func repetition(heard map[uint32]string, words []word, i int) uint32 {
	turn := heard[hash(stem(words[i].text))]
	if turn == "" || words[i].name {
		return 0
	}
	pair := i > 0 && heard[hash(words[i-1].text, words[i].text)] != ""
	return hash("heard", turn, strconv.Itoa(min(max(len(words[i].text), 3), 7)), strconv.FormatBool(pair))
}

func layout(words []word, i int, punctuated bool) [Layouts]float32 {
	w, before := words[i], NoMark
	if i > 0 {
		before = words[i-1].after
	}
	var l [Layouts]float32
	for j, on := range [Layouts]bool{
		i == 0, before == Comma, before > Comma,
		i == len(words)-1, w.after == Comma, w.after > Comma, w.after == Question,
		punctuated, w.capital && i > 0, w.name, w.name && w.match < 1, w.possessive,
	} {
		if on {
			l[j] = 1
		}
	}
	return l
}

// context describes the previous turn: who spoke, whether it asked, and its last words.
func context(previous []word, in Input) []uint32 {
	if len(previous) == 0 && !in.PreviousByAgent {
		return []uint32{hash("no turn")}
	}
	features := []uint32{hash("turn", strconv.FormatBool(in.PreviousByAgent), strconv.FormatBool(in.PreviousAsked))}
	previous = previous[max(len(previous)-contextWords, 0):]
	for i, w := range previous {
		if feature := hash("before", identity(w)); !slices.Contains(features, feature) {
			features = append(features, feature)
		}
		if i == len(previous)-1 {
			features = append(features, hash("last before", identity(w)))
		}
	}
	return features
}

// hash is FNV-1a over the parts, and never 0.
func hash(parts ...string) uint32 { return hashAfter(2166136261, parts...) }

func hashAfter(h uint32, parts ...string) uint32 {
	const prime = 16777619
	for _, part := range parts {
		for i := range len(part) {
			h = (h ^ uint32(part[i])) * prime
		}
		h = (h ^ 0xff) * prime
	}
	return max(h, 1)
}
