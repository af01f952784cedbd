package text

import (
	"math"
	"strings"
	"sync"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/plugins/classifiers/text/internal/language"
	"github.com/parley/parley/plugins/classifiers/text/internal/tokens"
)

const (
	// surest keeps a reading's logarithm finite, and one line from outweighing everything else.
	surest = 1e-4
	// lastWords is how many of a line's words are features by themselves.
	lastWords = 24
	// plainCall is the probability from which a name is taken to be called, and looseMatch the match under which a
	// word that is not called is taken to be no name at all.
	plainCall, looseMatch = 0.7, 0.9
	// logScale brings logarithms to about the size of the other features, since they share a penalty.
	logScale = 0.25
)

// The kinds of feature, which differ in where their weights apply and in how far training may move them.
type kind uint8

const (
	// A reading means much the same whatever the sensors.
	kindReading kind = iota
	// The dialog's state has weights for each kind of sensing: a player on voice chat takes part as no household robot does.
	kindContext
	// So has a word, which is too rare to be trusted far.
	kindWord
)

type feature struct {
	kind  kind
	name  string
	value float32
}

// evidence is what the model knows of one case.
type evidence struct {
	// scores are the logarithms of the language models' own answer.
	scores   []float32
	features []feature
}

// spareEvidence saves each case several kilobytes of garbage.
var spareEvidence = sync.Pool{New: func() any { return new(evidence) }}

func (e *evidence) add(kind kind, name string, value float32) {
	if value != 0 && !math.IsNaN(float64(value-value)) {
		e.features = append(e.features, feature{kind, name, value})
	}
}

func logOf(p float32) float32 { return float32(math.Log(float64(max(p, surest)))) }

func logOdds(p float32) float32 { return logScale * (logOf(p) - logOf(1-p)) }

func flag(is bool) float32 {
	if is {
		return 1
	}
	return 0
}

// request is the log odds that words are for a machine, as far as their language is known.
func request(reading *language.Reading) float32 { return reading.Familiar * logOdds(reading.Machine) }

func (m *model) gather(c *contracts.Case) *evidence {
	e := spareEvidence.Get().(*evidence)
	e.scores, e.features = make([]float32, len(m.schema.Classes)), e.features[:0]
	e.add(kindReading, "constant", 1)
	alone := wordsAlone(c)
	for _, i := range m.points {
		if point := m.schema.Points[i]; i < len(c.Points) && (!alone || !describesLine(point)) {
			e.add(kindContext, point.Name, c.Points[i])
		}
	}
	reading, turns := &language.Reading{}, lately(c)
	if c.Text != "" {
		reading = m.utterance(c)
		e.addReading(reading)
		e.addWords(c.Text)
		e.addCalls(c, reading)
	}
	whole := m.addContinuation(e, c, turns, reading)
	m.addDialog(e, c, turns, reading)
	m.addHabits(e, c, reading)
	m.addSubject(e, c, reading)
	m.addListeners(e, c, reading)

	var p []float32
	switch m.schema.Task {
	case contracts.TaskTarget:
		p = []float32{reading.Machine, reading.All, reading.Person}
	case contracts.TaskEnding:
		p = []float32{(1 - reading.Backchannel) * (1 - whole.Unfinished), (1 - reading.Backchannel) * whole.Unfinished, reading.Backchannel}
	}
	// A protocol that merges classes starts from nothing.
	for class := 0; len(p) == len(e.scores) && class < len(p); class++ {
		e.scores[class] = reading.Familiar * logOf(p[class])
	}
	if m.schema.Task == contracts.TaskTarget && len(p) == len(e.scores) && c.Text != "" && alone {
		e.scores[contracts.TargetAgent] -= max(0, 1-reading.Familiar/language.WellKnown) * unreadChat(c, turns)
	}
	return e
}

func (e *evidence) addReading(r *language.Reading) {
	for _, one := range []struct {
		name string
		p    float32
	}{{"machine", r.Machine}, {"all", r.All}, {"unfinished", r.Unfinished}, {"backchannel", r.Backchannel}, {"moment", r.Moment}, {"stop", r.Stop}} {
		e.add(kindReading, one.name, r.Familiar*one.p)
		e.add(kindReading, one.name+" odds", r.Familiar*logOdds(one.p))
	}
	// The encoder's odds need a calibration of their own, or they would get that of the far commoner English lines.
	e.add(kindReading, "encoded", r.Encoded)
	e.add(kindReading, "encoded machine", r.Encoded*r.Machine)
	e.add(kindReading, "encoded machine odds", r.Encoded*logOdds(r.Machine))
	e.add(kindReading, "plainly a request", max(0, request(r)))
	// People go on after a whole sentence to each other, and seldom after a whole request.
	e.add(kindReading, "unfinished request", r.Familiar*r.Machine*logOdds(r.Unfinished))
}

// addCalls lets a call explain why a speaker looks elsewhere, so that gaze keeps its weight where nobody is called.
func (e *evidence) addCalls(c *contracts.Case, reading *language.Reading) {
	var callsAgent, callsAnother, mentionsAgent bool
	for i, p := range reading.Called {
		// The fusion weighs a doubtful call, which must not count twice.
		switch member, called := c.Mentions[i].GetMember(), p > plainCall; {
		case member == c.Agent:
			callsAgent, mentionsAgent = callsAgent || called, mentionsAgent || p < 1-plainCall && c.Mentions[i].Match > looseMatch
		case member != c.Speaker:
			callsAnother = callsAnother || called
		}
	}
	e.add(kindReading, "calls the agent", flag(callsAgent))
	e.add(kindReading, "calls another", flag(callsAnother))
	e.add(kindReading, "only mentions the agent", flag(mentionsAgent && !callsAgent)*(1-reading.Machine))
}

func (e *evidence) addWords(text string) {
	words := strings.Fields(tokens.Plain(text))
	if len(words) == 0 {
		return
	}
	e.add(kindWord, "first "+words[0], 1)
	e.add(kindWord, "last "+words[len(words)-1], 1)
	words = words[max(0, len(words)-lastWords):]
	for i, word := range words {
		e.add(kindWord, word, 0.7)
		if i > 0 {
			e.add(kindWord, words[i-1]+" "+word, 0.7)
		}
	}
}

// readsPoint leaves out prosody, which real talk in training lacks, and the points that repeat others.
func readsPoint(point *contracts.Point) bool {
	switch point.Family {
	case "dialog":
		return !strings.Contains(point.Name, "act:")
	case "gaze", "audience", "speech", "history":
		return true
	}
	return describesLine(point) || point.Name == "silence" || point.Name == "speaker.distance:agent_lead"
}

// describesLine is true of a line's length and kinds of word. They tell a remark to the group from one to a neighbour,
// but where the words alone decide they would only second-guess the language models.
func describesLine(point *contracts.Point) bool {
	return point.Family == "words" || point.Name == "duration"
}

// wordsAlone is true of one microphone with no camera.
func wordsAlone(c *contracts.Case) bool {
	return strings.TrimSuffix(c.Sensing, contracts.SensingWords) == contracts.SensingMicrophone
}
