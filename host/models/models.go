// Package models reads and writes a folder of trained models, and holds the built-in one.
package models

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/engine/fusion"
)

// Set is everything that one training produced.
type Set struct {
	// Source names the folder in messages.
	Source  string `json:"-"`
	BuiltIn bool   `json:"-"`
	// TrainedOn describes the corpus.
	TrainedOn   string           `json:"trained_on,omitempty"`
	Classifiers []*Classifier    `json:"classifiers"`
	Tasks       map[string]*Task `json:"tasks"`
	// Signals are the names of the corpus's `signal` observations.
	Signals []string `json:"signals,omitempty"`
}

// Task is what all classifiers share for one task.
type Task struct {
	Schema *contracts.Schema `json:"schema"`
	// BaseSchema is the one that the Base classifiers read.
	BaseSchema *contracts.Schema `json:"base_schema,omitempty"`
	Fusion     *fusion.Pool      `json:"fusion"`
	// TrainedOn is set where the task was kept from an earlier training.
	TrainedOn string `json:"trained_on,omitempty"`
	// Gain is set where the task was adapted.
	Gain *fusion.Gain `json:"gain,omitempty"`
	// Examples is how many cases were trained on.
	Examples int `json:"examples"`
	// Expects names the streams that nearly all of them had.
	Expects []string `json:"expects,omitempty"`
}

// Classifier is one classifier's models.
type Classifier struct {
	Name string `json:"name"`
	// Plugin and Options are set for a built-in plugin. A command is never stored,
	// so opening someone's models runs no program of theirs.
	Plugin  string          `json:"plugin,omitempty"`
	Options json.RawMessage `json:"options,omitempty"`
	// Base marks one that was kept from the models that this set was adapted from. It always runs.
	Base bool `json:"base,omitempty"`
	// Models are by task.
	Models map[string]*Model `json:"models"`
}

// Model is what a classifier's Train returned.
type Model struct {
	Data []byte `json:"-"`
	// File and SHA256 are filled in by Save. The checksum is that of the file.
	File   string `json:"file"`
	SHA256 string `json:"sha256"`
}

// Classifier finds a classifier by name, or returns nil.
func (s *Set) Classifier(name string) *Classifier {
	if i := slices.IndexFunc(s.Classifiers, func(c *Classifier) bool { return c.Name == name }); i >= 0 {
		return s.Classifiers[i]
	}
	return nil
}

// RunsByDefault says whether a classifier runs where the config lists none. Of the built-in models only two do:
// the others cost CPU, and add little to them.
func (s *Set) RunsByDefault(c *Classifier) bool {
	return !s.BuiltIn || c.Plugin == "streamforest" || c.Plugin == "text"
}

// Names lists the classifiers.
func (s *Set) Names() []string {
	names := make([]string, len(s.Classifiers))
	for i, classifier := range s.Classifiers {
		names[i] = classifier.Name
	}
	return names
}

// maxCaseValues bounds the memory that a schema can make one case take.
const maxCaseValues = 1 << 20

func (s *Set) check() error {
	for name, task := range s.Tasks {
		classes, known := contracts.Classes[name]
		if !known || task == nil {
			return fmt.Errorf("task %q is not one that this release knows", name)
		}
		for _, schema := range []*contracts.Schema{task.Schema, cmp.Or(task.BaseSchema, task.Schema)} {
			if schema.GetTask() != name || !slices.Equal(schema.Classes, classes) {
				return fmt.Errorf("task %q has no schema that this release knows", name)
			}
			if slices.Contains(schema.Points, nil) || slices.Contains(schema.Streams, nil) || schema.StreamValues() > maxCaseValues {
				return fmt.Errorf("task %s has an empty point or stream, or over %d values a case", name, maxCaseValues)
			}
		}
		if err := task.Fusion.Check(len(classes)); err != nil {
			return fmt.Errorf("task %s: %w", name, err)
		}
	}
	for _, classifier := range s.Classifiers {
		if classifier == nil || s.Classifier(classifier.Name) != classifier {
			return fmt.Errorf("a classifier is empty or listed twice")
		}
		for task, model := range classifier.Models {
			if model == nil || s.Tasks[task] == nil || s.SchemaOf(classifier, task) == nil {
				return fmt.Errorf("%s has a model for %q, which is empty or not among the tasks", classifier.Name, task)
			}
		}
	}
	return nil
}
