package live

import (
	"context"
	"os"
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

// A host that has used over busyShare of a core in one loadSpan runs on all cores for the next busyFor. So does one that
// is busyDelay behind, as when other programs leave one thread less than that share.
const (
	loadSpan  = 250 * time.Millisecond
	busyShare = 0.5
	busyDelay = 25 * time.Millisecond
	busyFor   = 2 * time.Second
)

// fitThreads runs Go code on one thread while that is enough, until ctx ends. Each message passes through several
// goroutines, and waking a second thread for every one of them adds a quarter to the host's CPU time.
func fitThreads(ctx context.Context) {
	if os.Getenv("GOMAXPROCS") != "" {
		return
	}
	defer runtime.SetDefaultGOMAXPROCS()
	var busyAt time.Time
	for ticks, before, single := time.Tick(loadSpan), cpuTime(), false; ; {
		select {
		case due := <-ticks:
			if time.Since(due) > busyDelay {
				busyAt = time.Now()
			}
		case <-ctx.Done():
			return
		}
		used := cpuTime() - before
		if before += used; used.Seconds() > busyShare*loadSpan.Seconds() {
			busyAt = time.Now()
		}
		if idle := time.Since(busyAt) > busyFor; idle && !single {
			runtime.GOMAXPROCS(1)
			single = true
		} else if !idle && single {
			runtime.SetDefaultGOMAXPROCS()
			single = false
		}
	}
}

func cpuTime() time.Duration {
	var used unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &used) // Linux always has this clock.
	return time.Duration(used.Nano())
}
