package asr

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/contracts/jsonl"
	"github.com/parley/parley/plugins/sdk"
	"github.com/parley/parley/plugins/sensors/internal/reading"
)

const (
	// maxWaiting is how many of a person's stretches wait for the recogniser. One more pushes the oldest out.
	maxWaiting = 4
	// Live, open stretches end when no input has come for this long.
	inputPatience = 2 * time.Second
	// On the stream clock, sound comes faster than it was spoken and nothing may be lost, so the time-out is longer.
	streamPatience = 10
	tickEvery      = 50 * contracts.Millisecond
)

// run is one Run of the sensor. Its loop cuts the input, and a worker for each person transcribes.
type run struct {
	*sensor
	host    sdk.Host
	health  *health
	workers sync.WaitGroup

	mu sync.Mutex
	// queues holds the waiting stretches of each person who has a worker.
	queues map[string][]*stretch
}

func (s *sensor) Run(ctx context.Context, host sdk.Host) error {
	r := &run{sensor: s, host: host, health: newHealth(host, s.recogniser), queues: map[string][]*stretch{}}
	ctx, stop := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	defer watcher.Wait()
	defer stop()
	watcher.Go(func() { r.health.watch(ctx) })

	cutter := &cutter{pause: s.pause, tapes: map[string]*tape{}, open: map[string]*speaker{}}
	cutter.opened = func(st *stretch) { r.enqueue(ctx, st) }
	cutter.closed = func(st *stretch) {
		if host.StreamClock() {
			<-st.answered
		}
	}
	now, err := r.follow(ctx, cutter)
	if err != nil {
		stop()
	}
	cutter.flush(now)
	r.workers.Wait()
	return err
}

// follow feeds the cutter until the input ends, and returns the time that it got to.
func (r *run) follow(ctx context.Context, cutter *cutter) (now contracts.Time, err error) {
	var ticked contracts.Time
	for err == nil {
		var quiet <-chan time.Time
		if !r.host.StreamClock() && len(cutter.open) > 0 {
			quiet = time.After(inputPatience)
		}
		select {
		case <-ctx.Done():
			err = ctx.Err()
		case <-quiet:
			cutter.flush(now)
		case input, more := <-r.host.Inputs():
			o := input.GetObservation()
			if !more || o.GetEnd() {
				return now, nil
			}
			if o == nil {
				continue
			}
			now = o.Time()
			cutter.take(o)
			if o.Audio != nil {
				r.health.setDeaf(nil)
			} else if o.Speech != nil && len(cutter.tapes) == 0 {
				r.health.setDeaf(errDeaf)
			}
			if r.host.StreamClock() && now >= ticked+tickEvery {
				ticked, err = now, r.host.Emit(&contracts.Observation{T: o.T})
			}
		}
	}
	return now, err
}

func (r *run) enqueue(ctx context.Context, s *stretch) {
	r.mu.Lock()
	defer r.mu.Unlock()
	queue, working := r.queues[s.person]
	if len(queue) == maxWaiting {
		queue = queue[1:]
		r.health.dropped()
	}
	r.queues[s.person] = append(queue, s)
	if !working {
		r.workers.Go(func() {
			for s := r.next(s.person); s != nil; s = r.next(s.person) {
				r.answer(ctx, s)
			}
		})
	}
}

func (r *run) next(person string) *stretch {
	r.mu.Lock()
	defer r.mu.Unlock()
	queue := r.queues[person]
	if len(queue) == 0 {
		delete(r.queues, person)
		return nil
	}
	r.queues[person] = queue[1:]
	return queue[0]
}

// answer emits a stretch's final words. Empty ones say that there were none, so that the engine stops waiting.
// A recogniser that fails has not said that: its last guess stands, or nothing.
func (r *run) answer(ctx context.Context, s *stretch) {
	defer close(s.answered)
	guessed := ""
	heard, err := r.transcribe(ctx, s, func(text string) {
		// The stream clock gets no partial words, as their timing would differ from run to run.
		if text = tidy(text); text != guessed && text != "" && !r.host.StreamClock() {
			guessed = text
			words, _ := s.words(text, false)
			_ = r.host.Emit(words) // A host that has gone ends Run through its context.
		}
	})
	if ctx.Err() != nil {
		return
	}
	r.health.transcribed(ctx, err)
	if err != nil {
		if heard = (transcript{text: guessed}); guessed == "" {
			return
		}
	}
	<-s.ended
	words, closedAt := s.words(tidy(heard.text), true)
	if len(heard.confidences) > 0 {
		words.Words.Confidence = reading.Fraction(stat.Mean(heard.confidences, nil))
	}
	if r.host.StreamClock() && closedAt > words.Time() {
		words.At = new(closedAt.Seconds())
	}
	_ = r.host.Emit(words)
}

var errSlow = errors.New("the recogniser did not answer in time: use a faster model, or raise `timeout`")

func (r *run) transcribe(ctx context.Context, s *stretch, guess func(text string)) (transcript, error) {
	<-r.health.probed
	timeout := r.timeout
	if r.host.StreamClock() {
		timeout *= streamPatience
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		<-s.ended
		select {
		case <-time.After(timeout):
			cancel(errSlow)
		case <-ctx.Done():
		}
	}()
	heard, err := r.recogniser.transcribe(ctx, s, guess)
	if err != nil {
		err = fmt.Errorf("speech was not transcribed: %w", cmp.Or(context.Cause(ctx), err))
	}
	return heard, err
}

func tidy(text string) string {
	text = strings.Join(strings.Fields(text), " ")
	return strings.ToValidUTF8(text[:min(len(text), jsonl.MaxText)], "")
}
