// Package judging gets windows to classifiers and verdicts back over the bus, within each classifier's deadline.
package judging

import (
	"context"
	"runtime"
	"sync"
	"time"

	"github.com/parley/parley/bus"
	"github.com/parley/parley/contracts"
)

const (
	// workerQueue bounds the windows that wait for one classifier. A room has one there at a time,
	// so the queue serves the rooms in turn, however much one of them talks.
	workerQueue = 1024
	// streamDeadline stands in for the deadline with the stream clock, where verdicts are awaited.
	streamDeadline = time.Minute
)

// Classifier is one of a panel's members.
type Classifier struct {
	Name string
	// Model is the same in two processes only if they hold the same models, so no room is judged by a stranger's.
	Model    string
	Deadline time.Duration
	// Judge is nil where the classifier runs in another process.
	Judge func(context.Context, *contracts.Window) (*contracts.Verdict, error)
}

func (c Classifier) windows(b *bus.Bus) bus.Topic[*contracts.Window] { return b.Windows(c.Model) }

type job struct {
	window *contracts.Window
	due    time.Time
}

// Serve has a classifier judge the windows on the bus until stop. A verdict with no predictions says that it could not.
func Serve(b *bus.Bus, classifier Classifier) (stop func(), err error) {
	jobs := make(chan job, workerQueue)
	unsubscribe, err := classifier.windows(b).Subscribe(func(window *contracts.Window) {
		select {
		case jobs <- job{window, time.Now().Add(classifier.Deadline)}:
		default: // The room counts the miss.
		}
	})
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	var working sync.WaitGroup
	for range max(2, runtime.GOMAXPROCS(0)) {
		working.Go(func() {
			for next := range jobs {
				if time.Now().Before(next.due) && ctx.Err() == nil {
					_ = b.Verdicts(next.window.Room).Publish(classifier.do(ctx, next)) // The room asks again.
				}
			}
		})
	}
	return func() {
		unsubscribe()
		cancel()
		close(jobs)
		working.Wait()
	}, nil
}

func (c Classifier) do(ctx context.Context, next job) *contracts.Verdict {
	ctx, cancel := context.WithDeadline(ctx, next.due)
	defer cancel()
	verdict, err := c.Judge(ctx, next.window)
	if err != nil { // The classifier's health has the cause.
		return &contracts.Verdict{Room: next.window.Room, Window: next.window.Id, Classifier: c.Name}
	}
	return verdict
}

// Awaited is the classifier as the stream clock uses it.
func (c Classifier) Awaited() Classifier {
	c.Deadline = max(c.Deadline, streamDeadline)
	return c
}
