package mqtt

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"net/url"

	paho "github.com/eclipse/paho.mqtt.golang"
	"github.com/eclipse/paho.mqtt.golang/packets"
)

// MaxMessage is the largest message that a client takes, in bytes with its topic.
const MaxMessage = 16 << 20

func dial(ctx context.Context, address *url.URL, secure *tls.Config) (net.Conn, error) {
	dialer := &net.Dialer{Timeout: answerTimeout}
	switch {
	case address.Scheme == "ws" || address.Scheme == "wss":
		return paho.NewWebsocket(address.String(), secure, answerTimeout, nil, nil)
	case secure == nil && (address.Scheme == "tcp" || address.Scheme == "mqtt"):
		return dialer.DialContext(ctx, "tcp", net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), "1883")))
	default:
		secured := &tls.Dialer{NetDialer: dialer, Config: secure}
		return secured.DialContext(ctx, "tcp", net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), "8883")))
	}
}

// sizeLimiter skips the messages that are too large before paho, which would allocate up to 256 MB for one, sees them.
// It also buffers, where paho would make a system call for each byte of a header.
type sizeLimiter struct {
	net.Conn
	reader     *bufio.Reader
	limit      int
	onOversize func(topic string, size int)
	// left is how much of the current packet is unread.
	left int
}

func newSizeLimiter(conn net.Conn, limit int, onOversize func(string, int)) *sizeLimiter {
	return &sizeLimiter{Conn: conn, reader: bufio.NewReaderSize(conn, 16<<10), limit: limit, onOversize: onOversize}
}

var errBadPacket = errors.New("it sent something that is not MQTT")

func (l *sizeLimiter) Read(into []byte) (int, error) {
	for l.left == 0 {
		if err := l.startPacket(); err != nil {
			return 0, err
		}
	}
	n, err := l.reader.Read(into[:min(len(into), l.left)])
	l.left -= n
	return n, err
}

func (l *sizeLimiter) startPacket() error {
	// A packet starts with its type, then its length as a varint of up to four bytes.
	const longestHeader = 5
	for peeked := 2; peeked <= longestHeader; peeked++ {
		header, err := l.reader.Peek(peeked)
		if err != nil {
			return err
		}
		size, complete := binary.Uvarint(header[1:])
		switch {
		case complete <= 0:
			continue
		case int(size) <= l.limit:
			l.left = peeked + int(size)
			return nil
		case header[0]>>4 != packets.Publish:
			return errBadPacket
		}
		return l.skipMessage(peeked, int(size))
	}
	return errBadPacket
}

func (l *sizeLimiter) skipMessage(headerSize, size int) error {
	start := make([]byte, headerSize+2)
	if _, err := io.ReadFull(l.reader, start); err != nil {
		return err
	}
	topic := make([]byte, binary.BigEndian.Uint16(start[headerSize:]))
	if _, err := io.ReadFull(l.reader, topic); err != nil {
		return err
	}
	if l.onOversize != nil {
		l.onOversize(string(topic), size)
	}
	_, err := l.reader.Discard(size - 2 - len(topic))
	return err
}
