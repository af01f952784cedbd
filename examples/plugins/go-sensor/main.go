// Command example is a Parley sensor: one person who looks at the agent and types a line now and then.
package main

import (
	"context"
	"time"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/plugins/sdk"
)

func main() {
	sdk.Serve(sdk.NewSensor("example", "One person who looks at the agent and types a line now and then.",
		func(t typist) (sdk.Sensor, error) { return t, nil }))
}

// typist's fields are set under `options:` in the config, which is checked against these tags.
type typist struct {
	Person string        `option:"person" default:"ana" doc:"Who types."`
	Lines  []string      `option:"lines" default:"[hello there, what can you do]" doc:"What they type."`
	Every  time.Duration `option:"every" default:"2s" min:"10ms" doc:"The time between lines."`
}

// Needs could subscribe to audio, speech or events, which then arrive on host.Inputs.
func (typist) Needs() *contracts.Needs { return nil }

// Run is where a real sensor opens its device. If it returns an error, the host runs it again.
func (s typist) Run(ctx context.Context, host sdk.Host) error {
	for i, line := range s.Lines {
		if !host.StreamClock() {
			select {
			case <-time.After(s.Every):
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		t := float64(i) * s.Every.Seconds()
		err := host.Emit(
			&contracts.Observation{T: &t, Gaze: &contracts.Gaze{Person: s.Person, Target: contracts.DefaultAgent}},
			&contracts.Observation{T: &t, Words: &contracts.Words{Person: s.Person, Text: line, Typed: true}},
		)
		if err != nil {
			return err
		}
	}
	return nil
}
