package engine

import (
	"slices"

	"github.com/parley/parley/contracts"
)

// shown is what was last said of the room's people and floors.
type shown struct {
	people        []*contracts.Person
	conversations []*contracts.Conversation
	at            contracts.Time
	stale, once   bool
}

// show reports the people and the floors if they have changed.
func (r *Room) show() {
	if r.outputs.People == nil && r.outputs.Floor == nil {
		return
	}
	before := r.shown
	r.shown = shown{at: r.now, once: true, conversations: r.floor.Conversations()}
	for _, p := range r.scene.People {
		r.shown.people = append(r.shown.people, p.Summary(r.now))
	}
	samePeople := before.once && slices.EqualFunc(before.people, r.shown.people, func(a, b *contracts.Person) bool {
		return a.Id == b.Id && a.Leader == b.Leader && a.Engaged == b.Engaged
	})
	if !samePeople && r.outputs.People != nil {
		r.outputs.People(&contracts.People{Room: r.config.Room, T: r.now.Seconds(), People: r.shown.people})
	}
	sameFloor := before.once && slices.EqualFunc(before.conversations, r.shown.conversations, func(a, b *contracts.Conversation) bool {
		return a.Holder == b.Holder && slices.Equal(a.Members, b.Members)
	})
	if !sameFloor && r.outputs.Floor != nil {
		r.outputs.Floor(&contracts.Floor{Room: r.config.Room, T: r.now.Seconds(), Conversations: r.shown.conversations})
	}
}
