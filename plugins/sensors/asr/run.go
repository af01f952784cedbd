package asr

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
	"google.golang.org/protobuf/proto"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/contracts/jsonl"
	"github.com/parley/parley/plugins/sdk"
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
	// names are those in the room. Only the loop touches them.
	names []string

	mu sync.Mutex
	// queues holds the waiting stretches of each person who has a worker.
	queues map[string][]*stretch
	// languages holds what is known of the language that each person speaks.
	languages map[string]languageOdds
}

func (s *sensor) Run(ctx context.Context, host sdk.Host) error {
	s = s.available()
	r := &run{sensor: s, host: host, health: newHealth(host, s.recogniser), queues: map[string][]*stretch{}, languages: map[string]languageOdds{}}
	if model, ok := s.recogniser.(*whisper); ok {
		defer model.close()
	}
	ctx, stop := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	defer watcher.Wait()
	defer stop()
	watcher.Go(func() { r.health.watch(ctx) })

	cutter := &cutter{pause: s.pause, tapes: map[string]*tape{}, open: map[string]*speaker{}}
	cutter.opened = func(st *stretch) {
		st.names = r.names
		r.enqueue(ctx, st)
	}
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
				r.names = namesOf(input.GetMembers())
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

// namesOf lists the agents' names first, as only so many fit in a hint.
func namesOf(members []*contracts.Member) (names []string) {
	const maxNames, maxBytes = 24, 40
	for _, agents := range []bool{true, false} {
		for _, member := range members {
			for _, name := range member.Names {
				// A recogniser spells a name as the hint does, so a name in lower case would lose its capital.
				name = cases.Title(language.Und, cases.NoLower).String(tidy(name))
				if member.Agent == agents && name != "" && len(name) <= maxBytes && len(names) < maxNames && !slices.Contains(names, name) {
					names = append(names, name)
				}
			}
		}
	}
	return names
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
	var sent *contracts.Observation
	// Live, the words so far go out as soon as a pause has let them be heard. If speech goes on, the next replace them.
	drafted := func(heard transcript) {
		if words, _ := s.final(heard); words.Words.Text != "" && !r.host.StreamClock() {
			sent, guessed = proto.CloneOf(words), words.Words.Text
			_ = r.host.Emit(words)
		}
	}
	heard, err := r.transcribe(ctx, s, drafted, func(text string) {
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
	words, closedAt := s.final(heard)
	if proto.Equal(words, sent) {
		return
	}
	if r.host.StreamClock() && closedAt > words.Time() {
		words.At = new(closedAt.Seconds())
	}
	_ = r.host.Emit(words)
}

var errSlow = errors.New("the recogniser did not answer in time: use a faster model, or raise `timeout`")

func (r *run) transcribe(ctx context.Context, s *stretch, drafted func(transcript), guess func(text string)) (heard transcript, err error) {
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
	r.mu.Lock()
	speech := request{sound: s, names: s.names, languages: r.languages[s.person], guess: guess}
	r.mu.Unlock()
	if r.early {
		heard, err = r.transcribeEarly(ctx, s, speech, drafted)
	} else {
		heard, err = r.recogniser.transcribe(ctx, speech)
	}
	if heard.languages != nil {
		r.noteLanguages(s.person, heard.languages)
	}
	if err != nil {
		err = fmt.Errorf("speech was not transcribed: %w", cmp.Or(context.Cause(ctx), err))
	}
	return heard, err
}

// transcribeEarly starts at each pause, and keeps the result of the one that ends the stretch.
func (r *run) transcribeEarly(ctx context.Context, s *stretch, speech request, drafted func(transcript)) (transcript, error) {
	for {
		draft := s.nextDraft()
		attempt, cancel := context.WithCancel(ctx)
		context.AfterFunc(draft.valid, cancel)
		speech.sound = bytes.NewReader(draft.pcm)
		heard, err := r.recogniser.transcribe(attempt, speech)
		if cancel(); err == nil && draft.valid.Err() == nil {
			drafted(heard)
		}
		select {
		case <-s.ended:
		case <-draft.valid.Done():
		}
		if draft.valid.Err() == nil {
			return heard, err
		}
	}
}

func (r *run) noteLanguages(person string, odds languageOdds) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.languages) > maxVoices {
		clear(r.languages)
	}
	r.languages[person] = odds
}

func tidy(text string) string {
	text = strings.Join(strings.Fields(text), " ")
	return strings.ToValidUTF8(text[:min(len(text), jsonl.MaxText)], "")
}
