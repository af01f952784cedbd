// Package sdktest runs a plugin inside its own unit tests, with no process and no host.
package sdktest

import (
	"context"
	"testing"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/plugins/sdk"
)

// Sensor builds a sensor from its options, a JSON object or empty. To test a refusal, call plugin.Configure.
func Sensor(t testing.TB, plugin sdk.Plugin, options string) sdk.Sensor {
	t.Helper()
	return build(t, plugin, options).(sdk.Sensor)
}

// Classifier builds a classifier from its options, a JSON object or empty.
func Classifier(t testing.TB, plugin sdk.Plugin, options string) sdk.Classifier {
	t.Helper()
	return build(t, plugin, options).(sdk.Classifier)
}

func build(t testing.TB, plugin sdk.Plugin, options string) any {
	t.Helper()
	built, err := plugin.Configure(options)
	if err != nil {
		t.Fatalf("configuring %s: %v", plugin.Name, err)
	}
	return built
}

// Fit trains a classifier and loads its model.
func Fit(t testing.TB, classifier sdk.Classifier, data *sdk.Dataset) sdk.Model {
	t.Helper()
	trained, err := classifier.Train(t.Context(), data)
	if err != nil {
		t.Fatalf("training: %v", err)
	}
	model, err := classifier.Load(data.Schema, trained.Model)
	if err != nil {
		t.Fatalf("loading: %v", err)
	}
	return model
}

// Start runs a sensor in the background until its input or the test ends.
func Start(t testing.TB, sensor sdk.Sensor, streamClock bool) *Host {
	host := NewHost(streamClock)
	ctx, cancel := context.WithCancel(context.Background())
	go func() { host.finish(sensor.Run(ctx, host)) }()
	t.Cleanup(func() {
		cancel()
		_ = host.Wait(t) // A sensor that is stopped may return the context's error.
	})
	return host
}

// Collect runs a sensor on the stream clock, gives it the inputs, and returns all that it emits before it ends.
func Collect(t testing.TB, sensor sdk.Sensor, inputs ...*contracts.SensorInput) []*contracts.Observation {
	t.Helper()
	host := Start(t, sensor, true)
	host.Send(inputs...)
	if err := host.Wait(t); err != nil {
		t.Fatalf("the sensor failed: %v", err)
	}
	return host.Observations()
}
