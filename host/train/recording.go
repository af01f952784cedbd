package train

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/corpus"
	"github.com/parley/parley/host/engine"
	"github.com/parley/parley/host/engine/scene"
	"github.com/parley/parley/host/replay"
)

// Role is a window's place in its utterance.
type Role uint8

// The roles of a window.
const (
	// Interim is a window while the speech goes on.
	Interim Role = iota
	// Pause is a silence after which the utterance went on.
	Pause
	// Pending is a window after the speech's end that later words or a look-ahead superseded.
	Pending
	// Last is the window that the final judgement rests on.
	Last
)

// Moment is one window and what the labels say of it. Times are seconds.
type Moment struct {
	Window        uint32
	Utterance     string
	T, Start, End float64
	Attributed    bool
	Role          Role
	// At200ms marks the first window after the speech's end, which may be the last one too.
	At200ms bool
	Truth   Truth
	// peers is how many of the utterance's windows have this role.
	peers int
	// opensSilence is false for a window that late words called for.
	opensSilence bool
	// present are the people in the scene, where the labels give names to ids or the speech is not attributed.
	present []string
}

type utterance struct {
	person     string
	start, end float64
	moments    []*Moment
	hasWords   bool
	corpus.Matched
}

// Recording is a recording whose labels have been matched to its windows.
type Recording struct {
	*corpus.Recording
	Losses replay.Losses
	// Moments are in the order of their windows.
	Moments []*Moment
	// Speakers are the people whom the labels name, in order.
	Speakers []string
	// Unmatched are the labels that match no utterance.
	Unmatched []corpus.Label
	// unknownAddressees counts the labels by addressee, where the recording has nobody of that name.
	unknownAddressees map[string]int

	people, agents, signals map[string]bool
	hasWords                bool
	utterances              []*utterance
	// spelled and rows are the Labels, with the recording's ids.
	spelled     []corpus.Label
	rows        []*row
	turns       []turn
	agentSpeech corpus.AgentSpeech
}

func newRecording(recording *corpus.Recording, agents []engine.Agent) *Recording {
	rec := &Recording{
		Recording: recording, unknownAddressees: map[string]int{}, agentSpeech: corpus.AgentSpeech{},
		people: map[string]bool{}, agents: map[string]bool{}, signals: map[string]bool{},
	}
	for _, agent := range agents {
		rec.agents[agent.ID] = true
	}
	if len(agents) == 0 {
		rec.agents[contracts.DefaultAgent] = true
	}
	return rec
}

// Agents lists the ids of the recording's agents, in order.
func (rec *Recording) Agents() []string { return slices.Sorted(maps.Keys(rec.agents)) }

// matchOne needs the engine set up as it will be for the later passes.
func matchOne(ctx context.Context, recording *corpus.Recording, cfg engine.Config) (_ *Recording, err error) {
	rec := newRecording(recording, cfg.Agents)
	byID := map[string]*utterance{}
	var room *engine.Room
	cfg.Audio = false
	cfg.Wanted = func(window *contracts.Window) bool {
		if byID[window.Utterance] == nil {
			byID[window.Utterance] = new(utterance)
			rec.utterances = append(rec.utterances, byID[window.Utterance])
		}
		m := rec.note(byID[window.Utterance], window)
		if len(rec.People) > 0 || !m.Attributed {
			for _, person := range room.Scene().People {
				m.present = append(m.present, person.Id)
			}
		}
		return false
	}
	room = engine.NewRoom(cfg, engine.Outputs{Event: func(event *contracts.Event) {
		if u := byID[event.Utterance.GetId()]; u != nil {
			u.hasWords = event.Utterance.Text != ""
		}
	}})
	rec.Losses, err = replay.Play(ctx, recording.Path, false, func(o *contracts.Observation) error {
		if stored := o.Opening.GetAgents(); len(stored) > 0 && len(cfg.Agents) == 0 {
			delete(rec.agents, contracts.DefaultAgent)
			for _, agent := range stored {
				rec.agents[agent.Id] = true
			}
		}
		rec.observe(o)
		return room.Feed(o)
	})
	if err != nil {
		return nil, err
	}
	rec.label()
	return rec, nil
}

func (rec *Recording) note(u *utterance, window *contracts.Window) *Moment {
	m := &Moment{Window: window.Id, Utterance: window.Utterance, T: window.T, Start: window.Start, End: window.End, Attributed: window.Person != ""}
	if window.Stage != contracts.Stage_STAGE_INTERIM {
		m.Role, m.opensSilence = Pause, window.Stage == contracts.Stage_STAGE_SILENCE
	}
	u.person, u.start, u.end = window.Person, window.Start, window.End
	u.moments, rec.Moments = append(u.moments, m), append(rec.Moments, m)
	if m.Attributed {
		rec.people[window.Person] = true
	}
	return m
}

func (rec *Recording) observe(o *contracts.Observation) {
	switch {
	case o.Presence != nil:
		rec.people[o.Presence.Person] = true
	case o.Gaze != nil:
		rec.people[o.Gaze.Person] = true
	case o.Face.GetPerson() != "":
		rec.people[o.Face.Person] = true
	case o.Signal != nil && len(rec.signals) <= scene.MaxSignals:
		rec.signals[o.Signal.Name] = true
	case o.Words != nil:
		rec.hasWords = true
	case o.Agent.GetId() != "":
		rec.agents[o.Agent.Id] = true
	}
	rec.agentSpeech.Observe(o, contracts.DefaultAgent)
}

func (rec *Recording) addAgentTurns() {
	for _, id := range slices.Sorted(maps.Keys(rec.agentSpeech)) {
		for _, span := range rec.agentSpeech[id] {
			if !span.Backchannel {
				rec.turns = append(rec.turns, turn{span.Start.Seconds(), span.End.Seconds(), id})
			}
		}
	}
}

func (rec *Recording) label() {
	rec.addAgentTurns()
	rec.readRows()
	rec.match()
	rec.findFollowers()
	for _, u := range rec.utterances {
		u.assignRoles()
		for _, m := range u.moments {
			m.Truth = rec.truth(u, m)
		}
	}
	rec.utterances, rec.spelled, rec.rows, rec.turns, rec.agentSpeech = nil, nil, nil, nil, nil
}

func (u *utterance) assignRoles() {
	last := len(u.moments) - 1
	first := last
	for first > 0 && u.moments[first-1].Role != Interim && u.moments[first-1].End >= u.end {
		first--
		u.moments[first].Role = Pending
	}
	u.moments[first].At200ms, u.moments[last].Role = true, Last
	var counts [Last + 1]int
	for _, m := range u.moments {
		counts[m.Role]++
	}
	for _, m := range u.moments {
		m.peers = counts[m.Role]
	}
}

// Signals lists the names of the recordings' signals, in order.
func Signals(recordings []*Recording) ([]string, error) {
	names := map[string]bool{}
	for _, rec := range recordings {
		maps.Copy(names, rec.signals)
	}
	if len(names) > scene.MaxSignals {
		return nil, fmt.Errorf("the recordings have over %d different signal names, which is the most that a model takes", scene.MaxSignals)
	}
	return slices.Sorted(maps.Keys(names)), nil
}

// CountLabels counts all labels, and those that match no utterance.
func CountLabels(recordings []*Recording) (labels, unmatched int) {
	for _, rec := range recordings {
		labels, unmatched = labels+rec.Labelled(), unmatched+len(rec.Unmatched)
	}
	return labels, unmatched
}

// warnOfLosses logs the observations and labels that could not be used as written.
func warnOfLosses(recordings []*Recording) {
	for _, rec := range recordings {
		rec.Losses.Warn(rec.Path)
		file := corpus.LabelsPath(rec.Path)
		if len(rec.Unmatched) > 0 {
			first := rec.Unmatched[0]
			facts := []any{"file", file, "unmatched", len(rec.Unmatched), "of", rec.Labelled(), "first_start", first.Start, "first_speaker", first.Speaker}
			// The usual cause is labels that count from 0, beside a live recording in Unix time.
			if len(rec.Unmatched) >= rec.Labelled() && len(rec.Moments) > 0 {
				facts = append(facts, "recording_speech_starts", fmt.Sprintf("%.3f", rec.Moments[0].Start))
			}
			slog.Warn("labels match no utterance", facts...)
		}
		for _, name := range slices.Sorted(maps.Keys(rec.unknownAddressees)) {
			slog.Warn("an addressee is nobody in the recording or the config's agents, and counts as other", "file", file, "addressee", name, "labels", rec.unknownAddressees[name])
		}
	}
}
