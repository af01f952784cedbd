package contracts

import (
	"math"
	"time"
)

// Time is a moment or a span on a room's clock, in microseconds.
type Time int64

// Spans on a room's clock.
const (
	Millisecond Time = 1000
	Second      Time = 1000 * Millisecond
)

// Never is later than every valid time, and leaves room to add spans to it.
const Never Time = math.MaxInt64 / 4

// FromSeconds converts the seconds that messages carry.
func FromSeconds(seconds float64) Time { return Time(math.Round(seconds * 1e6)) }

// FromDuration converts a configured span.
func FromDuration(d time.Duration) Time { return Time(d.Microseconds()) }

// Seconds converts to the seconds that messages carry.
func (t Time) Seconds() float64 { return float64(t) / 1e6 }

// Duration converts a span for timers.
func (t Time) Duration() time.Duration { return time.Duration(t) * time.Microsecond }

// Time is when the observed thing happened.
func (o *Observation) Time() Time { return FromSeconds(o.GetT()) }

// Arrival is when the engine gets the observation.
func (o *Observation) Arrival() Time {
	if o.At == nil {
		return o.Time()
	}
	return max(o.Time(), FromSeconds(*o.At))
}
