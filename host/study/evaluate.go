package study

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/parley/parley/host/corpus"
	"github.com/parley/parley/host/engine"
	"github.com/parley/parley/host/models"
	"github.com/parley/parley/host/panel"
	"github.com/parley/parley/host/study/cases"
	"github.com/parley/parley/host/study/report"
)

// Evaluation says what to measure.
type Evaluation struct {
	Options
	Corpus *corpus.Corpus
	// Test, if set, is scored by models trained on all of Corpus.
	Test *corpus.Corpus
	// Models, if set, are scored on all of Corpus, and nothing is trained.
	Models *models.Set
	// Folds is ByGroup if empty.
	Folds string
	Unit  cases.Unit
	// GroupAs, if set, makes the addressee binary: a remark to the group counts as agent, or as other.
	GroupAs string
	// Curve adds learning curves.
	Curve    bool
	Protocol *Protocol
	Scorers  []Scorer
}

// Trial is one fold's held-out recordings, with models that have not seen them.
type Trial struct {
	Name    string
	Surveys []*cases.Survey
	Models  *models.Set
	// Panel runs the models until Score returns. Its JudgeAll and Engine are what replay.Run takes.
	Panel  *panel.Panel
	Engine engine.Config
}

// Scorer measures something more than the classifiers' answers.
type Scorer interface {
	// Score is called for each fold in turn.
	Score(ctx context.Context, trial *Trial) error
	// Finish gives objects for the JSON output, and sections for the text and the report.
	Finish() (objects []any, sections []report.Section)
}

// evaluator is an Evaluation under way.
type evaluator struct {
	Evaluation
	merge   merger
	trainer *trainer
	// tested are the recordings that folds are tested on.
	tested []*cases.Survey
	scores *tally
	result *Result
}

// Evaluate trains and tests fold by fold.
func Evaluate(ctx context.Context, e Evaluation) (*Result, error) {
	ev := &evaluator{Evaluation: e, result: &Result{Title: "Evaluation of " + e.Corpus.Name, protocol: e.Protocol}}
	if err := ev.prepare(); err != nil {
		return nil, err
	}
	run := ev.trainAndTest
	if e.Models != nil {
		run = ev.testStored
	}
	if err := run(ctx); err != nil {
		return nil, err
	}
	if len(ev.result.Rows) == 0 {
		labels, unmatched := cases.CountLabels(ev.tested)
		return nil, fmt.Errorf("there is no case to score: of the test recordings' %s, %d match no utterance", count(labels, "label"), unmatched)
	}
	for _, scorer := range e.Scorers {
		objects, sections := scorer.Finish()
		ev.result.objects, ev.result.sections = append(ev.result.objects, objects...), append(ev.result.sections, sections...)
	}
	return ev.result, nil
}

func (ev *evaluator) prepare() (err error) {
	ev.Folds = cmp.Or(ev.Folds, ByGroup)
	switch {
	case !slices.Contains([]string{ByGroup, ByRecording, ByPerson, InHalves}, ev.Folds):
		return fmt.Errorf("--folds is %s, %s, %s or %s, not %q", ByGroup, ByRecording, ByPerson, InHalves, ev.Folds)
	case ev.Models != nil && (ev.Test != nil || ev.Curve || ev.Protocol != nil):
		return errors.New("--models trains nothing, so it cannot go with --test, --curve or --protocol")
	case len(ev.Scorers) > 0 && (ev.GroupAs != "" || ev.Folds == ByPerson):
		return errors.New("policies are scored on whole recordings with all three addressees, so not with --group-as, --protocol or --folds person")
	}
	ev.merge, err = newMerger(ev.GroupAs)
	return cmp.Or(err, ev.check())
}

func (ev *evaluator) testStored(ctx context.Context) error {
	running, err := panel.StartAlone(ctx, ev.Config, ev.Models)
	if err != nil {
		return err
	}
	defer running.Close()
	if ev.tested, err = survey(ctx, ev.Corpus, running.EngineConfig("", "")); err != nil {
		return err
	}
	stored := &training{Set: ev.Models, priors: map[string][]float64{}}
	for name, task := range ev.Models.Tasks {
		stored.priors[name] = task.Fusion.Prior
	}
	ev.scores = newTally()
	if err := ev.testWith(ctx, running, stored, fold{name: "stored models"}, true, ev.scores); err != nil {
		return err
	}
	ev.result.Notes = []string{describe(ev.Corpus, ev.tested) + ".", "Scored with " + ev.Models.Source + ", trained on " + ev.Models.TrainedOn + "."}
	ev.summarize("stored", false)
	return nil
}

func (ev *evaluator) trainAndTest(ctx context.Context) (err error) {
	if ev.trainer, err = newTrainer(ctx, ev.Corpus, ev.Options, ev.Unit, ev.merge); err != nil {
		return err
	}
	defer ev.trainer.learners.close()
	ev.tested, ev.scores = ev.trainer.surveys, newTally()
	ev.result.Notes = []string{describe(ev.Corpus, ev.tested) + "."}
	folds, err := ev.plan(ctx)
	if err != nil {
		return err
	}
	for _, f := range folds {
		if err := ev.run(ctx, f, true, ev.scores); err != nil {
			return err
		}
	}
	ev.summarizeFolds()
	if ev.Curve {
		return ev.addCurves(ctx, folds[0])
	}
	return nil
}

func (ev *evaluator) plan(ctx context.Context) (_ []fold, err error) {
	if ev.Test == nil {
		return divide(ev.tested, ev.Folds).crossValidation()
	}
	if ev.tested, err = survey(ctx, ev.Test, ev.trainer.engine); err != nil {
		return nil, err
	}
	groups := divide(ev.trainer.surveys, ByGroup)
	return []fold{groups.fold("training corpus", groups.units)}, nil
}

func (ev *evaluator) summarizeFolds() {
	folds, optimistic, note := ev.Folds, false, "Leaving one "+ev.Folds+" out."
	switch {
	case ev.Test != nil:
		folds, note = "test", "Tested on "+describe(ev.Test, ev.tested)+"."
		if optimistic = overlap(ev.Corpus, ev.Test); optimistic {
			note += " OPTIMISTIC: some of those recordings were trained on."
		}
	case ev.Folds == InHalves:
		note = "Trained on the first half of the groups, and tested on the second."
	case ev.Folds != ByGroup:
		optimistic, note = true, note+" OPTIMISTIC: the models were trained on the same groups that they are tested on."
	}
	if steps := ev.trainer.engine.After; steps > 0 {
		note += " A classifier looks ahead by " + count(steps, "step") + " of 500 ms."
	}
	ev.result.Notes = append(ev.result.Notes, note)
	ev.summarize(folds, optimistic)
}

func overlap(a, b *corpus.Corpus) bool {
	var files []os.FileInfo
	for _, recording := range slices.Concat(a.Recordings, b.Recordings) {
		info, err := os.Stat(recording.Path)
		if err == nil && slices.ContainsFunc(files, func(seen os.FileInfo) bool { return os.SameFile(seen, info) }) {
			return true
		}
		files = append(files, info)
	}
	return false
}

// run trains on a fold and tests on the rest. A main fold, unlike a learning curve's, is fused and shown to the scorers.
func (ev *evaluator) run(ctx context.Context, f fold, main bool, scores *tally) error {
	trained, err := ev.trainer.train(ctx, f, main && ev.Fuse)
	if err != nil {
		return err
	}
	running, err := panel.StartAlone(ctx, ev.Config, trained.Set)
	if err != nil {
		return err
	}
	defer running.Close()
	return ev.testWith(ctx, running, trained, f, main, scores)
}

func (ev *evaluator) testWith(ctx context.Context, running *panel.Panel, trained *training, f fold, main bool, scores *tally) error {
	test := &test{evaluator: ev, panel: running, trained: trained, fused: main && ev.Fuse, heldOut: func(s *cases.Survey, m *cases.Moment) bool {
		return ev.Test != nil || !f.trains(s, m)
	}}
	if err := test.run(ctx, f.name, scores); err != nil || !main {
		return err
	}
	trial := &Trial{Name: f.name, Models: trained.Set, Panel: running, Engine: running.EngineConfig(ev.Config.Room, "")}
	trial.Surveys = where(ev.tested, func(s *cases.Survey) bool { return len(s.Moments) > 0 && test.heldOut(s, s.Moments[0]) })
	for _, scorer := range ev.Scorers {
		if err := scorer.Score(ctx, trial); err != nil {
			return err
		}
	}
	return nil
}

// addCurves trains on fewer and fewer groups. The last point of each curve is the main result.
func (ev *evaluator) addCurves(ctx context.Context, main fold) error {
	candidates := main.units
	if ev.Folds == InHalves {
		candidates = slices.Sorted(maps.Keys(main.train))
	}
	for _, f := range main.curve(candidates, len(main.train), ev.Seed) {
		scores := newTally()
		if err := ev.run(ctx, f, false, scores); err != nil {
			return err
		}
		for _, row := range ev.result.Rows {
			if sheet := scores.sheets[modelKey{row.Task, row.Model}]; sheet != nil && len(sheet.final) > 0 {
				row.addToCurve(len(f.train), brief(sheet.classes, sheet.final))
			}
		}
	}
	for _, row := range ev.result.Rows {
		row.addToCurve(len(main.train), &Brief{L2: row.L2, Error: row.Error})
	}
	return nil
}
