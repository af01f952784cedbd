//go:build !linux

package room

import "time"

const timerSlack = 0

func nap(time.Duration) {}
