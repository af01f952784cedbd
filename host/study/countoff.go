package study

import "sync"

// CountOff shows the progress of work that has so many parts. Any goroutine may call one, when a part is finished.
func CountOff(title string, parts int) (one, done func()) {
	advance, done := step(title)
	var lock sync.Mutex
	finished := 0
	return func() {
		lock.Lock()
		defer lock.Unlock()
		finished++
		advance(float64(finished) / float64(parts))
	}, done
}
