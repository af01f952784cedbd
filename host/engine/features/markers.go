package features

import (
	"slices"
	"strings"
	"unicode"

	"github.com/parley/parley/host/engine/utterance"
)

// Markers are lists of words and phrases that say something about an utterance.
type Markers struct {
	Discourse   []string `option:"discourse" doc:"Words that open a remark or fill a pause, such as um and okay."`
	Question    []string `option:"question" doc:"Question words."`
	Auxiliary   []string `option:"auxiliary" doc:"Verbs that open a yes-or-no question."`
	Yes         []string `option:"yes" doc:"Words of agreement."`
	No          []string `option:"no" doc:"Words of disagreement."`
	You         []string `option:"you" doc:"Words for the one spoken to."`
	We          []string `option:"we" doc:"Words for the whole group."`
	Everyone    []string `option:"everyone" doc:"What people call the whole group."`
	I           []string `option:"i" doc:"Words for the speaker."`
	Third       []string `option:"third" doc:"Words for someone who is spoken about."`
	Filler      []string `option:"filler" doc:"Phrases that mean nothing, so that the you in you know is not counted."`
	Courtesy    []string `option:"courtesy" doc:"Thanks, apologies and pleas."`
	Backchannel []string `option:"backchannel" doc:"What listeners say without taking the turn."`
	Stop        []string `option:"stop" doc:"What makes a speaking agent yield at once."`
	Unfinished  []string `option:"unfinished" doc:"Words on which a sentence does not end."`
}

// Marked says which of a config's own lists settle what an utterance is, whatever the classifiers say.
type Marked struct{ Stop, Backchannel, Unfinished, Everyone bool }

// Marker prepares a config's own lists. A stop phrase must be half of the words, and a backchannel all of them.
func (m Markers) Marker() func(text string) Marked {
	stop, backchannel, unfinished, everyone := newPhrases(m.Stop), newPhrases(m.Backchannel), newPhrases(m.Unfinished), newPhrases(m.Everyone)
	return func(text string) Marked {
		if len(stop)+len(backchannel)+len(unfinished)+len(everyone) == 0 {
			return Marked{}
		}
		tokens := Tokens(text)
		if len(tokens) == 0 {
			return Marked{}
		}
		all := everyone.Find(tokens)
		return Marked{
			Stop: 2*stop.Find(tokens).Covered >= len(tokens), Backchannel: backchannel.Find(tokens).Covered == len(tokens),
			Unfinished: unfinished.Find(tokens).To == len(tokens), Everyone: all.Count > 0 && (all.From <= 1 || all.To == len(tokens)),
		}
	}
}

func list(phrases string) []string { return strings.Split(phrases, ",") }

// withEnglish adds the English words that the features count. They decide nothing by themselves.
func (m Markers) withEnglish() Markers {
	for field, english := range map[*[]string]string{
		&m.Discourse:   "um,uh,er,erm,ok,okay,well,so,oh,like,hmm,right,now,anyway",
		&m.Question:    "what,what's,who,who's,where,where's,when,why,which,how,how's,whose",
		&m.Auxiliary:   "is,are,do,does,did,can,could,would,will,should,shall,have,has,was,were,isn't,aren't,don't,doesn't,may",
		&m.Yes:         "yes,yeah,yep,yup,sure,correct,exactly,true,of course,absolutely,definitely",
		&m.No:          "no,nope,nah,never,wrong",
		&m.You:         "you,your,yours,you're,you've,you'll,you'd,yourself",
		&m.We:          "we,our,us,we're,we've,we'll,we'd,let's,everyone,everybody,anyone,anybody,guys",
		&m.I:           "i,my,me,i'm,i've,i'll,i'd,mine",
		&m.Third:       "he,she,him,her,his,he's,she's,they,them,their,they're",
		&m.Filler:      "you know,you see,i mean,you name it",
		&m.Courtesy:    "thanks,thank you,sorry,please,pardon,excuse me",
		&m.Backchannel: "mm,mm-hm,mm-hmm,mhm,mmhm,hm,hmm,uh-huh,uh huh,yeah,yep,yes,right,ok,okay,alright,sure,oh,ah,wow,cool,nice,great,good,i see,got it,thanks,thank you",
		&m.Stop:        "stop,wait,hold on,hang on,quiet,shut up,enough,cancel,excuse me",
		&m.Unfinished:  "um,uh,er,erm,and,but,or,because,if,the,a,an,to,of,with,for,my,your,our,than,maybe,so",
	} {
		*field = append(list(english), *field...)
	}
	return m
}

// Tokens splits text into lower-case words. In scripts written without spaces, each character is one.
func Tokens(text string) []string {
	var tokens []string
	text = strings.ReplaceAll(strings.ToLower(text), "’", "'")
	for field := range strings.FieldsFuncSeq(text, separates) {
		start := 0
		for i, r := range field {
			if utterance.Unspaced(r) {
				tokens = append(appendWord(tokens, field[start:i]), string(r))
				start = i + len(string(r))
			}
		}
		tokens = appendWord(tokens, field[start:])
	}
	return tokens
}

func separates(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r) && r != '\'' && r != '-'
}

func appendWord(tokens []string, word string) []string {
	if word = strings.Trim(word, "'-"); word == "" {
		return tokens
	}
	return append(tokens, word)
}

// Phrases finds any of a list of phrases among tokens. It is keyed by each phrase's first word.
type Phrases map[string][][]string

// newPhrases prepares a list.
func newPhrases(phrases []string) Phrases {
	index := Phrases{}
	for _, phrase := range phrases {
		if words := Tokens(phrase); len(words) > 0 {
			index[words[0]] = append(index[words[0]], words)
		}
	}
	return index
}

// Match says where phrases stand in a text.
type Match struct {
	// Count is how many were found, and Covered how many tokens they span.
	Count, Covered int
	// From is the first token of the first, and To is one past the last token of the last.
	From, To int
}

// Find looks for the phrases, longest first.
func (p Phrases) Find(tokens []string) Match {
	var match Match
	for i := 0; i < len(tokens); {
		length := p.leading(tokens[i:])
		if length > 0 {
			if match.Count == 0 {
				match.From = i
			}
			match.Count++
			match.Covered += length
			match.To = i + length
		}
		i += max(length, 1)
	}
	return match
}

// leading is the length of the longest phrase that the tokens start with, or 0.
func (p Phrases) leading(tokens []string) (length int) {
	for _, phrase := range p[tokens[0]] {
		if len(phrase) > length && len(phrase) <= len(tokens) && slices.Equal(phrase, tokens[:len(phrase)]) {
			length = len(phrase)
		}
	}
	return length
}

// remove gives the tokens that are in no phrase.
func (p Phrases) remove(tokens []string) []string {
	kept := make([]string, 0, len(tokens))
	for i := 0; i < len(tokens); {
		length := p.leading(tokens[i:])
		if length == 0 {
			kept = append(kept, tokens[i])
		}
		i += max(length, 1)
	}
	return kept
}
