package supervisor

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/config"
	"github.com/parley/parley/plugins/sdk"
	"github.com/parley/parley/plugins/sdk/transport"
)

const (
	// A call with less than this to go fails at once if the process is down. Any other waits for
	// the next process, for up to restartTimeout, and is made up to attempts times.
	shortDeadline  = 2 * time.Second
	restartTimeout = 30 * time.Second
	attempts       = 3
	// batchTimeout bounds one batch of a Classify that has no deadline of its own.
	batchTimeout = 5 * time.Minute
)

// Classifier is a supervised classifier. It is safe for concurrent use.
type Classifier struct {
	restarter
	// models holds a *contracts.LoadRequest for each task, to load again after a restart.
	models sync.Map
	jobs   chan *job
	// inProcess, if set, stands in for the process.
	inProcess *sdk.Instance
}

// StartClassifier starts a classifier, which runs until ctx ends or Close is called.
func StartClassifier(ctx context.Context, configured config.Classifier) (*Classifier, error) {
	c := &Classifier{}
	c.prepare = c.reload
	if err := c.start(ctx, configured.Launch(), false); err != nil {
		return nil, err
	}
	c.startCallers()
	return c, nil
}

// OpenInProcess is StartClassifier for a built-in plugin that the host calls directly. It cannot be trained, its
// cases must already be stripped to its needs, and a call to it runs to its end whatever the deadline.
func OpenInProcess(ctx context.Context, configured config.Classifier, plugin sdk.Plugin) (*Classifier, error) {
	c, launch := &Classifier{}, configured.Launch()
	options, err := launch.OptionsJSON()
	if err == nil {
		c.inProcess, err = plugin.Open(options)
	}
	if err != nil {
		return nil, launch.Blame(err)
	}
	c.begin(ctx, launch, c.inProcess.Needs())
	c.health.started(0)
	close(c.stopped)
	return c, nil
}

// InProcess says that it has no process of its own.
func (c *Classifier) InProcess() bool { return c.inProcess != nil }

// Train fits a model. It takes as long as the plugin needs, so long as the plugin stays responsive.
func (c *Classifier) Train(ctx context.Context, data *sdk.Dataset) (*sdk.Trained, error) {
	c.busy.Add(1)
	defer c.busy.Add(-1)
	var trained *contracts.TrainResponse
	request := &contracts.TrainRequest{Schema: data.Schema, Seed: data.Seed, Examples: data.Examples}
	err := c.call(ctx, func(running *instance) (err error) {
		trained, err = transport.Train(ctx, contracts.NewClassifierServiceClient(running), c.needs, request, data.OnProgress)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("classifier %s: training for %s: %w", c.Name(), data.Schema.GetTask(), err)
	}
	return &sdk.Trained{Model: trained.Model, Usage: trained.Usage}, nil
}

// Load makes a model the one for its schema's task, in this process and in any that replaces it.
func (c *Classifier) Load(ctx context.Context, schema *contracts.Schema, model []byte) error {
	c.busy.Add(1)
	defer c.busy.Add(-1)
	request := &contracts.LoadRequest{Schema: schema, Model: model}
	if c.InProcess() {
		c.models.Store(schema.GetTask(), request)
		return c.inProcess.Load(schema, model)
	}
	err := c.call(ctx, func(running *instance) error {
		if err := load(ctx, running, request); err != nil {
			return err
		}
		c.models.Store(schema.GetTask(), request)
		select {
		case <-running.retired: // Its successor may have been prepared without this model.
			return status.Error(codes.Unavailable, "restarted while loading")
		default:
			return nil
		}
	})
	if err != nil {
		return fmt.Errorf("classifier %s: loading the %s model: %w", c.Name(), schema.GetTask(), err)
	}
	return nil
}

func load(ctx context.Context, running *instance, request *contracts.LoadRequest) error {
	ctx, cancel := context.WithTimeout(ctx, setupTimeout)
	defer cancel()
	return transport.Load(ctx, contracts.NewClassifierServiceClient(running), request.Schema, request.Model)
}

func (c *Classifier) reload(next *instance) error {
	for task, request := range c.models.Range {
		if err := load(c.life, next, request.(*contracts.LoadRequest)); err != nil {
			return fmt.Errorf("loading the %s model again: %w", task, next.explain(err))
		}
	}
	return nil
}

// Classify gives a prediction for each case, which is empty where no model is loaded for the case's task.
// The caller sets the deadline.
func (c *Classifier) Classify(ctx context.Context, cases []*contracts.Case) ([]*contracts.Prediction, error) {
	began := time.Now()
	stripped := cases
	if !c.InProcess() {
		stripped = make([]*contracts.Case, len(cases))
		for i, whole := range cases {
			stripped[i] = transport.Strip(whole, c.needs)
		}
	}
	predictions := make([]*contracts.Prediction, 0, len(cases))
	for batch := range transport.Batches(stripped, transport.Weigh) {
		answers, err := c.classify(ctx, batch)
		if err != nil {
			if !errors.Is(err, context.Canceled) {
				c.health.miss(err)
			}
			return nil, fmt.Errorf("classifier %s: %w", c.Name(), err)
		}
		predictions = append(predictions, answers...)
	}
	c.health.judged(time.Since(began))
	return predictions, nil
}

func (c *Classifier) classify(ctx context.Context, cases []*contracts.Case) (predictions []*contracts.Prediction, err error) {
	if c.InProcess() {
		predictions, err = c.inProcess.Classify(cases)
	} else {
		predictions, err = c.askProcess(ctx, cases)
	}
	if err != nil {
		return nil, err
	}
	return predictions, transport.CheckPredictions(cases, predictions, func(i int) int {
		if loaded, ok := c.models.Load(cases[i].Task); ok {
			return len(loaded.(*contracts.LoadRequest).Schema.Classes)
		}
		if len(predictions[i].P) > 0 && transport.IsPretrained(c.needs, cases[i].Task) {
			return len(contracts.Classes[cases[i].Task])
		}
		return 0
	})
}

func (c *Classifier) askProcess(ctx context.Context, cases []*contracts.Case) ([]*contracts.Prediction, error) {
	if _, set := ctx.Deadline(); !set {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, batchTimeout)
		defer cancel()
	}
	request := &contracts.ClassifyRequest{Cases: cases}
	if c.needs.GetSharedAudio() {
		transport.ShareAudio(request)
	}
	var predictions []*contracts.Prediction
	err := c.call(ctx, func(running *instance) (err error) {
		predictions, err = c.ask(ctx, running, request)
		return err
	})
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("it is too slow for its deadline: %w", err)
	}
	return predictions, err
}

// call makes a call on the running process, and again on the next if that one dies and there is time.
func (c *Classifier) call(ctx context.Context, attempt func(*instance) error) error {
	if deadline, set := ctx.Deadline(); set && time.Until(deadline) < shortDeadline {
		running, _ := c.running()
		if running == nil {
			return c.whyDown()
		}
		err := attempt(running)
		if status.Code(err) == codes.Unavailable {
			go running.explain(err) //nolint:errcheck // It takes too long to wait for, and health will have the cause.
			return errDown
		}
		return transport.Plain(err)
	}
	for tried := 1; ; tried++ {
		running, err := c.awaitRestart(ctx)
		if err != nil {
			return err
		}
		if err = attempt(running); err == nil {
			return nil
		}
		if err = running.explain(err); !errors.Is(err, errDown) || tried == attempts {
			return err
		}
		select {
		case <-running.retired:
		case <-ctx.Done():
			return err
		}
	}
}

func (c *Classifier) awaitRestart(ctx context.Context) (*instance, error) {
	if running, _ := c.running(); running != nil {
		return running, nil
	}
	ctx, cancel := context.WithTimeout(ctx, restartTimeout)
	defer cancel()
	return c.await(ctx)
}
