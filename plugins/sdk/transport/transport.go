// Package transport is what the host and a plugin process agree on: the handshake, and how calls are cut into messages.
package transport

import (
	"context"
	"errors"

	goplugin "github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/parley/parley/contracts"
)

// Sizes of messages, in bytes.
const (
	// MaxMessage bounds one message in either direction.
	MaxMessage = 64 << 20
	// Part is the size that examples, cases, observations and models are cut to.
	Part = 1 << 20
	// MaxModel bounds a model.
	MaxModel = 1 << 30
)

// A fixed flow-control window spares gRPC the ping that it otherwise adds to each call to size the window.
const window = 4 << 20

// Handshake tells a program that Parley started it.
var Handshake = goplugin.HandshakeConfig{MagicCookieKey: "PARLEY_PLUGIN", MagicCookieValue: "who-speaks-to-whom"}

// Versions are the contract versions that this side speaks. register adds a plugin's service; the host passes nil.
func Versions(register func(*grpc.Server)) map[int]goplugin.PluginSet {
	return map[int]goplugin.PluginSet{contracts.Version: {"parley": service{register: register}}}
}

type service struct {
	goplugin.NetRPCUnsupportedPlugin
	register func(*grpc.Server)
}

func (s service) GRPCServer(_ *goplugin.GRPCBroker, server *grpc.Server) error {
	s.register(server)
	return nil
}

func (service) GRPCClient(_ context.Context, _ *goplugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	return conn, nil
}

// DialOptions are the host's.
func DialOptions() []grpc.DialOption {
	return []grpc.DialOption{
		grpc.WithStaticStreamWindowSize(window), grpc.WithStaticConnWindowSize(window),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(MaxMessage)),
		grpc.WithDisableRetry(),
		// The socket is unlinked once it is connected, so an idle connection could not be made again.
		grpc.WithIdleTimeout(0),
	}
}

// ServerOptions are a plugin's.
func ServerOptions() []grpc.ServerOption {
	return []grpc.ServerOption{
		grpc.StaticStreamWindowSize(window), grpc.StaticConnWindowSize(window),
		grpc.MaxRecvMsgSize(MaxMessage),
		// Workers keep their grown stacks from call to call. go-plugin's own streams occupy two.
		grpc.NumStreamWorkers(6),
	}
}

// Describe asks a plugin of either kind to describe itself.
func Describe(ctx context.Context, conn grpc.ClientConnInterface) (*contracts.Description, error) {
	description, err := contracts.NewClassifierServiceClient(conn).Describe(ctx, &contracts.DescribeRequest{})
	if status.Code(err) == codes.Unimplemented {
		return contracts.NewSensorServiceClient(conn).Describe(ctx, &contracts.DescribeRequest{})
	}
	return description, err
}

// Configure gives a plugin of the given kind its options.
func Configure(ctx context.Context, conn grpc.ClientConnInterface, kind string, request *contracts.ConfigureRequest) (*contracts.Needs, error) {
	if kind == contracts.KindSensor {
		return contracts.NewSensorServiceClient(conn).Configure(ctx, request)
	}
	return contracts.NewClassifierServiceClient(conn).Configure(ctx, request)
}

// Plain strips gRPC's framing from the error of a call.
func Plain(err error) error {
	switch status.Code(err) {
	case codes.OK:
		return nil
	case codes.Canceled:
		return context.Canceled
	case codes.DeadlineExceeded:
		return context.DeadlineExceeded
	}
	if s, ok := status.FromError(err); ok {
		return errors.New(s.Message())
	}
	return err
}
