package asr

import (
	"context"
	"io"
	"slices"
	"sync"

	"gonum.org/v1/gonum/stat"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/plugins/sensors/internal/reading"
)

// stretch is one person's speech between pauses. Reading it gives its sound as that arrives.
type stretch struct {
	id, person string
	start      contracts.Time
	// names are those in the room when it began.
	names []string
	// ended is closed when all of the sound is in, and answered when the final words are out.
	ended, answered chan struct{}
	changed         chan struct{}

	mu   sync.Mutex
	pcm  []byte
	read int
	// draft is set in a pause, and once the stretch has ended.
	draft *draft
	// latest is where the speech has got to, and closedAt is when it was known to be over.
	latest, closedAt contracts.Time
}

func newStretch(id, person string, start contracts.Time) *stretch {
	return &stretch{
		id: id, person: person, start: start, latest: start,
		ended: make(chan struct{}), answered: make(chan struct{}), changed: make(chan struct{}, 1),
	}
}

func (s *stretch) add(pcm []byte, latest contracts.Time) {
	s.mu.Lock()
	s.pcm, s.latest = append(s.pcm, pcm...), max(s.start, latest)
	s.mu.Unlock()
	s.wake()
}

func (s *stretch) wake() {
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

// draft is a stretch's sound up to a pause. If speech goes on it is withdrawn; if not, it is all that there is to hear.
type draft struct {
	pcm []byte
	// valid ends when it is withdrawn.
	valid    context.Context
	withdraw context.CancelFunc
}

func (s *stretch) pause() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.draft == nil {
		s.draft = &draft{pcm: slices.Clip(s.pcm)}
		s.draft.valid, s.draft.withdraw = context.WithCancel(context.Background())
		s.wake()
	}
}

func (s *stretch) resume() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.draft != nil {
		s.draft.withdraw()
		s.draft = nil
	}
}

// nextDraft waits for a pause, or the end.
func (s *stretch) nextDraft() *draft {
	for {
		s.mu.Lock()
		d := s.draft
		s.mu.Unlock()
		if d != nil {
			return d
		}
		<-s.changed
	}
}

func (s *stretch) end(stop, now contracts.Time) {
	s.pause()
	s.mu.Lock()
	s.latest, s.closedAt = max(s.start, stop), now
	s.mu.Unlock()
	close(s.ended)
}

func (s *stretch) Read(buffer []byte) (int, error) {
	for ended := false; ; {
		s.mu.Lock()
		n := copy(buffer, s.pcm[s.read:])
		s.read += n
		s.mu.Unlock()
		if n > 0 || len(buffer) == 0 {
			return n, nil
		}
		if ended {
			return 0, io.EOF
		}
		select {
		case <-s.changed:
		case <-s.ended:
			ended = true
		}
	}
}

// words dates a text to the stretch so far. It also gives when the stretch was known to be over.
func (s *stretch) words(text string, final bool) (observation *contracts.Observation, closedAt contracts.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return &contracts.Observation{
		T:     new(s.latest.Seconds()),
		Words: &contracts.Words{Id: s.id, Person: s.person, Start: new(s.start.Seconds()), Text: text, Final: &final},
	}, s.closedAt
}

// final is words for a finished transcript.
func (s *stretch) final(heard transcript) (observation *contracts.Observation, closedAt contracts.Time) {
	observation, closedAt = s.words(tidy(heard.text), true)
	if len(heard.confidences) > 0 {
		observation.Words.Confidence = reading.Fraction(stat.Mean(heard.confidences, nil))
	}
	return observation, closedAt
}

// tape is the last few seconds of one microphone, kept because speech is reported after it has begun.
type tape struct {
	source string
	pcm    []byte
	end    contracts.Time
}

const (
	bytesASecond = 2 * contracts.AudioRate
	tapeBytes    = 3 * bytesASecond
)

func span(pcm []byte) contracts.Time {
	return contracts.Time(len(pcm)) * contracts.Second / bytesASecond
}

// record reports whether it took the sound. Of two sensors that hear the same person, it keeps to one while that lasts.
func (t *tape) record(o *contracts.Observation) bool {
	resumed := o.Time() > t.end+contracts.Second
	if o.Source != t.source && !resumed {
		return false
	}
	if resumed {
		t.pcm = nil
	}
	t.pcm = append(t.pcm[max(0, len(t.pcm)-tapeBytes):], o.Audio.Pcm...)
	t.source, t.end = o.Source, o.Time()+span(o.Audio.Pcm)
	return true
}

func (t *tape) since(from contracts.Time) []byte {
	samples := int(max(0, min(t.end-from, span(t.pcm))) * contracts.AudioRate / contracts.Second)
	return slices.Clip(t.pcm[len(t.pcm)-2*samples:])
}
