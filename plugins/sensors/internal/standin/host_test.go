package standin_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	paho "github.com/eclipse/paho.mqtt.golang"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/contracts/testenv"
	"github.com/parley/parley/plugins/sensors/internal/standin"
)

func writeFile(t *testing.T, folder, name, content string) string {
	t.Helper()
	path := filepath.Join(folder, name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// host is a real `parley run`, as a subscriber sees it.
type host struct {
	t      *testing.T
	client paho.Client

	mu     sync.Mutex
	log    string
	finals []*contracts.Judgement
	status *contracts.Status
}

var running = regexp.MustCompile(`(?s)"the MQTT broker is listening","address":"(?:tcp://)?([^"]+)".*"msg":"running"`)

func startHost(t *testing.T, config string) *host {
	t.Helper()
	path := writeFile(t, t.TempDir(), "parley.yaml", "room: lab\nlog: {format: json}\nmqtt: {listen: '127.0.0.1:0'}\n"+config)
	h := &host{t: t}
	parley := exec.CommandContext(t.Context(), testenv.Parley(t), "run", "-c", path)
	parley.Stderr, parley.WaitDelay = h, 20*time.Second
	parley.Cancel = func() error { return parley.Process.Signal(os.Interrupt) }
	if err := parley.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if _ = parley.Wait(); t.Failed() {
			t.Log(h.log)
		}
	})
	var broker []string
	h.await("the host", func() bool {
		broker = running.FindStringSubmatch(h.log)
		return broker != nil
	})
	h.client = paho.NewClient(paho.NewClientOptions().AddBroker("tcp://" + broker[1]).SetAutoReconnect(false))
	t.Cleanup(func() { h.client.Disconnect(0) })
	topics := map[string]byte{contracts.UtteranceTopic("lab"): 1, contracts.StatusTopic("lab"): 1}
	if !done(h.client.Connect()) || !done(h.client.SubscribeMultiple(topics, h.take)) {
		t.Fatal("could not subscribe")
	}
	return h
}

func (h *host) Write(text []byte) (int, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.log += string(text)
	return len(text), nil
}

func done(token paho.Token) bool { return token.WaitTimeout(time.Minute) && token.Error() == nil }

func (h *host) take(_ paho.Client, m paho.Message) {
	h.mu.Lock()
	defer h.mu.Unlock()
	event, status := &contracts.Event{}, &contracts.Status{}
	if m.Topic() == contracts.StatusTopic("lab") && protojson.Unmarshal(m.Payload(), status) == nil {
		h.status = status
	} else if protojson.Unmarshal(m.Payload(), event) == nil && event.Utterance.GetFinal() {
		h.finals = append(h.finals, event.Utterance)
	}
}

func (h *host) await(what string, holds func() bool) {
	h.t.Helper()
	standin.Await(h.t, what, func() bool {
		h.mu.Lock()
		defer h.mu.Unlock()
		return holds()
	})
}

// judged waits for so many final judgements.
func (h *host) judged(count int) (finals []*contracts.Judgement) {
	h.t.Helper()
	h.await(fmt.Sprint(count, " utterances"), func() bool {
		finals = h.finals
		return len(finals) >= count
	})
	return finals
}

// reports waits until the status has a sensor in a state, with a text in its problem.
func (h *host) reports(sensor, state, problem string) {
	h.t.Helper()
	h.await(fmt.Sprintf("%s to be %s (%s)", sensor, state, problem), func() bool {
		return slices.ContainsFunc(h.status.GetPlugins(), func(p *contracts.PluginHealth) bool {
			return p.Name == sensor && p.State == state && strings.Contains(p.Problem, problem)
		})
	})
}

func (h *host) observe(lines []byte) {
	if !done(h.client.Publish(contracts.ObserveTopic("lab"), 1, false, lines)) {
		h.t.Fatal("could not publish")
	}
}
