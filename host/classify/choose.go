package classify

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/parley/parley/host/config"
	"github.com/parley/parley/host/models"
)

// choose pairs configured classifiers with their models. One with no options runs with those that it was trained with.
// The set's base classifiers run too, with the deadline that the config gives their plugin.
func choose(configured []config.Classifier, set *models.Set) ([]config.Classifier, error) {
	specs := slices.Clone(configured)
	for _, stored := range set.Classifiers {
		byDefault := len(configured) == 0 && set.RunsByDefault(stored)
		if !byDefault && !stored.Base || slices.Contains(names(specs), stored.Name) {
			continue
		}
		if stored.Plugin == "" {
			return nil, fmt.Errorf("%s: %s was trained by a command, which models do not store; list it under classifiers in the config", set.Source, stored.Name)
		}
		spec := config.Classifier{Name: stored.Name, Plugin: stored.Plugin}
		if i := slices.IndexFunc(configured, func(c config.Classifier) bool { return c.Plugin == stored.Plugin }); i >= 0 {
			spec.Deadline = configured[i].Deadline
		}
		specs = append(specs, spec)
	}
	for i := range specs {
		spec := &specs[i]
		spec.Name = spec.Launch().Name
		stored := set.Classifier(spec.Name)
		if stored == nil {
			continue // It may be pretrained, which it says once it has started.
		}
		if spec.Plugin != "" && stored.Plugin != "" && spec.Plugin != stored.Plugin {
			return nil, fmt.Errorf("%s: %s was trained by %s, and the config runs it with %s", set.Source, spec.Name, stored.Plugin, spec.Plugin)
		}
		if err := useStoredOptions(spec, stored); err != nil {
			return nil, fmt.Errorf("%s: the options of %s: %w", set.Source, spec.Name, err)
		}
	}
	return specs, nil
}

func useStoredOptions(spec *config.Classifier, stored *models.Classifier) error {
	if len(spec.Options) > 0 || spec.Plugin == "" || stored.Options == nil {
		return nil
	}
	spec.Options = nil
	return json.Unmarshal(stored.Options, &spec.Options)
}

// modelsOf gives a classifier's models by task. It is nil for one that is not in the set.
func modelsOf(set *models.Set, name string) map[string]*models.Model {
	if stored := set.Classifier(name); stored != nil {
		return stored.Models
	}
	return nil
}

func names(specs []config.Classifier) (all []string) {
	for _, spec := range specs {
		all = append(all, spec.Name)
	}
	return all
}
