package probe

import "golang.org/x/sys/cpu"

var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasPOPCNT

//go:noescape
func summariseAVX2(x []float32, centre float32, s *summary)

//go:noescape
func meanAVX2(x []float32) float32

//go:noescape
func countAboveAVX2(x []float32, level float32) (above, known int)

// convolveAVX2 takes a multiple of eight frames.
//
//go:noescape
func convolveAVX2(out, x, padded []float32, offsets *[kernelTaps]int)

func summarise(x []float32, centre float32) (s summary) {
	if !hasAVX2 {
		return summarisePortable(x, centre)
	}
	summariseAVX2(x, centre, &s)
	return s
}

func mean(x []float32) float32 {
	if !hasAVX2 {
		return meanPortable(x)
	}
	return meanAVX2(x)
}

func countAbove(x []float32, level float32) (above, known int) {
	if !hasAVX2 {
		return countAbovePortable(x, level)
	}
	return countAboveAVX2(x, level)
}

func convolve(out, x, padded []float32, offsets *[kernelTaps]int) {
	done := 0
	if hasAVX2 {
		done = len(x) &^ 7
		convolveAVX2(out[:done], x[:done], padded, offsets)
	}
	convolvePortable(out[done:], x[done:], padded[done:], offsets)
}
