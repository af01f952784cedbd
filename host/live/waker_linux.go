package live

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// waker makes a Go timer punctual. On Linux an idle runtime sleeps in whole milliseconds, unless a file that it polls
// becomes ready, and a timerfd does so on time. Nothing needs to read it. Where none can be made, timers are that late.
type waker struct {
	fd   int
	file *os.File
}

func newWaker() waker {
	fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	if err != nil {
		return waker{}
	}
	return waker{fd, os.NewFile(uintptr(fd), "timerfd")}
}

func (w waker) wakeIn(span time.Duration) {
	if w.file != nil && span > 0 {
		_ = unix.TimerfdSettime(w.fd, 0, &unix.ItimerSpec{Value: unix.NsecToTimespec(span.Nanoseconds())}, nil)
	}
}

func (w waker) close() {
	if w.file != nil {
		w.file.Close()
	}
}
