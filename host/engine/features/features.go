// Package features turns an utterance and its scene into the cases that classifiers judge.
// Everything is named by role, never by seat, so one model serves any number of people.
package features

import (
	"slices"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/engine/scene"
	"github.com/parley/parley/host/engine/utterance"
)

// Builder makes cases. It reuses its memory, so each room has one of its own.
type Builder struct {
	vocabulary *vocabulary
	names      nameFinder
	signals    []string
	before     int
	// followsVoice is true while the cases are about a voice that ran on from another.
	followsVoice bool
	// last is the last voice of the utterance that Cast was last given.
	last      *utterance.Utterance
	pastTurns []pastTurn
	sizes     map[string][2]int
}

// NewBuilder makes cases with a stream for each of the signals, and the points of that many earlier steps.
func NewBuilder(markers Markers, signals []string, before int) *Builder {
	return &Builder{vocabulary: newVocabulary(markers), names: nameFinder{spellings: spellings{}, found: map[string][]*contracts.Mention{}}, signals: signals, before: before, sizes: map[string][2]int{}}
}

// writers has the one description of each task's case, which gives both its values and its schema.
var writers = map[string]func(*roles, *caseWriter){
	contracts.TaskTarget:  writeTarget,
	contracts.TaskVoices:  writeVoices,
	contracts.TaskSpeaker: writeSpeaker,
	contracts.TaskEnding:  writeEnding,
}

// Schemas describes each task's cases as a Builder with these signals lays them out.
func Schemas(signals []string) map[string]*contracts.Schema {
	room := scene.New(1)
	person, _ := room.Stranger(0)
	agent := room.Join(contracts.DefaultAgent)
	builder := NewBuilder(Markers{}, signals, 0)
	schemas := map[string]*contracts.Schema{}
	for task, write := range writers {
		schemas[task] = &contracts.Schema{Task: task, Classes: slices.Clone(contracts.Classes[task])}
		v := builder.view(room, &utterance.Utterance{}, 0, 0)
		write(v.roles(person, agent), &caseWriter{view: v, schema: schemas[task]})
	}
	return schemas
}

// Fill gives the cases that Cast has just listed their points, streams and recent turns.
func (b *Builder) Fill(cases []*contracts.Case, s *scene.Scene, trigger utterance.Trigger, now contracts.Time) {
	if b.followsVoice = b.last != trigger.Utterance; !b.followsVoice {
		b.fill(cases, s, trigger, now)
		return
	}
	// The voices case comes last, and is the only one about the whole utterance.
	split := len(cases) - 1
	b.fill(cases[split:], s, trigger, now)
	trigger.Utterance = b.last
	b.fill(cases[:split], s, trigger, now)
}

func (b *Builder) fill(cases []*contracts.Case, s *scene.Scene, trigger utterance.Trigger, now contracts.Time) {
	edge := trigger.Edge(now)
	v := b.view(s, trigger.Utterance, edge, now)
	turns := v.recent(cases[0].Members)
	for _, c := range cases {
		c.Turns, c.T, c.Start, c.Onset = turns, now.Seconds(), v.start.Seconds(), float32((edge - v.start).Seconds())
	}
	// The tasks that are about the words alone have no points.
	cases = slices.DeleteFunc(slices.Clone(cases), func(c *contracts.Case) bool { return writers[c.Task] == nil })
	for _, c := range cases {
		size := b.sizes[c.Task]
		w := &caseWriter{view: v, points: make([]float32, 0, size[0]), streams: make([]float32, 0, size[1])}
		v.write(c, w)
		c.Points, c.Streams = w.points, w.streams
		b.sizes[c.Task] = [2]int{len(c.Points), len(c.Streams)}
	}
	v.release()
	for step := -1; step >= -b.before; step-- {
		b.neighbours(cases, s, trigger.Utterance, edge, step, now)
	}
	for step := 1; step <= trigger.LookAhead; step++ {
		b.neighbours(cases, s, trigger.Utterance, edge, step, now)
	}
}

// neighbours adds the points as they stand some steps from the edge. They are worked out from history,
// not remembered, so that they are the same whichever windows were made.
func (b *Builder) neighbours(cases []*contracts.Case, s *scene.Scene, u *utterance.Utterance, edge contracts.Time, step int, now contracts.Time) {
	v := b.view(s, u, edge+contracts.Time(step)*utterance.Step, now)
	defer v.release()
	for _, c := range cases {
		points := &c.After
		if step < 0 {
			points = &c.Before
		}
		w := &caseWriter{view: v, points: slices.Grow(*points, len(c.Points)), pointsOnly: true}
		v.write(c, w)
		*points = w.points
	}
}
