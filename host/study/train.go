package study

import (
	"context"
	"fmt"

	"github.com/parley/parley/host/corpus"
	"github.com/parley/parley/host/models"
	"github.com/parley/parley/host/study/cases"
)

// Train fits the config's classifiers to a whole corpus. The same corpus, options and seed give the same models.
func Train(ctx context.Context, from *corpus.Corpus, o Options) (*models.Set, error) {
	t, err := newTrainer(ctx, from, o, cases.Deciding, nil)
	if err != nil {
		return nil, err
	}
	defer t.learners.close()
	groups := divide(t.surveys, ByGroup)
	trained, err := t.train(ctx, groups.fold("whole corpus", groups.units), o.Fuse)
	if err != nil {
		return nil, err
	}
	trained.TrainedOn = describe(from, t.surveys)
	return trained.Set, nil
}

// describe leaves out the corpus's path, since models and reports are passed on.
func describe(from *corpus.Corpus, surveys []*cases.Survey) string {
	labels, unmatched := cases.CountLabels(surveys)
	return fmt.Sprintf("%s: %s in %s, with %s, of which %d match no utterance",
		from.Name, count(len(from.Recordings), "recording"), count(len(from.Groups()), "group"), count(labels, "label"), unmatched)
}
