package intake

import (
	"log/slog"
	"maps"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/parley/parley/contracts"
)

// Tally counts what a room dropped or refused, and logs a sample of it. It is safe for concurrent use.
type Tally struct {
	room string
	logs *rate.Limiter

	mu      sync.Mutex
	dropped map[string]float64
	bad     float64
	lastBad string
}

// NewTally starts a room's counts at zero.
func NewTally(room string) *Tally {
	return &Tally{room: room, logs: rate.NewLimiter(rate.Every(10*time.Second), 5), dropped: map[string]float64{}}
}

// Drop counts things that were lost. The cause is a key in the status; the detail is for the log.
func (t *Tally) Drop(cause string, count int, detail string) {
	t.mu.Lock()
	t.dropped[cause] += float64(count)
	t.mu.Unlock()
	if t.logs.Allow() {
		slog.Warn("dropped", "room", t.room, "cause", cause, "detail", detail)
	}
}

// Bad counts a malformed observation.
func (t *Tally) Bad(sensor string, cause error) {
	why := strings.ToValidUTF8(sensor+": "+cause.Error(), "")
	t.mu.Lock()
	t.bad, t.lastBad = t.bad+1, why
	t.mu.Unlock()
	if t.logs.Allow() {
		slog.Warn("bad observation", "room", t.room, "problem", why)
	}
}

// Status is a status that holds the counts.
func (t *Tally) Status() *contracts.Status {
	t.mu.Lock()
	defer t.mu.Unlock()
	return &contracts.Status{
		Online: true, Contract: contracts.Version, Room: t.room,
		Dropped: maps.Clone(t.dropped), BadObservations: t.bad, LastBadObservation: t.lastBad,
	}
}
