package sdk

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/plugins/sdk/transport"
)

type classifierServer struct {
	contracts.UnimplementedClassifierServiceServer
	plugin Plugin
	opened atomic.Pointer[Instance]
}

func (s *classifierServer) Describe(context.Context, *contracts.DescribeRequest) (_ *contracts.Description, err error) {
	defer recovered(&err)
	return s.plugin.Describe(), nil
}

func (s *classifierServer) Configure(_ context.Context, request *contracts.ConfigureRequest) (_ *contracts.Needs, err error) {
	defer ownError(&err)
	opened, err := s.plugin.Open(request.Options)
	if err != nil {
		return nil, err
	}
	s.opened.Store(opened)
	return opened.needs, nil
}

func (s *classifierServer) Train(stream contracts.ClassifierService_TrainServer) (err error) {
	defer ownError(&err)
	defer recovered(&err)
	opened := s.opened.Load()
	if opened == nil {
		return errNotConfigured
	}
	data, err := receiveDataset(stream, opened)
	if err != nil {
		return err
	}
	var sending sync.Mutex
	reported := 0.0
	data.OnProgress = func(fraction float64) {
		sending.Lock()
		defer sending.Unlock()
		if fraction >= reported+0.01 {
			reported = fraction
			_ = stream.Send(&contracts.TrainResponse{Progress: float32(fraction)}) // A broken link ends the context.
		}
	}
	trained, err := opened.classifier.Train(stream.Context(), data)
	if err != nil {
		return err
	}
	sending.Lock()
	defer sending.Unlock()
	for part := range slices.Chunk(trained.Model, transport.Part) {
		if err := stream.Send(&contracts.TrainResponse{Model: part}); err != nil {
			return err
		}
	}
	return stream.Send(&contracts.TrainResponse{Progress: 1, Usage: trained.Usage})
}

func receiveDataset(stream contracts.ClassifierService_TrainServer, opened *Instance) (*Dataset, error) {
	whole, err := stream.Recv()
	for err == nil {
		var part *contracts.TrainRequest
		if part, err = stream.Recv(); err == nil {
			whole.Examples = append(whole.Examples, part.Examples...)
		}
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	classes, shape := len(whole.GetSchema().GetClasses()), opened.shapeOf(whole.GetSchema())
	if classes == 0 {
		return nil, errors.New("the schema has no classes")
	}
	for _, example := range whole.Examples {
		if err := shape.check(example.Case); err != nil {
			return nil, err
		}
		if int(example.Label) >= classes {
			return nil, fmt.Errorf("an example has the label %d, where its schema has %d classes", example.Label, classes)
		}
	}
	return &Dataset{Schema: whole.Schema, Examples: whole.Examples, Seed: whole.Seed}, nil
}

func (s *classifierServer) Load(stream contracts.ClassifierService_LoadServer) (err error) {
	defer ownError(&err)
	defer recovered(&err)
	opened := s.opened.Load()
	if opened == nil {
		return errNotConfigured
	}
	whole, err := stream.Recv()
	for err == nil {
		var part *contracts.LoadRequest
		if part, err = stream.Recv(); err == nil {
			whole.Model = append(whole.Model, part.Model...)
		}
	}
	if !errors.Is(err, io.EOF) {
		return err
	}
	if err := opened.Load(whole.GetSchema(), whole.GetModel()); err != nil {
		return err
	}
	return stream.SendAndClose(&contracts.LoadResponse{})
}

func (s *classifierServer) Classify(_ context.Context, request *contracts.ClassifyRequest) (_ *contracts.ClassifyResponse, err error) {
	defer ownError(&err)
	opened := s.opened.Load()
	if opened == nil {
		return nil, errNotConfigured
	}
	if err := transport.RestoreAudio(request); err != nil {
		return nil, err
	}
	predictions, err := opened.Classify(request.Cases)
	return &contracts.ClassifyResponse{Predictions: predictions}, err
}

func (s *classifierServer) ClassifyStream(stream contracts.ClassifierService_ClassifyStreamServer) error {
	for {
		request, err := stream.Recv()
		if err != nil {
			return err
		}
		response, err := s.Classify(stream.Context(), request)
		if err == nil {
			err = stream.Send(response)
		}
		if err != nil {
			return err
		}
	}
}
