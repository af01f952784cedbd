// Package text judges an utterance by its words, the last few turns and the names in the room.
//
// Language models that ship with the plugin read each line. They answer the call and intent tasks as they are.
// For the target and ending tasks, training fits a correction to their answer, which weighs it with the dialog so far.
package text

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/plugins/classifiers/text/internal/language"
	"github.com/parley/parley/plugins/internal/pretrained"
	"github.com/parley/parley/plugins/sdk"
)

type options struct {
	Multilingual bool `option:"multilingual" default:"true" doc:"Use the sentence encoder, where parley setup has installed it."`
}

// Plugin declares the classifier.
func Plugin() sdk.Plugin {
	plugin := sdk.NewClassifier("text", "Whom the words are for, whom they call, and whether they are finished",
		func(o options) (sdk.Classifier, error) {
			open := language.OpenCompact
			if o.Multilingual {
				open = language.Open
			}
			return classifier{sync.OnceValues(func() (*reader, error) {
				models, err := open()
				return newReader(models), err
			})}, nil
		})
	plugin.InProcess = func() bool { // The encoder is native code, whose crash must not end the host.
		_, err := pretrained.Path(pretrained.SentenceEncoder)
		return err != nil
	}
	return plugin
}

type classifier struct{ open func() (*reader, error) }

func (classifier) Needs() *contracts.Needs {
	// A call that is missed sends a line to the wrong agent, so on a busy machine this verdict is worth a longer wait.
	// That also covers opening the encoder.
	const deadline = 0.3
	return &contracts.Needs{Tasks: []string{contracts.TaskTarget, contracts.TaskEnding, contracts.TaskCall, contracts.TaskIntent}, Deadline: deadline}
}

// Pretrained gives the models of the tasks that labels do not teach.
func (c classifier) Pretrained(task string) (sdk.Model, error) {
	r, err := c.open()
	switch {
	case err != nil:
		return nil, err
	case task == contracts.TaskCall:
		return callModel{r}, nil
	case task == contracts.TaskIntent:
		return intentModel{r}, nil
	}
	return nil, nil
}

func (c classifier) Train(ctx context.Context, data *sdk.Dataset) (*sdk.Trained, error) {
	r, err := c.open()
	if err != nil {
		return nil, err
	}
	r.keep(trainingReadings)
	m := newModel(r, data.Schema)
	if err := m.fit(ctx, data); err != nil {
		return nil, err
	}
	return &sdk.Trained{Model: m.marshal()}, nil
}

func (c classifier) Load(schema *contracts.Schema, stored []byte) (sdk.Model, error) {
	r, err := c.open()
	if err != nil {
		return nil, err
	}
	m := newModel(r, schema)
	return m, m.unmarshal(stored)
}

// sharesSpan is true of a mention whose words the next one covers too, for another member of the same name.
func sharesSpan(mentions []*contracts.Mention, i int) bool {
	return i+1 < len(mentions) && mentions[i+1].GetFrom() == mentions[i].GetFrom()
}

type intentModel struct{ *reader }

func (m intentModel) Classify(c *contracts.Case) []float32 {
	reading := m.utterance(c)
	// Whom the words call does not change what they ask, so "Bren, be quiet" is read as "be quiet".
	rest := c.Text
	for i, mention := range slices.Backward(c.Mentions) {
		if from, to := int(mention.GetFrom()), int(mention.GetTo()); reading.Called[i] > 0.5 && from <= to && to <= len(rest) && !sharesSpan(c.Mentions, i) {
			rest = strings.TrimRight(rest[:from], ", ") + " " + strings.TrimLeft(rest[to:], ",! ")
		}
	}
	if rest != c.Text {
		reading = m.alone(strings.TrimSpace(rest))
	}
	moment := min(reading.Moment, 1-reading.Stop)
	return []float32{max(0, 1-reading.Stop-moment), reading.Stop, moment}
}
