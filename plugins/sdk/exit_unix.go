//go:build unix

package sdk

import (
	"os"
	"os/signal"
	"syscall"
)

// surviveBrokenPipes keeps a write to a dead host from ending the process before it has cleaned up.
// Unlike signal.Ignore, Notify is not inherited by child processes.
func surviveBrokenPipes() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }

// exitWithChildren ends the process group that the host made for the plugin.
func exitWithChildren() {
	if syscall.Getpgrp() == os.Getpid() {
		_ = syscall.Kill(0, syscall.SIGKILL) // It ends this process too.
	}
	os.Exit(0)
}
