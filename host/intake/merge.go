package intake

import (
	"context"
	"time"

	"github.com/parley/parley/contracts"
)

// Sensed is an observation, and which sensor it came from.
type Sensed struct {
	Sensor int
	*contracts.Observation
}

// Lane is one input of a merge. It is closed when its sensor has finished.
type Lane struct {
	Observations <-chan Sensed
	// Patience, unless zero, is how long the merge waits for the lane. It then goes on without, until the lane ticks.
	Patience time.Duration

	head    Sensed
	closed  bool
	lagging bool
}

// Merge yields the lanes' observations by time of arrival, the earlier lane first in a tie, until all are closed or ctx ends.
// Its order does not depend on how fast each lane fills.
func Merge(ctx context.Context, lanes []*Lane, yield func(Sensed)) {
	for ctx.Err() == nil {
		var first *Lane
		for _, lane := range lanes {
			lane.fill(ctx, !lane.lagging)
			if lane.head.Observation != nil && (first == nil || lane.head.Arrival() < first.head.Arrival()) {
				first = lane
			}
		}
		if first != nil {
			yield(first.head)
			first.head = Sensed{}
			continue
		}
		open := false
		for _, lane := range lanes {
			lane.lagging, open = false, open || !lane.closed
		}
		if !open {
			return
		}
	}
}

func (l *Lane) fill(ctx context.Context, wait bool) {
	if l.closed || l.head.Observation != nil {
		return
	}
	select {
	case next, open := <-l.Observations:
		l.take(next, open)
		return
	default:
	}
	if !wait {
		return
	}
	var impatient <-chan time.Time
	if l.Patience > 0 {
		impatient = time.After(l.Patience)
	}
	select {
	case next, open := <-l.Observations:
		l.take(next, open)
	case <-impatient:
		l.lagging = true
	case <-ctx.Done():
	}
}

func (l *Lane) take(next Sensed, open bool) {
	l.head, l.closed = next, !open
	l.lagging = l.lagging && open && !IsTick(next.Observation)
}

// IsTick says whether an observation only moves the clock.
func IsTick(o *contracts.Observation) bool {
	return !o.End && o.Face == nil && o.Sound == nil && o.Audio == nil && o.Speech == nil && o.Words == nil && o.Gaze == nil &&
		o.Pose == nil && o.Presence == nil && o.Gesture == nil && o.Agent == nil && o.Signal == nil && o.Opening == nil && o.Miss == nil
}
