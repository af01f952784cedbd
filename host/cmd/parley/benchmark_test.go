package main

import (
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/parley/parley/plugins/sdk/testenv"
)

// BenchmarkCommands runs replay on one simulated far-field recording, and train and eval on three, of 2 and of 20 minutes each.
// The CPU time includes the plugins'.
func BenchmarkCommands(b *testing.B) {
	for _, length := range []string{"2m", "20m"} {
		b.Run(length, func(b *testing.B) {
			corpus := b.TempDir()
			testenv.Succeed(b, "simulate", "--out", corpus, "--seed", "4711", "--sessions", "3", "--length", length, "--sensing", "far-field")
			recording := must(filepath.Glob(filepath.Join(corpus, "*", "*.jsonl.gz")))[0]
			for _, args := range [][]string{{"replay", recording}, {"train", corpus, "--out", b.TempDir()}, {"eval", corpus}} {
				b.Run(args[0], func(b *testing.B) {
					var cpu time.Duration
					for b.Loop() {
						command := exec.CommandContext(b.Context(), testenv.Parley(b), args...)
						testenv.Run(b, command)
						cpu += command.ProcessState.UserTime() + command.ProcessState.SystemTime()
					}
					b.ReportMetric(cpu.Seconds()/float64(b.N), "cpu-s/op")
				})
			}
		})
	}
}
