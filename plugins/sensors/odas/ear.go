package odas

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/plugins/sensors/internal/reading"
)

const (
	// blockSeconds is how long activity is averaged, as it flickers from hop to hop.
	blockSeconds = 0.048
	maxSources   = 32
	// maxSine is that of 80°: above it, a source is overhead and its azimuth means little.
	maxSine = 0.985
)

// message is what ODAS sends for each hop. Its first timeStamp is 1.
type message struct {
	TimeStamp *int64   `json:"timeStamp"`
	Sources   []source `json:"src"`
}

// source is a slot of the tracker. An ID of 0 marks an empty one.
type source struct {
	ID       uint64   `json:"id"`
	X        *float64 `json:"x"`
	Y        *float64 `json:"y"`
	Z        *float64 `json:"z"`
	Activity *float64 `json:"activity"`
}

func (m message) check() error {
	const maxTimeStamp = 1 << 36
	if m.TimeStamp == nil || *m.TimeStamp < 0 || *m.TimeStamp > maxTimeStamp {
		return errors.New("a message from ODAS needs a timeStamp that counts hops")
	}
	if len(m.Sources) > maxSources {
		return fmt.Errorf("a message has more than %d sources", maxSources)
	}
	for _, s := range m.Sources {
		if s.Activity == nil {
			return errors.New("a source has no activity: send sst.tracked here, not ssl.potential")
		}
		for _, value := range []*float64{s.X, s.Y, s.Z, s.Activity} {
			if value == nil || math.Abs(*value) > 1.01 {
				return errors.New("a source's x, y, z or activity is missing or beyond 1")
			}
		}
	}
	return nil
}

// ear gathers hops into blocks, and says of each whether there is sound and where from.
type ear struct {
	options Options
	// hop is in seconds.
	hop           float64
	start, latest float64
	hops          int
	heard         []heard
	active        bool
}

// heard sums one source over a block. The direction is weighted by activity, as a track outlives its sound.
type heard struct {
	id        uint64
	activity  float64
	direction r3.Vec
}

func newEar(options Options) *ear {
	return &ear{options: options, hop: float64(options.Hop) / float64(options.Rate)}
}

func (e *ear) hear(t float64, sources []source) (observations []*contracts.Observation) {
	if e.hops > 0 && t-e.start >= blockSeconds-e.hop/2 || e.hops >= 1024 {
		observations = e.closeBlock()
	}
	if e.hops == 0 {
		e.start = t
	}
	e.hops, e.latest = e.hops+1, t
	for _, s := range sources {
		if s.ID == 0 {
			continue
		}
		i := slices.IndexFunc(e.heard, func(h heard) bool { return h.id == s.ID })
		if i < 0 {
			if len(e.heard) == maxSources {
				continue
			}
			i, e.heard = len(e.heard), append(e.heard, heard{id: s.ID})
		}
		e.heard[i].activity += *s.Activity
		e.heard[i].direction = r3.Add(e.heard[i].direction, r3.Scale(*s.Activity, r3.Vec{X: *s.X, Y: *s.Y, Z: *s.Z}))
	}
	return observations
}

func (e *ear) closeBlock() (observations []*contracts.Observation) {
	threshold := e.options.Threshold
	if e.active {
		threshold /= 2
	}
	slices.SortStableFunc(e.heard, func(a, b heard) int { return cmp.Compare(b.activity, a.activity) })
	active := len(e.heard) > 0 && e.mean(e.heard[0]) >= threshold
	observations = e.turn(active, e.start)
	block := &contracts.Observation{T: reading.Round((e.start+e.latest)/2, 6)}
	if active {
		block.Sound = e.sound()
	}
	e.hops, e.heard = 0, e.heard[:0]
	return append(observations, block)
}

func (e *ear) mean(h heard) float64 { return h.activity / float64(e.hops) }

func (e *ear) sound() *contracts.Sound {
	level := slices.DeleteFunc(e.heard, func(h heard) bool { return math.Abs(h.direction.Z) >= maxSine*r3.Norm(h.direction) })
	if len(level) == 0 || e.mean(level[0]) < e.options.Threshold/2 {
		return nil
	}
	sound := &contracts.Sound{Azimuth: reading.Azimuth(level[0].direction), Strength: reading.Fraction(e.mean(level[0]))}
	if len(level) > 1 && e.mean(level[1]) >= e.options.Threshold {
		sound.SecondAzimuth, sound.SecondStrength = reading.Azimuth(level[1].direction), reading.Fraction(e.mean(level[1]))
	}
	return sound
}

func (e *ear) turn(active bool, t float64) []*contracts.Observation {
	changed := active != e.active
	e.active = active
	if !changed || !e.options.Speech {
		return nil
	}
	return []*contracts.Observation{{T: reading.Round(t, 6), Speech: &contracts.Speech{Active: &active}}}
}

// finish ends the speech that a lost connection would leave open.
func (e *ear) finish() (observations []*contracts.Observation) {
	if e.hops > 0 {
		observations = e.closeBlock()
	}
	return append(observations, e.turn(false, e.latest)...)
}
