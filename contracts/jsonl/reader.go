package jsonl

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/parley/parley/contracts"
)

// A compressed recording may grow to maxExpansion times its size, beyond freeExpansion bytes. Real ones reach about 20.
const (
	maxExpansion  = 200
	freeExpansion = 16 << 20
)

// Reader reads a recording, one observation at a time.
type Reader struct {
	name      string
	lines     *bufio.Reader
	file      *os.File
	line      int
	left      int64
	truncated bool
}

// Open opens NAME.jsonl or NAME.jsonl.gz.
func Open(path string) (*Reader, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	reader, err := open(file, path)
	if err != nil {
		file.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	reader.file = file
	return reader, nil
}

func open(file *os.File, path string) (*Reader, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return nil, errors.New("this is a folder, not a recording")
	}
	if !strings.HasSuffix(strings.ToLower(path), ".gz") || info.Size() == 0 {
		return NewReader(file, path), nil
	}
	unzipped, err := gzip.NewReader(bufio.NewReader(file))
	if err != nil {
		return nil, err
	}
	reader := NewReader(unzipped, path)
	reader.left = freeExpansion + maxExpansion*info.Size()
	return reader, nil
}

// NewReader reads uncompressed lines. Its errors begin with name.
func NewReader(source io.Reader, name string) *Reader {
	text := transform.NewReader(source, unicode.BOMOverride(transform.Nop))
	return &Reader{name: name, lines: bufio.NewReaderSize(text, MaxLine+len("\r\n")), left: 1 << 62}
}

// Next returns the next observation, or io.EOF. Other errors name the file and the line.
func (r *Reader) Next() (*contracts.Observation, error) {
	for {
		line, readErr := r.lines.ReadSlice('\n')
		r.line++
		last := errors.Is(readErr, io.EOF) || errors.Is(readErr, io.ErrUnexpectedEOF)
		switch r.left -= int64(len(line)); {
		case errors.Is(readErr, bufio.ErrBufferFull):
			return nil, r.Locate(errTooLong)
		case readErr != nil && !last:
			return nil, r.Locate(readErr)
		case r.left < 0:
			return nil, r.Locate(fmt.Errorf("it unpacks to more than %d times its size; unpack it first if it is really a recording", maxExpansion))
		}
		r.truncated = r.truncated || errors.Is(readErr, io.ErrUnexpectedEOF)
		if line = bytes.TrimSpace(line); len(line) == 0 {
			if last {
				return nil, io.EOF
			}
			continue
		}
		observation, err := Parse(line)
		switch {
		case err != nil && last && cutOff(line):
			r.truncated = true
			return nil, io.EOF
		case err != nil:
			return nil, r.Locate(err)
		case observation.T == nil:
			return nil, r.Locate(errors.New("t is missing"))
		}
		return observation, nil
	}
}

// Locate puts the file and the current line in front of an error.
func (r *Reader) Locate(err error) error { return fmt.Errorf("%s:%d: %w", r.name, r.line, err) }

// Truncated reports, after io.EOF, that the file was cut off, as by a crash. All its whole lines were read.
func (r *Reader) Truncated() bool { return r.truncated }

// Close closes the file that Open opened.
func (r *Reader) Close() error {
	if r.file == nil {
		return nil
	}
	return r.file.Close()
}

// cutOff tells the start of a line from a whole line that is wrong. A power cut can leave zeros behind it.
func cutOff(line []byte) bool {
	line = bytes.TrimRight(line, "\x00")
	_, err := jsontext.NewDecoder(bytes.NewReader(line)).ReadValue()
	return len(line) == 0 || errors.Is(err, io.ErrUnexpectedEOF)
}
