package judging

import (
	"context"
	"crypto/rand"
	"sync"
	"sync/atomic"
	"time"

	"github.com/parley/parley/bus"
	"github.com/parley/parley/contracts"
)

// probeEvery is how often a classifier that missed is tried again, off the rooms' time.
const probeEvery = 100 * time.Millisecond

// Court is the classifiers as all of a host's rooms share them.
type Court struct {
	bus     *bus.Bus
	seats   []*seat
	ctx     context.Context
	cancel  context.CancelFunc
	probing sync.WaitGroup
}

type seat struct {
	Classifier
	missed, recoveries atomic.Uint64

	mu sync.Mutex
	// sample is the window that it is being probed with; nil when it is not.
	sample *contracts.Window
}

// NewCourt seats the classifiers.
func NewCourt(b *bus.Bus, classifiers []Classifier) *Court {
	c := &Court{bus: b}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	for _, classifier := range classifiers {
		c.seats = append(c.seats, &seat{Classifier: classifier})
	}
	return c
}

// Record says how many windows a classifier has given no verdict for, and whether rooms are skipping it now.
func (c *Court) Record(name string) (missed uint64, skipped bool) {
	for _, s := range c.seats {
		if s.Name == name {
			return s.missed.Load(), s.probedWith() != nil
		}
	}
	return 0, false
}

// Close ends the probes. Close the juries first.
func (c *Court) Close() {
	c.cancel()
	c.probing.Wait()
}

func (s *seat) probedWith() *contracts.Window {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.sample
}

// probe has a missed window tried until it is judged in time, and returns the count of recoveries that this will raise.
// The smallest window is used, so that one crowded room cannot keep the others from a classifier that suits them.
func (c *Court) probe(s *seat, missed *contracts.Window) uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sample == nil {
		c.probing.Go(func() { c.awaitRecovery(s) })
	}
	if s.sample == nil || len(missed.Cases) <= len(s.sample.Cases) {
		s.sample = missed
	}
	return s.recoveries.Load()
}

func (c *Court) awaitRecovery(s *seat) {
	room := "probe-" + rand.Text()
	if jury, err := c.Jury(room); err == nil {
		defer jury.Close()
		for id := uint32(1); c.ctx.Err() == nil; id++ {
			sample := s.probedWith()
			window := &contracts.Window{Room: room, Id: id, T: sample.T, Person: sample.Person, Stage: sample.Stage, Cases: sample.Cases}
			if len(jury.ask(c.ctx, []*seat{s}, window)) > 0 {
				break
			}
			select {
			case <-time.After(probeEvery):
			case <-c.ctx.Done():
			}
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sample = nil
	s.recoveries.Add(1)
}
