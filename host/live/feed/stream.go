package feed

import (
	"errors"
	"time"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/intake"
)

const (
	// lookahead is how many observations a dependent sensor may be given beyond those that it has answered.
	lookahead = 1 << 15
	// dependentPatience is how long a dependent sensor may hold the room up without a word.
	dependentPatience = 2 * time.Minute
)

var errNoTime = errors.New("t is missing, and clock: stream needs it")

// runStream merges in two steps. The first joins the independent sensors and passes their voice on. The second,
// which trails it, joins in what the dependent ones made of that. In one step, each would wait for the other.
func (f *Feed) runStream() {
	var independent, dependent []*intake.Lane
	for _, s := range f.plugins() {
		if s.dependent() {
			s.lane = make(chan intake.Sensed, lookahead)
			dependent = append(dependent, &intake.Lane{Observations: s.lane, Patience: dependentPatience})
		} else {
			s.lane = make(chan intake.Sensed, MaxBatch)
			independent = append(independent, &intake.Lane{Observations: s.lane})
		}
		f.running.Go(func() {
			defer close(s.lane)
			if <-s.plugin.Done(); s.plugin.Err() != nil {
				f.failure.CompareAndSwap(nil, new(s.plugin.Err()))
				f.cancel()
			}
		})
	}
	if f.mailbox != nil {
		independent = append(independent, f.mailLane())
	}
	alone := len(independent) == 1 && len(dependent) == 0
	merged := f.mergeIndependent(independent, alone, len(dependent) > 0)
	if len(dependent) > 0 {
		merged = f.mergeDependent(merged, dependent)
	}
	f.running.Go(func() {
		defer close(f.done)
		f.deliverStream(merged)
	})
}

func (f *Feed) enqueue(s *sensor, o *contracts.Observation) {
	if o.T == nil {
		f.config.Tally.Bad(s.Name, errNoTime)
		return
	}
	s.meter.count(1, 0)
	f.sign(s, o)
	f.send(s.lane, intake.Sensed{Sensor: s.index, Observation: o})
}

func (f *Feed) send(lane chan<- intake.Sensed, sensed intake.Sensed) {
	select {
	case lane <- sensed:
	case <-f.ctx.Done():
	}
}

// mailLane carries all the listeners, in order of arrival. Beside plugins it finishes at its first end.
// Without them it stays open for one stream after another.
func (f *Feed) mailLane() *intake.Lane {
	lane := make(chan intake.Sensed, MaxBatch)
	for _, s := range f.sensors[len(f.plugins()):] {
		s.lane = lane
	}
	f.running.Go(func() {
		open := true
		f.readMail(func(s *sensor, batch []*contracts.Observation, _ contracts.Time) {
			for _, o := range batch {
				if !open {
					return
				}
				last := o.End && len(f.plugins()) > 0
				if f.enqueue(s, o); last {
					open = false
					close(lane)
				}
			}
		})
	})
	return &intake.Lane{Observations: lane}
}

func (f *Feed) mergeIndependent(lanes []*intake.Lane, alone, trailed bool) <-chan intake.Sensed {
	merged := make(chan intake.Sensed, MaxBatch)
	if trailed {
		merged = make(chan intake.Sensed, lookahead)
	}
	f.running.Go(func() {
		var last contracts.Time
		intake.Merge(f.ctx, lanes, func(sensed intake.Sensed) {
			sensed.End, last = sensed.End && alone, sensed.Arrival()
			f.share(sensed.Observation)
			f.send(merged, sensed)
		})
		close(merged)
		f.endDependents(last)
	})
	return merged
}

func (f *Feed) mergeDependent(independent <-chan intake.Sensed, lanes []*intake.Lane) <-chan intake.Sensed {
	merged := make(chan intake.Sensed, MaxBatch)
	f.running.Go(func() {
		defer close(merged)
		intake.Merge(f.ctx, append([]*intake.Lane{{Observations: independent}}, lanes...), func(sensed intake.Sensed) {
			if sensed.End = false; !f.sensors[sensed.Sensor].dependent() || !intake.IsTick(sensed.Observation) {
				f.send(merged, sensed)
			}
		})
	})
	return merged
}

func (f *Feed) deliverStream(merged <-chan intake.Sensed) {
	var batch []intake.Sensed
	for sensed := range merged {
		if batch = f.place(batch, sensed); sensed.End {
			f.frames = intake.Frames{}
		}
		if len(batch) >= MaxBatch || (len(batch) > 0 && len(merged) == 0) {
			f.config.Deliver(batch)
			batch = nil
		}
	}
}
