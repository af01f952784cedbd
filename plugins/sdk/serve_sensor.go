package sdk

import (
	"context"
	"errors"
	"strings"
	"sync"

	"google.golang.org/protobuf/proto"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/plugins/sdk/transport"
)

var errNotConfigured = errors.New("the plugin has not been configured")

type sensorServer struct {
	contracts.UnimplementedSensorServiceServer
	plugin Plugin
	life   context.Context
	// running is held by the one Run at a time, and guards what follows.
	running     chan struct{}
	sensor      Sensor
	streamClock bool
}

func (s *sensorServer) Describe(context.Context, *contracts.DescribeRequest) (_ *contracts.Description, err error) {
	defer recovered(&err)
	return s.plugin.Describe(), nil
}

func (s *sensorServer) Configure(_ context.Context, request *contracts.ConfigureRequest) (_ *contracts.Needs, err error) {
	defer ownError(&err)
	defer recovered(&err)
	s.running <- struct{}{}
	defer func() { <-s.running }()
	built, err := s.plugin.Configure(request.Options)
	if err != nil {
		return nil, err
	}
	s.sensor, s.streamClock = built.(Sensor), request.StreamClock
	return orNone(s.sensor.Needs()), nil
}

func orNone(needs *contracts.Needs) *contracts.Needs {
	if needs == nil {
		return &contracts.Needs{}
	}
	return needs
}

func (s *sensorServer) Sense(stream contracts.SensorService_SenseServer) (err error) {
	defer ownError(&err)
	defer recovered(&err)
	s.running <- struct{}{}
	defer func() { <-s.running }()
	if s.sensor == nil {
		return errNotConfigured
	}
	ctx, cancel := context.WithCancel(stream.Context())
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()
	host := &link{stream: stream, streamClock: s.streamClock, inputs: make(chan *contracts.SensorInput, 64)}
	go host.receive(ctx)
	return s.sensor.Run(ctx, host)
}

// link is the Host of a sensor in its own process.
type link struct {
	stream      contracts.SensorService_SenseServer
	streamClock bool
	inputs      chan *contracts.SensorInput
	sending     sync.Mutex
}

func (l *link) receive(ctx context.Context) {
	for {
		input, err := l.stream.Recv()
		if err != nil {
			return
		}
		select {
		case l.inputs <- input:
		case <-ctx.Done():
			return
		}
	}
}

func (l *link) Emit(observations ...*contracts.Observation) error {
	l.sending.Lock()
	defer l.sending.Unlock()
	for batch := range transport.Batches(observations, func(o *contracts.Observation) int { return len(o.GetAudio().GetPcm()) }) {
		if err := l.stream.Send(&contracts.SensorOutput{Observations: batch}); err != nil {
			return transport.Plain(err)
		}
	}
	return nil
}

func (l *link) Report(problem error) {
	text := ""
	if problem != nil {
		text = strings.ToValidUTF8(problem.Error(), "?")
	}
	l.sending.Lock()
	defer l.sending.Unlock()
	_ = l.stream.Send(&contracts.SensorOutput{Problem: proto.String(text)}) // A broken link ends Run's context.
}

func (l *link) Inputs() <-chan *contracts.SensorInput { return l.inputs }

func (l *link) StreamClock() bool { return l.streamClock }
