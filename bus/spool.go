package bus

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"sync"
)

// Spool is a queue of payloads for one reader that takes a burst far larger than memory without blocking the writer.
// What does not fit in memory waits in a temporary file that only its owner can read.
type Spool struct {
	memoryLimit, diskLimit int64
	filled                 chan struct{}

	mu            sync.Mutex
	memory        [][]byte
	memoryBytes   int64
	file          *os.File
	read, written int64
	closed        bool
}

// ErrFull says that a spool has no room for a payload.
var ErrFull = errors.New("the queue is full")

// payloadOverhead is what a payload costs beside its bytes, so that empty ones are bounded too.
const payloadOverhead = 64

// NewSpool makes a spool with these limits in bytes. With a diskLimit of 0 it never touches the disk.
func NewSpool(memoryLimit, diskLimit int64) *Spool {
	return &Spool{memoryLimit: memoryLimit, diskLimit: diskLimit, filled: make(chan struct{}, 1)}
}

// Put adds a payload, which the spool keeps.
func (s *Spool) Put(payload []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	cost := int64(len(payload)) + payloadOverhead
	switch {
	case s.closed:
		return os.ErrClosed
	case s.written == 0 && s.memoryBytes+cost <= s.memoryLimit:
		s.memory, s.memoryBytes = append(s.memory, payload), s.memoryBytes+cost
	case s.written+cost > s.diskLimit:
		return ErrFull
	default:
		if err := s.spill(payload); err != nil {
			return fmt.Errorf("queueing on disk: %w", err)
		}
	}
	select {
	case s.filled <- struct{}{}:
	default:
	}
	return nil
}

func (s *Spool) spill(payload []byte) error {
	if s.file == nil {
		file, err := os.CreateTemp("", "parley-spool-")
		if err != nil {
			return err
		}
		s.file = file
		os.Remove(file.Name()) // Where the system allows it, not even a crash leaves the file behind.
	}
	framed := append(binary.LittleEndian.AppendUint32(nil, uint32(len(payload))), payload...)
	if _, err := s.file.WriteAt(framed, s.written); err != nil {
		return err
	}
	s.written += int64(len(framed))
	return nil
}

// Take waits for the oldest payload.
func (s *Spool) Take(ctx context.Context) ([]byte, error) {
	for ctx.Err() == nil {
		if payload, ok, err := s.poll(); ok || err != nil {
			return payload, err
		}
		select {
		case <-s.filled:
		case <-ctx.Done():
		}
	}
	return nil, ctx.Err()
}

func (s *Spool) poll() (payload []byte, ok bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.memory) > 0 {
		payload, s.memory[0], s.memory = s.memory[0], nil, s.memory[1:]
		s.memoryBytes -= int64(len(payload)) + payloadOverhead
		return payload, true, nil
	}
	if s.written == 0 {
		return nil, false, nil
	}
	var size [4]byte
	if _, err = s.file.ReadAt(size[:], s.read); err == nil {
		payload = make([]byte, binary.LittleEndian.Uint32(size[:]))
		_, err = s.file.ReadAt(payload, s.read+int64(len(size)))
	}
	if s.read += int64(len(size) + len(payload)); s.read == s.written || err != nil {
		s.discardFile()
	}
	return payload, err == nil, err
}

func (s *Spool) discardFile() {
	if s.file != nil {
		s.file.Close()
		os.Remove(s.file.Name())
	}
	s.file, s.read, s.written = nil, 0, 0
}

// Close discards what is left.
func (s *Spool) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed, s.memory = true, nil
	s.discardFile()
}

// Empty says whether Take would have to wait.
func (s *Spool) Empty() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.memory) == 0 && s.written == 0
}
