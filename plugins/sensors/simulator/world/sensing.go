package world

import (
	"cmp"
	"slices"
)

// The kinds of sensing.
const (
	// FarField is an array, a camera and a recogniser, at the standard difficulty.
	FarField = "far-field"
	// Headsets is attributed speech and words, with gaze targets and nods.
	Headsets = "headsets"
	// Typed is text chat with gaze targets.
	Typed = "typed"
	// Varied draws one of those for each seed, better or worse than the standard, with sensors absent or failing.
	Varied = "varied"
)

// Sensings lists the kinds of sensing.
var Sensings = []string{FarField, Headsets, Typed, Varied}

// Senses lists what a simulation can do without.
var Senses = []string{"direction", "prosody", "faces", "gaze", "words"}

// sensing says which sensors there are and how they err.
type sensing struct {
	attributed, typed                                bool
	direction, prosody, faces, gaze, gestures, words bool

	directionNoise, outliers float64
	directionLag             moment
	// headShare is the part of the gaze angle that the head turns.
	headShare float64
	// yawNoise is drawn anew for each frame, while yawDrift changes over seconds.
	yawNoise, yawDrift float64
	idleMouth          float64
	facesLost          float64
	renumberEvery      moment
	wordLag            moment
	wordErrors         float64
	// wordByWord recognisers give each word as it comes, and the others a stretch at a time.
	wordByWord bool
	punctuated bool
	// unscored recognisers give no confidence.
	unscored bool
	// outages is the share of the time that the array's direction, or the camera, is down.
	outages    float64
	television bool
	// echo lets the microphone hear the agents.
	echo bool
	// A terseAgent reports only when it speaks. The others add text, addressees and prompt, first or last.
	terseAgent, agentTellsLast bool
	// A muteAgent reports nothing at all.
	muteAgent bool
	// unplaced leaves the seating plan out, where no sensor needs one.
	unplaced bool
}

// standard is the standard difficulty. Results are comparable only as long as it stays as it is.
var standard = sensing{
	direction: true, prosody: true, faces: true, words: true,
	directionNoise: 8, outliers: 0.1, directionLag: 200 * ms,
	headShare: 0.6, yawNoise: 10, idleMouth: 0.15, facesLost: 0.1, renumberEvery: 30 * second,
	wordLag: 700 * ms, wordErrors: 0.2,
}

func chooseSensing(options Options) (sensing, error) {
	luck := newChance(options.Seed, "sensing")
	s, kind := standard, cmp.Or(options.Sensing, FarField)
	s.wordByWord = luck.happens(0.5)
	varied := kind == Varied
	if varied {
		kind = pick(luck, []string{FarField, FarField, FarField, FarField, FarField, Headsets, Headsets, Headsets, Headsets, Headsets, Headsets, Typed})
	}
	switch kind {
	case FarField:
	case Headsets, Typed:
		s.attributed, s.gaze, s.direction, s.faces = true, true, false, false
		s.typed = kind == Typed
		s.gestures, s.prosody = !s.typed, !s.typed
	default:
		return s, unknown("sensing", kind, Sensings)
	}
	if varied {
		s.vary(luck)
	}
	for _, sense := range options.Without {
		i := slices.Index(Senses, sense)
		if i < 0 {
			return s, unknown("sense", sense, Senses)
		}
		*[]*bool{&s.direction, &s.prosody, &s.faces, &s.gaze, &s.words}[i] = false
	}
	if options.ExactWords {
		s.wordErrors = 0
	}
	return s, nil
}

func (s *sensing) vary(luck chance) {
	s.directionNoise, s.outliers, s.directionLag = luck.between(3, 14), luck.between(0.02, 0.2), luck.span(0.05, 0.3)
	s.headShare, s.yawNoise, s.yawDrift = luck.between(0.45, 0.8), luck.between(3, 12), luck.between(0, 8)
	s.idleMouth, s.facesLost = luck.between(0.05, 0.25), luck.between(0.02, 0.25)
	s.wordLag, s.wordErrors = luck.span(0.2, 1), luck.between(0, 0.3)
	if s.attributed && luck.happens(0.4) {
		s.wordLag, s.wordErrors = 0, luck.between(0, 0.05)
	}
	s.punctuated, s.unscored = !s.wordByWord && luck.happens(0.5), luck.happens(0.5)
	s.terseAgent, s.agentTellsLast = luck.happens(0.15), luck.happens(0.35)
	s.muteAgent = luck.happens(0.1)
	if luck.happens(0.2) {
		s.outages = 0.15
	}
	s.words = s.typed || luck.happens(0.85)
	if !s.attributed {
		s.direction, s.faces, s.prosody = luck.happens(0.75), luck.happens(0.75), luck.happens(0.9)
		s.television, s.echo = luck.happens(0.12), !s.muteAgent && luck.happens(0.1)
		return
	}
	s.gaze, s.gestures, s.prosody = luck.happens(0.75), s.gestures && luck.happens(0.5), s.prosody && luck.happens(0.5)
	s.faces = !s.gaze && !s.typed && luck.happens(0.4)
	s.unplaced = !s.faces && luck.happens(0.5)
}
