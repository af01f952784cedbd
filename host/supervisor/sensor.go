package supervisor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/config"
)

const (
	// InputQueue is how many inputs wait for a sensor that is behind.
	InputQueue = 1024
	// A sensor counts as well once it observes something, or has run for this long on top of its back-off.
	settled = 250 * time.Millisecond
)

// Sensor is a supervised sensor. It is safe for concurrent use.
type Sensor struct {
	restarter
	emit    func(*contracts.Observation)
	inputs  chan *contracts.SensorInput
	dropped atomic.Uint64
	// members is the latest list of names, which each new run of the sensor is told first.
	members atomic.Pointer[contracts.SensorInput]
	done    chan struct{}
	err     error
}

// StartSensor starts a sensor, which runs until its input is used up, ctx ends or Close is called.
// emit is called in order, from one goroutine, with observations that nothing has checked. While it blocks,
// the sensor is held back.
//
// With the live clock, a sensor that fails is run again with back-off. With the stream clock that would
// repeat its input, so a failure is final: see Err.
func StartSensor(ctx context.Context, configured config.Sensor, streamClock bool, emit func(*contracts.Observation)) (*Sensor, error) {
	s := &Sensor{emit: emit, inputs: make(chan *contracts.SensorInput, InputQueue), done: make(chan struct{})}
	if err := s.start(ctx, configured.Launch(), streamClock); err != nil {
		return nil, err
	}
	go s.run()
	return s, nil
}

// Send gives the sensor something that it subscribed to. With the live clock it never blocks, and drops the
// oldest input once the queue is full. With the stream clock it waits for room.
func (s *Sensor) Send(input *contracts.SensorInput) {
	if s.streamClock {
		select {
		case s.inputs <- input:
		case <-s.life.Done():
		}
		return
	}
	for s.life.Err() == nil {
		select {
		case s.inputs <- input:
			return
		default:
			s.dropOldest()
		}
	}
}

// SendMembers is Send for the names in the room, which the sensor is told again if it restarts.
func (s *Sensor) SendMembers(members []*contracts.Member) {
	input := &contracts.SensorInput{Members: members}
	s.members.Store(input)
	s.Send(input)
}

func (s *Sensor) dropOldest() {
	select {
	case <-s.inputs:
		s.dropped.Add(1)
	default:
	}
}

// Dropped counts the inputs that the sensor was too slow for, or was down for.
func (s *Sensor) Dropped() uint64 { return s.dropped.Load() }

// Done is closed after the last call of emit.
func (s *Sensor) Done() <-chan struct{} { return s.done }

// Err, once Done is closed, is why a sensor on the stream clock failed. It is nil if it finished or was stopped.
func (s *Sensor) Err() error { return s.err }

func (s *Sensor) run() {
	defer close(s.done)
	defer s.end()
	var pause backoff
	for {
		running, err := s.await(s.life)
		began := time.Now()
		if err == nil {
			err = s.sense(running, settled+pause.last)
		}
		switch {
		case s.life.Err() != nil:
			return
		case err == nil:
			s.health.finish()
			return
		case errors.Is(err, errDown) && running != nil:
			<-running.retired
		default:
			s.health.down(err)
		}
		if s.streamClock {
			s.err = fmt.Errorf("sensor %s: %s", s.Name(), s.Health().Problem)
			return
		}
		if !errors.Is(err, errDown) {
			if pause.ran(time.Since(began)); !pause.wait(s.life) {
				return
			}
			s.health.restarted()
		}
	}
}

// sense runs the sensor once. It returns nil when the sensor's input is used up.
func (s *Sensor) sense(running *instance, settling time.Duration) error {
	var sender sync.WaitGroup
	defer sender.Wait()
	// gRPC would pass a deadline on, and the sensor could then fail of it just before the host knew that it had come.
	ctx, cancel := context.WithCancel(context.WithoutCancel(s.life))
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()
	stream, err := contracts.NewSensorServiceClient(running).Sense(ctx)
	if err != nil {
		return running.explain(err)
	}
	sender.Go(func() { s.forward(ctx, stream) })
	well := time.AfterFunc(settling, s.health.sensing)
	for {
		output, err := stream.Recv()
		if err != nil {
			if well.Stop(); errors.Is(err, io.EOF) {
				return nil
			}
			return running.explain(err)
		}
		if len(output.Observations) > 0 && well.Stop() {
			s.health.sensing()
		}
		if output.Problem != nil {
			s.health.troubled(*output.Problem)
		}
		s.health.observed(len(output.Observations))
		for _, observation := range output.Observations {
			s.emit(observation)
		}
	}
}

func (s *Sensor) forward(ctx context.Context, stream contracts.SensorService_SenseClient) {
	if members := s.members.Load(); members != nil && !s.streamClock && stream.Send(members) != nil {
		return
	}
	for {
		select {
		case <-ctx.Done():
			return
		case input := <-s.inputs:
			if stream.Send(input) != nil {
				if !s.streamClock {
					s.dropped.Add(1)
				}
				return // Recv reports why.
			}
		}
	}
}
