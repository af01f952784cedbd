package study

import (
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// quietFor is how long a step may say nothing where there is no terminal for a bar.
const quietFor = 10 * time.Second

// step shows one piece of long work on standard error: a bar on a terminal, and log lines elsewhere.
func step(title string) (advance func(fraction float64), done func()) {
	if term.IsTerminal(int(os.Stderr.Fd())) {
		bar := progressbar.NewOptions(100, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription(title),
			progressbar.OptionSetWidth(20), progressbar.OptionSetRenderBlankState(true), progressbar.OptionClearOnFinish())
		return func(fraction float64) { _ = bar.Set(int(min(fraction, 0.99) * 100)) }, func() { _ = bar.Finish() }
	}
	slog.Info(title)
	said := time.Now()
	return func(fraction float64) {
		if time.Since(said) >= quietFor {
			said = time.Now()
			slog.Info(title, "done", fmt.Sprintf("%.0f%%", 100*fraction))
		}
	}, func() {}
}
