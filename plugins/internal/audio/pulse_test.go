package audio_test

import (
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/parley/parley/plugins/internal/audio"
	"github.com/parley/parley/plugins/internal/sensortest"
	"github.com/parley/parley/plugins/sdk/testenv"
)

// record keeps the samples that are not zero, until the source fails.
func record(t *testing.T, source audio.Source) (heard func() []sensortest.Sound, failure <-chan error) {
	var mu sync.Mutex
	channels, failed := make([]sensortest.Sound, source.Channels()), make(chan error, 1)
	t.Cleanup(func() { source.Close() })
	go func() {
		for {
			block, err := source.Read()
			if err != nil {
				failed <- err
				return
			}
			mu.Lock()
			for c := range block {
				channels[c] = append(channels[c], slices.DeleteFunc(block[c], func(s float32) bool { return s == 0 })...)
			}
			mu.Unlock()
		}
	}()
	return func() []sensortest.Sound {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(channels)
	}, failed
}

func TestDevicesGiveEachChannelExactly(t *testing.T) {
	pulse := testenv.StartPulse(t)
	pulse.Plug("spare", 1)
	pulse.Plug("headset", 1)
	unplug := pulse.Plug("array", 6)
	source, err := audio.OpenDevices(t.Context(), pulse.Server, []string{"array.monitor", "headset.monitor"})
	if err != nil {
		t.Fatal(err)
	}
	heard, failure := record(t, source)

	var played []sensortest.Sound
	for c := range 6 {
		played = append(played, slices.Repeat(sensortest.Sound{float32(c+1) / 64}, 4000))
	}
	pulse.Play("array", sensortest.Write(t, played...))
	testenv.Eventually(t, "the sound is in", func() bool { return len(heard()[5]) >= 1000 })
	for c, got := range heard()[:6] {
		if slices.Min(got) != played[c][0] || slices.Max(got) != played[c][0] {
			t.Errorf("channel %d runs from %v to %v, want %v", c, slices.Min(got), slices.Max(got), played[c][0])
		}
	}
	if other := heard()[6]; len(other) > 0 {
		t.Errorf("the second device heard %d samples", len(other))
	}

	unplug()
	if err := <-failure; !strings.Contains(err.Error(), "array.monitor is gone: plug it in again") {
		t.Errorf("got %v", err)
	}
}

func TestDeviceFaultsSayWhatToDo(t *testing.T) {
	pulse := testenv.StartPulse(t)
	pulse.Plug("array", 4)
	refused := func(name, want string) {
		t.Helper()
		if _, err := audio.OpenDevices(t.Context(), pulse.Server, []string{name}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	refused("respeaker", "plug it in, or set `device` to one of: array.monitor (4 ch)")

	pulse.Microphone("usb-ReSpeaker-1", "array")
	source, err := audio.OpenDevices(t.Context(), pulse.Server, []string{"respeaker"})
	if err != nil || source.Channels() != 4 {
		t.Fatalf("got %v", err)
	}
	_, failure := record(t, source)
	pulse.Microphone("usb-ReSpeaker-2", "array")
	refused("respeaker", "several inputs match")

	pulse.Stop()
	if err := <-failure; !strings.Contains(err.Error(), "sound server has stopped") && !strings.Contains(err.Error(), "gave nothing") {
		t.Errorf("got %v", err)
	}
	refused(audio.DefaultDevice, "no PulseAudio or PipeWire server answers")
}

func TestAServerThatHangsUpWhileGreetedGivesAnError(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	go func() {
		for {
			link, err := listener.Accept()
			if err != nil {
				return
			}
			// Reading all that was sent makes this an orderly close, and not a reset.
			_ = link.(*net.TCPConn).CloseWrite()
			_, _ = io.Copy(io.Discard, link)
			link.Close()
		}
	}()
	for range 20 {
		_, err := audio.OpenDevices(t.Context(), "tcp:"+listener.Addr().String(), []string{audio.DefaultDevice})
		if err == nil || !strings.Contains(err.Error(), "server answers") {
			t.Fatalf("got %v, want word that no server answers", err)
		}
	}
}
