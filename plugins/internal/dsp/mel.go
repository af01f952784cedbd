package dsp

import (
	"math"
	"slices"

	"github.com/parley/parley/contracts"
)

// A mel spectrogram has a frame of 25 ms every MelHop samples: 10 ms.
const (
	MelHop    = 160
	melWindow = 400
)

// Mel makes mel spectrograms as librosa does by default, which is what Whisper and many other speech models take.
// It is not safe for concurrent use.
type Mel struct {
	analyser *Analyser
	filters  []melFilter
}

// melFilter is a band's weights for the bins from first on.
type melFilter struct {
	first   int
	weights []float64
}

// NewMel makes triangular bands of equal area, evenly spaced on Slaney's scale.
func NewMel(bands int) *Mel {
	m := &Mel{analyser: NewFrameAnalyser(melWindow), filters: make([]melFilter, bands)}
	// The scale is linear up to 1 kHz, which is 15 mels, and then rises 27 mels for each factor of 6.4.
	top := 15 + 27*math.Log(contracts.AudioRate/2/1000)/math.Log(6.4)
	edge := func(i int) float64 {
		mels := top * float64(i) / float64(bands+1)
		if mels < 15 {
			return mels * 1000 / 15
		}
		return 1000 * math.Pow(6.4, (mels-15)/27)
	}
	const binWidth = contracts.AudioRate / melWindow
	for band := range m.filters {
		low, middle, high := edge(band), edge(band+1), edge(band+2)
		filter := &m.filters[band]
		filter.first = int(low/binWidth) + 1
		for hertz := float64(filter.first * binWidth); hertz < high; hertz += binWidth {
			filter.weights = append(filter.weights, min((hertz-low)/(middle-low), (high-hertz)/(high-middle))*2/(high-low))
		}
	}
	return m
}

// Power gives the power in each band, band after band, of len(samples)/MelHop frames. Frame i is centred on sample
// i×MelHop, and the sound is mirrored at its ends.
func (m *Mel) Power(samples []float32) []float32 {
	frames, last := len(samples)/MelHop, len(samples)-1
	power, frame, spectrum := make([]float32, len(m.filters)*frames), make([]float32, melWindow), make([]complex128, melWindow/2+1)
	for f := range frames {
		silent := true
		for i := range frame {
			at := f*MelHop - melWindow/2 + i
			frame[i] = samples[max(0, min(max(at, -at), 2*last-max(at, -at)))]
			silent = silent && frame[i] == 0
		}
		if silent {
			continue // Most of a short utterance's frames are padding.
		}
		m.analyser.Spectrum(spectrum, frame)
		for band, filter := range m.filters {
			sum := 0.0
			for i, weight := range filter.weights {
				sum += weight * Power(spectrum[filter.first+i])
			}
			power[band*frames+f] = float32(sum)
		}
	}
	return power
}

// Log is Power as Whisper takes it: logarithms, within 80 dB of the loudest, scaled to about ±1.
func (m *Mel) Log(samples []float32) []float32 {
	values := m.Power(samples)
	if len(values) == 0 {
		return values
	}
	least := max(1e-10, slices.Max(values)*1e-8)
	scaled := func(power float32) float32 { return float32(math.Log10(float64(power))+4) / 4 }
	floor := scaled(least)
	for i, power := range values {
		if values[i] = floor; power > least {
			values[i] = scaled(power)
		}
	}
	return values
}
