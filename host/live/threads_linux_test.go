package live

import (
	"context"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/plugins/sdk/testenv"
)

func TestABusyHostGetsItsThreadsBack(t *testing.T) {
	t.Setenv("GOMAXPROCS", "")
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	runtime.SetDefaultGOMAXPROCS()
	all := runtime.GOMAXPROCS(0)
	var running sync.WaitGroup
	defer running.Wait()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	running.Go(func() { fitThreads(ctx) })
	testenv.Eventually(t, "one thread", func() bool { return runtime.GOMAXPROCS(0) == 1 })
	for range 8 {
		running.Go(func() {
			for ctx.Err() == nil {
				runtime.KeepAlive(time.Now())
			}
		})
	}
	testenv.Eventually(t, "all threads", func() bool { return runtime.GOMAXPROCS(0) == all })
}

func TestAnAlarmRingsForTheEarliestTimeAndCanBeSetAgain(t *testing.T) {
	a := newAlarm()
	defer a.close()
	now := func() contracts.Time { return 0 }
	for range 2 {
		for _, due := range []contracts.Time{3600 * contracts.Second, contracts.Millisecond, contracts.Never} {
			a.set(due, now)
		}
		select {
		case <-a.ring():
			a.reset()
		case <-time.After(testenv.Patience):
			t.Fatal("it did not ring")
		}
	}
}
