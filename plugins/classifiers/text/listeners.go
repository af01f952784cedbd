package text

import (
	"math"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/plugins/classifiers/text/internal/language"
)

// What points to someone as the one who is spoken to.
const (
	// cueNamed is their name in the line, called or not.
	cueNamed = iota
	// cueCalledBefore is that the speaker has lately called them, and cueCalledSpeaker that they have called the speaker.
	cueCalledBefore
	cueCalledSpeaker
	// cueTalks is how much they have said of late, cueSpokeLast how lately they said more than a backchannel, and
	// cueSpeaksNow that they speak during the line.
	cueTalks
	cueSpokeLast
	cueSpeaksNow
	// cueEchoed is how much the line takes up their words.
	cueEchoed
	cues
)

var cueNames = [cues]string{"lead in names", "lead in calls", "lead in calling", "lead in talk", "lead in last turn", "lead in overlap", "lead in echoes"}

// An earlier turn fades with these time constants, in seconds: as a call, as a part in the talk, and as something to reply to.
const callMemory, talkMemory, replyMemory = 15, 20, 6

// addListeners sets the agent against its likeliest rival on each cue, for rooms where it is one of several peers.
func (m *model) addListeners(e *evidence, c *contracts.Case, reading *language.Reading) {
	// One microphone does not tell who said which turn.
	if m.schema.Task != contracts.TaskTarget || wordsAlone(c) {
		return
	}
	var agent, rival [cues]float32
	note := func(who string, cue int, value float32) {
		if who == c.Agent {
			agent[cue] = max(agent[cue], value)
		} else if who != c.Speaker {
			rival[cue] = max(rival[cue], value)
		}
	}
	noteNames(c.Mentions, reading, func(who string, p float32) { note(who, cueNamed, p) })
	talks := map[string]float64{}
	for _, turn := range c.Turns {
		fade := func(memory float64) float32 { return float32(math.Exp(-max(0, gap(c, turn)) / memory)) }
		earlier := m.turn(turn)
		noteNames(turn.Mentions, earlier, func(who string, p float32) {
			if turn.Speaker == c.Speaker {
				note(who, cueCalledBefore, p*fade(callMemory))
			} else if who == c.Speaker || who == "" && turn.Speaker == c.Agent {
				note(turn.Speaker, cueCalledSpeaker, p*fade(callMemory))
			}
		})
		if turn.Start >= c.Start {
			note(turn.Speaker, cueSpeaksNow, 1)
			continue
		}
		talks[turn.Speaker] += float64(fade(talkMemory))
		note(turn.Speaker, cueTalks, float32(math.Log1p(talks[turn.Speaker])))
		note(turn.Speaker, cueSpokeLast, fade(replyMemory)*(1-earlier.Backchannel))
		note(turn.Speaker, cueEchoed, fade(callMemory)*sharedSubject(reading, earlier))
	}
	for cue, name := range cueNames {
		e.add(kindContext, name, agent[cue]-rival[cue])
	}
	e.add(kindContext, "names anyone", max(agent[cueNamed], rival[cueNamed]))
}

// noteNames gives how strongly a line points to each member that it names, and to someone unknown, whose id is empty.
func noteNames(mentions []*contracts.Mention, reading *language.Reading, note func(who string, p float32)) {
	// Peers often ask something of each other by a mere mention, as in "I need the medic".
	const mentioned = 0.5
	// A trade that is called reads as a stranger only half the time, since it may be a member's. Either way it points to someone.
	note("", min(1, 2*reading.CallsStranger))
	for i, mention := range mentions {
		if i < len(reading.Called) {
			note(mention.GetMember(), max(reading.Called[i], mentioned*flag(mention.GetMatch() > looseMatch)))
		}
	}
}
