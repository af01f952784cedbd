package study

import (
	"context"
	"time"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/config"
	"github.com/parley/parley/host/supervisor"
	"github.com/parley/parley/plugins/sdk"
)

// learner is a running classifier that is there to be trained.
type learner struct {
	*supervisor.Classifier
	spec config.Classifier
}

type learners []learner

func startLearners(ctx context.Context, specs []config.Classifier) (all learners, err error) {
	for _, spec := range specs {
		running, err := supervisor.StartClassifier(ctx, spec)
		if err != nil {
			all.close()
			return nil, err
		}
		all = append(all, learner{running, spec})
	}
	return all, nil
}

func (all learners) close() {
	for _, l := range all {
		l.Close()
	}
}

// fitted is a model and what it cost.
type fitted struct {
	*sdk.Trained
	schema  *contracts.Schema
	seconds float64
}

func (l learner) fit(ctx context.Context, title string, data sdk.Dataset) (fitted, error) {
	advance, done := step(title + ": training " + l.Name() + " for " + data.Schema.Task)
	defer done()
	data.OnProgress = advance
	began := time.Now()
	trained, err := l.Train(ctx, &data)
	return fitted{trained, data.Schema, time.Since(began).Seconds()}, err
}
