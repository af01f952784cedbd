package supervisor

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/config"
	"github.com/parley/parley/plugins/sdk/transport"
)

const (
	// A plugin is asked to describe itself every heartbeat. Missed heartbeats are counted, rather than timed, so that
	// a host that was itself suspended does not blame its plugins.
	heartbeat = time.Second
	// frozenBeats in a row kill a plugin. The number doubles with each freeze that follows soon after a start,
	// up to maxFrozenBeats, in case the plugin is only slow to warm up.
	frozenBeats    = 4
	maxFrozenBeats = 64
	// busyBeats applies in training and loading, when a Python plugin may hold its interpreter for long.
	busyBeats = 600

	firstBackoff = 10 * time.Millisecond
	maxBackoff   = 750 * time.Millisecond
	// A plugin that has run for this long starts again from firstBackoff.
	steady = 10 * time.Second
)

// restarter is what sensors and classifiers share: one process after another, and their health.
type restarter struct {
	launch      config.Launch
	streamClock bool
	health      health
	// life ends with Close, or with the context that started the plugin.
	life context.Context
	end  context.CancelFunc
	// stopped is closed once the last process has gone.
	stopped chan struct{}
	needs   *contracts.Needs
	// busy counts the calls that may keep the plugin from answering a heartbeat.
	busy atomic.Int32
	// prepare, which may be nil, readies a new process before it is given calls.
	prepare func(*instance) error

	mu      sync.Mutex
	current *instance
	// up is closed while current is set.
	up chan struct{}
}

// start fails if the first process does, as that is a mistake in the config.
func (r *restarter) start(ctx context.Context, launch config.Launch, streamClock bool) error {
	first, err := open(ctx, launch, streamClock)
	if err != nil {
		return err
	}
	r.streamClock = streamClock
	r.begin(ctx, launch, first.needs)
	r.install(first)
	go r.supervise(first)
	return nil
}

func (r *restarter) begin(ctx context.Context, launch config.Launch, needs *contracts.Needs) {
	r.launch, r.needs = launch, needs
	r.health.name, r.health.kind, r.health.rateSince = launch.Name, launch.Kind, time.Now()
	r.life, r.end = context.WithCancel(ctx)
	r.stopped, r.up = make(chan struct{}), make(chan struct{})
}

// Name is the plugin's name in the config.
func (r *restarter) Name() string { return r.launch.Name }

// Needs is what the plugin asked for when it first started. It is never nil.
func (r *restarter) Needs() *contracts.Needs { return r.needs }

// Health is the plugin's state now.
func (r *restarter) Health() *contracts.PluginHealth { return r.health.report() }

// Close stops the plugin, and returns once its process has gone.
func (r *restarter) Close() {
	r.end()
	<-r.stopped
}

func (r *restarter) supervise(running *instance) {
	defer close(r.stopped)
	defer r.health.stopped()
	var pause backoff
	for maxMissed := frozenBeats; running != nil; running = r.reopen(&pause) {
		began := time.Now()
		frozen, fault := r.watch(running, maxMissed)
		if fault == nil {
			r.retire(running)
			running.Stop()
			return
		}
		r.health.down(fault)
		r.retire(running)
		running.Kill()
		pause.ran(time.Since(began))
		if frozen && time.Since(began) < steady+time.Duration(maxMissed)*heartbeat {
			maxMissed = min(2*maxMissed, maxFrozenBeats)
		} else {
			maxMissed = frozenBeats
		}
		if r.streamClock {
			return // A file that began again from 0 would be sensed twice.
		}
	}
}

// watch returns when the process must go: with a fault, or with none if its life has ended.
func (r *restarter) watch(running *instance, maxMissed int) (frozen bool, fault error) {
	next := time.NewTimer(heartbeat)
	defer next.Stop()
	for missed := 0; ; {
		select {
		case <-r.life.Done():
			return false, nil
		case <-running.Exited():
			return false, fmt.Errorf("its process ended (%w)", running.Cause())
		case fault := <-running.killReason:
			return false, fault
		case <-next.C:
		}
		next.Reset(heartbeat)
		if missed++; r.answers(running) {
			missed = 0
		}
		busy := r.busy.Load() > 0
		if r.health.silent(missed > 0 && !busy); missed >= busyBeats || missed >= maxMissed && !busy {
			return true, fmt.Errorf("it was frozen for %v, and was killed", time.Duration(missed)*heartbeat)
		}
	}
}

func (r *restarter) answers(running *instance) bool {
	ctx, cancel := context.WithTimeout(r.life, heartbeat)
	defer cancel()
	_, err := transport.Describe(ctx, running)
	return err == nil || r.life.Err() != nil
}

// reopen returns the next process that starts, or nil once the plugin's life has ended.
func (r *restarter) reopen(pause *backoff) *instance {
	for pause.wait(r.life) {
		r.health.restarted()
		next, err := open(r.life, r.launch, r.streamClock)
		if err == nil && r.prepare != nil {
			if err = r.prepare(next); err != nil {
				next.Kill()
			}
		}
		if err == nil {
			r.install(next)
			return next
		}
		if r.life.Err() == nil {
			r.health.down(err)
		}
	}
	return nil
}

func (r *restarter) install(next *instance) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.health.started(next.Pid())
	r.current = next
	close(r.up)
}

func (r *restarter) retire(old *instance) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.health.exited()
	r.current, r.up = nil, make(chan struct{})
	close(old.retired)
}

// running is the current process, or nil and a channel that closes when there is one.
func (r *restarter) running() (*instance, <-chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.current, r.up
}

// await returns a running process, waiting for one until ctx or the restarter ends.
func (r *restarter) await(ctx context.Context) (*instance, error) {
	for {
		current, up := r.running()
		if current != nil {
			return current, nil
		}
		select {
		case <-up:
		case <-ctx.Done():
			return nil, r.whyDown()
		case <-r.stopped:
			return nil, r.whyDown()
		}
	}
}

func (r *restarter) whyDown() error {
	if r.life.Err() != nil {
		return fmt.Errorf("it has been stopped: %w", r.life.Err())
	}
	return fmt.Errorf("%w: %s", errDown, r.Health().Problem)
}

// backoff is a pause that doubles with each failure in a row.
type backoff struct{ last time.Duration }

func (b *backoff) ran(span time.Duration) {
	if span >= steady {
		b.last = 0
	}
}

// wait is false if ctx ends first.
func (b *backoff) wait(ctx context.Context) bool {
	b.last = min(max(2*b.last, firstBackoff), maxBackoff)
	select {
	case <-time.After(b.last):
		return true
	case <-ctx.Done():
		return false
	}
}
