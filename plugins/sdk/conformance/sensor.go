package conformance

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/contracts/jsonl"
	"github.com/parley/parley/plugins/sdk/transport"
)

// A sensor whose input does not end is hung up on after this much.
const (
	senseFor        = 5 * time.Second
	senseAtMostMany = 5000
)

func (t *trial) sensor() {
	var first sensed
	if !t.check("emits valid, timed observations", func(ctx context.Context) (err error) {
		if t.Unprovided {
			return skip("give it an input, with --options or a config")
		}
		if first, err = t.sense(ctx); err == nil && first.count == 0 {
			return warn("it emitted nothing")
		}
		return err
	}) {
		return
	}
	if !t.check("stops when the host hangs up", func(ctx context.Context) error {
		// Configure waits for a run to end.
		ctx, cancel := context.WithTimeout(ctx, stopTimeout)
		defer cancel()
		err := t.configure(ctx)
		if errors.Is(err, context.DeadlineExceeded) {
			return fmt.Errorf("it still senses %v later", stopTimeout)
		}
		return err
	}) {
		return
	}
	t.check("can be run again", func(ctx context.Context) error {
		second, err := t.sense(ctx)
		if err == nil && first.ended && second.ended && first.count != second.count {
			return warn("the same input gave %d observations and then %d", first.count, second.count)
		}
		return err
	})
}

type sensed struct {
	count int
	// ended says that the sensor's input was used up.
	ended bool
}

func (t *trial) sense(ctx context.Context) (result sensed, err error) {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	defer time.AfterFunc(senseFor, hangUp).Stop()
	stream, err := contracts.NewSensorServiceClient(t.process).Sense(ctx)
	if err != nil {
		return result, transport.Plain(err)
	}
	for _, input := range subscribed(t.needs) {
		_ = stream.Send(input) // Recv reports why a stream broke.
	}
	for result.count < senseAtMostMany {
		output, err := stream.Recv()
		if result.ended = errors.Is(err, io.EOF); result.ended || ctx.Err() != nil {
			break
		}
		if err != nil {
			return result, transport.Plain(err)
		}
		for _, observation := range output.Observations {
			result.count++
			if err := jsonl.Validate(observation); err != nil {
				return result, fmt.Errorf("observation %d: %w", result.count, err)
			}
			if observation.T == nil && !observation.End {
				return result, fmt.Errorf("observation %d has no t, which the stream clock needs", result.count)
			}
		}
	}
	return result, t.ctx.Err()
}

// subscribed is a second of what a sensor asks for, and then the end.
func subscribed(needs *contracts.Needs) []*contracts.SensorInput {
	var inputs []*contracts.SensorInput
	observe := func(wanted bool, t float64, observation *contracts.Observation) {
		if observation.T = &t; wanted {
			inputs = append(inputs, &contracts.SensorInput{Observation: observation})
		}
	}
	observe(needs.Speech, 0, &contracts.Observation{Speech: &contracts.Speech{Active: new(true)}})
	observe(needs.Audio, 0, &contracts.Observation{Audio: &contracts.Audio{Rate: contracts.AudioRate, Pcm: tone(220, contracts.AudioRate)}})
	observe(needs.Speech, 1, &contracts.Observation{Speech: &contracts.Speech{Active: new(false)}})
	if needs.Events {
		decision := &contracts.Decision{Id: "d1", Agent: contracts.DefaultAgent, Action: contracts.ActionWait}
		inputs = append(inputs, &contracts.SensorInput{Event: &contracts.Event{Room: "test", Seq: 1, T: 1, Decision: decision}})
	}
	observe(needs.Speech || needs.Audio || needs.Events, 1, &contracts.Observation{End: true})
	return inputs
}
