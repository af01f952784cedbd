package live_test

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"testing"

	"github.com/eclipse/paho.mqtt.golang/packets"

	"github.com/parley/parley/host/live/livetest"
)

// connectBare logs in to a broker with no client library, which would read for the test, or slow it down.
func connectBare(t testing.TB, address string) net.Conn {
	conn := must(net.Dial("tcp", address))
	t.Cleanup(func() { conn.Close() })
	connect := packets.NewControlPacket(packets.Connect).(*packets.ConnectPacket)
	connect.ProtocolName, connect.ProtocolVersion, connect.CleanSession, connect.ClientIdentifier = "MQTT", 4, true, "bare"
	if err := connect.Write(conn); err != nil {
		t.Fatal(err)
	}
	must(packets.ReadPacket(conn))
	return conn
}

// BenchmarkBurst writes a million one-line messages to a broker at once, and fails unless the stream clock takes them all.
func BenchmarkBurst(b *testing.B) {
	const lines = 1_000_000
	var burst bytes.Buffer
	message := packets.NewControlPacket(packets.Publish).(*packets.PublishPacket)
	message.TopicName = "parley/default/observe"
	for line := range lines {
		message.Payload = fmt.Appendf(nil, `{"t":%.2f,"face":{"track":"7","x":1.4,"y":0.8,"z":0.2,"yaw":-148,"pitch":-5,"mouth":0.3}}`, float64(line)/50)
		if line == lines-1 {
			message.Payload = []byte(`{"t":20000,` + typed("that is all")[1:] + "\n" + `{"t":20001,"end":true}`)
		}
		_ = message.Write(&burst)
	}
	for name, start := range livetest.Brokers {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				broker := start(b)
				host := livetest.Run(b, fmt.Sprintf("clock: stream\nmqtt: {url: %q}", broker.Broker().URL), "--record", "take.jsonl")
				client := livetest.Connect(b, broker.Broker())
				must(connectBare(b, broker.Address).Write(burst.Bytes()))
				client.AwaitFinals("default", 1)
				_ = host.Stop()
				// The recording adds an opening, and has the end.
				if taken := bytes.Count(must(os.ReadFile(filepath.Join(host.Folder, "take.jsonl"))), []byte("\n")) - 2; taken != lines {
					b.Fatalf("the room took %d lines of %d", taken, lines)
				}
			}
			b.ReportMetric(lines*float64(b.N)/b.Elapsed().Seconds(), "lines/s")
		})
	}
}
