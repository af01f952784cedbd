package features

import (
	"cmp"
	"slices"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/engine/scene"
)

// roles is a view from one supposed speaker toward one agent. Either may be nil.
type roles struct {
	*view
	person  *scene.Person
	agent   *scene.Agent
	agentID string
	speaker *tracks
	// listeners are the other people near enough to take part.
	listeners []party
	// rivals are all who could be addressed in the agent's place: the listeners and the other agents.
	rivals []party
	// partner is the likeliest of the rivals, or nobody.
	partner party
	// The share of the speaker's gaze on the agent, the partner, all rivals together, and anything else.
	atAgent, atPartner, atRivals, atThings row
}

// party is a person or an agent. An agent has no tracks.
type party struct {
	id     string
	speaks *row
	tracks *tracks
	person *scene.Person
}

var nobody = party{speaks: &unknownRow}

func (v *view) roles(person *scene.Person, agent *scene.Agent) *roles {
	r := &roles{view: v, person: person, agent: agent, partner: nobody}
	if person == nil {
		return r
	}
	if agent != nil {
		r.agentID = agent.ID
	}
	r.speaker = v.tracks(person)
	r.castRivals()
	r.atAgent = r.speaker.looksAt(r.agentID)
	r.atPartner, r.atRivals = r.speaker.looksAt(""), r.speaker.looksAt("")
	best := float32(-1)
	for _, rival := range r.rivals {
		at := r.speaker.looksAt(rival.id)
		for i := range at {
			r.atRivals[i] += at[i]
		}
		// The partner is looked at during the utterance and of late, or has just spoken.
		looked := v.profile(&at)
		if score := known(looked[len(memories)], 0) + known(looked[1], 0) + v.profile(rival.speaks)[2]/2; score > best {
			best, r.partner, r.atPartner = score, rival, at
		}
	}
	r.atThings = each(func(i int) float32 { return max(0, 1-r.atAgent[i]-r.atRivals[i]) })
	return r
}

func (r *roles) castRivals() {
	from := r.person.Place
	for _, p := range nearest(r.scene.People, maxListeners, func(p *scene.Person) (float64, bool) {
		distance := 0.0
		if from.Known && p.Place.Known {
			distance = from.Distance(p.Place)
		}
		return distance, p != r.person && p.Engaged(r.edge) && distance <= scene.DefaultRange
	}) {
		tracks := r.tracks(p)
		r.listeners = append(r.listeners, party{p.ID, &tracks.speaks, tracks, p})
	}
	r.rivals = slices.Clone(r.listeners)
	for _, a := range nearest(r.scene.Agents, maxAgents, func(a *scene.Agent) (float64, bool) {
		return a.Place.Distance(from), a != r.agent && a.Hears(r.person)
	}) {
		r.rivals = append(r.rivals, party{id: a.ID, speaks: r.agentSpeaks(a)})
	}
}

// leader is the declared one, or else the listener who has talked most. It may be nobody.
func (r *roles) leader() party {
	if r.person.Leader {
		return party{r.person.ID, &r.speaker.speaks, r.speaker, r.person}
	}
	if len(r.listeners) == 0 {
		return nobody
	}
	return slices.MaxFunc(r.listeners, func(a, b party) int {
		return cmp.Or(cmp.Compare(flag(a.person.Leader), flag(b.person.Leader)), cmp.Compare(r.talkShare(a.id), r.talkShare(b.id)))
	})
}

// looksAt is unknown throughout for someone with no tracks.
func (t *tracks) looksAt(target string) row {
	if t == nil {
		return unknownRow
	}
	i := slices.Index(t.targets, target)
	if i < 0 {
		i, t.targets = len(t.targets), append(t.targets, target)
		t.shares = append(t.shares, each(func(i int) float32 { return t.looks[i].At(target) }))
	}
	return t.shares[i]
}

// listenersLookAt is the share of the listeners whose gaze is known that look at a target other than themselves.
func (r *roles) listenersLookAt(target string) row {
	var sum, count row
	for _, listener := range r.listeners {
		if listener.id == target {
			continue
		}
		for i, share := range listener.tracks.looksAt(target) {
			if share == share {
				sum[i] += share
				count[i]++
			}
		}
	}
	return each(func(i int) float32 { return sum[i] / count[i] })
}

// anyOf is, frame by frame, the largest of the parties' rows that is known, or else none.
func anyOf(parties []party, none float32, of func(party) *row) row {
	most := each(func(int) float32 { return none })
	for _, p := range parties {
		for i, value := range of(p) {
			if value > most[i] || most[i] != most[i] {
				most[i] = value
			}
		}
	}
	return most
}

func (r *roles) rivalsSpeak() row { return anyOf(r.rivals, 0, func(p party) *row { return p.speaks }) }

// angleTo is how far, in degrees, each direction of a row lies from a bearing.
func angleTo(bearing float64, direction func(i int) float32) row {
	return each(func(i int) float32 { return abs(float32(scene.Swing(bearing, float64(direction(i))))) })
}

func (t *tracks) energy() row { return each(func(i int) float32 { return t.sounds[i].Energy }) }
func (t *tracks) pitch() row  { return each(func(i int) float32 { return t.sounds[i].Pitch }) }
func (t *tracks) seen() row   { return each(func(i int) float32 { return flag(t.heads[i].Seen) }) }

// during keeps a row's frames at which a voice is heard.
func during(speaks *row, values row) row {
	for i := range values {
		if speaks[i] == 0 {
			values[i] = scene.Unknown
		}
	}
	return values
}

// voice is when the utterance's own microphone hears speech.
func (r *roles) voice() *row {
	if r.u.Person == "" {
		return &r.room.speaks
	}
	return &r.speaker.speaks
}

func (r *roles) writeTiming(s *caseWriter) {
	s.section("timing", "")
	s.expert("duration", squashTime(r.end-r.start))
	s.expert("follows_voice", flag(r.followsVoice))
	s.expert("silence", float32(min(r.edge-r.end, contracts.Second).Seconds()))
}
