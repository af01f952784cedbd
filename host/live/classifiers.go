package live

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/config"
	"github.com/parley/parley/host/engine"
	"github.com/parley/parley/host/live/judging"
	"github.com/parley/parley/host/models"
	"github.com/parley/parley/host/panel"
)

// classifiers is the panel as a host uses it: run here, or only known here and run by workers elsewhere.
type classifiers struct {
	// panel is nil where they run elsewhere.
	panel  *panel.Panel
	seats  []judging.Classifier
	court  *judging.Court
	engine engine.Config
}

func (h *Host) startClassifiers() error {
	here := h.config.Bus.Runs(config.RoleClassifiers)
	if !here && !h.config.Bus.Runs(config.RoleEngine) {
		return nil
	}
	set, err := models.Open(h.config.Models)
	if err != nil {
		return err
	}
	// They outlive the signal to stop, for the rooms' last judgements.
	running, err := panel.Start(context.WithoutCancel(h.ctx), h.config, set)
	if err != nil {
		return err
	}
	c := &classifiers{engine: running.EngineConfig("", "")}
	for _, member := range running.Members() {
		seat := judging.Classifier{Name: member.Name, Deadline: member.Deadline}
		seat.Model = fmt.Sprintf("%.8x", sha256.Sum256([]byte(member.Name+"/"+member.Digest())))
		if h.streamClock() {
			seat = seat.Awaited()
		}
		if here {
			seat.Judge = member.Judge
		}
		c.seats = append(c.seats, seat)
	}
	if here {
		c.panel = running
		h.onStop(running.Close)
		err = h.serveClassifiers(c.seats)
	} else {
		running.Close() // They were started only to say what they need of the engine.
	}
	c.court, h.classifiers = judging.NewCourt(h.bus, c.seats), c
	h.onStop(c.court.Close)
	return err
}

func (h *Host) serveClassifiers(seats []judging.Classifier) error {
	for _, seat := range seats {
		stop, err := judging.Serve(h.bus, seat)
		if err != nil {
			return err
		}
		h.onStop(stop)
	}
	return nil
}

// classifierHealth is the state of each classifier as this host's rooms find it.
func (h *Host) classifierHealth() []*contracts.PluginHealth {
	c := h.classifiers
	if c == nil {
		return nil
	}
	all := make([]*contracts.PluginHealth, len(c.seats))
	for i, seat := range c.seats {
		var health *contracts.PluginHealth
		if c.panel != nil {
			health = c.panel.Members()[i].Health()
		} else {
			health = h.peers.worker(seat)
		}
		missed, skipped := c.court.Record(seat.Name)
		if h.config.Bus.Runs(config.RoleEngine) {
			health.Missed = float64(missed)
		}
		if skipped && health.State == contracts.StateOK {
			health.State = contracts.StateDegraded
			health.Problem = fmt.Sprintf("it missed its deadline of %s, and is skipped until it keeps it", seat.Deadline)
		}
		all[i] = health
	}
	return all
}

// modelAdvice names the streams that a user's models rely on and never get. The built-in ones do without any.
func (h *Host) modelAdvice() string {
	if c := h.classifiers; c != nil && c.panel != nil && h.config.Models != "" {
		return c.panel.Problem()
	}
	return ""
}
