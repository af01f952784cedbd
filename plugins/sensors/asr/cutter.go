package asr

import (
	"maps"
	"slices"
	"strconv"

	"github.com/parley/parley/contracts"
)

const (
	// preRoll is the sound before the reported start, which holds a soft first consonant.
	preRoll = 300 * contracts.Millisecond
	// Past longSpeech a stretch ends at the first breath, and at maxSpeech wherever it is. Whisper takes 30 s.
	longSpeech = 10 * contracts.Second
	breath     = 100 * contracts.Millisecond
	maxSpeech  = 25 * contracts.Second
	// tail is how much of a pause a draft includes, for a soft last consonant. micarray needs as long to report the pause.
	tail = 90 * contracts.Millisecond
	// maxVoices is how many people's sound is followed.
	maxVoices = 64
)

// cutter cuts each person's sound into stretches of speech. The person of a far-field microphone is "".
type cutter struct {
	pause          contracts.Time
	opened, closed func(*stretch)

	tapes map[string]*tape
	open  map[string]*speaker
	count int
	// The latest stretch to end. The next must not hear its last word again.
	cutPerson string
	cutAt     contracts.Time
}

type speaker struct {
	*stretch
	// stop is Never while the person speaks.
	stop contracts.Time
}

// tape gives a person's own microphone, or else the room's.
func (c *cutter) tape(person string) *tape {
	if own := c.tapes[person]; own != nil {
		return own
	}
	return c.tapes[""]
}

func (c *cutter) take(o *contracts.Observation) {
	now := o.Time()
	c.advance(now)
	switch {
	case o.Audio != nil:
		c.record(o)
	case o.Speech != nil && o.Speech.Active != nil:
		switch person, s := o.Speech.Person, c.open[o.Speech.Person]; {
		case s == nil && *o.Speech.Active:
			c.begin(person, now, now-min(preRoll, c.pause))
		case s != nil && *o.Speech.Active:
			s.stop = contracts.Never
			s.resume()
		case s != nil:
			s.stop = min(s.stop, now)
		}
	}
	for person, s := range c.open {
		if c.tape(person).end-tail >= s.stop {
			s.pause()
		}
	}
}

func (c *cutter) record(o *contracts.Observation) {
	t := c.tapes[o.Audio.Person]
	if t == nil && len(c.tapes) < maxVoices {
		t = &tape{source: o.Source}
		c.tapes[o.Audio.Person] = t
	}
	if t == nil || !t.record(o) {
		return
	}
	for person, s := range c.open {
		if c.tape(person) == t {
			s.add(o.Audio.Pcm, min(s.stop, t.end))
		}
	}
}

func (c *cutter) begin(person string, start, from contracts.Time) {
	t := c.tape(person)
	if t == nil || len(c.open) >= maxVoices {
		return
	}
	if c.cutPerson == person {
		from = max(from, c.cutAt)
	}
	c.count++
	s := newStretch(strconv.FormatInt(int64(start/contracts.Millisecond), 36)+"-"+strconv.Itoa(c.count), person, start)
	s.add(t.since(from), t.end)
	c.open[person] = &speaker{s, contracts.Never}
	c.opened(s)
}

func (c *cutter) advance(now contracts.Time) {
	for _, person := range slices.Sorted(maps.Keys(c.open)) {
		s, pause := c.open[person], c.pause
		if now-s.start > longSpeech {
			pause = min(pause, breath)
		}
		if now < s.stop+pause && now-s.start < maxSpeech {
			continue
		}
		c.end(s, now)
		if s.stop == contracts.Never {
			c.begin(person, now, c.tape(person).end)
		}
	}
}

func (c *cutter) end(s *speaker, now contracts.Time) {
	delete(c.open, s.person)
	c.cutPerson, c.cutAt = s.person, min(s.stop, c.tape(s.person).end)
	s.end(min(s.stop, now), now)
	c.closed(s.stretch)
}

// flush ends every stretch where its sound ends.
func (c *cutter) flush(now contracts.Time) {
	for _, person := range slices.Sorted(maps.Keys(c.open)) {
		c.end(c.open[person], max(now, c.tape(person).end))
	}
}
