// Package jsonstream reads JSON values that follow one another with no framing, however they are split or glued.
package jsonstream

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
)

// Decoder reads values of a bounded size.
type Decoder struct {
	source  meter
	decoder *json.Decoder
}

// NewDecoder refuses a value of more than about limit bytes.
func NewDecoder(source io.Reader, limit int) *Decoder {
	d := &Decoder{source: meter{Reader: source, limit: limit}}
	d.decoder = json.NewDecoder(&d.source)
	return d
}

// Decode reads the next value. It gives io.EOF between values, and io.ErrUnexpectedEOF inside one.
func (d *Decoder) Decode(value any) error {
	d.source.used = 0
	return d.decoder.Decode(value)
}

// Line is the line on which the unread input starts: after a syntax error, that of the value at fault.
func (d *Decoder) Line() int {
	unread, _ := io.ReadAll(d.decoder.Buffered()) // Reading memory cannot fail.
	return 1 + d.source.lines - bytes.Count(bytes.TrimLeft(unread, " \t\r\n"), []byte("\n"))
}

type meter struct {
	io.Reader
	limit, used, lines int
}

func (m *meter) Read(buffer []byte) (int, error) {
	if m.used >= m.limit {
		return 0, fmt.Errorf("a message is longer than %d bytes", m.limit)
	}
	n, err := m.Reader.Read(buffer[:min(len(buffer), m.limit-m.used)])
	m.used += n
	m.lines += bytes.Count(buffer[:n], []byte("\n"))
	return n, err
}
