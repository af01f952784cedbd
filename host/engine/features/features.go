// Package features turns an utterance and its scene into the cases that classifiers judge.
// Everything is named by role, never by seat, so one model serves any number of people.
package features

import (
	"cmp"
	"slices"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/engine/scene"
	"github.com/parley/parley/host/engine/utterance"
)

// Limits on who takes part in one window. The likeliest speakers and the nearest others are kept.
const (
	maxSpeakers  = 6
	maxListeners = 8
	maxAgents    = 8
)

// Builder makes cases. It reuses its memory, so each room has one of its own.
type Builder struct {
	Vocabulary *Vocabulary
	signals    []string
	before     int
	// followsVoice is true while the cases are about a voice that ran on from another.
	followsVoice bool
	spare        []*tracks
	used         int
	pastTurns    []pastTurn
	sizes        map[string][2]int
}

// NewBuilder makes cases with a stream for each of the signals, and the points of that many earlier steps.
func NewBuilder(markers Markers, signals []string, before int) *Builder {
	return &Builder{Vocabulary: NewVocabulary(markers), signals: signals, before: before, sizes: map[string][2]int{}}
}

// writers has the one description of each task's case, which gives both its values and its schema.
var writers = map[string]func(*roles, *sheet){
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
		write(v.roles(person, agent), &sheet{view: v, schema: schemas[task]})
	}
	return schemas
}

// Cast lists an utterance's cases, each with only its task, speaker and agent.
func Cast(s *scene.Scene, u *utterance.Utterance, now contracts.Time) []*contracts.Case {
	var cases []*contracts.Case
	speakers := plausibleSpeakers(s, u, now)
	for _, p := range speakers {
		agents := nearest(s.Agents, maxAgents, func(a *scene.Agent) (float64, bool) { return a.Place.Distance(p.Place), a.Hears(p) })
		ending := &contracts.Case{Task: contracts.TaskEnding, Speaker: p.ID}
		for _, a := range agents {
			cases = append(cases, &contracts.Case{Task: contracts.TaskTarget, Speaker: p.ID, Agent: a.ID})
			ending.Agent = cmp.Or(ending.Agent, a.ID)
		}
		cases = append(cases, ending)
		if u.Person == "" {
			cases = append(cases, &contracts.Case{Task: contracts.TaskSpeaker, Speaker: p.ID})
		}
	}
	if u.Person == "" && len(speakers) > 0 {
		cases = append(cases, &contracts.Case{Task: contracts.TaskVoices})
	}
	return cases
}

func plausibleSpeakers(s *scene.Scene, u *utterance.Utterance, now contracts.Time) []*scene.Person {
	if u.Person != "" {
		if p := s.Person(u.Person); p != nil {
			return []*scene.Person{p}
		}
		return nil
	}
	if len(s.People) <= maxSpeakers {
		return s.People
	}
	edge := u.Edge(now)
	times := scene.Frames(max(u.Start, edge-contracts.Second), edge)
	return nearest(s.People, maxSpeakers, func(p *scene.Person) (float64, bool) { return -s.Evidence(p, times), true })
}

// nearest keeps up to limit of the items that qualify, nearest first.
func nearest[T any](items []T, limit int, measure func(T) (distance float64, qualifies bool)) []T {
	kept := make([]T, 0, min(len(items), limit+1))
	distances := make([]float64, 0, limit+1)
	for _, item := range items {
		distance, qualifies := measure(item)
		if !qualifies {
			continue
		}
		at := len(kept)
		for at > 0 && distances[at-1] > distance {
			at--
		}
		size := min(len(kept)+1, limit)
		kept, distances = slices.Insert(kept, at, item)[:size], slices.Insert(distances, at, distance)[:size]
	}
	return kept
}

// Fill gives the cases that Cast listed their points, streams and text.
func (b *Builder) Fill(cases []*contracts.Case, s *scene.Scene, hearing utterance.Hearing, now contracts.Time) {
	last := lastVoice(s, hearing.Utterance, now)
	if b.followsVoice = last != hearing.Utterance; !b.followsVoice {
		b.fill(cases, s, hearing, now)
		return
	}
	// The voices case comes last, and is the only one about the whole utterance.
	split := len(cases) - 1
	b.fill(cases[split:], s, hearing, now)
	hearing.Utterance = last
	b.fill(cases[:split], s, hearing, now)
}

func (b *Builder) fill(cases []*contracts.Case, s *scene.Scene, hearing utterance.Hearing, now contracts.Time) {
	edge := hearing.Edge(now)
	v := b.view(s, hearing.Utterance, edge, now)
	for _, c := range cases {
		size := b.sizes[c.Task]
		page := &sheet{view: v, points: make([]float32, 0, size[0]), streams: make([]float32, 0, size[1])}
		v.write(c, page)
		c.Points, c.Streams, c.Text, c.Onset = page.points, page.streams, v.text, float32((edge - v.start).Seconds())
		b.sizes[c.Task] = [2]int{len(c.Points), len(c.Streams)}
	}
	for step := -1; step >= -b.before; step-- {
		b.neighbours(cases, s, hearing.Utterance, edge, step, now)
	}
	for step := 1; step <= hearing.LookAhead; step++ {
		b.neighbours(cases, s, hearing.Utterance, edge, step, now)
	}
}

// neighbours adds the points as they stand some steps from the edge. They are worked out from history,
// not remembered, so that they are the same whichever windows were made.
func (b *Builder) neighbours(cases []*contracts.Case, s *scene.Scene, u *utterance.Utterance, edge contracts.Time, step int, now contracts.Time) {
	v := b.view(s, u, edge+contracts.Time(step)*utterance.Step, now)
	for _, c := range cases {
		points := &c.After
		if step < 0 {
			points = &c.Before
		}
		page := &sheet{view: v, points: slices.Grow(*points, len(c.Points)), pointsOnly: true}
		v.write(c, page)
		*points = page.points
	}
}
