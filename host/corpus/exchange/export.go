package exchange

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/contracts/jsonl"
	"github.com/parley/parley/host/corpus"
	"github.com/parley/parley/host/internal/output"
)

// lateStart is the latest start at which ELAN shows a recording on its own clock.
const lateStart = 600 * contracts.Second

// ExportELAN writes a recording's labels for correcting, above tiers that show its speech, words, gaze and gestures.
// It returns the number of labels.
func ExportELAN(recording, out string) (int, error) {
	file, err := corpus.OpenLabels(corpus.LabelsPath(recording))
	if err != nil {
		return 0, err
	}
	labels := file.Labels
	v := &view{tiers: map[string]*Tier{}, agents: corpus.AgentSpeech{}, open: map[string]Span{}, people: map[string]bool{}, first: contracts.Never, last: -contracts.Never}
	if err := jsonl.Each(recording, v.take); err != nil {
		return 0, err
	}
	shown := v.finish() // It adds the agents to the people.
	document := &Document{Tiers: append(labelTiers(labels, v.people), shown...), Exported: labels}
	for _, label := range labels {
		v.first = min(v.first, contracts.FromSeconds(label.Start))
	}
	if v.opened || v.first < 0 || v.first > lateStart && v.first < contracts.Never {
		document.Origin = v.first
	}
	if err := link(document, recording, out); err != nil {
		return 0, err
	}
	text, err := document.ELAN(time.Now())
	if err != nil {
		return 0, err
	}
	return len(labels), output.Write(out, text, output.Mode(recording, corpus.LabelsPath(recording)))
}

// link points a document that will be saved as out to its recording and sound.
func link(document *Document, recording, out string) (err error) {
	if recording, err = filepath.Abs(recording); err != nil {
		return err
	}
	if out, err = filepath.Abs(out); err != nil {
		return err
	}
	if document.Recording, err = filepath.Rel(filepath.Dir(out), recording); err != nil {
		document.Recording = recording // It is on another drive.
	}
	if _, err := os.Stat(corpus.AudioPath(recording)); err == nil {
		document.Sound = corpus.AudioPath(recording)
	}
	return nil
}

// labelTiers gives each person a tier, even an empty one, that offers every addressee and kind.
func labelTiers(labels []corpus.Label, people map[string]bool) (all []*Tier) {
	spans := map[string][]Span{}
	for _, label := range labels {
		span := Span{Start: contracts.FromSeconds(label.Start), End: contracts.FromSeconds(label.End), Text: formatLabelText(label)}
		spans[label.Speaker], people[label.Speaker], people[label.Addressee] = append(spans[label.Speaker], span), true, true
	}
	for _, name := range reservedNames {
		people[name] = true
	}
	names := slices.Sorted(maps.Keys(people))
	for _, person := range names {
		reserved := slices.Contains(reservedNames, person)
		if reserved && spans[person] == nil && (person != "" || len(names) > len(reservedNames)) {
			continue
		}
		tier := &Tier{Name: tierName(roleLabel, person), Participant: person, Spans: spans[person]}
		// Where the speaker is not known, the text must be free to name one.
		for i := 0; i < len(names) && person != ""; i++ {
			for _, kind := range []string{corpus.KindTurn, corpus.KindBackchannel, ""} {
				if text := formatLabelText(corpus.Label{Speaker: person, Addressee: names[i], Kind: kind}); text != "" {
					tier.Choices = append(tier.Choices, text)
				}
			}
		}
		all = append(all, tier)
	}
	return all
}

func tierName(role, person string) string {
	if person == "" {
		return role
	}
	return role + "@" + person
}

// view gathers the tiers that show what happened in a recording.
type view struct {
	tiers map[string]*Tier
	// open holds the spans that have started and not ended, by tier.
	open        map[string]Span
	people      map[string]bool
	agents      corpus.AgentSpeech
	first, last contracts.Time
	// opened is true of a live host's recording, whose sound starts with its first line.
	opened bool
}

func (v *view) take(o *contracts.Observation) {
	t := o.Time()
	v.first, v.last = min(v.first, t), max(v.last, t)
	switch {
	case o.Opening != nil:
		v.opened = true
	case o.Presence != nil:
		v.people[o.Presence.Person] = true
	case o.Speech != nil:
		v.hold(v.tier(roleSpeech, o.Speech.Person), t, "", o.Speech.GetActive())
	case o.Gaze != nil:
		v.hold(v.tier(roleGaze, o.Gaze.Person), t, o.Gaze.Target, o.Gaze.Target != "")
	case o.Gesture != nil:
		v.add(v.tier(roleGesture, o.Gesture.Person), o.Gesture.Start, t, o.Gesture.Kind)
	case o.Words != nil && (o.Words.Final == nil || *o.Words.Final):
		v.add(v.tier(roleWords, o.Words.Person), o.Words.Start, t, o.Words.Text)
	case o.Agent != nil:
		v.agents.Observe(o, contracts.DefaultAgent)
	}
}

func (v *view) tier(role, person string) *Tier {
	name := shownPrefix + tierName(role, person)
	if v.tiers[name] == nil {
		v.tiers[name], v.people[person] = &Tier{Name: name, Participant: person}, true
	}
	return v.tiers[name]
}

func (v *view) add(tier *Tier, start *float64, end contracts.Time, text string) {
	span := Span{Start: end, End: end, Text: text}
	if start != nil {
		span.Start = min(end, contracts.FromSeconds(*start))
	}
	tier.Spans, v.first = append(tier.Spans, span), min(v.first, span.Start)
}

// hold ends the tier's open span unless it says the same, and opens one if active.
func (v *view) hold(tier *Tier, t contracts.Time, text string, active bool) {
	span, open := v.open[tier.Name]
	if open && active && span.Text == text {
		return
	}
	if open {
		span.End = max(t, span.Start)
		tier.Spans = append(tier.Spans, span)
		delete(v.open, tier.Name)
	}
	if active {
		v.open[tier.Name] = Span{Start: t, Text: text}
	}
}

func (v *view) finish() []*Tier {
	for id, spans := range v.agents {
		for _, span := range spans {
			tier := v.tier(roleSpeech, id)
			tier.Spans = append(tier.Spans, Span{Start: span.Start, End: min(span.End, v.last), Text: span.Text})
		}
	}
	for _, tier := range v.tiers {
		v.hold(tier, v.last, "", false)
	}
	return slices.SortedFunc(maps.Values(v.tiers), func(a, b *Tier) int {
		return cmp.Or(cmp.Compare(a.Participant, b.Participant), cmp.Compare(a.Name, b.Name))
	})
}
