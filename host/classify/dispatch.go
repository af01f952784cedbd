package classify

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/parley/parley/bus"
	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/config"
)

const (
	// probeEvery is how often a classifier that missed its deadline is tried again, while rooms skip it.
	probeEvery = 100 * time.Millisecond
	// typedDeadline is the least that a typed line waits, unless the config sets a deadline. A game keeps the CPU busy,
	// and a line that is judged late is better than one that goes to whoever is faced.
	typedDeadline = time.Second
	// streamDeadline stands in for the deadline with the stream clock, where verdicts are awaited.
	streamDeadline = time.Minute
)

// Dispatcher is the classifiers as all of a live host's rooms share them.
type Dispatcher struct {
	classifiers []*timed
	// forRooms is false in a worker, which has no rooms to count misses.
	forRooms    bool
	ctx         context.Context
	cancel      context.CancelFunc
	unsubscribe []func()
	running     sync.WaitGroup
}

// timed is a classifier with its deadline, and its record of keeping it.
type timed struct {
	Classifier
	// plugin says what it answers. Its process is closed where the classifier is remote.
	plugin             *Plugin
	streamClock        bool
	missed, recoveries atomic.Uint64
	// latency is a moving average, in nanoseconds.
	latency atomic.Int64

	mu sync.Mutex
	// sample is the window that it is being probed with; nil when it is not.
	sample *contracts.Window
}

// NewDispatcher offers a set's plugins to this process and the bus. Where the config gives this process no classifiers
// role, it asks workers that hold the same models instead, and the set may be closed.
func NewDispatcher(set *Set, cfg *config.Config, b *bus.Bus) (*Dispatcher, error) {
	d := &Dispatcher{forRooms: cfg.Bus.Runs(config.RoleEngine)}
	d.ctx, d.cancel = context.WithCancel(context.Background())
	for _, p := range set.Plugins {
		c := &timed{Classifier: p, plugin: p, streamClock: cfg.Clock == config.ClockStream}
		var err error
		if !cfg.Bus.Runs(config.RoleClassifiers) {
			c.Classifier, err = d.dial(b, p)
		} else if b.Joined() {
			err = d.serve(b, c)
		}
		if err != nil {
			d.Close()
			return nil, err
		}
		d.classifiers = append(d.classifiers, c)
	}
	return d, nil
}

func (d *Dispatcher) closeWith(unsubscribe func(), err error) error {
	if err == nil {
		d.unsubscribe = append(d.unsubscribe, unsubscribe)
	}
	return err
}

// Close leaves the bus and ends the probes. Close the rooms first.
func (d *Dispatcher) Close() {
	for _, stop := range d.unsubscribe {
		stop()
	}
	d.cancel()
	d.running.Wait()
}

// Health is the state of each classifier as this host's rooms find it.
func (d *Dispatcher) Health() (all []*contracts.PluginHealth) {
	for _, c := range d.classifiers {
		health := c.Health()
		if d.forRooms {
			health.Missed = float64(c.missed.Load())
		}
		if missed := c.probedWith(); missed != nil && health.State == contracts.StateOK {
			health.State = contracts.StateDegraded
			health.Problem = fmt.Sprintf("it missed its deadline of %s, and is skipped until it keeps it", c.deadline(missed))
		}
		all = append(all, health)
	}
	return all
}

func (c *timed) deadline(window *contracts.Window) time.Duration {
	typed := func(c *contracts.Case) bool { return strings.HasPrefix(c.Sensing, contracts.SensingTyped) }
	switch {
	case c.streamClock:
		return streamDeadline
	case slices.ContainsFunc(window.Cases, typed):
		return c.plugin.typedDeadline
	}
	return c.plugin.deadline
}

// inProcess says that asking it is a plain call, which no deadline can end.
func (c *timed) inProcess() bool {
	return c.Classifier == Classifier(c.plugin) && c.plugin.process.InProcess()
}

func (c *timed) classifyInTime(ctx context.Context, window *contracts.Window) (*contracts.Verdict, error) {
	if c.inProcess() {
		return c.Classify(ctx, window)
	}
	ctx, cancel := context.WithTimeout(ctx, c.deadline(window))
	defer cancel()
	return c.Classify(ctx, window)
}

func (c *timed) probedWith() *contracts.Window {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.sample
}

// probe has a missed window tried until it is judged in time, and returns the count of recoveries that this will raise.
// The smallest window is used, so that one crowded room cannot keep the others from a classifier that suits them.
func (d *Dispatcher) probe(c *timed, missed *contracts.Window) uint64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.sample == nil {
		d.running.Go(func() { c.awaitRecovery(d.ctx) })
	}
	if c.sample == nil || len(missed.Cases) <= len(c.sample.Cases) {
		c.sample = missed
	}
	return c.recoveries.Load()
}

func (c *timed) awaitRecovery(ctx context.Context) {
	for ctx.Err() == nil {
		if _, err := c.classifyInTime(ctx, c.probedWith()); err == nil {
			break
		}
		select {
		case <-time.After(probeEvery):
		case <-ctx.Done():
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sample = nil
	c.recoveries.Add(1)
}
