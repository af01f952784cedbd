package voices

import (
	"math"

	"github.com/parley/parley/plugins/internal/dsp"
)

// Spans of speech, in samples.
const (
	// step is how often speech that goes on is looked at.
	step = 16 * dsp.Block
	// Less than shortest says nothing of its speaker, and less than leastToFound makes no new one.
	shortest, leastToFound = 6 * dsp.Block, 28 * dsp.Block
	// A silence of turnGap ends a turn. Within one, the last leastToChange or more may prove to be another speaker's.
	turnGap, leastToChange = 24 * dsp.Block, 8 * dsp.Block
)

// A turn's end is another speaker's if its score with what came before is under changeScore, or if it fits
// another track better by changeMargin. A pause makes a change likelier: one of turnGap moves both by pauseWeight.
const changeScore, changeMargin, pauseWeight = 0.55, 0.12, 0.12

// Report says whose voice it is since the start of a turn.
type Report struct {
	Track string
	// Person is set for an enrolled voice.
	Person     string
	Confidence float64
	// Start counts blocks from the start of the sound.
	Start int
}

// Tracker follows who speaks at one microphone.
type Tracker struct {
	encoder  *Encoder
	speakers speakers

	// recent holds the latest samples, speech or not, and blocks counts all.
	recent dsp.History
	blocks int
	open   bool
	// heardTo is the block up to which speech has gone into the turn.
	heardTo int
	turn    turn
}

// turn is speech that is taken to be one speaker's.
type turn struct {
	start int
	// speech is its last window, without the pauses.
	speech []float32
	// marks are its latest states, oldest first.
	marks []mark
	// founded is set once the turn has made a new track.
	founded *track
}

// mark is a turn as it stood after so many samples.
type mark struct {
	samples int
	windows mean
	// next is the block at which the speech went on, after a pause of so many samples.
	next, pause int
}

func (t *turn) last() mark {
	if len(t.marks) == 0 {
		return mark{}
	}
	return t.marks[len(t.marks)-1]
}

// NewTracker starts with the enrolled voices. Its tracks' ids begin with a prefix.
func NewTracker(encoder *Encoder, enrolled []Voiceprint, prefix string) *Tracker {
	k := &Tracker{encoder: encoder, speakers: speakers{prefix: prefix}, recent: make(dsp.History, window)}
	for _, voiceprint := range enrolled {
		t := k.speakers.add()
		t.person, t.turns = voiceprint.Person, mean{embedding(voiceprint.Embedding), enrolledTurns}
	}
	return k
}

// Hear takes the next block, or none at the end of the sound, and whether speech goes on. A start or stop happened ago blocks before this one's end.
// There is a report at each stop and every half second of speech, once a speaker is known.
func (k *Tracker) Hear(block []float32, open bool, ago int) (*Report, error) {
	k.recent.Push(block)
	k.blocks += len(block) / dsp.Block
	changed := open != k.open
	switch k.open = open; {
	case changed && open:
		k.resume(k.blocks - ago)
	case changed:
		return k.look(k.blocks - ago)
	case open && (k.blocks-k.heardTo)*dsp.Block >= step:
		return k.look(k.blocks)
	}
	return nil, nil
}

func (k *Tracker) resume(at int) {
	if len(k.turn.marks) == 0 || (at-k.heardTo)*dsp.Block >= turnGap {
		k.finish(k.turn.last())
		k.turn = turn{start: at}
	} else {
		last := &k.turn.marks[len(k.turn.marks)-1]
		last.next, last.pause = at, (at-k.heardTo)*dsp.Block
	}
	k.heardTo = at
}

// finish learns from the turn as it stood at a mark.
func (k *Tracker) finish(end mark) {
	switch e := &end.windows.embedding; {
	case k.turn.founded != nil:
		k.speakers.learn(e, match{track: k.turn.founded, score: 1})
	case end.samples >= leastToFound:
		k.speakers.learn(e, k.speakers.nearest(e, end.samples))
	}
}

// look adds the speech up to a block to the turn, and says whose that is.
func (k *Tracker) look(to int) (*Report, error) {
	t, now := &k.turn, k.turn.last()
	if to > k.heardTo {
		added := k.recent[window-(k.blocks-k.heardTo)*dsp.Block : window-(k.blocks-to)*dsp.Block]
		t.speech = append(t.speech[max(0, len(t.speech)+len(added)-window):], added...)
		now.samples, now.next, now.pause, k.heardTo = now.samples+len(added), to, 0, to
		if err := k.embed(&now); err != nil {
			return nil, err
		}
		t.marks = append(t.marks[max(0, len(t.marks)-window/shortest):], now)
	}
	if now.samples < shortest {
		return nil, nil
	}
	best := k.speakers.nearest(&now.windows.embedding, now.samples)
	// While the speech goes on, it costs little to wait for a whole window.
	if t.founded == nil && (now.samples >= window || !k.open && now.samples >= leastToFound) {
		t.founded = k.speakers.found(&now.windows.embedding, now.samples, best)
	}
	if t.founded != nil {
		best = match{track: t.founded, confidence: 0.9}
	}
	if best.track == nil {
		return nil, nil
	}
	return &Report{best.id, best.person, best.confidence, t.start}, nil
}

// embed brings a mark's windows up to date. If another speaker has taken over, that starts a new turn.
func (k *Tracker) embed(now *mark) error {
	t := &k.turn
	if now.samples < shortest {
		return nil
	}
	lengths := []int{len(t.speech)}
	before, mayChange := t.boundary(now.samples)
	if mayChange {
		lengths = append(lengths, now.samples-before.samples)
	}
	embeddings, err := k.encoder.embed(t.speech, lengths...)
	if err != nil {
		return err
	}
	if mayChange && k.differs(before, embeddings[1], lengths[1]) {
		k.finish(before)
		*t = turn{start: before.next, speech: t.speech[len(t.speech)-lengths[1]:]}
		now.samples, now.windows = lengths[1], mean{*embeddings[1], 1}
		return nil
	}
	if t.last().samples < window-step/2 {
		now.windows = mean{} // The new window holds nearly all that the earlier ones did.
	}
	now.windows.add(embeddings[0], math.MaxInt)
	return nil
}

// boundary is where another speaker is likeliest to have begun: at the longest pause, or else a second ago.
func (t *turn) boundary(samples int) (best mark, ok bool) {
	for _, m := range t.marks {
		since := samples - m.samples
		possible := m.samples >= leastToChange && since <= window
		if possible && (m.pause > best.pause && since >= leastToChange || best.pause == 0 && since >= 2*step) {
			best, ok = m, true
		}
	}
	return best, ok
}

func (k *Tracker) differs(before mark, ending *embedding, samples int) bool {
	prior := pauseWeight * float64(before.pause) / turnGap
	if before.windows.dot(ending)+allowance(samples)+allowance(before.samples) < changeScore+prior {
		return true
	}
	earlier, later := k.speakers.nearest(&before.windows.embedding, before.samples), k.speakers.nearest(ending, samples)
	if k.turn.founded != nil {
		earlier = match{track: k.turn.founded, score: 1}
	}
	if earlier.track == later.track || min(earlier.score, later.score) < sureScore-prior {
		return false
	}
	return later.track.score(ending)-max(earlier.track.score(ending), before.windows.dot(ending)) > changeMargin-prior
}
