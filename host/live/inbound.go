package live

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/parley/parley/bus/mqtt"
	"github.com/parley/parley/host/config"
	"github.com/parley/parley/host/intake"
	"github.com/parley/parley/host/intake/mqttsensor"
	"github.com/parley/parley/host/live/feed"
)

// splitSensors tells the plugins from the mqtt sensors. A config with no sensors at all has one of those.
func splitSensors(sensors []config.Sensor) (plugins []config.Sensor, listeners []feed.Listener, err error) {
	if len(sensors) == 0 {
		sensors = []config.Sensor{{Name: mqttsensor.Name, Plugin: mqttsensor.Name}}
	}
	for _, sensor := range sensors {
		if sensor.Plugin != mqttsensor.Name {
			plugins = append(plugins, sensor)
			continue
		}
		options, err := sensor.Launch().OptionsJSON()
		if err != nil {
			return nil, nil, err
		}
		decoder, err := mqttsensor.Plugin().Configure(options)
		if err != nil {
			return nil, nil, sensor.Launch().Blame(err)
		}
		listeners = append(listeners, feed.Listener{Sensor: sensor, Decoder: decoder.(*mqttsensor.Sensor)})
	}
	return plugins, listeners, nil
}

// inbound is the one connection that all rooms' mqtt sensors listen on.
type inbound struct {
	*mqtt.Client
	listeners []feed.Listener
	ownRoom   string
	// find gives a room's feed and tally, or nils for a room that this host does not take.
	find func(room string) (*feed.Feed, *intake.Tally)
}

// listen connects, and fails only on a wrong login: a broker that is away may come back.
func (h *Host) listen(listeners []feed.Listener, anyRoom bool, find func(string) (*feed.Feed, *intake.Tally)) error {
	in := &inbound{listeners: listeners, ownRoom: h.config.Room, find: find}
	var decoders []*mqttsensor.Sensor
	for _, listener := range listeners {
		decoders = append(decoders, listener.Decoder)
	}
	room := h.config.Room
	if anyRoom {
		room = "+"
	}
	in.Client = mqtt.Connect(h.Broker, mqtt.Options{
		Filters: mqttsensor.Subscriptions(decoders, room), OnMessage: in.post, OnOversize: in.refuse,
		OnBreak: func(cause error) {
			_, tally := find(in.ownRoom)
			tally.Drop("broker_connections", 1, cause.Error())
		},
	})
	h.inbound = in
	h.onStop(in.Close)
	err := in.FirstTry(h.ctx)
	if errors.Is(err, mqtt.ErrLogin) {
		return err
	}
	if err != nil {
		slog.Warn("waiting for the broker", "problem", err)
	}
	return nil
}

// route calls take for the first listener that reads a topic, if its room is one of this host's.
func (in *inbound) route(topic string, take func(listener int, to *feed.Feed, tally *intake.Tally)) {
	var room string
	listener := slices.IndexFunc(in.listeners, func(l feed.Listener) (reads bool) {
		room, reads = l.Decoder.Room(topic)
		return reads
	})
	if listener < 0 {
		return
	}
	if room == "" {
		room = in.ownRoom
	}
	if to, tally := in.find(room); to != nil {
		take(listener, to, tally)
	}
}

func (in *inbound) post(topic string, payload []byte) {
	in.route(topic, func(listener int, to *feed.Feed, _ *intake.Tally) { to.Post(listener, topic, payload) })
}

func (in *inbound) refuse(topic string, size int) {
	in.route(topic, func(listener int, _ *feed.Feed, tally *intake.Tally) {
		tally.Bad(in.listeners[listener].Name, fmt.Errorf("%.200s: a message of %d bytes is over the limit of %d; send fewer lines in each", topic, size, mqtt.MaxMessage))
	})
}

func (h *Host) inboundProblem() error {
	if h.inbound == nil {
		return nil
	}
	return h.inbound.Problem()
}
