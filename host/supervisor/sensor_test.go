package supervisor

import (
	"context"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/config"
	"github.com/parley/parley/plugins/sdk/testenv"
)

// counted is a sensor, and how many observations it has made.
type counted struct {
	*Sensor
	count    atomic.Int64
	disorder atomic.Bool
}

func startCounted(t testing.TB, command []string, streamClock bool, options map[string]any) *counted {
	t.Helper()
	c := &counted{}
	var err error
	c.Sensor, err = StartSensor(t.Context(), config.Sensor{Command: command, Options: options}, streamClock, func(o *contracts.Observation) {
		if float64(c.count.Add(1)-1) != o.GetT() {
			c.disorder.Store(true)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}

func (c *counted) awaitMore(t testing.TB) {
	t.Helper()
	before := c.count.Load()
	testenv.Eventually(t, "more observations", func() bool { return c.count.Load() > before && c.Health().State == contracts.StateOK })
}

func (c *counted) awaitDone(t testing.TB) {
	t.Helper()
	testenv.Eventually(t, "the sensor ends", func() bool {
		select {
		case <-c.Done():
			return true
		default:
			return false
		}
	})
}

func awaitHealth(t testing.TB, health func() *contracts.PluginHealth, state, problem string) {
	t.Helper()
	testenv.Eventually(t, state+": "+problem, func() bool {
		now := health()
		return now.State == state && strings.Contains(now.Problem, problem)
	})
}

func TestAFiniteSensorEnds(t *testing.T) {
	t.Parallel()
	s := startCounted(t, fixture("sensor"), false, map[string]any{"count": 3000})
	s.awaitDone(t)
	if s.count.Load() != 3000 || s.disorder.Load() || s.Err() != nil || s.Health().State != contracts.StateDone {
		t.Errorf("%d observations, disorder %v, error %v, health %v", s.count.Load(), s.disorder.Load(), s.Err(), s.Health())
	}
	testenv.Eventually(t, "its process is released", func() bool { return s.Health().Pid == 0 })
}

func TestTheHostsDeadlineIsNoFaultOfTheSensor(t *testing.T) {
	t.Parallel()
	// This deadline has passed but ends nothing, as in the moment before its timer fires.
	ctx := &overdue{Context: t.Context()}
	device := filepath.Join(t.TempDir(), "device")
	var count atomic.Int64
	s, err := StartSensor(ctx, config.Sensor{Command: fixture("sensor"), Options: map[string]any{"device": device}}, false, func(*contracts.Observation) { count.Add(1) })
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	awaitHealth(t, s.Health, contracts.StateDown, "plug it in")
	ctx.passed.Store(true)
	testenv.Write(t, device, "")
	testenv.Eventually(t, "an observation", func() bool { return count.Load() > 0 })
}

type overdue struct {
	context.Context
	passed atomic.Bool
}

func (o *overdue) Deadline() (time.Time, bool) { return time.Unix(0, 0), o.passed.Load() }

func TestAMissingDeviceIsRetried(t *testing.T) {
	t.Parallel()
	device := filepath.Join(t.TempDir(), "device")
	s := startCounted(t, fixture("sensor"), false, map[string]any{"device": device})
	awaitHealth(t, s.Health, contracts.StateDown, "plug it in")
	testenv.Write(t, device, "")
	s.awaitMore(t)
}

func TestOnTheStreamClockAFailureIsFinal(t *testing.T) {
	t.Parallel()
	s := startCounted(t, fixture("sensor"), true, map[string]any{"device": filepath.Join(t.TempDir(), "absent")})
	s.awaitDone(t)
	if s.Err() == nil || !strings.Contains(s.Err().Error(), "plug it in") || s.Health().State != contracts.StateDown {
		t.Errorf("error %v, health %v", s.Err(), s.Health())
	}
}

func TestOnTheStreamClockNoInputIsDropped(t *testing.T) {
	t.Parallel()
	s := startCounted(t, fixture("sensor"), true, map[string]any{"echo": true})
	const inputs = 3 * InputQueue
	for i := range inputs {
		s.Send(&contracts.SensorInput{Observation: &contracts.Observation{T: new(float64(i))}})
	}
	s.Send(&contracts.SensorInput{Observation: &contracts.Observation{End: true}})
	s.awaitDone(t)
	if s.count.Load() != inputs || s.disorder.Load() || s.Dropped() != 0 || !s.Needs().Speech {
		t.Errorf("%d came back, disorder %v, %d dropped, needs %v", s.count.Load(), s.disorder.Load(), s.Dropped(), s.Needs())
	}
}

func TestASensorsProblemsShowInItsHealth(t *testing.T) {
	t.Parallel()
	s := startCounted(t, fixture("sensor"), false, map[string]any{"echo": true})
	tell := func(what string) { s.Send(&contracts.SensorInput{Observation: &contracts.Observation{Source: what}}) }
	tell("complain")
	awaitHealth(t, s.Health, contracts.StateDegraded, "too dark")
	tell("relent")
	awaitHealth(t, s.Health, contracts.StateOK, "")
	tell("panic")
	testenv.Eventually(t, "a second run", func() bool { return s.Health().Restarts > 0 })
	awaitHealth(t, s.Health, contracts.StateOK, "")
}
