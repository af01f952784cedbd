package features

import (
	"sync"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/engine/scene"
	"github.com/parley/parley/host/engine/utterance"
)

// A row holds a quantity twice: 30 s of context at contextRate, then the last 4 s at scene.FrameRate.
const (
	frames      = 60
	contextRate = 2
)

const typingTime = 3 * contracts.Second

type row [2 * frames]float32

// view is an utterance and its scene as they stood at one time.
type view struct {
	*Builder
	scene *scene.Scene
	u     *utterance.Utterance
	// edge is the time of the last frame. Nothing that an agent does from end on may show.
	start, end, edge contracts.Time
	text             string
	tokens           []string
	times            [2 * frames]contracts.Time
	spans            [spanCount]span
	// inside is 1 from the utterance's start to its end.
	inside row
	room   *tracks
	people map[*scene.Person]*tracks
	agents map[*scene.Agent]*row
	// turns are the others that had started by then.
	turns []pastTurn
	// latest is kept because a speaker's cases come together.
	latest *roles
}

// tracks is one person's history, or the room's, at a view's times.
type tracks struct {
	speaks, heard, nods, shakes, mouth row
	looks                              [2 * frames]scene.Look
	heads                              [2 * frames]scene.Head
	sounds                             [2 * frames]scene.Sound
	// shares holds what looksAt has given for each of the targets.
	targets []string
	shares  []row
}

// spareTracks is shared by all rooms, so that they work in memory that is still in the cache.
var spareTracks = sync.Pool{New: func() any { return new(tracks) }}

// view is followed by release.
func (b *Builder) view(s *scene.Scene, u *utterance.Utterance, edge, now contracts.Time) *view {
	v := &view{
		Builder: b, scene: s, u: u, edge: edge, start: min(u.Start, edge), end: min(u.SpeechEnd(now), edge),
		people: map[*scene.Person]*tracks{}, agents: map[*scene.Agent]*row{},
	}
	if edge >= u.Edge(now) {
		v.text = u.Text(contracts.Never)
	} else {
		v.text = u.Text(edge)
	}
	v.tokens = Tokens(v.text)
	for i := range frames {
		back := contracts.Time(frames-1-i) * contracts.Second
		v.times[i], v.times[frames+i] = edge-back/contextRate, edge-back/scene.FrameRate
	}
	for i, t := range v.times {
		v.inside[i] = flag(v.start <= t && t <= v.end)
	}
	v.laySpans()
	v.recall()
	v.room = spareTracks.Get().(*tracks)
	s.Room.Speech.Sample(v.times[:], v.room.speaks[:], 0)
	s.Room.Sound.Sample(v.times[:], v.room.sounds[:], scene.Unheard)
	return v
}

func (v *view) release() {
	spareTracks.Put(v.room)
	for _, t := range v.people {
		t.targets, t.shares = t.targets[:0], t.shares[:0]
		spareTracks.Put(t)
	}
}

func (v *view) write(c *contracts.Case, w *caseWriter) {
	speaker, agent := v.scene.Person(c.Speaker), v.scene.Agent(c.Agent)
	if v.latest == nil || v.latest.person != speaker || agent != nil && v.latest.agent != agent {
		v.latest = v.roles(speaker, agent)
	}
	writers[c.Task](v.latest, w)
}

func (v *view) tracks(p *scene.Person) *tracks {
	if known := v.people[p]; known != nil {
		return known
	}
	t, times := spareTracks.Get().(*tracks), v.times[:]
	v.people[p] = t
	var gazes [2 * frames]string
	p.Gaze.Sample(times, gazes[:], "")
	p.Head.Sample(times, t.heads[:], scene.Unseen)
	p.Heard.Sample(times, t.heard[:], scene.Unknown)
	p.Nods.Sample(times, t.nods[:], 0)
	p.Shakes.Sample(times, t.shakes[:], 0)
	for i := range t.looks {
		t.looks[i], t.mouth[i] = scene.LookOf(gazes[i], t.heads[i]), t.heads[i].Mouth
	}
	if final := t.looks[len(times)-1]; v.u.Typed && p.ID == v.u.Person && final.Known() {
		// A typed line has no span, so its gaze is the one that it was sent with.
		for i := range times {
			if v.edge-times[i] < typingTime {
				t.looks[i] = final
			}
		}
	}
	if t.sounds = v.room.sounds; !p.Voice.Sound.Empty() {
		p.Voice.Sound.Sample(times, t.sounds[:], scene.Unheard)
	}
	if !p.Voice.Speech.Empty() {
		p.Voice.Speech.Sample(times, t.speaks[:], 0)
		return t
	}
	for i, speech := range v.room.speaks {
		t.speaks[i] = speech * known(t.heard[i], 1/float32(len(v.scene.People)))
	}
	return t
}

// agentSpeaks holds still from the end of the speech, because what the agent does then is the decision's effect.
func (v *view) agentSpeaks(a *scene.Agent) *row {
	if known := v.agents[a]; known != nil {
		return known
	}
	speaks := new(row)
	v.agents[a] = speaks
	for _, turn := range v.turns {
		if a == nil || turn.Who != a.ID || turn.end < v.times[0] {
			continue
		}
		for i, t := range v.times {
			if t >= turn.Start && (t < turn.end || turn.ongoing) {
				speaks[i] = 1
			}
		}
	}
	return speaks
}

func flag(is bool) float32 {
	if is {
		return 1
	}
	return 0
}

// known gives a value, or a stand-in for it where it is unknown.
func known(value, otherwise float32) float32 {
	if value != value {
		return otherwise
	}
	return value
}

// each makes a row frame by frame.
func each(value func(i int) float32) (r row) {
	for i := range r {
		r[i] = value(i)
	}
	return r
}

var unknownRow = each(func(int) float32 { return scene.Unknown })
