//go:build unix

package camera

import (
	"syscall"
	"testing"
	"time"
)

// cpuTime counts this process and the ffmpegs that it has waited for.
func cpuTime(b *testing.B) (total time.Duration) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		if err := syscall.Getrusage(who, &usage); err != nil {
			b.Fatal(err)
		}
		total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return total
}

// BenchmarkThreeFaces gives the share of a core for 640×480 at 15 fps, with decoding and start-up.
func BenchmarkThreeFaces(b *testing.B) {
	const frames = 300
	video := film(b, 25, "loop=11:25", trio)
	start, faces := cpuTime(b), 0
	for b.Loop() {
		for _, frame := range sense(b, video, "") {
			faces += len(frame)
		}
	}
	b.ReportMetric(100*(cpuTime(b)-start).Seconds()/(float64(b.N)*frames/15), "%core")
	b.ReportMetric(float64(faces)/float64(b.N*frames), "faces/frame")
}
