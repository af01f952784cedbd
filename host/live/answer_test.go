package live_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/protojson"

	"github.com/parley/parley/bus/mqtt"
	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/live/livetest"
	"github.com/parley/parley/plugins/sdk/testenv"
)

// player types to the first of some characters, in a host with the default classifiers.
type player struct {
	*mqtt.Client
	b     *testing.B
	host  *livetest.Host
	size  int
	takes chan time.Time
}

// newPlayer starts a host, in whose room are as many characters as size, and twice as many people.
func newPlayer(b *testing.B, size int) *player {
	p := &player{b: b, host: livetest.Run(b, anyPort), size: size, takes: make(chan time.Time, 1)}
	p.Client = mqtt.Connect(p.host.Broker(), mqtt.Options{
		Outbox: 100, Filters: []string{contracts.DecisionTopic("default", "npc0")}, QoS: 1,
		OnMessage: func(_ string, payload []byte) {
			if arrival, event := time.Now(), new(contracts.Event); protojson.Unmarshal(payload, event) == nil && event.Decision.GetAction() == "take" {
				p.takes <- arrival
			}
		},
	})
	if err := p.FirstTry(b.Context()); err != nil {
		b.Fatal(err)
	}
	names := strings.Fields("Odo Bren Mira Talia Gorm Ysolde Pike Wenna Corvin Hale")
	for i := range size {
		p.send(fmt.Sprintf(`{"agent":{"id":"npc%d","present":true,"names":[%q]}}
{"presence":{"person":"p%[1]d","present":true}}
{"presence":{"person":"q%[1]d","present":true}}`, i, names[i]))
	}
	p.send(`{"gaze":{"person":"p0","target":"npc0"}}`)
	return p
}

func (p *player) send(lines string) {
	p.Publish(mqtt.Message{Topic: contracts.ObserveTopic("default"), Payload: []byte(lines), Unacknowledged: true})
}

// ask types a line of about seven words times size, which no other round has, and returns when the take came.
func (p *player) ask(round int) (taken time.Time) {
	text := "Odo, " + strings.Repeat(fmt.Sprintf("I have walked %d miles today and ", round+2), p.size-1) + fmt.Sprintf("can you bring me %d ales?", round+2)
	p.send(fmt.Sprintf(`{"words":{"person":"p0","text":%q,"typed":true}}`, text))
	select {
	case taken = <-p.takes:
	case <-time.After(testenv.Patience):
		p.b.Fatalf("no take for %q", text)
	}
	p.send(`{"agent":{"id":"npc0","speaking":true,"text":"Here you are."}}` + "\n" + `{"agent":{"id":"npc0","speaking":false}}`)
	return taken
}

func (p *player) stop() {
	p.Close()
	_ = p.host.Stop()
}

func reportMedian(b *testing.B, waits []time.Duration) {
	slices.Sort(waits)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(waits[len(waits)/2].Seconds()*1000, "median-ms")
}

// BenchmarkTake times a typed line's take at a QoS 1 subscriber: from the start of parley run, and from the line's
// publication to a host that has been idle for a moment.
func BenchmarkTake(b *testing.B) {
	testenv.Parley(b)
	for _, size := range []int{1, 10} {
		b.Run(fmt.Sprintf("first/%dx", size), func(b *testing.B) {
			var waits []time.Duration
			for b.Loop() {
				began := time.Now()
				p := newPlayer(b, size)
				waits = append(waits, p.ask(0).Sub(began))
				p.stop()
			}
			reportMedian(b, waits)
		})
		b.Run(fmt.Sprintf("typed/%dx", size), func(b *testing.B) {
			var waits []time.Duration
			p := newPlayer(b, size)
			defer p.stop()
			for round := 0; b.Loop(); round++ {
				time.Sleep(100 * time.Millisecond)
				began := time.Now()
				waits = append(waits, p.ask(round).Sub(began))
			}
			reportMedian(b, waits)
		})
	}
}
