// Package outlet publishes one room over MQTT. Each room has its own connection, and so its own outbox and last will.
package outlet

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/parley/parley/bus/mqtt"
	"github.com/parley/parley/contracts"
	"github.com/parley/parley/contracts/jsonl"
)

// decisionLife is how long a decision that names no expiry is worth sending.
const decisionLife = 5 * time.Second

// Outlet is a room's connection to the broker. It is safe for concurrent use.
type Outlet struct {
	*mqtt.Client
	room string
	now  func() contracts.Time
	// patience ends when a full outbox must no longer be waited for.
	patience context.Context
}

// Open connects. With now nil, for the stream clock, nothing expires and a full outbox is waited for until ctx ends.
func Open(ctx context.Context, broker mqtt.Broker, room string, outbox int, now func() contracts.Time) *Outlet {
	o := &Outlet{room: room, now: now, patience: ctx}
	o.Client = mqtt.Connect(broker, mqtt.Options{Outbox: outbox, Will: &mqtt.Message{Topic: contracts.StatusTopic(room), Payload: o.offline()}})
	return o
}

func (o *Outlet) offline() []byte {
	return jsonl.AppendMessage(nil, &contracts.Status{Contract: contracts.Version, Room: o.room})
}

// Event publishes a judgement or a decision.
func (o *Outlet) Event(event *contracts.Event) {
	if o.now == nil {
		o.AwaitRoom(o.patience)
	}
	payload := jsonl.AppendMessage(nil, event)
	if decision := event.Decision; decision != nil {
		o.Publish(mqtt.Message{Topic: contracts.DecisionTopic(o.room, decision.Agent), Payload: payload, Minor: true, Expires: o.expiry(decision)})
		return
	}
	judgement := event.GetUtterance()
	o.Publish(mqtt.Message{Topic: contracts.UtteranceTopic(o.room), Payload: payload, Minor: !judgement.GetFinal()})
	for _, agent := range addressed(judgement) {
		o.Publish(mqtt.Message{Topic: contracts.AddressedTopic(o.room, agent), Payload: payload})
	}
}

func (o *Outlet) expiry(decision *contracts.Decision) time.Time {
	switch {
	case o.now == nil:
		return time.Time{}
	case decision.Expires == 0:
		return time.Now().Add(decisionLife)
	}
	return time.Now().Add((contracts.FromSeconds(decision.Expires) - o.now()).Duration())
}

// addressed lists the agents that a final judgement is for.
func addressed(judgement *contracts.Judgement) []string {
	switch {
	case !judgement.GetFinal():
		return nil
	case judgement.Addressee == contracts.Group:
		return judgement.HeardBy
	case slices.Contains(judgement.HeardBy, judgement.Addressee):
		return []string{judgement.Addressee}
	}
	return nil
}

// People publishes who is here.
func (o *Outlet) People(people *contracts.People) { o.retain(contracts.PeopleTopic(o.room), people) }

// Floor publishes the conversations.
func (o *Outlet) Floor(floor *contracts.Floor) { o.retain(contracts.FloorTopic(o.room), floor) }

// Status publishes the room's health.
func (o *Outlet) Status(status *contracts.Status) { o.retain(contracts.StatusTopic(o.room), status) }

func (o *Outlet) retain(topic string, state proto.Message) {
	o.Publish(mqtt.Message{Topic: topic, Payload: jsonl.AppendMessage(nil, state), Retain: true})
}

// End says that the room is empty and offline, and disconnects. With forget, it then has the broker drop all three,
// so that rooms that come and go leave nothing behind.
func (o *Outlet) End(forget bool) {
	if o.now == nil && o.Unsent() > 0 {
		o.AwaitSent(o.patience)
	}
	if unsent := o.Unsent(); unsent > 0 && o.Problem() != nil {
		slog.Warn("the room ends with events unsent", "room", o.room, "events", unsent, "problem", o.Problem())
	}
	o.People(&contracts.People{Room: o.room})
	o.Floor(&contracts.Floor{Room: o.room})
	// Retained messages of one topic replace each other in the outbox, so news that is to be erased is not retained.
	o.Publish(mqtt.Message{Topic: contracts.StatusTopic(o.room), Payload: o.offline(), Retain: !forget})
	if forget {
		for _, topic := range []string{contracts.PeopleTopic(o.room), contracts.FloorTopic(o.room), contracts.StatusTopic(o.room)} {
			o.Publish(mqtt.Message{Topic: topic, Retain: true})
		}
	}
	o.Close()
}
