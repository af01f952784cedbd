package jsonl

import (
	"errors"
	"io"

	"github.com/parley/parley/contracts"
)

// Each reads a whole recording, and stops at its first bad line.
func Each(path string, take func(*contracts.Observation)) error {
	reader, err := Open(path)
	if err != nil {
		return err
	}
	defer reader.Close()
	for {
		observation, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		take(observation)
	}
}
