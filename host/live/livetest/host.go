// Package livetest runs real hosts, brokers and subscribers for tests.
package livetest

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/parley/parley/bus/mqtt"
	"github.com/parley/parley/contracts/testenv"
)

// Patience is how long a test waits for anything, on however loaded a machine.
const Patience = 60 * time.Second

// Eventually waits for a condition, and fails the test if it never holds.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// Output collects what a process writes. It is safe for concurrent use.
type Output struct {
	mu      sync.Mutex
	written bytes.Buffer
}

func (o *Output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.written.Write(data)
}

func (o *Output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.written.String()
}

// Host is a parley process, which is stopped when the test ends.
type Host struct {
	*exec.Cmd
	// Folder holds its config and is where it runs. Temp is its TMPDIR.
	Folder, Temp string
	Out, Log     Output

	t      testing.TB
	exited chan struct{}
	err    error
}

// Prepare makes a parley command with a config, and logs in JSON. Its Cmd may be adjusted before Launch.
func Prepare(t testing.TB, config string, args ...string) *Host {
	t.Helper()
	temp, err := os.MkdirTemp("", "p") // Short, as plugins' sockets go there.
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(temp) })
	h := &Host{t: t, Folder: t.TempDir(), Temp: temp, exited: make(chan struct{})}
	if err := os.WriteFile(filepath.Join(h.Folder, "parley.yaml"), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	h.Cmd = exec.Command(testenv.Parley(t), append(args, "-c", "parley.yaml")...)
	h.Dir, h.Stdout, h.Stderr, h.WaitDelay = h.Folder, &h.Out, &h.Log, Patience
	h.Env = append(os.Environ(), "TMPDIR="+temp, "PARLEY_LOG_FORMAT=json")
	return h
}

// Launch starts the process.
func (h *Host) Launch() *Host {
	h.t.Helper()
	if err := h.Start(); err != nil {
		h.t.Fatal(err)
	}
	go func() {
		h.err = h.Cmd.Wait()
		close(h.exited)
	}()
	h.t.Cleanup(func() {
		_ = h.Stop() // A test that cares has asked already.
		if h.t.Failed() {
			h.t.Logf("the log of %v:\n%.6000s", h.Args[1:], h.Log.String())
		}
	})
	return h
}

// Run starts parley run, and waits until it takes observations. Give each listener port 0.
func Run(t testing.TB, config string, args ...string) *Host {
	t.Helper()
	h := Prepare(t, config, append([]string{"run"}, args...)...).Launch()
	h.Logged("running")
	return h
}

// Logged waits for a log line, and returns the address in it, if any.
func (h *Host) Logged(message string) (address string) {
	h.t.Helper()
	Eventually(h.t, "the log to say: "+message, func() bool {
		alive := h.Alive()
		for line := range bytes.Lines([]byte(h.Log.String())) {
			var entry struct{ Msg, Address string }
			if json.Unmarshal(line, &entry) == nil && entry.Msg == message {
				address = entry.Address
				return true
			}
		}
		if !alive {
			h.t.Fatalf("parley ended before it logged %q: %v", message, h.err)
		}
		return false
	})
	return address
}

// Broker is the host's embedded broker.
func (h *Host) Broker() mqtt.Broker {
	return mqtt.Broker{URL: "tcp://" + h.Logged("the MQTT broker is listening")}
}

// Alive says whether the process still runs.
func (h *Host) Alive() bool {
	select {
	case <-h.exited:
		return false
	default:
		return true
	}
}

// Wait returns how the process ended.
func (h *Host) Wait() error {
	h.t.Helper()
	select {
	case <-h.exited:
	case <-time.After(Patience):
		_ = h.Process.Signal(syscall.SIGQUIT) // Its stacks go to the log.
		<-h.exited
		h.t.Errorf("parley hung:\n%s", h.Log.String())
	}
	return h.err
}

// Stop asks the process to end, and waits.
func (h *Host) Stop() error {
	h.t.Helper()
	_ = h.Process.Signal(syscall.SIGTERM) // It may have ended.
	return h.Wait()
}
