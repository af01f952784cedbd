// Command assistant installs what the voice assistant needs, and runs it beside Parley from the checkout.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"syscall"
	"time"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := launch(ctx, os.Stdout); err != nil && ctx.Err() == nil {
		log.Fatal(err)
	}
}

// launch returns when the context ends, or either program does.
func launch(ctx context.Context, output io.Writer) error {
	if _, err := exec.LookPath("paplay"); err != nil {
		return errors.New("the assistant plays through paplay: install pulseaudio-utils")
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	_, source, _, _ := runtime.Caller(0)
	folder := filepath.Dir(source)
	environment := append(os.Environ(), "PYTHONUNBUFFERED=1")
	if os.Getenv("PARLEY_PYTHON") == "" {
		environment = append(environment, "PYTHONPATH="+filepath.Join(folder, "../../plugins/sdk/python"))
	}
	run := func(program string, args ...string) error {
		command := exec.CommandContext(ctx, program, args...)
		command.Dir, command.Stdout, command.Stderr, command.WaitDelay = folder, output, output, 30*time.Second
		command.Env = environment
		command.Cancel = func() error { return command.Process.Signal(os.Interrupt) }
		if err := command.Run(); err != nil {
			return fmt.Errorf("%s: %w", command, err)
		}
		return nil
	}

	python, err := preparePython(folder, run)
	if err != nil {
		return err
	}
	if err := run("go", "tool", "parley", "setup"); err != nil {
		return err
	}
	ended := make(chan error)
	go func() { ended <- run("go", "tool", "parley", "run", "-c", "parley.yaml") }()
	go func() { ended <- run(python, "assistant.py") }()
	err = <-ended
	cancel()
	<-ended
	return err
}

// preparePython returns PARLEY_PYTHON, or else the interpreter of an environment that it keeps in the example's folder.
func preparePython(folder string, run func(program string, args ...string) error) (string, error) {
	if python := os.Getenv("PARLEY_PYTHON"); python != "" {
		return python, nil
	}
	python := filepath.Join(folder, ".venv", "bin", "python")
	if _, err := os.Stat(filepath.Join(folder, ".venv", "bin", "pip")); err != nil {
		if err := run("python3", "-m", "venv", ".venv"); err != nil {
			return "", err
		}
	}
	return python, run(python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "-r", "requirements.txt")
}
