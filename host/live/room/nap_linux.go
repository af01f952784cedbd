package room

import (
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// timerSlack is how late a Go timer can be on Linux, where an idle runtime sleeps in whole milliseconds.
const timerSlack = time.Millisecond

// napping lets one room at a time nap, since a nap keeps a thread from other work.
var napping sync.Mutex

func nap(span time.Duration) {
	if !napping.TryLock() {
		time.Sleep(span)
		return
	}
	defer napping.Unlock()
	sleep := unix.NsecToTimespec(span.Nanoseconds())
	_ = unix.Nanosleep(&sleep, nil) // After an interruption the alarm is set again.
}
