package feed

import (
	"bytes"
	"encoding/binary"
	"time"

	"golang.org/x/time/rate"

	"github.com/parley/parley/bus"
	"github.com/parley/parley/bus/mqtt"
	"github.com/parley/parley/contracts"
)

const (
	mailInMemory = 2 * mqtt.MaxMessage
	// mailOnDisk is for the stream clock. No broker slows a publisher down for a subscriber, so it is read at once and kept.
	mailOnDisk = 8 << 30
	// A live listener may be sent bytesPerObservation times the rate, each message counting as messageCost more.
	// That bounds the time that one room can spend on parsing.
	bytesPerObservation = 2048
	messageCost         = 256
	// maxTogether bounds how many observations of one message are held at once.
	maxTogether = 16 * MaxBatch
)

// mailbox holds the MQTT messages that the listeners have not decoded yet.
type mailbox struct {
	spool *bus.Spool
	// allowances is by listener, and nil with the stream clock.
	allowances []*rate.Limiter
}

func newMailbox(cfg Config) *mailbox {
	if cfg.Stream {
		return &mailbox{spool: bus.NewSpool(mailInMemory, mailOnDisk)}
	}
	m := &mailbox{spool: bus.NewSpool(mailInMemory, 0)}
	for range cfg.Listeners {
		m.allowances = append(m.allowances, rate.NewLimiter(rate.Limit(cfg.Rate*bytesPerObservation), mqtt.MaxMessage+messageCost))
	}
	return m
}

// Post queues a message for one of the listeners, and never blocks.
func (f *Feed) Post(listener int, topic string, payload []byte) {
	if f.mailbox.allowances != nil && !f.mailbox.allowances[listener].AllowN(time.Now(), len(payload)+messageCost) {
		f.config.Tally.Drop("flood", 1, "more is published to "+topic+" than rooms.rate allows")
		return
	}
	// A letter is the arrival, the listener, the topic, a zero, which no topic holds, and the payload.
	letter := binary.LittleEndian.AppendUint64(make([]byte, 0, 10+len(topic)+len(payload)), uint64(f.config.Now()))
	letter = append(append(append(append(letter, byte(listener)), topic...), 0), payload...)
	if err := f.mailbox.spool.Put(letter); err != nil && f.ctx.Err() == nil {
		f.config.Tally.Drop("messages", 1, err.Error())
	}
}

func (f *Feed) readMail(take func(*sensor, []*contracts.Observation, contracts.Time)) {
	for {
		letter, err := f.mailbox.spool.Take(f.ctx)
		if f.ctx.Err() != nil {
			return
		}
		if err != nil {
			f.config.Tally.Drop("messages", 1, err.Error())
			continue
		}
		arrival, s := contracts.Time(binary.LittleEndian.Uint64(letter)), f.sensors[len(f.plugins())+int(letter[8])]
		topic, payload, _ := bytes.Cut(letter[9:], []byte{0})
		var batch []*contracts.Observation
		s.decoder.Decode(string(topic), payload, func(o *contracts.Observation) {
			if batch = append(batch, o); len(batch) == maxTogether {
				take(s, batch, arrival)
				batch = nil
			}
		}, func(err error) { f.config.Tally.Bad(s.Name, err) })
		take(s, batch, arrival)
	}
}

// Busy says that messages are still waiting to be read.
func (f *Feed) Busy() bool { return f.mailbox != nil && !f.mailbox.spool.Empty() }
