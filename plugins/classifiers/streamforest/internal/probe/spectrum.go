package probe

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"
)

// transform is a Fourier transform of one length, with its buffers.
type transform struct {
	fft     *fourier.FFT
	samples []float64
	bins    []complex128
}

// spectrum is a series with the magnitudes of its transform.
type spectrum struct{ of, magnitudes []float32 }

// spectrum keeps each stream's latest, since several views of a case read it, and a window's cases share streams.
func (r *Reader) spectrum(stream uint32, x []float32) []float32 {
	latest := &r.spectra[stream]
	if !slices.EqualFunc(latest.of, x, func(a, b float32) bool { return math.Float32bits(a) == math.Float32bits(b) }) {
		latest.of, latest.magnitudes = append(latest.of[:0], x...), r.appendMagnitudes(latest.magnitudes[:0], x)
	}
	return latest.magnitudes
}

// appendMagnitudes removes the mean, and reads unknown frames as the mean. It gives none where all are unknown.
func (r *Reader) appendMagnitudes(out, x []float32) []float32 {
	s := summarise(x, 0)
	centre := s.sum / s.count
	if centre != centre {
		return out
	}
	if s.lowest == centre && s.highest == centre && centre-centre == 0 {
		return append(out, make([]float32, len(x)/2)...)
	}
	t := r.transforms[len(x)]
	if t == nil {
		t = &transform{fourier.NewFFT(len(x)), make([]float64, len(x)), make([]complex128, len(x)/2+1)}
		r.transforms[len(x)] = t
	}
	for i, v := range x {
		t.samples[i] = 0
		if v == v {
			t.samples[i] = float64(v - centre)
		}
	}
	for _, bin := range t.fft.Coefficients(t.bins, t.samples)[1:] {
		out = append(out, float32(math.Sqrt(real(bin)*real(bin)+imag(bin)*imag(bin))))
	}
	return out
}
