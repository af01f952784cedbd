//go:build !linux

package live

import "context"

// fitThreads leaves the number of threads alone: its gain is known only on Linux.
func fitThreads(context.Context) {}
