package ros

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// maxTracked bounds the faces, the voices and the persons that are followed, each.
const maxTracked = 64

// topics is a client's subscriptions, and the requests that it has yet to send for them.
type topics struct {
	handlers map[string]func(json.RawMessage) error
	requests []request
}

func subscribe[M any](t *topics, topic, messageType string, handle func(M)) {
	t.requests = append(t.requests, request{Op: "subscribe", Topic: topic, Type: messageType})
	t.handlers[topic] = func(body json.RawMessage) error {
		var m M
		if err := json.Unmarshal(body, &m); err != nil {
			return fmt.Errorf("a message on %s is no %s: %w", topic, messageType, err)
		}
		handle(m)
		return nil
	}
}

func (t *topics) unsubscribe(prefix string) {
	for _, topic := range slices.Sorted(maps.Keys(t.handlers)) {
		if strings.HasPrefix(topic, prefix) {
			delete(t.handlers, topic)
			t.requests = append(t.requests, request{Op: "unsubscribe", Topic: topic})
		}
	}
}

func (t *topics) takeRequests() []request {
	requests := t.requests
	t.requests = nil
	return requests
}

// An id becomes part of a topic's name and of observations.
var validID = regexp.MustCompile(`^[A-Za-z0-9_-]{1,56}$`)

// track keeps a map in step with a list of ids, such as /humans/faces/tracked. came subscribes to an id's own topics.
func track[T any](h *humans, kind string, tracked map[string]*T, came func(id, prefix string) *T, went func(*T)) {
	root := h.options.Humans + "/" + kind + "/"
	subscribe(&h.topics, root+"tracked", idsType, func(list idsList) {
		h.heard = true
		for _, id := range slices.Sorted(maps.Keys(tracked)) {
			if gone := tracked[id]; !slices.Contains(list.IDs, id) {
				delete(tracked, id)
				h.unsubscribe(root + id + "/")
				went(gone)
			}
		}
		for _, id := range list.IDs {
			switch {
			case tracked[id] != nil:
			case !validID.MatchString(id):
				h.complain(fmt.Errorf("%stracked lists %.64q: an id has up to 56 letters, digits, - and _", root, id))
			case len(tracked) >= maxTracked:
				h.complain(fmt.Errorf("%stracked lists more than %d ids, and the rest are left out", root, maxTracked))
				return
			default:
				tracked[id] = came(id, root+id+"/")
			}
		}
	})
}
