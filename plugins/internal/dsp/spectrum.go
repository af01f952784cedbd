// Package dsp holds the signal processing that the sound sensors share: spectra, noise, pitch and resampling.
package dsp

import (
	"math"

	"gonum.org/v1/gonum/dsp/fourier"

	"github.com/parley/parley/contracts"
)

// Block is how many samples are analysed at a time: 32 ms.
const Block = 512

// History holds a channel's latest samples, oldest first.
type History []float32

// Push moves a block in at the end.
func (h History) Push(block []float32) { copy(h[copy(h, h[len(block):]):], block) }

// Analyser takes the spectra of stretches of one length.
type Analyser struct {
	fft      *fourier.FFT
	window   []float64
	weighted []float64
}

// NewAnalyser makes an analyser for length samples, under a Hann window, padded to size.
func NewAnalyser(length, size int) *Analyser {
	a := &Analyser{fft: fourier.NewFFT(size), window: make([]float64, length), weighted: make([]float64, size)}
	for i := range a.window {
		a.window[i] = 0.5 - 0.5*math.Cos(2*math.Pi*(float64(i)+0.5)/float64(length))
	}
	return a
}

// NewFrameAnalyser has no padding, and the periodic Hann window that speech models are trained with.
func NewFrameAnalyser(length int) *Analyser {
	a := NewAnalyser(length, length)
	for i := range a.window {
		a.window[i] = 0.5 - 0.5*math.Cos(2*math.Pi*float64(i)/float64(length))
	}
	return a
}

// Spectrum fills the size/2+1 bins of spectrum, which may be nil, and returns it.
func (a *Analyser) Spectrum(spectrum []complex128, samples []float32) []complex128 {
	for i, weight := range a.window {
		a.weighted[i] = weight * float64(samples[i])
	}
	return a.fft.Coefficients(spectrum, a.weighted)
}

// Bin is the index of the bin nearest to a frequency.
func (a *Analyser) Bin(hertz float64) int {
	return int(math.Round(hertz * float64(len(a.weighted)) / contracts.AudioRate))
}

// Power is a bin's squared magnitude.
func Power(bin complex128) float64 { return real(bin)*real(bin) + imag(bin)*imag(bin) }

// Quietest is the level in decibels that silence reads as.
const Quietest = -120

// Level is the mean power of samples, less their offset from zero, in decibels of full scale.
func Level(samples []float32) float64 {
	var sum, squares float64
	for _, sample := range samples {
		sum += float64(sample)
		squares += float64(sample) * float64(sample)
	}
	mean := sum / float64(len(samples))
	return max(Quietest, 10*math.Log10(max(0, squares/float64(len(samples))-mean*mean)))
}

// Vertex is where a parabola through three evenly spaced values turns, in steps from the middle one.
func Vertex(before, middle, after float64) float64 {
	if curve := before - 2*middle + after; curve != 0 {
		return max(-0.5, min(0.5, (before-after)/(2*curve)))
	}
	return 0
}
