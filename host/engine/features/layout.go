package features

import (
	"slices"
	"strings"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/engine/scene"
)

// Layout lays cases out for a model by the names of their parts, so that a model outlives changes to the features.
// It is safe for concurrent use.
type Layout struct {
	fromPoints int
	// points and streams give where each of the model's comes from, or -1.
	points  []int
	streams []streamSource
	values  int
	// sameStreams says that both schemas have the same streams in the same order, so that a case's need no copy.
	sameStreams bool
	// lexicon gives the model's point for each learned word, and words lists those points.
	lexicon map[lexeme]int
	words   []int
}

type streamSource struct{ offset, frames int }

// NewLayout maps cases of one schema to another. What the first lacks is NaN.
func NewLayout(from, to *contracts.Schema) *Layout {
	l := &Layout{fromPoints: len(from.Points), values: to.StreamValues(), lexicon: map[lexeme]int{}}
	for i, point := range to.Points {
		source := slices.IndexFunc(from.Points, func(p *contracts.Point) bool { return p.Name == point.Name })
		l.points = append(l.points, source)
		if place, word, learned := strings.Cut(point.Name, ":"); learned && source < 0 && point.Family == familyLexicon {
			l.lexicon[lexeme{place, word}], l.words = i, append(l.words, i)
		}
	}
	l.sameStreams = slices.EqualFunc(from.Streams, to.Streams, sameStream)
	offsets := from.StreamOffsets()
	for _, stream := range to.Streams {
		source := streamSource{-1, int(stream.Frames)}
		if i := slices.IndexFunc(from.Streams, func(s *contracts.Stream) bool { return sameStream(s, stream) }); i >= 0 {
			source.offset = offsets[i]
		}
		l.streams = append(l.streams, source)
	}
	return l
}

func sameStream(a, b *contracts.Stream) bool { return a.Name == b.Name && a.Frames == b.Frames }

// Apply gives a new case, which shares with the old one what needs no change.
func (l *Layout) Apply(c *contracts.Case) *contracts.Case {
	out := c.Copy()
	l.Rewrite(out)
	return out
}

// Rewrite is Apply for a case that is the caller's own. It replaces the case's slices, and does not write to them.
func (l *Layout) Rewrite(c *contracts.Case) {
	var tokens []string
	if len(l.words) > 0 {
		tokens = Tokens(c.Text)
	}
	c.Points = l.layPoints(c.Points, tokens)
	// The steps around a case have no text of their own; its words stand for theirs.
	c.Before, c.After = l.layPoints(c.Before, tokens), l.layPoints(c.After, tokens)
	if len(c.Streams) == 0 || l.sameStreams {
		return
	}
	streams := make([]float32, 0, l.values)
	for _, source := range l.streams {
		if source.offset >= 0 {
			streams = append(streams, c.Streams[source.offset:source.offset+source.frames]...)
		} else {
			streams = append(streams, slices.Repeat([]float32{scene.Unknown}, source.frames)...)
		}
	}
	c.Streams = streams
}

// layPoints takes any number of steps' points, back to back.
func (l *Layout) layPoints(steps []float32, tokens []string) []float32 {
	if l.fromPoints == 0 || len(steps) == 0 {
		return nil
	}
	out := make([]float32, 0, len(steps)/l.fromPoints*len(l.points))
	for points := range slices.Chunk(steps, l.fromPoints) {
		first := len(out)
		for _, source := range l.points {
			value := scene.Unknown
			if source >= 0 {
				value = points[source]
			}
			out = append(out, value)
		}
		if len(tokens) == 0 {
			continue
		}
		for _, i := range l.words {
			out[first+i] = 0
		}
		for word := range lexemes(tokens) {
			if i, learned := l.lexicon[word]; learned {
				out[first+i] = 1
			}
		}
	}
	return out
}

// Trim gives the schema for a model of these examples: without what never varies, and with the commonest words.
func Trim(schema *contracts.Schema, examples []*contracts.Example) *contracts.Schema {
	trimmed := &contracts.Schema{Task: schema.Task, Classes: schema.Classes}
	for i, point := range schema.Points {
		if point.Family != familyNames && varies(examples, func(c *contracts.Case) []float32 { return c.Points[i : i+1] }) {
			trimmed.Points = append(trimmed.Points, point)
		}
	}
	offsets := schema.StreamOffsets()
	for i, stream := range schema.Streams {
		if varies(examples, func(c *contracts.Case) []float32 {
			return c.Streams[min(offsets[i], len(c.Streams)):min(offsets[i+1], len(c.Streams))]
		}) {
			trimmed.Streams = append(trimmed.Streams, stream)
		}
	}
	trimmed.Points = append(trimmed.Points, learnWords(schema.Task, examples)...)
	return trimmed
}

// varies is true of values that differ where they are known.
func varies(examples []*contracts.Example, part func(*contracts.Case) []float32) bool {
	first := scene.Unknown
	for _, example := range examples {
		for _, value := range part(example.Case) {
			if first = known(first, value); value == value && value != first {
				return true
			}
		}
	}
	return false
}

// Wordless gives a case, in the native layout, as it would be before its transcript came.
func Wordless(schema *contracts.Schema, c *contracts.Case) *contracts.Case {
	strip := func(steps []float32) []float32 {
		steps = slices.Clone(steps)
		for i := range steps {
			if point := schema.Points[i%len(schema.Points)]; point.Name == "words.any" {
				steps[i] = 0
			} else if point.Family == familyWords || point.Family == familyMarkers || point.Family == familyNames {
				steps[i] = scene.Unknown
			}
		}
		return steps
	}
	out := c.Copy()
	out.Mentions, out.Sensing = nil, strings.TrimSuffix(c.Sensing, contracts.SensingWords)
	out.Text, out.Points, out.Before, out.After = "", strip(c.Points), strip(c.Before), strip(c.After)
	return out
}
