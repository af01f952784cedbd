package room

import (
	"time"

	"golang.org/x/sys/unix"
)

// timerSlack is how late a Go timer can be on Linux, where an idle runtime sleeps in whole milliseconds.
const timerSlack = time.Millisecond

func nap(span time.Duration) {
	sleep := unix.NsecToTimespec(span.Nanoseconds())
	_ = unix.Nanosleep(&sleep, nil) // After an interruption the alarm is set again.
}
