package sdktest

import (
	"slices"
	"sync"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/parley/parley/contracts"
)

const patience = 60 * time.Second

// Host is an sdk.Host that keeps what it is given.
type Host struct {
	streamClock bool
	inputs      chan *contracts.SensorInput
	done        chan struct{}
	err         error

	mu           sync.Mutex
	observations []*contracts.Observation
	problem      error
}

// NewHost makes a host for a test that calls Run itself. Start does both.
func NewHost(streamClock bool) *Host {
	return &Host{streamClock: streamClock, inputs: make(chan *contracts.SensorInput, 1024), done: make(chan struct{})}
}

// Emit keeps copies of the observations, as a real host does.
func (h *Host) Emit(observations ...*contracts.Observation) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, observation := range observations {
		h.observations = append(h.observations, proto.CloneOf(observation))
	}
	return nil
}

// Inputs delivers what Send was given.
func (h *Host) Inputs() <-chan *contracts.SensorInput { return h.inputs }

// Report keeps the problem.
func (h *Host) Report(problem error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.problem = problem
}

// StreamClock is as the host was made.
func (h *Host) StreamClock() bool { return h.streamClock }

// Send gives the sensor inputs, and waits while it is far behind.
func (h *Host) Send(inputs ...*contracts.SensorInput) {
	for _, input := range inputs {
		select {
		case h.inputs <- input:
		case <-h.done:
			return
		}
	}
}

// Observations is all that the sensor has emitted so far.
func (h *Host) Observations() []*contracts.Observation {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clip(h.observations)
}

// Problem is what the sensor last reported.
func (h *Host) Problem() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.problem
}

// Await waits until the observations so far are enough, and returns them. The test fails if they never are.
func (h *Host) Await(t testing.TB, enough func([]*contracts.Observation) bool) []*contracts.Observation {
	t.Helper()
	timeout := time.After(patience)
	for ended := false; ; {
		observations := h.Observations()
		if enough(observations) {
			return observations
		}
		if ended {
			t.Fatalf("the sensor ended after %d observations, with error %v", len(observations), h.err)
		}
		select {
		case <-h.done:
			ended = true
		case <-timeout:
			t.Fatalf("still waiting after %v and %d observations; problem: %v", patience, len(observations), h.Problem())
		case <-time.After(5 * time.Millisecond):
		}
	}
}

// Wait returns what the Run of a sensor begun by Start returns.
func (h *Host) Wait(t testing.TB) error {
	t.Helper()
	select {
	case <-h.done:
	case <-time.After(patience):
		t.Fatalf("the sensor still runs after %v", patience)
	}
	return h.err
}

func (h *Host) finish(err error) {
	h.err = err
	close(h.done)
}
