package sdk

import (
	"cmp"
	"fmt"
	"runtime"
	"sync"

	"google.golang.org/protobuf/proto"

	"github.com/parley/parley/contracts"
)

// casesPerWorker is the fewest cases that repay waking another core. A live window has fewer.
const casesPerWorker = 16

// Instance is a configured classifier with the models that it has loaded. Serve puts one behind gRPC.
// It is safe for concurrent use, and turns the classifier's panics into errors.
type Instance struct {
	classifier Classifier
	needs      *contracts.Needs
	// models holds a *loaded for each task.
	models sync.Map
}

// shape is what every case of a schema must measure.
type shape struct{ points, streams int }

type loaded struct {
	Model
	shape
}

func (c *Instance) shapeOf(schema *contracts.Schema) shape {
	if !c.needs.Streams {
		return shape{points: len(schema.GetPoints())}
	}
	return shape{len(schema.GetPoints()), schema.StreamValues()}
}

func (s shape) check(c *contracts.Case) error {
	if c == nil || len(c.Points) != s.points || len(c.Streams) != s.streams {
		return fmt.Errorf("a case has %d points and %d stream values, where its schema has %d and %d",
			len(c.GetPoints()), len(c.GetStreams()), s.points, s.streams)
	}
	return nil
}

// Open configures a classifier, and opens its pretrained models.
func (p Plugin) Open(options string) (_ *Instance, err error) {
	defer recovered(&err)
	built, err := p.Configure(options)
	if err != nil {
		return nil, err
	}
	c := &Instance{classifier: built.(Classifier)}
	c.needs = proto.CloneOf(orNone(c.classifier.Needs()))
	c.needs.SharedAudio, c.needs.ClassifyStream = c.needs.Audio, true
	if pretrained, ok := built.(Pretrained); ok {
		c.needs.Pretrained, err = c.openPretrained(pretrained, c.needs.Tasks)
	}
	return c, err
}

func (c *Instance) openPretrained(classifier Pretrained, tasks []string) (opened []string, err error) {
	for _, task := range tasks {
		model, err := classifier.Pretrained(task)
		if err != nil {
			return nil, err
		}
		if model != nil {
			c.models.Store(task, &loaded{Model: model})
			opened = append(opened, task)
		}
	}
	return opened, nil
}

// Needs is what the host is told. It is never nil.
func (c *Instance) Needs() *contracts.Needs { return c.needs }

// Load makes a stored model the one for its schema's task.
func (c *Instance) Load(schema *contracts.Schema, stored []byte) (err error) {
	defer recovered(&err)
	model, err := c.classifier.Load(schema, stored)
	if err == nil {
		c.models.Store(schema.GetTask(), &loaded{model, c.shapeOf(schema)})
	}
	return err
}

// Classify gives a prediction for each case, which is empty where there is no model for the case's task.
func (c *Instance) Classify(cases []*contracts.Case) ([]*contracts.Prediction, error) {
	predictions := make([]*contracts.Prediction, len(cases))
	workers := max(1, min(runtime.GOMAXPROCS(0), len(cases)/casesPerWorker))
	problems := make([]error, workers)
	work := func(worker int) {
		from, to := worker*len(cases)/workers, (worker+1)*len(cases)/workers
		problems[worker] = c.classify(cases[from:to], predictions[from:to])
	}
	var others sync.WaitGroup
	for worker := 1; worker < workers; worker++ {
		others.Go(func() { work(worker) })
	}
	work(0)
	others.Wait()
	return predictions, cmp.Or(problems...)
}

func (c *Instance) classify(cases []*contracts.Case, predictions []*contracts.Prediction) (err error) {
	defer recovered(&err)
	for i, one := range cases {
		predictions[i] = &contracts.Prediction{}
		found, ok := c.models.Load(one.Task)
		if !ok {
			continue
		}
		model := found.(*loaded)
		if err := model.check(one); err != nil {
			return err
		}
		predictions[i].P = model.Classify(one)
	}
	return nil
}
