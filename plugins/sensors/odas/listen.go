package odas

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/parley/parley/plugins/sdk"
)

const (
	// ODAS sends a message for every hop, silent or not, so a quiet connection is dead. With a file behind it,
	// on the stream clock, it may only be slow.
	liveSilence   = 5 * time.Second
	streamSilence = 2 * time.Minute
	// The hop rate is checked against the wall over this long.
	rateCheck = 10 * time.Second
)

// listen serves one ODAS after another. It keeps listening after a fault, since ODAS exits when it cannot connect.
func (s *sensor) listen(ctx context.Context, host sdk.Host) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	silence := liveSilence
	if host.StreamClock() {
		silence = streamSilence
	}
	if s.options.Potential != "" {
		potential, err := open(s.options.Potential)
		if err != nil {
			return err
		}
		defer potential.Close()
		go func() {
			_ = serve(ctx, potential, silence, func(stream io.Reader) { _, _ = io.Copy(io.Discard, stream) })
		}()
	}
	tracked, err := open(s.options.Listen)
	if err != nil {
		return err
	}
	defer tracked.Close()
	host.Report(fmt.Errorf("ODAS has not connected to %s: start odaslive, with that address as the socket of sst.tracked", tracked.Addr()))
	return serve(ctx, tracked, silence, func(stream io.Reader) {
		clock := hopClock{host: host}
		err := s.read(stream, host, clock.note)
		if err == nil || errors.Is(err, io.ErrUnexpectedEOF) {
			err = errors.New("it closed the connection")
		}
		host.Report(fmt.Errorf("ODAS is gone (%w): start odaslive again", err))
	})
}

func open(address string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w: stop the program that has the port, such as ODAS Studio, or choose another here and in ODAS's config", err)
	}
	return listener, nil
}

func serve(ctx context.Context, listener net.Listener, silence time.Duration, handle func(io.Reader)) error {
	defer context.AfterFunc(ctx, func() { listener.Close() })()
	for {
		connection, err := listener.Accept()
		if err != nil {
			return errors.Join(ctx.Err(), err)
		}
		release := context.AfterFunc(ctx, func() { connection.Close() })
		handle(impatient{connection, silence})
		release()
		connection.Close()
	}
}

type impatient struct {
	connection net.Conn
	silence    time.Duration
}

func (r impatient) Read(buffer []byte) (int, error) {
	if err := r.connection.SetReadDeadline(time.Now().Add(r.silence)); err != nil {
		return 0, err
	}
	return r.connection.Read(buffer)
}

// hopClock clears the sensor's problem once messages come, and reports a hop or rate that the wall contradicts.
type hopClock struct {
	host  sdk.Host
	since time.Time
	from  float64
}

func (c *hopClock) note(t float64) error {
	passed := time.Since(c.since)
	if passed < rateCheck {
		return nil
	}
	var problem error
	if speed := (t - c.from) / passed.Seconds(); !c.since.IsZero() && !c.host.StreamClock() && (speed < 0.85 || speed > 1.15) {
		problem = fmt.Errorf("ODAS's clock runs at %.2f times real time: set hop and rate as they are in ODAS's config", speed)
	}
	c.host.Report(problem)
	c.since, c.from = time.Now(), t
	return nil
}
