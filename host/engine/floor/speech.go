package floor

import (
	"math"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/engine/scene"
	"github.com/parley/parley/host/engine/utterance"
)

// Probabilities at which the floor acts.
const (
	// likely decides where both errors cost the same.
	likely = 0.5
	// plain is enough to act with no more evidence: before the words, or although others talk on.
	plain = 0.7
	// possible is enough where a mistake is soon undone, or where missing the case is much the worse error.
	possible = 0.25
	// ruledOut is far below likely, so that a wavering judgement does not cancel and take by turns.
	ruledOut = 0.15
)

const (
	// longestPause is the longest silence inside a turn. In chats and in commands to a robot, 99 pauses in 100 are shorter.
	longestPause = 2500 * contracts.Millisecond
	// pauseDecay is the time in which pauses get e times rarer.
	pauseDecay = 450 * contracts.Millisecond
	// followsFinished is the chance that speech soon follows a finished turn, as it always follows a pause.
	followsFinished = 0.3
	// A few words such as "to the left" say little about their addressee. Speech is such a fragment up to
	// shortFragment, and less and less of one up to longFragment.
	shortFragment, longFragment = 1500 * contracts.Millisecond, 4 * contracts.Second
	// gapInPhrase is the longest silence between a phrase's words, as before a stop consonant.
	gapInPhrase = 150 * contracts.Millisecond
	// Speech shorter than oneWord, and less than afterWord after a stop, is too little to be a new request.
	oneWord, afterWord = 800 * contracts.Millisecond, contracts.Second
	// lastMoment is the end of an agent's question, in which people already answer it.
	lastMoment = 300 * contracts.Millisecond
	// followUp is how long after an exchange the next turn needs no name.
	followUp = 10 * contracts.Second
	// gazeSpan is the end of an utterance, where a speaker looks at the one who is to answer.
	gazeSpan = 2 * contracts.Second
)

// speech is an utterance as the floor knows it.
type speech struct {
	*utterance.Utterance
	// onsetAt is when the floor last heard of it starting or going on, and phrase when its present phrase began.
	onsetAt, phrase contracts.Time
	// overAgent is true if it began while an agent spoke.
	overAgent bool
	// judgement is nil until the first. The rest of these are as of the latest.
	judgement           *contracts.Judgement
	pending, noWords    bool
	looks, inBackground bool
	// news is the floor's count when it last had new speech or words.
	news int
	// aside is the start of its text, if that was a remark to someone else with only a short gap after it.
	aside string
	// request is the judgement of its start, if that was a whole request with only a short gap after it.
	// talkedOver is true while that stands in for the latest judgement.
	request    *contracts.Judgement
	talkedOver bool

	// to is the one agent that may answer, and wanted is the chance that it should, given the speech before.
	to     string
	wanted float64
	// earlier is the speech that it probably continues, or nil.
	earlier *speech
	// trailsStop is true of a word such as "please" that belongs to the stop just before it.
	trailsStop bool
	// invited is true if the agent was called, now or earlier in the exchange.
	invited bool

	// closed is true once it needs no more decisions, and answered if that is because an agent had its text.
	closed, answered bool
	// answeredText is the text that had been answered when it last went on.
	answeredText string
	told         map[string]advice
}

// Onset notes that an utterance starts or goes on.
func (f *Floor) Onset(u *utterance.Utterance, now contracts.Time) {
	s := f.speech(u)
	if s == nil {
		f.forget(now)
		s = &speech{Utterance: u, phrase: u.Start, told: map[string]advice{}}
		s.overAgent = slices.ContainsFunc(f.scene.Agents, func(a *scene.Agent) bool { return a.Speaking(u.Start) })
		f.speeches = append(f.speeches, s)
	}
	if s.answered {
		s.answeredText = s.judgement.Text
	}
	if s.onsetAt = now; u.Resumed-u.End > gapInPhrase {
		s.phrase = u.Resumed
	}
	f.reopen(s)
}

func (f *Floor) reopen(s *speech) {
	if s.closed, s.answered = false, false; !slices.Contains(f.open, s) {
		f.open = append(f.open, s)
	}
}

// forget drops what is old or, in a flood, the oldest that is over.
func (f *Floor) forget(now contracts.Time) {
	excess := len(f.speeches) + 1 - maxSpeeches
	f.speeches = slices.DeleteFunc(f.speeches, func(s *speech) bool {
		if s.Active || now-s.End <= history && (excess <= 0 || !s.closed && len(f.open) < maxSpeeches) {
			return false
		}
		s.closed, s.earlier = true, nil
		excess--
		return true
	})
}

func (f *Floor) speech(u *utterance.Utterance) *speech {
	for _, s := range slices.Backward(f.speeches) {
		if s.Utterance == u {
			return s
		}
	}
	return nil
}

// Judged takes an utterance's latest judgement.
func (f *Floor) Judged(u *utterance.Utterance, judgement *contracts.Judgement, now contracts.Time) {
	s := f.speech(u)
	if s == nil {
		return
	}
	f.now = now
	f.followAgents()
	if s.talkedOver = f.talkedOver(s, judgement); s.talkedOver {
		kept := proto.CloneOf(s.request)
		kept.Id, kept.End, kept.Final = judgement.Id, judgement.End, judgement.Final
		judgement = kept
	}
	// Words that came after the final judgement are owed an answer if they add to it, not if they only correct it.
	if s.judgement.GetFinal() && len(strings.Fields(judgement.Text)) > len(strings.Fields(s.judgement.Text)) {
		f.reopen(s)
	}
	if s.judgement == nil || s.pending || s.judgement.Text != judgement.Text || s.judgement.End != judgement.End {
		f.news++
		s.news = f.news
	}
	s.judgement, s.pending, s.noWords = judgement, f.tracker.Pending(u, now), f.tracker.NoWords(u, now)
	s.inBackground = f.background(s)
	// With a slow recogniser, these words bear on speech that has been judged since.
	for i := slices.Index(f.speeches, s); i < len(f.speeches); i++ {
		if later := f.speeches[i]; later == s || !later.closed && later.judgement != nil {
			f.address(later, f.speeches[:i])
		}
	}
	if s.heard() && s.wanted < ruledOut && s.unfinished() < likely {
		s.aside = judgement.Text
	}
	if !s.Active && f.refusal(s) == "" {
		f.notePartner(s)
		if s.Person == "" && s.heard() && !s.talkedOver && s.unfinished() < possible && (s.wanted >= certain || s.invited && s.wanted >= sure) {
			s.request = judgement
		}
	}
}

// talkedOver reports that speech began with a request, and that what followed is side-talk or another's.
// One microphone joins whatever is said within a pause, and that must neither void a question nor be handed over with it.
func (f *Floor) talkedOver(s *speech, latest *contracts.Judgement) bool {
	if s.request == nil || s.Active || latest.End <= s.request.End || latest.PIntent["stop"] > likely {
		return false
	}
	toPerson := f.agent(latest.Addressee) == nil && latest.Addressee != contracts.Group || latest.PCalled[contracts.Other] > likely
	return toPerson || latest.Speaker != s.request.Speaker && latest.Confidence < certain
}

// address works out which agent should answer, from an utterance's judgement and the speech before it.
func (f *Floor) address(s *speech, before []*speech) {
	s.to, s.wanted, s.earlier = f.candidate(s), 0, nil
	if s.to == "" {
		return
	}
	// Doubt between agents is no reason for silence, unless a person is likelier than any of them.
	if s.wanted = s.judgement.PAddressee[s.to]; s.judgement.Addressee == s.to || s.judgement.Addressee == contracts.Group {
		s.wanted = f.toAgents(s)
	}
	if !s.inBackground {
		s.wanted += f.groupShare * s.group() * f.inGroup(f.agent(s.to), s)
	}
	s.wanted = min(1, s.wanted)
	earlier, continues := f.continuation(s, before)
	s.trailsStop = earlier != nil && earlier.stop() && !s.Active && s.Start-earlier.End < afterWord && s.End-s.Start < oneWord
	if earlier != nil {
		// The turn's addressee so far is the prior for this part of it, which is 1/2 for a new turn.
		prior, own := continues*earlier.wanted+(1-continues)/2, s.wanted
		if prior > likely {
			fragment := min(1, float64(longFragment-(s.SpeechEnd(f.now)-s.Start))/float64(longFragment-shortFragment))
			own = max(own, fragment*continues*continues/2)
		}
		if both := prior * own; both > 0 {
			s.wanted = both / (both + (1-prior)*(1-own))
		}
		if continues > likely {
			s.earlier = earlier
		}
		if a := f.agent(earlier.to); a != nil && continues*earlier.wanted > likely && f.hears(a, s) {
			s.to = earlier.to
		}
	}
	s.looks = f.looksAt(s, s.to)
	s.invited = s.looks || s.calls(s.to) || f.inExchange(s, before)
}

// continuation finds the last speech of the same voice, and the chance that s goes on with its turn.
// A call by name opens a new turn.
func (f *Floor) continuation(s *speech, before []*speech) (earlier *speech, p float64) {
	if s.Typed || s.callsAnyone() {
		return nil, 0
	}
	for _, earlier := range slices.Backward(before) {
		if earlier.judgement == nil || earlier.Active || earlier.Typed || earlier.negligible() || !sameVoice(earlier, s) {
			continue
		}
		longest := longestPause
		if earlier.moment() > likely {
			longest = momentWait + longestPause
		}
		if s.Start-earlier.End > longest || earlier.pending && earlier.judgement.Text == "" {
			break
		}
		pause := earlier.unfinished()
		goesOn := pause
		// Someone who is waited for takes their time. In other talk, a long gap has seldom been a pause.
		if earlier.wanted < possible {
			goesOn *= math.Exp(-max(0, float64(s.Start-earlier.End-f.tracker.Pause)) / float64(pauseDecay))
		}
		return earlier, goesOn / (goesOn + (1-pause)*followsFinished)
	}
	return nil, 0
}

// inExchange reports that speech follows up on a call to its agent, or on what that agent said to its speaker.
func (f *Floor) inExchange(s *speech, before []*speech) bool {
	if a := f.agent(s.to); a.spoken != nil && s.Start < a.spoken.End+followUp && f.speaksTo(a, s) {
		return true
	}
	return slices.ContainsFunc(before, func(call *speech) bool {
		return call.invited && call.to == s.to && s.Start < call.End+followUp && f.worthTaking(call.wanted) && !call.negligible() && sameVoice(call, s)
	})
}

func (f *Floor) looksAt(s *speech, agent string) bool {
	p := f.scene.Person(s.judgement.Speaker)
	if p == nil {
		return false
	}
	end := s.SpeechEnd(f.now)
	times := scene.Frames(max(s.Start, end-gazeSpan), end)
	var share float64
	for _, t := range times {
		if look := p.LookAt(t); look.Known() {
			share += float64(look.At(agent)) / float64(len(times))
		}
	}
	return share > likely
}

// refusal says why judged speech calls for no answer, or is empty if it calls for one.
func (f *Floor) refusal(s *speech) string {
	a := f.agent(s.to)
	switch {
	case a == nil:
		return reasonOtherAgent
	case s.noise() || s.Doubtful() || s.addsNothing():
		return reasonNoise
	case s.stop():
		return reasonStop
	case f.acknowledges(s, a):
		return reasonBackchannel
	case f.worthTaking(s.wanted) && f.callFirst && !s.invited:
		return reasonNotCalled
	case f.worthTaking(s.wanted):
		return ""
	case s.judgement.Addressee == contracts.Group:
		return reasonGroup
	case f.agent(s.judgement.Addressee) != nil:
		return reasonUnsure
	}
	return reasonSideTalk
}

// answers is true of speech just after an agent's question, where even a bare "yes" is a turn.
func (f *Floor) answers(s *speech, a *agent) bool {
	if a.spoken == nil || a.stopped || s.Start < a.spoken.End-lastMoment || s.Start > a.spoken.End+followUp {
		return false
	}
	return a.spoken.Asks(contracts.Never)
}

// acknowledges is true of a listener's "mm-hm". A typed one takes some effort, so it is a turn unless the agent is telling something.
func (f *Floor) acknowledges(s *speech, a *agent) bool {
	if s.Typed {
		return s.backchannel() && a.Speaking(s.Start) && !a.Turn.Asks(contracts.Never)
	}
	return (s.backchannel() || f.murmur(s, a)) && !f.answers(s, a)
}

func (f *Floor) toAgents(s *speech) (p float64) {
	for _, a := range f.agents {
		p += s.judgement.PAddressee[a.ID]
	}
	return p
}

func (s *speech) group() float64  { return s.judgement.PAddressee[contracts.Group] }
func (s *speech) moment() float64 { return s.judgement.PIntent["moment"] }
func (s *speech) noise() bool     { return s.noWords || s.judgement.PVoices["none"] > likely }

// stop is true of a request for silence. Over an agent's speech, "hold on" is one too.
func (s *speech) stop() bool {
	p := s.judgement.PIntent["stop"]
	if s.overAgent {
		p += s.moment()
	}
	return p > likely || s.trailsStop
}

func (s *speech) backchannel() bool {
	return s.judgement.PEnding["backchannel"] > likely && s.moment() < likely
}

// unfinished is the chance that the speaker will go on.
func (s *speech) unfinished() float64 { return max(s.judgement.PEnding["pause"], s.moment()) }

// heard is true once speech has ended, and has been judged with all its words.
func (s *speech) heard() bool { return s.Settled() && !s.pending }

// addsNothing is true of answered speech that a sound with no words has made longer, as the agent's first echo can.
func (s *speech) addsNothing() bool {
	return s.heard() && s.answeredText != "" && s.judgement.Text == s.answeredText
}

// negligible is true of noise and backchannels, which take the floor from nobody.
func (s *speech) negligible() bool {
	return s.Settled() && (s.noise() || s.Doubtful() || s.backchannel())
}

// calls reports that the words name someone as their addressee, or that a game did.
func (s *speech) calls(id string) bool {
	return s.judgement.PCalled[id] > likely || slices.ContainsFunc(s.Words, func(w utterance.Words) bool { return w.To == id })
}

func (s *speech) callsAnyone() bool {
	for id := range s.judgement.PCalled {
		if s.calls(id) {
			return true
		}
	}
	return false
}

// text leaves out a remark to someone else that the speech ran on from.
func (s *speech) text() string {
	if rest, cut := strings.CutPrefix(s.judgement.Text, s.aside); cut && rest != "" {
		return strings.TrimSpace(rest)
	}
	return s.judgement.Text
}

// maybeBy allows for a speaker who was only guessed, or is not yet known.
func (s *speech) maybeBy(person string) bool {
	if s.Person != "" {
		return s.Person == person
	}
	return s.judgement == nil || s.judgement.Speaker == person || s.judgement.PSpeaker[person] >= possible
}

// sameVoice is false only if the speakers are known to differ. With one microphone, everyone may seem the same person.
// The first must have been judged.
func sameVoice(judged, other *speech) bool {
	return other.maybeBy(judged.judgement.Speaker) || other.judgement != nil && judged.maybeBy(other.judgement.Speaker)
}
