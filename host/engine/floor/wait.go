package floor

import (
	"math"
	"slices"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/engine/utterance"
)

// Pauses die away about exponentially: of those inside commands to a robot (SCOUT), 56% last over 0.5 s, 15% over 1 s
// and 5% over 1.45 s, and in chats (Switchboard) 51%, 15% and 6%. The wait that best trades cutting in against being
// late therefore grows with the log of the odds of a pause.
const (
	// evenWait is the wait at even odds, before promptWait caps it. waitGrowth is added each time that they grow e times.
	// Both were chosen on SCOUT's commands with their real pauses.
	evenWait, waitGrowth = 1750 * contracts.Millisecond, 700 * contracts.Millisecond
	// Past promptWait people doubt that they were heard, so only a turn with plainOdds of being unfinished gets longer.
	promptWait, longestWait = 1420 * contracts.Millisecond, 3 * contracts.Second
	plainOdds               = 6
)

const (
	// sure is the chance of being addressed from which there is no point in waiting for a person to reply instead.
	sure = 0.8
	// certain is the chance that outweighs talk which goes on in what may be the same voice. Several lines of chat come
	// before each lull, and any one that is mistaken for a request would be answered in it.
	certain = 0.95
	// momentWait is the time given to someone who has asked for it.
	momentWait = 6 * contracts.Second
	// quickWords come so soon after the first judgement that a take gains nothing by going ahead of them.
	quickWords = utterance.Tail + 150*contracts.Millisecond
	// longestCough is the length under which a sound needs words to be taken for a turn.
	longestCough = 500 * contracts.Millisecond
	// overdue is how much later than usual a transcript stops holding up other turns.
	overdue = 400 * contracts.Millisecond
	// lastWord is how far partial words may fall short of the speech's end and still be the whole sentence.
	lastWord = 250 * contracts.Millisecond
)

// wait is the silence after which speech is answered.
func (f *Floor) wait(s *speech) contracts.Time {
	if s.Typed {
		return 0
	}
	doubt := math.Sqrt(min(max(0, (sure-s.wanted)/(sure-likely)), 1))
	chance := max(s.judgement.PEnding["pause"], doubt*likely)
	// Caution counts for less than it does for the addressee, since a cut costs less than an intrusion.
	odds := math.Sqrt(f.caution) * chance / max(0, 1-chance)
	grown := func(from contracts.Time, odds float64) float64 {
		return float64(from) + float64(waitGrowth)*math.Log(odds)
	}
	most := min(grown(promptWait, max(1, odds/plainOdds)), float64(longestWait))
	wait := contracts.Time(min(max(grown(evenWait, odds), 0), most))
	if asked := (s.moment() - possible) / (plain - possible); asked > 0 {
		wait += contracts.Time(min(1, asked) * float64(momentWait-wait))
	}
	// A slow agent can be told sooner, since a cancel would still come before its first sound.
	return wait - f.outputDelay
}

// needsWords reports that speech whose transcript is pending cannot be taken without it.
func (f *Floor) needsWords(s *speech, a *agent) bool {
	if f.waitForText || f.tracker.Lag() <= quickWords || s.wanted < plain || s.unfinished() > likely {
		return true
	}
	if s.judgement.Text != "" && s.End-s.HeardTo() <= lastWord {
		return false
	}
	// The words may yet call another agent, or show that this one heard a cough or itself.
	otherName := slices.ContainsFunc(f.agents, func(other *agent) bool { return other != a && len(other.Names) > 0 && f.hears(other, s) })
	if otherName || s == a.yielded || s.End-s.Start < longestCough || f.tracker.MayBeEcho(s.Utterance, f.now) {
		return true
	}
	// With no look to go by, it takes a recogniser that is known to be slow.
	return !s.looks && (!f.answers(s, a) || !f.tracker.Timed())
}
