// Package live is the running host: sensors, rooms and classifiers joined by the bus, and events out over MQTT.
package live

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/parley/parley/bus"
	"github.com/parley/parley/bus/mqtt"
	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/classify"
	"github.com/parley/parley/host/config"
	"github.com/parley/parley/host/engine"
	"github.com/parley/parley/host/live/intake"
)

// Tap watches a host's rooms. It is called from each room's goroutine, and must neither block nor change what it is given.
type Tap interface {
	Scene(*contracts.Scene)
	// Idle comes in place of Scene before a room's first observation, and after an end.
	Idle(room string)
	Judged(*contracts.Window, []*contracts.Verdict)
	Event(*contracts.Event)
	Status(*contracts.Status)
}

// Options are what a host is given beside its config.
type Options struct {
	Taps []Tap
	// Observed sees each observation that a room takes, under the same rules as a Tap.
	Observed func(*contracts.Observation)
	// Dashboard is served at dashboard.listen, if both are set.
	Dashboard http.Handler
}

// Addresses are where a host listens, with the ports that it got. Those that are off are empty.
type Addresses struct {
	// Broker is how to reach the MQTT broker, embedded or not.
	Broker                             mqtt.Broker
	Websocket, Bus, Dashboard, Metrics string
}

// Host is one process's share of a deployment.
type Host struct {
	Addresses
	config  *config.Config
	options Options
	wall    intake.Wall
	bus     *bus.Bus
	metrics *metrics
	peers   peers
	others  otherHosts
	// id and started tell this host from others on the broker.
	id      string
	started float64
	// engine is what every room's engine starts from.
	engine engine.Config

	// Each of these is nil where the process has no use for it.
	classifiers *classify.Set
	dispatcher  *classify.Dispatcher
	subscriber  *mqtt.Client
	rooms       *rooms
	sensorNode  *sensorNode
	// strays listens for observations that no host takes.
	strays *mqtt.Client

	// ctx ends when the host is told to stop.
	ctx context.Context
	// undo holds what stops each part, in the order that they started.
	undo []func()
}

// Start runs a host until ctx ends or its sensors finish. Call Wait.
func Start(ctx context.Context, cfg *config.Config, options Options) (*Host, error) {
	if err := cfg.Validate(); err != nil {
		return nil, err
	}
	if cfg.Clock == config.ClockStream && cfg.Bus.Runs(config.RoleSensors) != cfg.Bus.Runs(config.RoleEngine) {
		return nil, errors.New("clock: stream needs the sensors and the engine in one process: NATS cannot hold a sensor back")
	}
	h := &Host{config: cfg, options: options, ctx: ctx, id: newID()}
	h.started = h.wall.Now().Seconds()
	h.metrics = newMetrics(h)
	steps := []func() error{h.joinBus, h.startClassifiers}
	if cfg.Bus.Runs(config.RoleEngine) {
		steps = append(steps, h.startBroker, h.startRooms)
	} else if cfg.Bus.Runs(config.RoleSensors) {
		steps = append(steps, h.startSensorNode)
	}
	for _, step := range append(steps, h.startReports, h.serveHTTP) {
		if err := step(); err != nil {
			h.stop()
			return nil, cmp.Or(ctx.Err(), err)
		}
	}
	if !h.streamClock() {
		h.background(fitThreads)
	}
	slog.Info("running", "room", cfg.Room, "clock", cfg.Clock)
	return h, nil
}

// Wait blocks until the host's context ends or its sensors have finished, and then stops the host.
func (h *Host) Wait() error {
	defer h.stop()
	switch {
	case h.sensorNode != nil:
		return h.sensorNode.wait()
	case h.rooms != nil:
		return h.rooms.wait()
	}
	<-h.ctx.Done()
	return nil
}

func newID() string { return strings.ToLower(rand.Text()[:8]) }

func (h *Host) onStop(undo func()) { h.undo = append(h.undo, undo) }

func (h *Host) stop() {
	for _, undo := range slices.Backward(h.undo) {
		undo()
	}
}

// background runs work until the host stops, and waits for it then.
func (h *Host) background(work func(ctx context.Context)) {
	ctx, cancel := context.WithCancel(context.Background())
	var working sync.WaitGroup
	working.Go(func() { work(ctx) })
	h.onStop(func() {
		cancel()
		working.Wait()
	})
}

func (h *Host) streamClock() bool { return h.config.Clock == config.ClockStream }
