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

	mu sync.Mutex
	// The payloads are in memory, then in the file's blocks, then in tail, which is the next block.
	memory        [][]byte
	memoryBytes   int64
	file          *os.File
	read, written int64
	tail          []byte
	closed        bool
}

// ErrFull says that a spool has no room for a payload.
var ErrFull = errors.New("the queue is full")

const (
	// payloadOverhead is what a payload costs beside its bytes, so that empty ones are bounded too.
	payloadOverhead = 64
	// largestBlock is how much is gathered for one write. A write for each payload would not keep up with a broker.
	largestBlock = 256 << 10
	sizeBytes    = 4
)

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
	case s.written == 0 && len(s.tail) == 0 && s.memoryBytes+cost <= s.memoryLimit:
		s.hold(payload)
	case s.written+int64(len(s.tail))+cost > s.diskLimit:
		return ErrFull
	default:
		if int64(len(s.tail)) >= min(largestBlock, s.memoryLimit) {
			if err := s.writeTail(); err != nil {
				return fmt.Errorf("queueing on disk: %w", err)
			}
		}
		s.tail = appendSized(s.tail, payload)
	}
	select {
	case s.filled <- struct{}{}:
	default:
	}
	return nil
}

func appendSized(dst, data []byte) []byte {
	return append(binary.LittleEndian.AppendUint32(dst, uint32(len(data))), data...)
}

func (s *Spool) writeTail() error {
	if s.file == nil {
		file, err := os.CreateTemp("", "parley-spool-")
		if err != nil {
			return err
		}
		s.file = file
		os.Remove(file.Name()) // Where the system allows it, not even a crash leaves the file behind.
	}
	block := appendSized(nil, s.tail)
	if _, err := s.file.WriteAt(block, s.written); err != nil {
		return err
	}
	s.written, s.tail = s.written+int64(len(block)), s.tail[:0]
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
	if len(s.memory) == 0 {
		block, err := s.nextBlock()
		if len(block) == 0 || err != nil {
			return nil, false, err
		}
		for len(block) > 0 {
			end := sizeBytes + binary.LittleEndian.Uint32(block)
			s.hold(block[sizeBytes:end:end])
			block = block[end:]
		}
	}
	payload, s.memory[0], s.memory = s.memory[0], nil, s.memory[1:]
	s.memoryBytes -= int64(len(payload)) + payloadOverhead
	return payload, true, nil
}

func (s *Spool) hold(payload []byte) {
	s.memory, s.memoryBytes = append(s.memory, payload), s.memoryBytes+int64(len(payload))+payloadOverhead
}

func (s *Spool) nextBlock() (block []byte, err error) {
	if s.written == 0 {
		block, s.tail = s.tail, nil
		return block, nil
	}
	var size [sizeBytes]byte
	if _, err = s.file.ReadAt(size[:], s.read); err == nil {
		block = make([]byte, binary.LittleEndian.Uint32(size[:]))
		_, err = s.file.ReadAt(block, s.read+sizeBytes)
	}
	if s.read += sizeBytes + int64(len(block)); s.read == s.written || err != nil {
		s.discardFile()
	}
	return block, err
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
	s.closed, s.memory, s.tail = true, nil, nil
	s.discardFile()
}

// Empty says whether Take would have to wait.
func (s *Spool) Empty() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.memory) == 0 && s.written == 0 && len(s.tail) == 0
}
