package corpus

import (
	"cmp"

	"github.com/parley/parley/contracts"
)

// AgentSpeech holds each agent's speech in order, as the agent reported it. One that never spoke has a key too.
type AgentSpeech map[string][]AgentSpan

// AgentSpan is a stretch of an agent's speech. Its End is contracts.Never until one is reported.
type AgentSpan struct {
	Start, End contracts.Time
	// Text is the last that was reported.
	Text        string
	Backchannel bool
}

// Observe takes any observation. A report with no id is about the sole agent.
func (s AgentSpeech) Observe(o *contracts.Observation, sole string) {
	state := o.Agent
	if state == nil {
		return
	}
	id := cmp.Or(state.Id, sole)
	spans := s[id]
	switch open := len(spans) > 0 && spans[len(spans)-1].End == contracts.Never; {
	case open && state.Speaking != nil:
		span := &spans[len(spans)-1]
		if span.Text = cmp.Or(state.Text, span.Text); *state.Speaking {
			span.Backchannel = span.Backchannel && state.Act == KindBackchannel
		} else {
			span.End = max(span.Start, o.Time())
		}
	case state.GetSpeaking():
		spans = append(spans, AgentSpan{o.Time(), contracts.Never, state.Text, state.Act == KindBackchannel})
	}
	s[id] = spans
}
