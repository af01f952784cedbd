package ros

import (
	"fmt"
	"strings"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/plugins/sensors/internal/reading"
)

// wordsWait is how many seconds after speech has ended a transcript may still belong to it.
const wordsWait = 10.0

// voice is one of /humans/voices.
type voice struct {
	id       string
	speaking bool
	// speaker is whose it was when it last began, or empty, so that the end and the words go the same way.
	speaker string
	// unwritten is when the speech began that has no final transcript yet, and ended when it last stopped.
	unwritten *float64
	ended     float64
	sentences int
	azimuth   *float64
}

func (h *humans) voiceCame(id, prefix string) *voice {
	v := &voice{id: id}
	subscribe(&h.topics, prefix+"is_speaking", boolType, func(m flag) { h.speaks(v, m.Data) })
	subscribe(&h.topics, prefix+"speech", speechType, func(m liveSpeech) { h.said(v, m) })
	return v
}

func (h *humans) speakerOf(v *voice) string {
	return h.owner(func(p *person) bool { return p.voice == v.id })
}

// speaks reports a change, unless another voice keeps the same speaker, or the same nobody, talking.
func (h *humans) speaks(v *voice, speaking bool) {
	if v.speaking == speaking {
		return
	}
	now := h.clock.now()
	if v.speaking = speaking; speaking {
		// A recogniser closes its sentence in any longer pause, so what came before one gave no words.
		const sentencePause = 1.0
		if v.speaker = h.speakerOf(v); v.unwritten == nil || now-v.ended > sentencePause {
			v.unwritten = reading.Round(now, 6)
		}
	} else {
		v.ended = now
	}
	for _, other := range h.voices {
		if other != v && other.speaking && other.speaker == v.speaker {
			return
		}
	}
	h.emit(&contracts.Observation{Speech: &contracts.Speech{Person: v.speaker, Active: &speaking}})
}

func (h *humans) said(v *voice, m liveSpeech) {
	now, final := h.clock.now(), strings.TrimSpace(m.Final) != ""
	if !v.speaking && (v.unwritten == nil || now-v.ended > wordsWait) {
		v.speaker, v.unwritten = h.speakerOf(v), nil
	}
	words := &contracts.Words{
		Person: v.speaker, Start: v.unwritten, Text: strings.TrimSpace(m.Incremental), Final: &final,
		Id: fmt.Sprintf("%s-%d", v.id, v.sentences%1000000),
	}
	if final {
		words.Text, v.sentences, v.unwritten = strings.TrimSpace(m.Final), v.sentences+1, nil
		if v.speaking {
			v.unwritten = reading.Round(now, 6)
		}
		if m.Confidence > 0 { // A recogniser that has none leaves it at 0.
			words.Confidence = reading.Fraction(m.Confidence)
		}
	}
	if words.Text != "" {
		h.emit(&contracts.Observation{Words: words})
	}
}

func (h *humans) voiceMoved(v *voice, frame string) {
	if position, _, ok := h.locate(frame); ok && (position.X != 0 || position.Y != 0) {
		v.azimuth = reading.Azimuth(position)
	}
}

// emitDirections says where the voices come from that speak and belong to nobody.
func (h *humans) emitDirections() {
	sound := &contracts.Sound{}
	for _, v := range inOrder(h.voices) {
		switch {
		case !v.speaking || v.speaker != "" || v.azimuth == nil:
		case sound.Azimuth == nil:
			sound.Azimuth = v.azimuth
		default:
			sound.SecondAzimuth = v.azimuth
		}
	}
	if sound.Azimuth != nil {
		h.emit(&contracts.Observation{Sound: sound})
	}
}
