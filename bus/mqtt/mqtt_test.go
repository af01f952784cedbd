package mqtt

import (
	"bufio"
	"bytes"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/eclipse/paho.mqtt.golang/packets"
	"pgregory.net/rapid"
)

func drain(o *outbox) string {
	var payloads []string
	for m, ok := o.next(); ok; m, ok = o.next() {
		payloads = append(payloads, string(m.Payload))
	}
	return strings.Join(payloads, " ")
}

func TestAFullOutboxLosesMinorMessagesFirstAndThenTheOldest(t *testing.T) {
	for sent, kept := range map[string]string{"A b C d": "A C d", "A b C d E": "A C E", "A b C d E F": "C E F"} {
		o := newOutbox(3)
		for word := range strings.FieldsSeq(sent) {
			o.add(Message{Payload: []byte(word), Minor: word == strings.ToLower(word)})
		}
		if got := drain(o); got != kept || int(o.overflowed) != len(strings.Fields(sent))-3 {
			t.Errorf("of %s it kept %s and counted %d", sent, got, o.overflowed)
		}
	}
}

func TestAnOutboxKeepsOrderAndTheNewestStateAcrossAConnection(t *testing.T) {
	o := newOutbox(10)
	o.add(Message{Topic: "status", Payload: []byte("old"), Retain: true})
	o.add(Message{Payload: []byte("1")})
	o.add(Message{Payload: []byte("stale"), Expires: time.Now().Add(-time.Second)})
	o.add(Message{Topic: "status", Payload: []byte("new"), Retain: true})
	o.add(Message{Payload: []byte("2"), Expires: time.Now().Add(time.Hour)})
	status, _ := o.next()
	first, _ := o.next()
	o.putBack([]Message{status, first})
	o.repeatRetained()
	if got := drain(o); string(status.Payload) != "new" || got != "1 2 new" || o.expired != 1 {
		t.Errorf("sent %s, then %s, and counted %d expired", status.Payload, got, o.expired)
	}
}

// limit is over any topic's length, as MaxMessage is.
const limit = 70_000

func limited(stream []byte, onOversize func(string, int)) io.Reader {
	return &sizeLimiter{reader: bufio.NewReader(bytes.NewReader(stream)), limit: limit, onOversize: onOversize}
}

func TestOnlyOversizeMessagesAreSkipped(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var stream, wanted bytes.Buffer
		var skipped, wantSkipped []string
		for _, size := range rapid.SliceOfN(rapid.SampledFrom([]int{0, 1, 124, 125, 20_000, limit - 3, limit - 2, 3 * limit}), 0, 6).Draw(t, "sizes") {
			packet := packets.NewControlPacket(packets.Publish).(*packets.PublishPacket)
			packet.TopicName, packet.Payload = string(rune('a'+size%26)), make([]byte, size)
			if _ = packet.Write(&stream); size+3 <= limit {
				_ = packet.Write(&wanted)
			} else {
				wantSkipped = append(wantSkipped, packet.TopicName)
			}
		}
		got, err := io.ReadAll(limited(stream.Bytes(), func(topic string, _ int) { skipped = append(skipped, topic) }))
		if err != nil || !bytes.Equal(got, wanted.Bytes()) || !slices.Equal(skipped, wantSkipped) {
			t.Fatalf("passed %d bytes for %d, and skipped %v for %v: %v", len(got), wanted.Len(), skipped, wantSkipped, err)
		}
	})
}

func FuzzSizeLimiter(f *testing.F) {
	f.Add([]byte{0x30, 3, 0, 1, 'a'})
	f.Add([]byte{0x30, 0xff, 0xff, 0xff, 0x7f, 0, 1, 'a', 0})
	f.Fuzz(func(t *testing.T, stream []byte) {
		if passed, _ := io.ReadAll(limited(stream, nil)); len(stream) <= limit && !bytes.HasPrefix(stream, passed) {
			t.Fatalf("it made %v of %v", passed, stream)
		}
	})
}
