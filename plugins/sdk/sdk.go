// Package sdk is what a Go plugin is written against. A plugin is a value of Plugin, handed to Serve.
package sdk

import (
	"context"
	"errors"

	"github.com/parley/parley/contracts"
)

// Plugin is a named sensor or classifier. Make one with NewSensor or NewClassifier.
type Plugin struct {
	Name    string
	Kind    string
	Summary string
	// Options returns a pointer to a new, empty options struct, tagged as package options describes.
	Options func() any
	// Build makes the Sensor or Classifier from what Options returned, once it is filled in.
	Build func(options any) (any, error)
	// Installed, for a built-in pretrained classifier of audio, says that its model is here. It then runs wherever
	// there are audio and faces, unless the config lists the classifiers.
	Installed func() bool
	// InProcess, for a built-in classifier, says that it is quick and runs only Go code here. With the built-in models
	// the host then calls it directly, unless the config lists the classifiers.
	InProcess func() bool
}

// NewSensor declares a sensor whose options are the struct O.
// build checks the options and opens nothing: devices and files belong to Run, which the host retries.
func NewSensor[O any](name, summary string, build func(O) (Sensor, error)) Plugin {
	return newPlugin(name, contracts.KindSensor, summary, build)
}

// NewClassifier declares a classifier whose options are the struct O.
func NewClassifier[O any](name, summary string, build func(O) (Classifier, error)) Plugin {
	return newPlugin(name, contracts.KindClassifier, summary, build)
}

func newPlugin[O, T any](name, kind, summary string, build func(O) (T, error)) Plugin {
	return Plugin{
		Name: name, Kind: kind, Summary: summary,
		Options: func() any { return new(O) },
		Build:   func(options any) (any, error) { return build(*options.(*O)) },
	}
}

// Sensor turns a device, a file or other sensors' output into observations.
type Sensor interface {
	// Needs says what the sensor subscribes to. It may be nil.
	Needs() *contracts.Needs
	// Run senses until ctx ends. It returns nil when a finite input is used up. After an error,
	// which should say what to do about it, the host runs it again with back-off.
	Run(ctx context.Context, host Host) error
}

// Host is a running sensor's link to Parley. It is safe for concurrent use.
type Host interface {
	// Emit sends observations, in the sensor's own frame and on its own clock.
	Emit(observations ...*contracts.Observation) error
	// Inputs delivers what the sensor subscribed to.
	Inputs() <-chan *contracts.SensorInput
	// Report shows a problem in the status while the sensor runs on. Nil clears it.
	Report(problem error)
	// StreamClock is true when only t drives the room: start at 0, do not pace, and never drop.
	// Emit an observation with only t now and then, so that the other sensors are not held up.
	StreamClock() bool
}

// Classifier learns models and loads them.
type Classifier interface {
	// Needs says which parts of a case the classifier reads beside points and text. It may be nil.
	Needs() *contracts.Needs
	// Train fits a model. The same data gives the same bytes. Some classes may have no example.
	Train(ctx context.Context, data *Dataset) (*Trained, error)
	// Load opens what Train returned for the same schema.
	Load(schema *contracts.Schema, model []byte) (Model, error)
}

// Pretrained is a Classifier that answers some tasks with no Train or Load, as a published model or a language model does.
type Pretrained interface {
	// Pretrained is called once for each task in Needs().Tasks. It returns nil for a task that is trained.
	// The model's cases have no points or streams, and it may return nil to abstain.
	Pretrained(task string) (Model, error)
}

// Untrained gives Train and Load to a classifier whose tasks are all pretrained. Embed it.
type Untrained struct{}

var errUntrained = errors.New("this classifier is pretrained, and has no task to train")

// Train refuses.
func (Untrained) Train(context.Context, *Dataset) (*Trained, error) { return nil, errUntrained }

// Load refuses.
func (Untrained) Load(*contracts.Schema, []byte) (Model, error) { return nil, errUntrained }

// Model classifies the cases of one task. It is safe for concurrent use.
type Model interface {
	// Classify returns the probability of each of the schema's classes.
	Classify(c *contracts.Case) []float32
}

// Dataset is what a classifier trains on.
type Dataset struct {
	Schema   *contracts.Schema
	Examples []*contracts.Example
	Seed     uint64
	// OnProgress may be nil.
	OnProgress func(fraction float64)
}

// Progress reports how far training has come, from 0 to 1.
func (d *Dataset) Progress(fraction float64) {
	if d.OnProgress != nil {
		d.OnProgress(fraction)
	}
}

// Trained is a fitted model.
type Trained struct {
	Model []byte
	// Usage says what the model leans on. It may be empty.
	Usage []*contracts.Usage
}
