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
	// A plugin is asked to describe itself every beat. Missed beats are counted, rather than timed, so that
	// a host that was itself suspended does not blame its plugins.
	beat = time.Second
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

// keeper is what sensors and classifiers share: one process after another, and their health.
type keeper struct {
	launch      config.Launch
	streamClock bool
	health      health
	// life ends with Close, or with the context that started the plugin.
	life context.Context
	end  context.CancelFunc
	// stopped is closed once the last process has gone.
	stopped chan struct{}
	needs   *contracts.Needs
	// busy counts the calls that may keep the plugin from answering a beat.
	busy atomic.Int32
	// prepare, which may be nil, readies a new process before it is given calls.
	prepare func(*instance) error

	mu      sync.Mutex
	current *instance
	// up is closed while current is set.
	up chan struct{}
}

// start fails if the first process does, as that is a mistake in the config.
func (k *keeper) start(ctx context.Context, launch config.Launch, streamClock bool) error {
	first, err := open(ctx, launch, streamClock)
	if err != nil {
		return err
	}
	k.launch, k.streamClock, k.needs = launch, streamClock, first.needs
	k.health.name, k.health.kind, k.health.rateSince = launch.Name, launch.Kind, time.Now()
	k.life, k.end = context.WithCancel(ctx)
	k.stopped, k.up = make(chan struct{}), make(chan struct{})
	k.install(first)
	go k.keep(first)
	return nil
}

// Name is the plugin's name in the config.
func (k *keeper) Name() string { return k.launch.Name }

// Needs is what the plugin asked for when it first started. It is never nil.
func (k *keeper) Needs() *contracts.Needs { return k.needs }

// Health is the plugin's state now.
func (k *keeper) Health() *contracts.PluginHealth { return k.health.report() }

// Close stops the plugin, and returns once its process has gone.
func (k *keeper) Close() {
	k.end()
	<-k.stopped
}

func (k *keeper) keep(running *instance) {
	defer close(k.stopped)
	defer k.health.stopped()
	var pause backoff
	for patience := frozenBeats; running != nil; running = k.reopen(&pause) {
		began := time.Now()
		frozen, fault := k.watch(running, patience)
		if fault == nil {
			k.retire(running)
			running.Stop()
			return
		}
		k.health.down(fault)
		k.retire(running)
		running.Kill()
		pause.ran(time.Since(began))
		if frozen && time.Since(began) < steady+time.Duration(patience)*beat {
			patience = min(2*patience, maxFrozenBeats)
		} else {
			patience = frozenBeats
		}
		if k.streamClock {
			return // A file that began again from 0 would be sensed twice.
		}
	}
}

// watch returns when the process must go: with a fault, or with none if its life has ended.
func (k *keeper) watch(running *instance, patience int) (frozen bool, fault error) {
	next := time.NewTimer(beat)
	defer next.Stop()
	for missed := 0; ; {
		select {
		case <-k.life.Done():
			return false, nil
		case <-running.Exited():
			return false, fmt.Errorf("its process ended (%w)", running.Cause())
		case fault := <-running.condemned:
			return false, fault
		case <-next.C:
		}
		next.Reset(beat)
		if missed++; k.answers(running) {
			missed = 0
		}
		busy := k.busy.Load() > 0
		if k.health.silent(missed > 0 && !busy); missed >= busyBeats || missed >= patience && !busy {
			return true, fmt.Errorf("it was frozen for %v, and was killed", time.Duration(missed)*beat)
		}
	}
}

func (k *keeper) answers(running *instance) bool {
	ctx, cancel := context.WithTimeout(k.life, beat)
	defer cancel()
	_, err := transport.Describe(ctx, running)
	return err == nil || k.life.Err() != nil
}

// reopen returns the next process that starts, or nil once the plugin's life has ended.
func (k *keeper) reopen(pause *backoff) *instance {
	for pause.wait(k.life) {
		k.health.restarted()
		next, err := open(k.life, k.launch, k.streamClock)
		if err == nil && k.prepare != nil {
			if err = k.prepare(next); err != nil {
				next.Kill()
			}
		}
		if err == nil {
			k.install(next)
			return next
		}
		if k.life.Err() == nil {
			k.health.down(err)
		}
	}
	return nil
}

func (k *keeper) install(next *instance) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.health.started(next.Pid())
	k.current = next
	close(k.up)
}

func (k *keeper) retire(old *instance) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.health.exited()
	k.current, k.up = nil, make(chan struct{})
	close(old.retired)
}

// running is the current process, or nil and a channel that closes when there is one.
func (k *keeper) running() (*instance, <-chan struct{}) {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.current, k.up
}

// await returns a running process, waiting for one until ctx or the keeper ends.
func (k *keeper) await(ctx context.Context) (*instance, error) {
	for {
		current, up := k.running()
		if current != nil {
			return current, nil
		}
		select {
		case <-up:
		case <-ctx.Done():
			return nil, k.whyDown()
		case <-k.stopped:
			return nil, k.whyDown()
		}
	}
}

func (k *keeper) whyDown() error {
	if k.life.Err() != nil {
		return fmt.Errorf("it has been stopped: %w", k.life.Err())
	}
	return fmt.Errorf("%w: %s", errDown, k.Health().Problem)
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
