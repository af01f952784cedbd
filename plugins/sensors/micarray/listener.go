package micarray

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/plugins/internal/audio"
	"github.com/parley/parley/plugins/internal/dsp"
	"github.com/parley/parley/plugins/internal/pretrained"
	"github.com/parley/parley/plugins/sdk"
	"github.com/parley/parley/plugins/sensors/internal/reading"
	"github.com/parley/parley/plugins/sensors/micarray/internal/echo"
	"github.com/parley/parley/plugins/sensors/micarray/internal/voices"
)

const (
	blockSpan = dsp.Block * contracts.Second / contracts.AudioRate
	// blocksASound makes 15.6 sound observations a second.
	blocksASound = 2
	// A microphone of an array is dead once it has missed this many blocks that another heard.
	deadBlocks = 30
)

// listener turns an input's blocks into observations, on a clock that counts its samples.
type listener struct {
	host   sdk.Host
	wiring wiring
	voices []*voice
	// locator is set for an array, and crosstalk for headsets.
	locator   *Locator
	crosstalk *Crosstalk
	// reference and canceller are set where echo is cancelled. held has an array's blocks that the canceller has yet to give back.
	reference *reference
	canceller *echo.Canceller
	held      [][][]float32
	echoFree  bool
	// speakers is set where the room's voices are told apart.
	speakers *voices.Tracker
	encoder  *voices.Encoder

	blocks int
	mics   [][]float32
	mixer  mixer
	missed []int
	// degraded is a problem that lasts for as long as the listener does.
	degraded          error
	deadMic, reported error
	waiting           []*contracts.Observation
}

// voice is one channel that speech is found in: a person's, or the room's.
type voice struct {
	person   string
	detector Detector
	gate     Gate
	recent   dsp.History
	pitch    dsp.Pitch
}

func newListener(layout layout, wiring wiring, o options, host sdk.Host) (*listener, error) {
	count := len(wiring.mics)
	l := &listener{host: host, wiring: wiring, mics: make([][]float32, count), missed: make([]int, count)}
	people := []string{""}
	if len(layout.headsets) > 0 {
		people, l.crosstalk = layout.headsets, NewCrosstalk(count)
	}
	if layout.array != nil {
		l.locator = NewLocator(layout.array)
	}
	for _, person := range people {
		opened, err := l.openDetector(o.Detector)
		if err != nil {
			return nil, err
		}
		l.voices = append(l.voices, &voice{person: person, detector: opened, recent: make(dsp.History, dsp.PitchSamples)})
	}
	if o.Voices && l.crosstalk == nil {
		l.degraded = errors.Join(l.degraded, l.openSpeakers(o.Enrolled))
	}
	l.reported = l.degraded
	host.Report(l.degraded)
	return l, nil
}

func (l *listener) openDetector(choice string) (Detector, error) {
	if choice == "harmonic" {
		return NewHarmonic(), nil
	}
	silero, err := NewSilero()
	switch {
	case err == nil || choice == "silero":
		return silero, err
	case !errors.Is(err, pretrained.ErrNotInstalled):
		l.degraded = fmt.Errorf("finding speech without Silero: %w", err)
	case len(l.voices) == 0:
		slog.Info("finding speech without Silero, which is more accurate", "why", err)
	}
	return NewHarmonic(), nil
}

func (l *listener) close() {
	if l.encoder != nil {
		l.encoder.Close()
	}
}

// time is the moment some blocks before the end of the latest.
func (l *listener) time(ago int) contracts.Time { return contracts.Time(l.blocks-ago) * blockSpan }

func (l *listener) observe(ago int, observation *contracts.Observation) {
	observation.T = new(l.time(ago).Seconds())
	l.waiting = append(l.waiting, observation)
}

// hear takes the input's next block.
func (l *listener) hear(block [][]float32) error {
	if l.wiring.rotation != nil {
		block = l.wiring.rotation.apply(block)
	}
	for m, channel := range l.wiring.mics {
		l.mics[m] = block[channel]
	}
	if l.locator != nil {
		l.checkMics()
	}
	room := block[l.wiring.voice]
	if l.wiring.mixed {
		room = l.mixer.mix(l.mics)
	}
	var err error
	if l.canceller == nil {
		err = l.analyse(l.mics, echo.Block{Samples: room})
	} else {
		err = l.cancel(block, room)
	}
	l.report()
	// Waking the host costs as much as the analysis, so audio alone waits for the next block.
	if err != nil || !slices.ContainsFunc(l.waiting, func(o *contracts.Observation) bool { return o.Audio == nil }) {
		return err
	}
	return l.emit(l.time(MaxLag))
}

func (l *listener) analyse(mics [][]float32, room echo.Block) error {
	l.blocks++
	l.echoFree = room.EchoFree
	if l.locator != nil {
		l.locator.Hear(mics, room.Echoed)
	}
	if l.crosstalk == nil {
		return l.follow(l.voices[0], room.Samples, true)
	}
	for i, own := range l.crosstalk.Own(mics) {
		if err := l.follow(l.voices[i], mics[i], own); err != nil {
			return err
		}
	}
	return nil
}

// report shows the worst problem in the status.
func (l *listener) report() {
	problem := l.deadMic
	if l.reference != nil {
		problem = cmp.Or(problem, l.reference.problem)
	}
	if problem = cmp.Or(problem, l.degraded); !errors.Is(problem, l.reported) {
		l.reported = problem
		l.host.Report(problem)
	}
}

func (l *listener) follow(v *voice, samples []float32, own bool) error {
	evidence := v.detector.Hear(samples)
	if !own {
		evidence = Quiet
	}
	v.recent.Push(samples)
	l.observe(1, &contracts.Observation{Audio: &contracts.Audio{Rate: contracts.AudioRate, Pcm: audio.EncodePCM(samples), Person: v.person}})
	ago, changed := v.gate.Step(evidence)
	if err := l.identify(samples, v.gate.Open(), ago); err != nil {
		return err
	}
	if changed {
		l.observe(ago, l.speech(v, v.gate.Open()))
	}
	if l.blocks%blocksASound == 0 {
		l.observe(0, &contracts.Observation{Sound: l.sound(v, v.gate.Open() && evidence >= Unsure)})
	}
	return nil
}

func (l *listener) speech(v *voice, active bool) *contracts.Observation {
	return &contracts.Observation{Speech: &contracts.Speech{Person: v.person, Active: &active, EchoFree: l.echoFree}}
}

func (l *listener) sound(v *voice, speaking bool) *contracts.Sound {
	sound := &contracts.Sound{Person: v.person, EnergyDb: reading.Round(dsp.Level(v.recent), 1)}
	if !speaking {
		return sound
	}
	if hertz, voiced := v.pitch.Find(v.recent); voiced {
		sound.PitchHz = reading.Round(hertz, 1)
	}
	if l.locator == nil {
		return sound
	}
	first, second := l.locator.Locate()
	if first.Strength > 0 {
		sound.Azimuth, sound.Strength = reading.Round(first.Azimuth, 1), reading.Round(first.Strength, 3)
	}
	if second.Strength > 0 {
		sound.SecondAzimuth, sound.SecondStrength = reading.Round(second.Azimuth, 1), reading.Round(second.Strength, 3)
	}
	return sound
}

// checkMics reports a microphone that stays silent while the others hear sound.
func (l *listener) checkMics() {
	silent := func(samples []float32) bool {
		return !slices.ContainsFunc(samples, func(s float32) bool { return s != samples[0] })
	}
	if !slices.ContainsFunc(l.mics, func(samples []float32) bool { return !silent(samples) }) {
		return
	}
	before := slices.Index(l.missed, deadBlocks)
	for m, samples := range l.mics {
		l.missed[m] = min(deadBlocks, l.missed[m]+1)
		if !silent(samples) {
			l.missed[m] = 0
		}
	}
	switch dead := slices.Index(l.missed, deadBlocks); {
	case dead == before:
	case dead < 0:
		l.deadMic = nil
	default:
		l.deadMic = fmt.Errorf("channel %d is silent while others are not: unmute it in the mixer, or correct `channels`", l.wiring.mics[dead])
	}
}

// emit sends what waits. The stream clock must not run backward, so there it holds back all that is later than
// settled, before which no change of speech can turn up any more.
func (l *listener) emit(settled contracts.Time) error {
	count := len(l.waiting)
	if l.host.StreamClock() {
		slices.SortStableFunc(l.waiting, func(a, b *contracts.Observation) int { return cmp.Compare(a.GetT(), b.GetT()) })
		for count > 0 && l.waiting[count-1].Time() > settled {
			count--
		}
	}
	if count == 0 {
		return nil
	}
	ready := l.waiting[:count:count]
	l.waiting = l.waiting[count:]
	return l.host.Emit(ready...)
}

// finish ends the speech that goes on, so that an unplugged microphone leaves nobody speaking.
func (l *listener) finish() error {
	err := l.release(true)
	for _, v := range l.voices {
		if v.gate.Open() {
			err = errors.Join(err, l.identify(nil, false, 0))
			l.observe(0, l.speech(v, false))
		}
	}
	return errors.Join(err, l.emit(contracts.Never))
}
