package text

import (
	"hash/maphash"
	"slices"
	"strings"
	"sync"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/plugins/classifiers/text/internal/language"
)

const (
	// liveReadings bounds the readings that are kept: a line is asked about once for each case and window.
	// Training keeps more, since each fold reads the same lines.
	liveReadings, trainingReadings = 1 << 12, 1 << 19
	// topicSpan is how many seconds a turn stays the context of the next.
	topicSpan = 20
	// earlierTurns is how many turns before the previous one the language models see.
	earlierTurns = 3
)

// reader asks the language models about each line once.
type reader struct {
	models *language.Reader
	seed   maphash.Seed
	mutex  sync.Mutex
	known  map[uint64]*language.Reading
	limit  int
}

func newReader(models *language.Reader) *reader {
	return &reader{models: models, seed: maphash.MakeSeed(), known: map[uint64]*language.Reading{}, limit: liveReadings}
}

func (r *reader) keep(readings int) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.limit = readings
}

func (r *reader) read(line language.Line) *language.Reading {
	key := r.key(line)
	r.mutex.Lock()
	reading := r.known[key]
	r.mutex.Unlock()
	if reading != nil {
		return reading
	}
	reading = new(r.models.Read(line))
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if len(r.known) >= r.limit {
		clear(r.known)
	}
	r.known[key] = reading
	return reading
}

// key stands for a line, so that what is kept does not grow with the texts.
func (r *reader) key(line language.Line) uint64 {
	type texts struct {
		text, previous string
		byAgent, asked bool
		earlier        [earlierTurns]string
	}
	all := texts{text: line.Text, previous: line.Previous, byAgent: line.PreviousByAgent, asked: line.PreviousAsked}
	copy(all.earlier[:], line.Earlier)
	key := maphash.Comparable(r.seed, all)
	for _, name := range line.Names {
		key ^= maphash.Comparable(r.seed, struct {
			after uint64
			language.Span
		}{key, name})
	}
	return key
}

// alone reads words with no context.
func (r *reader) alone(text string) *language.Reading { return r.read(language.Line{Text: text}) }

// utterance reads a case's words after the turns that led up to them.
func (r *reader) utterance(c *contracts.Case) *language.Reading {
	return r.read(following(lately(c), named(c.Text, c.Mentions)))
}

// turn reads an earlier turn with no context.
func (r *reader) turn(turn *contracts.Turn) *language.Reading {
	return r.read(named(turn.Text, turn.Mentions))
}

func named(text string, mentions []*contracts.Mention) language.Line {
	line := language.Line{Text: text}
	for _, mention := range mentions {
		to := min(int(mention.GetTo()), len(text))
		line.Names = append(line.Names, language.Span{From: min(int(mention.GetFrom()), to), To: to, Match: mention.GetMatch()})
	}
	return line
}

// after reads words that follow some turns.
func (r *reader) after(turns []*contracts.Turn, text string) *language.Reading {
	return r.read(following(turns, language.Line{Text: text}))
}

func following(turns []*contracts.Turn, line language.Line) language.Line {
	if len(turns) > 0 {
		previous := turns[len(turns)-1]
		line.Previous, line.PreviousByAgent, line.PreviousAsked = previous.Text, previous.ByAgent, asked(previous)
		for _, turn := range turns[max(0, len(turns)-1-earlierTurns) : len(turns)-1] {
			line.Earlier = append(line.Earlier, turn.Text)
		}
	}
	return line
}

// lately gives the turns with words that the utterance may follow on from.
func lately(c *contracts.Case) []*contracts.Turn {
	return slices.DeleteFunc(slices.Clone(c.Turns), func(turn *contracts.Turn) bool {
		return turn.Text == "" && !turn.Prompt || gap(c, turn) > topicSpan
	})
}

// gap is the seconds from a turn's end to the utterance's start.
func gap(c *contracts.Case, turn *contracts.Turn) float64 { return c.Start - turn.End }

func asked(turn *contracts.Turn) bool {
	return turn.Prompt || strings.HasSuffix(strings.TrimSpace(turn.Text), "?") || strings.HasSuffix(turn.Text, "？")
}
