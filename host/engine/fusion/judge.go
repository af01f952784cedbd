package fusion

import (
	"cmp"
	"math"
	"slices"

	"github.com/parley/parley/contracts"
)

// Fusion is the one way from verdicts to a judgement. A live run, replay, eval and the dashboard all use it.
type Fusion struct {
	Pools Pools
	// Prior is the share of utterances that are for an agent, where that differs from the training data.
	Prior *float64
	// Shadow names the classifiers whose verdicts are reported and have no say.
	Shadow []string
}

// With no verdict on the addressee, gaze alone decides: these are the agent's and the group's least shares,
// and what a steady look adds to the agent's.
const (
	unjudgedShare = 0.1
	unjudgedLook  = 0.75
)

const (
	// unseenListener is the weight of a listener at whom the speaker never looked, beside 1 for a steady look.
	unseenListener = 0.02
	// previousSpeaker is what a listener gains by having spoken last, since most lines to one person are replies.
	previousSpeaker = 0.15
	// unheardSpeaker keeps the speakers' sum above zero.
	unheardSpeaker = 1e-6
)

// window is a window's cases with the verdicts that have a say.
type window struct {
	Fusion
	*Facts
	cases    []*contracts.Case
	verdicts []*contracts.Verdict
}

// Judge turns the verdicts on a window's cases into the probabilities that are published.
// Each verdict has one prediction for each case, which is empty or a distribution.
func (f Fusion) Judge(facts *Facts, cases []*contracts.Case, verdicts []*contracts.Verdict) *contracts.Judgement {
	judgement, w := new(contracts.Judgement), window{f, facts, cases, verdicts}
	speakers, voices := w.speakers(), w.voices()
	judged := w.judged(speakers)
	addressees, calls := w.addressees(judged)
	judgement.PSpeaker, judgement.PAddressee = speakers.rounded(), addressees.rounded()
	judgement.PVoices = named(contracts.TaskVoices, voices).rounded()
	judgement.PEnding = named(contracts.TaskEnding, w.ending(judged)).rounded()
	judgement.PIntent, judgement.PCalled = named(contracts.TaskIntent, w.intent()).rounded(), map[string]float64{}
	for _, call := range calls {
		judgement.PCalled[call.name] = math.Round(call.p*precision) / precision
	}
	judgement.Speaker, judgement.Addressee = speakers.top(), w.addressee(addressees, speakers.top())
	judgement.Confidence = judgement.PAddressee[judgement.Addressee]
	if voices[contracts.VoicesNone] > 0.5 {
		judgement.Addressee, judgement.Confidence = contracts.Other, judgement.PVoices["none"]
	}
	for _, c := range cases {
		if c.Task == contracts.TaskTarget && c.Speaker == judged.top() {
			judgement.HeardBy = append(judgement.HeardBy, c.Agent)
		}
	}
	for _, verdict := range verdicts {
		switch {
		case !slices.ContainsFunc(verdict.Predictions, func(p *contracts.Prediction) bool { return len(p.GetP()) > 0 }):
		case slices.Contains(f.Shadow, verdict.Classifier):
			alone, _ := window{Fusion{}, facts, cases, []*contracts.Verdict{verdict}}.addressees(judged)
			judgement.Shadow = append(judgement.Shadow, &contracts.ShadowJudgement{Classifier: verdict.Classifier, PAddressee: alone.rounded()})
		default:
			judgement.JudgedBy = append(judgement.JudgedBy, verdict.Classifier)
		}
	}
	return judgement
}

// Classes reads a judgement as an answer to one of its window's cases, in the order of the task's classes.
func Classes(judgement *contracts.Judgement, c *contracts.Case) []float64 {
	var byClass map[string]float64
	switch c.Task {
	case contracts.TaskTarget:
		agent, group := judgement.PAddressee[c.Agent], judgement.PAddressee[contracts.Group]
		return []float64{agent, group, max(0, 1-agent-group)}
	case contracts.TaskSpeaker:
		return []float64{1 - judgement.PSpeaker[c.Speaker], judgement.PSpeaker[c.Speaker]}
	case contracts.TaskVoices:
		byClass = judgement.PVoices
	case contracts.TaskEnding:
		byClass = judgement.PEnding
	}
	var p []float64
	for _, class := range contracts.Classes[c.Task] {
		p = append(p, byClass[class])
	}
	return p
}

// Pooled gives the classifiers' joint answer to the case at an index, or nil if none with a say answered it.
// It is the first step of Judge.
func (f Fusion) Pooled(c *contracts.Case, index int, verdicts []*contracts.Verdict) []float64 {
	answers := map[string][]float32{}
	for _, verdict := range verdicts {
		if p := verdict.Predictions[index].GetP(); len(p) > 0 && !slices.Contains(f.Shadow, verdict.Classifier) {
			answers[verdict.Classifier] = p
		}
	}
	if len(answers) == 0 {
		return nil
	}
	pool := f.Pools[c.Task]
	p := pool.combine(answers, c.Sensing)
	if c.Task == contracts.TaskTarget && f.Prior != nil && pool != nil {
		trained, deployed := pool.Prior[contracts.TargetAgent], *f.Prior
		p[contracts.TargetAgent] *= deployed / trained * (1 - trained) / (1 - deployed)
	}
	return named(c.Task, p).normalized().values()
}

func (w window) pooled(index int) []float64 { return w.Pooled(w.cases[index], index, w.verdicts) }

func (w window) speakers() (speakers shares) {
	if w.Person != "" {
		return shares{{w.Person, 1}}
	}
	for i, c := range w.cases {
		if c.Task != contracts.TaskSpeaker {
			continue
		}
		theirs := w.Speakers[c.Speaker].Heard
		if p := w.pooled(i); p != nil {
			theirs = p[contracts.SpeakerYes]
		}
		speakers.add(c.Speaker, theirs+unheardSpeaker)
	}
	return speakers.normalized()
}

// judged keeps the speakers who have target or ending cases. Theirs stand for the rest, since the words are the same.
func (w window) judged(speakers shares) shares {
	if w.Person != "" {
		return speakers
	}
	return slices.DeleteFunc(slices.Clone(speakers), func(one share) bool { return !Judged(w.cases, one.name) }).normalized()
}

// Judged says whether a window has cases that take a person to have spoken.
func Judged(cases []*contracts.Case, person string) bool {
	return slices.ContainsFunc(cases, func(c *contracts.Case) bool {
		return c.Speaker == person && (c.Task == contracts.TaskTarget || c.Task == contracts.TaskEnding)
	})
}

func (w window) voices() []float64 {
	index := slices.IndexFunc(w.cases, func(c *contracts.Case) bool { return c.Task == contracts.TaskVoices })
	switch {
	case w.Noise:
		return []float64{1, 0, 0}
	case w.Overlapped:
		return []float64{0, 0, 1}
	case index >= 0 && !w.Typed:
		if p := w.pooled(index); p != nil {
			return p
		}
	}
	return []float64{0, 1, 0}
}

func (w window) ending(speakers shares) []float64 {
	// With no verdict, speech that has stopped is taken to be over.
	unjudged := []float64{1, 0, 0}
	if w.Speaking {
		unjudged = []float64{0, 1, 0}
	}
	switch {
	case len(w.cases) == 0:
		return unjudged
	case w.Backchannel:
		return []float64{0, 0, 1}
	case w.Unfinished && !w.Typed:
		return []float64{0, 1, 0}
	}
	ending := make([]float64, len(unjudged))
	for i, c := range w.cases {
		if c.Task != contracts.TaskEnding {
			continue
		}
		p := w.pooled(i)
		if p == nil {
			p = unjudged
		}
		for class := range ending {
			ending[class] += speakers.of(c.Speaker) * p[class]
		}
	}
	// A line that has been sent is over.
	if w.Typed {
		return []float64{1 - ending[contracts.EndingBackchannel], 0, ending[contracts.EndingBackchannel]}
	}
	return ending
}

func (w window) intent() []float64 {
	if w.Stop {
		return []float64{0, 1, 0}
	}
	if index := slices.IndexFunc(w.cases, func(c *contracts.Case) bool { return c.Task == contracts.TaskIntent }); index >= 0 {
		if p := w.pooled(index); p != nil {
			return p
		}
	}
	return []float64{1, 0, 0}
}

// addressees sums over who may have spoken. It also gives the probability of each call by name.
func (w window) addressees(speakers shares) (all, calls shares) {
	all.add(contracts.Group, 0)
	if len(speakers) == 0 {
		all.add(contracts.Other, 1)
	}
	for _, speaker := range speakers {
		addressees, called := w.weighCalls(w.targets(speaker.name))
		if w.To != "" {
			addressees.mix(w.meant([]string{w.To}, addressees).normalized(), 1)
		}
		for _, one := range addressees {
			all.add(one.name, speaker.p*one.p)
		}
		for _, call := range called {
			calls.add(call.name, speaker.p*call.p)
		}
	}
	return all, calls
}

// targets joins the target task's answers for each agent that hears a speaker.
func (w window) targets(speaker string) shares {
	var agents shares
	var group float64
	for i, c := range w.cases {
		if c.Task != contracts.TaskTarget || c.Speaker != speaker {
			continue
		}
		target := w.pooled(i)
		if target == nil {
			target = []float64{unjudgedShare + unjudgedLook*w.Speakers[speaker].Looks[c.Agent], unjudgedShare}
		}
		agents.add(c.Agent, target[contracts.TargetAgent])
		group += target[contracts.TargetGroup]
	}
	group /= max(1, float64(len(agents)))
	if agents.sum() > 1-group {
		agents = agents.contested(1 - group)
	}
	return slices.Concat(shares{{contracts.Group, group}}, agents, w.Speakers[speaker].listeners().scaled(max(0, 1-group-agents.sum())))
}

// listeners splits side-talk among the people by where the speaker looked and who spoke last.
// Alone, they talk to nobody known.
func (s Speaker) listeners() (listeners shares) {
	for _, id := range s.Listeners {
		if listeners.add(id, unseenListener+s.Looks[id]); id == s.Previous {
			listeners.add(id, previousSpeaker)
		}
	}
	if len(listeners) == 0 {
		return shares{{contracts.Other, 1}}
	}
	return listeners.normalized()
}

// addressee sets the people together against each agent and the group, so that side-talk does not lose by being split.
func (w window) addressee(addressees shares, speaker string) string {
	var kinds, people shares
	for _, one := range addressees {
		if one.name == contracts.Group || slices.Contains(w.Agents, one.name) {
			kinds.add(one.name, one.p)
		} else {
			people.add(one.name, one.p)
		}
	}
	kinds.add("", people.sum())
	// Where the speaker is in doubt they have a share too, but nobody talks to themselves.
	people = slices.DeleteFunc(people, func(one share) bool { return one.name == speaker })
	return cmp.Or(kinds.top(), people.top(), contracts.Other)
}
