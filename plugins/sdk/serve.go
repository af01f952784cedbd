package sdk

import (
	"context"
	"fmt"
	"io"
	"log"
	"log/slog"
	"os"
	"runtime/debug"
	"time"

	"github.com/hashicorp/go-hclog"
	goplugin "github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/plugins/sdk/transport"
)

// grace is how long a sensor has to release its device once the host has gone.
const grace = time.Second

// Serve is the whole of a plugin's main function, and does not return. The process ends with the host,
// which holds its standard input open. What it prints or logs appears in the host's log.
func Serve(plugin Plugin) {
	if os.Getenv(transport.Handshake.MagicCookieKey) != transport.Handshake.MagicCookieValue {
		fmt.Fprintf(os.Stderr, "%s is a Parley %s. Name it as a command in a config, or try: parley plugins test -- %s\n",
			plugin.Name, plugin.Kind, os.Args[0])
		os.Exit(2)
	}
	log.SetFlags(0) // The host adds the time.
	surviveBrokenPipes()

	life, end := context.WithCancel(context.Background())
	sensors := &sensorServer{plugin: plugin, life: life, running: make(chan struct{}, 1)}
	go func() {
		defer end()
		_, _ = io.Copy(io.Discard, os.Stdin) // An error, too, means that the host has gone.
	}()
	go func() {
		defer end()
		goplugin.Serve(&goplugin.ServeConfig{
			HandshakeConfig: transport.Handshake,
			VersionedPlugins: transport.Versions(func(server *grpc.Server) {
				if plugin.Kind == contracts.KindSensor {
					contracts.RegisterSensorServiceServer(server, sensors)
				} else {
					contracts.RegisterClassifierServiceServer(server, &classifierServer{plugin: plugin})
				}
				// Past this point the socket exists, and will not be made again after it is cleared away.
				context.AfterFunc(life, func() { exit(sensors) })
			}),
			GRPCServer: func(options []grpc.ServerOption) *grpc.Server {
				return grpc.NewServer(append(options, transport.ServerOptions()...)...)
			},
			Logger: hclog.New(&hclog.LoggerOptions{Level: hclog.Error, DisableTime: true}),
		})
	}()
	<-life.Done()
	time.Sleep(grace)
	exit(sensors)
}

func exit(sensors *sensorServer) {
	select {
	case sensors.running <- struct{}{}:
	case <-time.After(grace):
	}
	removeSocket()
	exitWithChildren()
}

// removeSocket matters when the host died before it connected: otherwise it has done this itself.
func removeSocket() {
	if folder := os.Getenv(goplugin.EnvUnixSocketDir); folder != "" {
		_ = os.RemoveAll(folder) // There is nobody left to tell.
	}
}

// recovered, when deferred, turns a panic into the function's error.
func recovered(err *error) {
	if cause := recover(); cause != nil {
		slog.Error(fmt.Sprintf("panic: %v\n%s", cause, debug.Stack()))
		*err = fmt.Errorf("panic: %v", cause)
	}
}

// ownError keeps a plugin's error from passing for one of the link, as it would if it came from another gRPC call.
func ownError(err *error) {
	if *err != nil {
		*err = status.Error(codes.Unknown, (*err).Error())
	}
}
