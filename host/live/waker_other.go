//go:build !linux

package live

import "time"

// waker has nothing to do where Go's timers are punctual.
type waker struct{}

func newWaker() waker              { return waker{} }
func (waker) wakeIn(time.Duration) {}
func (waker) close()               {}
