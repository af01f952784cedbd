//go:build !amd64

package probe

func summarise(x []float32, centre float32) summary { return summarisePortable(x, centre) }

func mean(x []float32) float32 { return meanPortable(x) }

func countAbove(x []float32, level float32) (above, known int) { return countAbovePortable(x, level) }

func convolve(out, x, padded []float32, offsets *[kernelTaps]int) {
	convolvePortable(out, x, padded, offsets)
}
