package engine

import (
	"cmp"
	"slices"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/engine/features"
	"github.com/parley/parley/host/engine/fusion"
	"github.com/parley/parley/host/engine/scene"
	"github.com/parley/parley/host/engine/utterance"
)

// It is the last voice that counts, and whom the speaker looks at as they finish.
const (
	voiceSpan = contracts.Second
	lookSpan  = 3 * contracts.Second
)

// replySpan is how long after a turn a line may still be a reply to it.
const replySpan = 10 * contracts.Second

// facts gathers what the fusion needs beside the verdicts on an utterance's cases.
func (r *Room) facts(u *utterance.Utterance, cases []*contracts.Case) *fusion.Facts {
	facts := &fusion.Facts{
		Person: u.Person, Speaking: u.Active, Typed: u.Typed, Speakers: map[string]fusion.Speaker{},
		Noise: u.Echo || u.Person != "" && u.Wordless(), Overlapped: u.Person != "" && r.speech.Overlapped(u, r.now),
	}
	marked := r.mark(u.Text(contracts.Never))
	facts.Stop, facts.Backchannel, facts.Unfinished = marked.Stop, marked.Backchannel, marked.Unfinished
	if marked.Everyone {
		facts.To = contracts.Group
	}
	for _, words := range u.Words {
		facts.To = cmp.Or(features.MemberID(r.scene, words.To), facts.To)
	}
	for _, agent := range r.scene.Agents {
		if facts.Agents = append(facts.Agents, agent.ID); len(agent.Names) > 0 {
			facts.Named = append(facts.Named, agent.ID)
		}
	}
	if u.Person != "" {
		facts.Speakers[u.Person] = r.speaker(u, r.scene.Person(u.Person))
	}
	for _, c := range cases {
		if c.Task == contracts.TaskSpeaker {
			facts.Speakers[c.Speaker] = r.speaker(u, r.scene.Person(c.Speaker))
		}
	}
	return facts
}

// speaker takes nil for a person who has left since they spoke.
func (r *Room) speaker(u *utterance.Utterance, person *scene.Person) fusion.Speaker {
	speaker, edge := fusion.Speaker{Looks: map[string]float64{}}, u.Edge(r.now)
	if person != nil {
		speaker.Heard = r.scene.Evidence(person, scene.Frames(max(u.Start, edge-voiceSpan), edge))
		times := scene.Frames(max(u.Start, edge-lookSpan), edge)
		for _, t := range times {
			if look := person.LookAt(t); look.Known() {
				speaker.Looks[look.Target] += float64(look.P) / float64(len(times))
				speaker.Looks[look.Second] += float64(look.SecondP) / float64(len(times))
			}
		}
	}
	for _, other := range r.scene.People {
		placed := person != nil && person.Place.Known && other.Place.Known
		near := !placed || person.Place.Distance(other.Place) <= scene.DefaultRange
		if other != person && near && (other.Engaged(r.now) || speaker.Looks[other.ID] > 0) {
			speaker.Listeners = append(speaker.Listeners, other.ID)
		}
	}
	for _, turn := range slices.Backward(r.scene.Turns) {
		if turn.Start < u.Start && u.Start-turn.End < replySpan && slices.Contains(speaker.Listeners, turn.Who) {
			speaker.Previous = turn.Who
			break
		}
	}
	return speaker
}
