package world

import "slices"

// noiseChance is the chance of a noise after a stretch of speech. Those that find a silence make 5% of utterances.
const noiseChance = 0.053

// maybeNoise plans a cough or a clatter for a silence to come.
func (w *World) maybeNoise() {
	if w.sensing.typed || !w.luck.happens(noiseChance) {
		return
	}
	var try func()
	try = func() {
		recent := w.truth[len(w.truth)-1].End > w.now-600*ms
		if recent || slices.ContainsFunc(w.people, func(a *actor) bool { return a.turn != nil }) {
			w.after(w.luck.span(0.2, 1), try)
			return
		}
		by := pick(w.luck, w.people)
		if w.luck.happens(0.5) {
			by = w.soundSource()
		}
		w.sound(&turn{by: by, kind: kindNoise}, w.luck.span(0.15, 0.7))
	}
	w.after(w.luck.span(0.6, 3), try)
}

// soundSource is something that makes sound, somewhere in the room.
func (w *World) soundSource() *actor {
	return &actor{spot: spot{}.toward("", w.luck.between(-180, 180), w.luck.between(2, 4), 0), voice: newVoice(w.luck, false)}
}

// sound starts a turn of one stretch with no words.
func (w *World) sound(t *turn, length moment) {
	s := &stretch{turn: t, start: w.now, end: w.now + length}
	s.tune = newTune(w.luck, s)
	t.stretches, t.by.turn = []*stretch{s}, t
	w.startSound(s)
	w.at(s.end, func() {
		if t.by.sounding == s {
			w.stopSound(s)
		}
	})
}

// switchOnTelevision adds a voice that talks in spells and heeds nobody.
func (w *World) switchOnTelevision() {
	set := w.soundSource()
	set.voice.levelDB -= 5
	var broadcast func()
	broadcast = func() {
		t := &turn{by: set, kind: kindNoise}
		t.setText(w.conversations[0].phrase("broadcast", set))
		w.utter(t)
		rest := w.luck.span(0.2, 1.2)
		if w.luck.happens(0.2) {
			rest = w.luck.span(30, 90)
		}
		w.at(t.end()+rest, broadcast)
	}
	w.after(w.luck.span(0, 40), broadcast)
}
