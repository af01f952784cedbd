package features

import (
	"slices"
	"strings"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/engine/scene"
)

// A case has the last few turns, and the end of each one's text.
const (
	recentTurns   = 8
	turnTextBytes = 400
)

// replyGap is how soon an agent must speak after a person for that to be its reply.
const replyGap = 3 * contracts.Second

// recent gives the turns that came before the utterance, oldest first.
func (v *view) recent(members []*contracts.Member) (turns []*contracts.Turn) {
	var next *pastTurn
	for i := range slices.Backward(v.turns) {
		turn := &v.turns[i]
		if len(turns) == recentTurns || v.start-turn.end > longAgo {
			break
		}
		if !turn.ByAgent && turn.Start > v.start {
			continue
		}
		text := strings.ToValidUTF8(turn.said.Text[max(0, len(turn.said.Text)-turnTextBytes):], "")
		turns, next = append(turns, &contracts.Turn{
			Speaker: turn.Who, To: v.addressees(turn, next), Text: text, Mentions: v.names.mentions(text, members),
			Start: turn.Start.Seconds(), End: turn.end.Seconds(), ByAgent: turn.ByAgent, Prompt: turn.Asks(turn.knownAt),
		}), turn
	}
	slices.Reverse(turns)
	return turns
}

// addressees tells whom a turn was for without a verdict: it said so, an agent replied, or its speaker ended on a look.
func (v *view) addressees(turn, next *pastTurn) []string {
	if turn.ByAgent || len(turn.said.To) > 0 {
		return turn.said.To
	}
	if next != nil && next.ByAgent && next.Start-turn.end < replyGap && (len(next.said.To) == 0 || slices.Contains(next.said.To, turn.Who)) {
		return []string{next.Who}
	}
	var look scene.Look
	if p := v.scene.Person(turn.Who); p != nil {
		look = p.LookAt(turn.end)
	}
	if look.P > 0.5 && (v.scene.Person(look.Target) != nil || v.scene.Agent(look.Target) != nil) {
		return []string{look.Target}
	}
	return nil
}
