package micarray

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/plugins/internal/dsp"
)

// The spectrum is of 64 ms, in bins of 15.6 Hz.
const (
	spectrumSize = 1024
	// Speech is heard from 150 Hz to 4 kHz, and its harmonics from 80 to 1000 Hz.
	speechFrom, speechTo       = 10, 256
	harmonicsFrom, harmonicsTo = 5, 64
	// envelopeReach is how many bins on each side make up the envelope that harmonics stand out from.
	envelopeReach = 10
)

const (
	// The depth of the harmonics that makes a vowel: by itself, and soon after a clear one. Noise reaches 2.8 when it
	// starts, and 1.3 once the floor has risen to it.
	clearVowel, faintVowel = 3.3, 1.0
	// Harmonics count in full where the mean log ratio to the noise floor is this much.
	fullExcess = 0.35
	// A pitch period's depth is averaged with the last block's at a period up to this many samples away.
	glide = 2
	// audible is the mean log ratio to the noise floor that a consonant needs. Steady noise stays under 0.5.
	audible = 0.6
	// Sound that is this share of the latest peak in power is its reverberation. The peak fades by 0.5 dB a block.
	reverberation, peakFading = 0.003, 0.89
	// A spectrum that moves by less than this share from block to block is a machine's.
	steady = 0.1
	// In blocks: how long faint vowels count after a clear one, and consonants after any vowel.
	faintFor, consonantsFor = 30, 10
)

// harmonic hears a voice as evenly spaced harmonics that rise above the noise floor, and the sounds soon after them.
type harmonic struct {
	samples  dsp.History
	analyser *dsp.Analyser
	noise    *dsp.NoiseFloor
	spectrum []complex128
	power    [speechTo]float64
	// depths and earlier hold the depth of each comb, in this block and the last.
	depths, earlier []float32

	peak                   float64
	sinceClear, sinceVowel int
}

// combs holds, for each pitch period in samples, the ripple that it leaves across the bins.
var combs = func() (combs [][]float32) {
	for period := contracts.AudioRate / dsp.HighestPitch; period <= contracts.AudioRate/dsp.LowestPitch; period++ {
		comb := make([]float32, harmonicsTo-harmonicsFrom)
		for i := range comb {
			comb[i] = float32(math.Cos(2*math.Pi*float64((harmonicsFrom+i)*period)/spectrumSize) / math.Sqrt(float64(len(comb))))
		}
		combs = append(combs, comb)
	}
	return combs
}()

// NewHarmonic makes the detector that needs no model.
func NewHarmonic() Detector {
	return &harmonic{
		samples: make(dsp.History, spectrumSize), analyser: dsp.NewAnalyser(spectrumSize, spectrumSize),
		noise: dsp.NewNoiseFloor(speechTo), sinceClear: faintFor, sinceVowel: consonantsFor,
		depths: make([]float32, len(combs)), earlier: make([]float32, len(combs)),
	}
}

func (h *harmonic) Hear(block []float32) Evidence {
	change := h.analyse(block)
	energy := floats.Sum(h.power[speechFrom:])
	h.peak = max(energy, h.peak*peakFading)
	h.sinceClear++
	h.sinceVowel++
	if change <= steady*energy || energy < reverberation*h.peak {
		clear(h.depths)
		return Quiet
	}
	var excess [speechTo]float64
	for k, power := range h.power {
		if noise := h.noise.Power[k]; power > noise {
			excess[k] = math.Log(power / noise)
		}
	}
	depth := h.harmonicDepth(excess[:])
	if depth > clearVowel {
		h.sinceClear = 0
	}
	switch {
	case depth > faintVowel && h.sinceClear < faintFor:
		h.sinceVowel = 0
		return Voice
	case mean(excess[speechFrom:]) > audible && h.sinceVowel < consonantsFor:
		return Unsure
	case depth > faintVowel:
		return Stir
	}
	return Quiet
}

// analyse takes the block's spectrum, and returns how much power moved since the last.
func (h *harmonic) analyse(block []float32) (change float64) {
	h.samples.Push(block)
	h.spectrum = h.analyser.Spectrum(h.spectrum, h.samples)
	for k := range h.power {
		power := dsp.Power(h.spectrum[k])
		if k >= speechFrom {
			change += math.Abs(power - h.power[k])
		}
		h.power[k] = power
	}
	h.noise.Update(h.power[:])
	return change
}

// harmonicDepth is the cepstrum's peak, counting only the stretches of the spectrum that exceed the noise.
func (h *harmonic) harmonicDepth(excess []float64) float64 {
	var logPower [harmonicsTo + envelopeReach]float64
	for k := range logPower {
		logPower[k] = math.Log(h.power[k] + h.noise.Power[k])
	}
	var ripple [harmonicsTo - harmonicsFrom]float32
	for k := harmonicsFrom; k < harmonicsTo; k++ {
		from, to := max(0, k-envelopeReach), k+envelopeReach+1
		ripple[k-harmonicsFrom] = float32((logPower[k] - mean(logPower[from:to])) * min(1, mean(excess[from:to])/fullExcess))
	}
	h.depths, h.earlier = h.earlier, h.depths
	for p, comb := range combs {
		h.depths[p] = (dsp.Dot(comb, ripple[:]) + slices.Max(h.earlier[max(0, p-glide):min(len(combs), p+glide+1)])) / 2
	}
	return float64(slices.Max(h.depths))
}

func mean(values []float64) float64 { return floats.Sum(values) / float64(len(values)) }
