package eval

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/engine/fusion"
	"github.com/parley/parley/host/train"
)

// Tasks that are scored without being trained: they follow from the others' answers.
const (
	// taskAddressee is target summed over who may have spoken, as a live run has it.
	taskAddressee = "addressee"
	taskOverlap   = "overlap"
	// taskListener asks which agent or person a line to one of them is for. It is followed by their number.
	taskListener = "listener-"
	// taskSource is followed by the number of people.
	taskSource = "source-"
)

// answer is one model's probabilities for the cases of one window.
type answer struct {
	*recordingTest
	moment *train.Moment
	cases  []*contracts.Case
	model  string
	// p is nil for a case that the model does not answer, or whose task is not scored.
	p [][]float64
	// published is the fusion's judgement, and nil for any other model.
	published *contracts.Judgement
}

func (a *answer) score() {
	truth := a.moment.Truth
	var voices []float64
	speakers, total := map[string]float64{}, 0.0
	for i, c := range a.cases {
		if a.p[i] == nil {
			continue
		}
		if label := truth.Label(c); label != train.Unknown {
			a.record(c.Task, contracts.Classes[c.Task], c, label, a.p[i])
		}
		switch c.Task {
		case contracts.TaskVoices:
			voices = a.p[i]
		case contracts.TaskSpeaker:
			speakers[c.Speaker] = a.p[i][contracts.SpeakerYes] + 1e-6
			total += speakers[c.Speaker]
		}
	}
	for speaker := range speakers {
		speakers[speaker] /= total
	}
	if voices != nil {
		a.scoreOverlap(voices)
	}
	if voices != nil && len(speakers) > 0 {
		a.scoreSource(voices, speakers)
	}
	if a.published != nil && truth.Knows(contracts.TaskTarget) && slices.Contains(a.tasks, contracts.TaskTarget) {
		a.scoreListener()
	}
	if len(speakers) > 0 && truth.Knows(contracts.TaskTarget) {
		a.scoreAddressee(speakers)
	}
}

func (a *answer) record(task string, classes []string, about *contracts.Case, label int, p []float64) {
	if task == contracts.TaskTarget || task == taskAddressee {
		classes, label, p = a.merge.apply(label, p)
	}
	outcome := prediction{Outcome{P: p, Label: label, Group: a.recording.Group}, a.recording.Name, a.moment, about.GetSpeaker(), about.GetAgent()}
	set := a.results.set(train.ModelKey{Task: task, Model: a.model}, classes)
	if a.Unit.Scores(a.moment) {
		set.final = append(set.final, outcome)
	}
	if a.moment.At200ms && a.Unit != train.Slices {
		set.early = append(set.early, outcome)
	}
}

// scoreOverlap counts noise as a single voice, as the published task does.
func (a *answer) scoreOverlap(voices []float64) {
	label, several := 0, voices[contracts.VoicesSeveral]
	if a.moment.Truth.Voices == contracts.VoicesSeveral {
		label = 1
	}
	a.record(taskOverlap, []string{"single", "several"}, nil, label, []float64{1 - several, several})
}

// scoreSource scores each person, several and noise. What goes to somebody whom the labels do not name is always wrong.
func (a *answer) scoreSource(voices []float64, speakers map[string]float64) {
	people, truth := a.recording.Speakers, a.moment.Truth
	var classes []string
	var p []float64
	for i, person := range people {
		classes, p = append(classes, fmt.Sprint("person", i+1)), append(p, voices[contracts.VoicesOne]*speakers[person])
	}
	stranger := max(0, voices[contracts.VoicesOne]-floats.Sum(p))
	classes, p = append(classes, "several", "noise", "stranger"), append(p, voices[contracts.VoicesSeveral], voices[contracts.VoicesNone], stranger)
	label := [...]int{contracts.VoicesOne: slices.Index(people, truth.Speaker), contracts.VoicesSeveral: len(people), contracts.VoicesNone: len(people) + 1}[truth.Voices]
	if label >= 0 {
		a.record(fmt.Sprint(taskSource, len(people)), classes, nil, label, p)
	}
}

// scoreListener scores each agent and person, and leaves out the group and whoever is nobody in the recording.
func (a *answer) scoreListener() {
	truth, listeners := a.moment.Truth, slices.Concat(a.recording.Agents(), a.recording.Speakers)
	classes, p := make([]string, len(listeners)), make([]float64, len(listeners))
	for i, id := range listeners {
		classes[i] = fmt.Sprint("listener", i+1)
		if id != truth.Speaker {
			// The published figures are rounded, and may all be zero.
			p[i] = a.published.PAddressee[id] + 1e-6
		}
	}
	// With two in the room, a line can be for one listener only.
	if label := slices.Index(listeners, truth.Addressee); label >= 0 && len(listeners) > 2 && slices.Contains(listeners, truth.Speaker) {
		floats.Scale(1/floats.Sum(p), p)
		a.record(fmt.Sprint(taskListener, len(listeners)), classes, &contracts.Case{Speaker: truth.Speaker}, label, p)
	}
}

// scoreAddressee takes it that someone whom an agent cannot hear is not speaking to it.
func (a *answer) scoreAddressee(speakers map[string]float64) {
	var agents []string
	var judged float64
	for _, c := range a.cases {
		if c.Task == contracts.TaskSpeaker && fusion.Judged(a.cases, c.Speaker) {
			judged += speakers[c.Speaker]
		}
	}
	byAgent := map[string][]float64{}
	for i, c := range a.cases {
		if c.Task != contracts.TaskTarget || a.p[i] == nil {
			continue
		}
		if byAgent[c.Agent] == nil {
			agents, byAgent[c.Agent] = append(agents, c.Agent), make([]float64, len(a.p[i]))
		}
		floats.AddScaled(byAgent[c.Agent], speakers[c.Speaker]/judged, a.p[i])
	}
	for _, agent := range agents {
		p := byAgent[agent]
		p[len(p)-1] += max(0, 1-floats.Sum(p))
		about := &contracts.Case{Task: contracts.TaskTarget, Agent: agent}
		if a.published != nil {
			p = fusion.Classes(a.published, about)
		}
		a.record(taskAddressee, nil, about, a.moment.Truth.Target(agent), p)
	}
}

// binaryTarget maps the three addressees onto agent and other. A nil one leaves them apart.
type binaryTarget []int

var binaryClasses = []string{"agent", contracts.Other}

func newBinaryTarget(groupAs string) (binaryTarget, error) {
	if groupAs == "" {
		return nil, nil
	}
	group := slices.Index(binaryClasses, groupAs)
	if group < 0 {
		return nil, fmt.Errorf("--group-as is agent or other, not %q", groupAs)
	}
	return binaryTarget{contracts.TargetAgent: 0, contracts.TargetGroup: group, contracts.TargetOther: 1}, nil
}

func (m binaryTarget) relabel(set *train.TaskData) {
	if m == nil {
		return
	}
	set.Schema.Classes = binaryClasses
	for _, sample := range set.Samples {
		sample.Label = uint32(m[sample.Label])
	}
}

// apply takes the probabilities of a model that was trained on the merged classes, or on all three.
func (m binaryTarget) apply(label int, p []float64) (classes []string, _ int, _ []float64) {
	if m == nil {
		return contracts.Classes[contracts.TaskTarget], label, p
	}
	if len(p) > len(binaryClasses) {
		merged := make([]float64, len(binaryClasses))
		for class, share := range p {
			merged[m[class]] += share
		}
		p = merged
	}
	return binaryClasses, m[label], p
}
