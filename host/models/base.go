package models

import (
	"fmt"
	"slices"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/engine/fusion"
)

// basePrefix starts the names of the classifiers that a set keeps from the models that it was adapted from.
const basePrefix = fusion.Base + "-"

// AsBase gives a copy of the set, with its default classifiers under the names that they have in a set adapted from it.
func (s *Set) AsBase() (*Set, error) {
	base := *s
	base.Classifiers, base.Tasks = nil, map[string]*Task{}
	for _, stored := range s.Classifiers {
		switch {
		case !s.RunsByDefault(stored):
			continue
		case stored.Base:
			return nil, fmt.Errorf("%s were adapted themselves, and cannot be a base; train on all the recordings together", s.Source)
		case stored.Plugin == "":
			return nil, fmt.Errorf("%s cannot be a base: %s was trained by a command, which models do not store", s.Source, stored.Name)
		}
		kept := *stored
		kept.Name, kept.Base = basePrefix+stored.Name, true
		base.Classifiers = append(base.Classifiers, &kept)
	}
	for name, task := range s.Tasks {
		pool := &fusion.Pool{Prior: task.Fusion.Prior, Blends: slices.Clone(task.Fusion.Blends)}
		for i := range pool.Blends {
			blend := &pool.Blends[i]
			blend.Members = slices.Clone(blend.Members)
			for m := range blend.Members {
				blend.Members[m] = basePrefix + blend.Members[m]
			}
		}
		base.Tasks[name] = &Task{Schema: task.Schema, BaseSchema: task.Schema, Fusion: pool, Examples: task.Examples, TrainedOn: s.Source}
	}
	return &base, nil
}

// SchemaOf is the layout in which a classifier's model reads a task's cases.
func (s *Set) SchemaOf(classifier *Classifier, task string) *contracts.Schema {
	if classifier.Base {
		return s.Tasks[task].BaseSchema
	}
	return s.Tasks[task].Schema
}
