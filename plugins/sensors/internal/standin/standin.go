// Package standin plays ODAS, OpenFace and rosbridge in tests, from their published formats.
// Each cuts its output into pieces that take no notice of where messages begin and end.
package standin

import (
	"math/rand/v2"
	"net"
	"testing"
	"time"
)

const patience = 60 * time.Second

// chopper splits and glues what is written to it.
type chopper struct {
	t       testing.TB
	send    func([]byte) error
	random  *rand.Rand
	pending []byte
}

func newChopper(t testing.TB, send func([]byte) error) *chopper {
	return &chopper{t: t, send: send, random: rand.New(rand.NewPCG(1, 2))}
}

func (c *chopper) Write(text []byte) (int, error) {
	c.pending = append(c.pending, text...)
	for size := 1 + c.random.IntN(1500); size <= len(c.pending); size = 1 + c.random.IntN(1500) {
		c.sendFirst(size)
	}
	return len(text), nil
}

// Flush sends what is held back.
func (c *chopper) Flush() {
	if len(c.pending) > 0 {
		c.sendFirst(len(c.pending))
	}
}

func (c *chopper) sendFirst(size int) {
	if err := c.send(c.pending[:size]); err != nil {
		c.t.Errorf("a stand-in could not send: %v", err)
	}
	c.pending = c.pending[size:]
}

// FreeAddress is a loopback address on which nothing listens.
func FreeAddress(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

// Await waits for a condition, and fails the test if it never holds.
func Await(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting for %s", what)
		}
	}
}
