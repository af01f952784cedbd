package embedded

import (
	"net"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/coder/websocket"

	"github.com/parley/parley/bus/mqtt"
)

func TestOnlyListedPagesAndProgramsGetTheWebsocket(t *testing.T) {
	const listed = "http://localhost:8000"
	for _, origins := range [][]string{nil, {listed}} {
		broker, err := Broker{Listen: "127.0.0.1:0", Websocket: "127.0.0.1:0", Origins: origins}.Start()
		if err != nil {
			t.Fatal(err)
		}
		for origin, allowed := range map[string]bool{"": true, listed: origins != nil, "http://localhost:8001": false, "https://example.org": false, "null": false} {
			options := &websocket.DialOptions{Subprotocols: []string{"mqtt"}, HTTPHeader: http.Header{"Origin": {origin}}}
			conn, _, err := websocket.Dial(t.Context(), "ws://"+broker.Websocket+"/mqtt", options)
			if (err == nil) != allowed {
				t.Errorf("listing %v, the origin %q got %v", origins, origin, err)
			}
			if err == nil {
				_ = conn.CloseNow()
			}
		}
		broker.Close()
	}
}

func TestClientsThatKnockDuringTheStartPutNothingOnDisk(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	listener.Close()
	address := listener.Addr().String()
	var in atomic.Bool
	var knocking sync.WaitGroup
	knocking.Go(func() {
		for !in.Load() && t.Context().Err() == nil {
			client := mqtt.Connect(mqtt.Broker{URL: "tcp://" + address}, mqtt.Options{Filters: []string{"a"}, QoS: 1, OnMessage: func(string, []byte) {}})
			client.Publish(mqtt.Message{Topic: "a", Payload: []byte("said"), Retain: true})
			in.Store(client.FirstTry(t.Context()) == nil)
			client.Close()
		}
	})
	broker, err := Broker{Listen: address}.Start()
	if err != nil {
		t.Fatal(err)
	}
	defer broker.Close()
	knocking.Wait()
	if left, err := os.ReadDir(temp); err != nil || len(left) > 0 {
		t.Errorf("on disk: %v, %v", left, err)
	}
}
