package live

import (
	"time"

	"github.com/parley/parley/contracts"
)

// alarm rings when the engine is due, or before.
type alarm struct {
	timer *time.Timer
	waker waker
	due   contracts.Time
}

func newAlarm() *alarm {
	a := &alarm{timer: time.NewTimer(0), waker: newWaker(), due: contracts.Never}
	a.timer.Stop()
	return a
}

// ring is followed by reset.
func (a *alarm) ring() <-chan time.Time { return a.timer.C }

func (a *alarm) reset() { a.due = contracts.Never }

// set leaves an earlier alarm as it is. Each frame puts off someone's leaving, and ringing for nothing now and then is cheaper.
func (a *alarm) set(due contracts.Time, now func() contracts.Time) {
	if due < a.due {
		left := (due - now()).Duration()
		a.due = due
		a.timer.Reset(left)
		a.waker.wakeIn(left)
	}
}

func (a *alarm) close() {
	a.timer.Stop()
	a.waker.close()
}
