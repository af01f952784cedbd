package supervisor

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"strconv"
	"testing"
	"time"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/config"
	"github.com/parley/parley/plugins/sdk"
)

// The test binary is also the plugins under test, and a host to be killed.
func TestMain(m *testing.M) {
	if len(os.Args) > 2 && os.Args[1] == "fixture" {
		runFixture(os.Args[2], os.Args[3:])
	}
	os.Exit(m.Run())
}

func fixture(role string, args ...string) []string {
	self, _ := os.Executable()
	return append([]string{self, "fixture", role}, args...)
}

// runFixture crashes while the file that args names exists.
func runFixture(role string, args []string) {
	for _, poison := range args {
		if _, err := os.Stat(poison); err == nil {
			panic("poisoned")
		}
	}
	fmt.Println("a line before the handshake")
	fmt.Print("and half of one")
	switch role {
	case "classifier":
		sdk.Serve(sdk.NewClassifier("obedient", "Does what a case's text says.", func(o obedient) (sdk.Classifier, error) { return o, nil }))
	case "sensor":
		sdk.Serve(sdk.NewSensor("ticker", "Counts.", func(o ticker) (sdk.Sensor, error) { return o, nil }))
	case "host":
		sensor := config.Sensor{Command: fixture("sensor"), Options: map[string]any{"child": true}}
		var running *Sensor
		ready := make(chan struct{})
		running, err := StartSensor(context.Background(), sensor, false, func(o *contracts.Observation) {
			if <-ready; o.Source != "" {
				fmt.Printf("\npids %d %s\n", running.Health().Pid, o.Source)
			}
		})
		if err != nil {
			panic(err)
		}
		close(ready)
		select {}
	}
}

type obedient struct {
	Streams    bool `option:"streams"`
	ModelBytes int  `option:"model_bytes" default:"1"`
}

func (o obedient) Needs() *contracts.Needs { return &contracts.Needs{Streams: o.Streams, Before: 1} }

// Train makes a model whose last byte is the number of examples, modulo 100.
func (o obedient) Train(_ context.Context, data *sdk.Dataset) (*sdk.Trained, error) {
	if data.Seed == 13 {
		panic("unlucky")
	}
	data.Progress(0.5)
	model := make([]byte, o.ModelBytes)
	model[len(model)-1] = byte(len(data.Examples) % 100)
	return &sdk.Trained{Model: model, Usage: []*contracts.Usage{{Feature: "x", Share: 1}}}, nil
}

func (o obedient) Load(_ *contracts.Schema, model []byte) (sdk.Model, error) {
	if len(model) != o.ModelBytes {
		return nil, errors.New("not my model")
	}
	return percent(model[len(model)-1]), nil
}

type percent byte

func (p percent) Classify(c *contracts.Case) []float32 {
	switch c.Text {
	case "nan":
		return []float32{float32(math.NaN()), 1}
	case "negative":
		return []float32{-1, 2}
	case "short":
		return []float32{1}
	case "none":
		return nil
	case "scores":
		return []float32{3, 4}
	case "panic":
		panic("out of cheese")
	case "exit":
		fmt.Println("said on the way out")
		os.Exit(3)
	case "hang":
		select {}
	case "slow":
		time.Sleep(100 * time.Millisecond)
	case "echo":
		return []float32{c.Points[0], 1 - c.Points[0]}
	case "extras":
		extras := float32(len(c.Streams)+len(c.Before)+len(c.After)+len(c.Audio)) / 10000
		return []float32{extras, 1 - extras}
	}
	return []float32{float32(p) / 100, 1 - float32(p)/100}
}

type ticker struct {
	Count  int    `option:"count"`
	Device string `option:"device,path"`
	Child  bool   `option:"child"`
	Echo   bool   `option:"echo"`
}

func (s ticker) Needs() *contracts.Needs { return &contracts.Needs{Speech: s.Echo} }

func (s ticker) Run(ctx context.Context, host sdk.Host) error {
	if _, err := os.Stat(s.Device); s.Device != "" && err != nil {
		return errors.New("plug it in")
	}
	if s.Child {
		child := exec.Command("sleep", "600")
		if err := child.Start(); err != nil {
			return err
		}
		if err := host.Emit(&contracts.Observation{Source: strconv.Itoa(child.Process.Pid)}); err != nil {
			return err
		}
	}
	if s.Echo {
		return echo(ctx, host)
	}
	for i := 0; s.Count == 0 || i < s.Count; i++ {
		if err := host.Emit(&contracts.Observation{T: new(float64(i))}); err != nil {
			return err
		}
		if s.Count == 0 {
			time.Sleep(5 * time.Millisecond)
		}
	}
	return nil
}

func echo(ctx context.Context, host sdk.Host) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case input := <-host.Inputs():
			switch o := input.Observation; {
			case o.End:
				return nil
			case o.Source == "complain":
				host.Report(errors.New("too dark"))
			case o.Source == "relent":
				host.Report(nil)
			case o.Source == "panic":
				panic("dropped it")
			default:
				if err := host.Emit(o); err != nil {
					return err
				}
			}
		}
	}
}

var schema = &contracts.Schema{
	Task: "target", Classes: []string{"a", "b"},
	Points: []*contracts.Point{{Name: "x"}}, Streams: []*contracts.Stream{{Name: "s", Frames: 2400}},
}

func saying(text string) []*contracts.Case {
	return []*contracts.Case{{Task: "target", Points: []float32{0}, Streams: make([]float32, 2400), Text: text}}
}

// startLoaded starts a classifier whose model gives the first class a quarter.
func startLoaded(t testing.TB, configured config.Classifier) *Classifier {
	t.Helper()
	if configured.Command == nil {
		configured.Command = fixture("classifier")
	}
	c, err := StartClassifier(t.Context(), configured)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	if err := c.Load(t.Context(), schema, []byte{25}); err != nil {
		t.Fatal(err)
	}
	return c
}

// judges reports whether a live call gets the loaded model's answer.
func judges(c *Classifier) bool {
	ctx, cancel := context.WithTimeout(context.Background(), 500*time.Millisecond)
	defer cancel()
	predictions, err := c.Classify(ctx, saying(""))
	return err == nil && predictions[0].P[0] == 0.25
}
