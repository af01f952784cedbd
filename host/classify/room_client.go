package classify

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/config"
)

// hurriedWait is all that a room in a hurry gives to any but its quickest classifier.
const hurriedWait = config.DefaultDeadline

// RoomClient asks for one room's verdicts. It is not safe for concurrent use.
type RoomClient struct {
	dispatcher *Dispatcher
	// skipped holds, for each classifier that this room skips, its count of recoveries when it missed.
	skipped map[*timed]uint64
}

// Room makes the client of a new room.
func (d *Dispatcher) Room() *RoomClient {
	return &RoomClient{dispatcher: d, skipped: map[*timed]uint64{}}
}

var (
	errHurried = errors.New("the room could not wait")
	errSkipped = errors.New("it has not recovered")
)

// Judge returns the verdicts that came in time, and the names of the classifiers that gave none.
// One that has missed its deadline is not waited for again until it is seen to have recovered.
//
// Once hurry is closed, slow classifiers are left out. That is no fault of theirs. hurry may be nil.
func (r *RoomClient) Judge(ctx context.Context, window *contracts.Window, hurry <-chan struct{}) (verdicts []*contracts.Verdict, missed []string) {
	classifiers, quickest := r.dispatcher.classifiers, r.quickest()
	answers, errs := make([]*contracts.Verdict, len(classifiers)), make([]error, len(classifiers))
	var asking sync.WaitGroup
	// own are asked on this goroutine, which would otherwise only wait.
	var own []int
	anyInProcess := slices.ContainsFunc(classifiers, (*timed).inProcess)
	for i, c := range classifiers {
		switch {
		case !c.plugin.wants(window):
		case r.skips(c):
			errs[i] = errSkipped
		case c.inProcess(), c == quickest && !anyInProcess:
			own = append(own, i)
		case c == quickest || c.deadline(window) <= hurriedWait || hurry == nil:
			asking.Go(func() { answers[i], errs[i] = c.ask(ctx, window) })
		default:
			asking.Go(func() { answers[i], errs[i] = c.askUnless(ctx, window, hurry) })
		}
	}
	for _, i := range own {
		answers[i], errs[i] = classifiers[i].ask(ctx, window)
	}
	asking.Wait()
	for i, c := range classifiers {
		if answers[i] != nil {
			verdicts = append(verdicts, answers[i])
		}
		if errs[i] == nil {
			continue
		}
		if missed = append(missed, c.plugin.Name); errors.Is(errs[i], errHurried) {
			continue
		}
		if c.missed.Add(1); !errors.Is(errs[i], errSkipped) { // Its health has the cause.
			r.skipped[c] = r.dispatcher.probe(c, window)
		}
	}
	return verdicts, missed
}

func (r *RoomClient) skips(c *timed) bool {
	recoveries, skipped := r.skipped[c]
	return skipped && c.recoveries.Load() == recoveries
}

// quickest is the classifier that is waited for even in a hurry, so that somebody says who is addressed.
func (r *RoomClient) quickest() (quickest *timed) {
	for _, c := range r.dispatcher.classifiers {
		usable := !c.plugin.Shadow && c.plugin.Answers(contracts.TaskTarget) && !r.skips(c)
		if usable && (quickest == nil || c.expectedLatency() < quickest.expectedLatency()) {
			quickest = c
		}
	}
	return quickest
}

// expectedLatency takes a classifier that has not been asked yet to need half its deadline.
func (c *timed) expectedLatency() time.Duration {
	if latency := c.latency.Load(); latency > 0 {
		return time.Duration(latency)
	}
	return c.plugin.deadline / 2
}

func (c *timed) ask(ctx context.Context, window *contracts.Window) (*contracts.Verdict, error) {
	began := time.Now()
	verdict, err := c.classifyInTime(ctx, window)
	took := int64(time.Since(began))
	c.latency.Store((3*cmp.Or(c.latency.Load(), took) + took) / 4)
	return verdict, err
}

// askUnless gives up hurriedWait after it began if hurry is closed by then, and else when it closes.
func (c *timed) askUnless(ctx context.Context, window *contracts.Window, hurry <-chan struct{}) (*contracts.Verdict, error) {
	select {
	case <-hurry:
		if time.Duration(c.latency.Load()) > hurriedWait {
			return nil, errHurried // Asking would only keep it busy.
		}
	default:
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer time.AfterFunc(hurriedWait, func() {
		select {
		case <-hurry:
			cancel(errHurried)
		case <-ctx.Done():
		}
	}).Stop()
	verdict, err := c.ask(ctx, window)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return verdict, err
}
