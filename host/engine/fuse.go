package engine

import (
	"cmp"
	"slices"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/engine/scene"
	"github.com/parley/parley/host/engine/utterance"
)

// hearing is a window with the verdicts that are to be fused.
type hearing struct {
	*Room
	u        *utterance.Utterance
	cases    []*contracts.Case
	verdicts []*contracts.Verdict
	pools    bool
}

// fuse turns the verdicts on a window's cases into one judgement.
func (r *Room) fuse(u *utterance.Utterance, window *contracts.Window, verdicts []*contracts.Verdict) *contracts.Judgement {
	judgement := new(contracts.Judgement)
	panel := hearing{Room: r, u: u, cases: window.Cases, pools: true}
	var shadows []*contracts.Verdict
	for _, verdict := range verdicts {
		if !answers(verdict, window) {
			continue
		}
		if slices.Contains(r.config.Shadow, verdict.Classifier) {
			shadows = append(shadows, verdict)
		} else {
			panel.verdicts, judgement.JudgedBy = append(panel.verdicts, verdict), append(judgement.JudgedBy, verdict.Classifier)
		}
	}
	speakers, voices := panel.speakers(), panel.voices()
	addressees := panel.called(panel.addressees(speakers), voices)
	judgement.PSpeaker, judgement.PAddressee = speakers.rounded(), addressees.rounded()
	judgement.PVoices = named(contracts.TaskVoices, voices).rounded()
	judgement.PEnding = named(contracts.TaskEnding, panel.ending(speakers)).rounded()
	judgement.Speaker, judgement.Addressee = speakers.top(), r.addressee(addressees)
	judgement.Confidence = judgement.PAddressee[judgement.Addressee]
	if voices[contracts.VoicesNone] > 0.5 {
		judgement.Addressee, judgement.Confidence = contracts.Other, judgement.PVoices["none"]
	}
	for _, c := range window.Cases {
		if c.Task == contracts.TaskTarget && c.Speaker == judgement.Speaker {
			judgement.HeardBy = append(judgement.HeardBy, c.Agent)
		}
	}
	for _, verdict := range shadows {
		alone := hearing{Room: r, u: u, cases: window.Cases, verdicts: []*contracts.Verdict{verdict}}
		judgement.Shadow = append(judgement.Shadow, &contracts.ShadowJudgement{Classifier: verdict.Classifier, PAddressee: alone.addressees(speakers).rounded()})
	}
	return judgement
}

// pooled gives one case's probabilities, or nil if no classifier answered for it.
func (h hearing) pooled(index int) []float64 {
	task := h.cases[index].Task
	answers := map[string][]float32{}
	for _, verdict := range h.verdicts {
		if p := verdict.Predictions[index].GetP(); usable(p, len(contracts.Classes[task])) {
			answers[verdict.Classifier] = p
		}
	}
	if len(answers) == 0 {
		return nil
	}
	pool := h.config.Pools[task]
	if !h.pools {
		pool = nil
	}
	p := pool.Combine(answers)
	if task == contracts.TaskTarget && h.config.Prior != nil && pool != nil {
		trained, deployed := pool.Prior[contracts.TargetAgent], *h.config.Prior
		p[contracts.TargetAgent] *= deployed / trained * (1 - trained) / (1 - deployed)
	}
	return named(task, p).normalized().values()
}

func answers(verdict *contracts.Verdict, window *contracts.Window) bool {
	for i, c := range window.Cases {
		if usable(verdict.Predictions[i].GetP(), len(contracts.Classes[c.Task])) {
			return true
		}
	}
	return false
}

func usable(p []float32, classes int) bool {
	var sum float32
	for _, value := range p {
		if sum += value; value < 0 {
			return false
		}
	}
	return len(p) == classes && sum > 0.5 && sum < 1.5
}

// frames are the utterance's last seconds.
func (h hearing) frames(span contracts.Time) []contracts.Time {
	edge := h.u.Edge(h.now)
	return scene.Frames(max(h.u.Start, edge-span), edge)
}

func (h hearing) speakers() (speakers shares) {
	if h.u.Person != "" {
		return shares{{h.u.Person, 1}}
	}
	for i, c := range h.cases {
		if c.Task != contracts.TaskSpeaker {
			continue
		}
		var theirs float64
		if p := h.pooled(i); p != nil {
			theirs = p[contracts.SpeakerYes]
		} else {
			theirs = h.scene.Evidence(h.scene.Person(c.Speaker), h.frames(contracts.Second))
		}
		speakers.add(c.Speaker, theirs+1e-6)
	}
	return speakers.normalized()
}

func (h hearing) voices() []float64 {
	index := slices.IndexFunc(h.cases, func(c *contracts.Case) bool { return c.Task == contracts.TaskVoices })
	switch {
	case h.u.Echo, h.u.Person != "" && h.u.Wordless():
		return []float64{1, 0, 0}
	case h.u.Person != "" && h.speech.Overlapped(h.u, h.now):
		return []float64{0, 0, 1}
	case index >= 0 && !h.u.Typed:
		if p := h.pooled(index); p != nil {
			return p
		}
	}
	return []float64{0, 1, 0}
}

func (h hearing) ending(speakers shares) []float64 {
	// With no verdict, speech that has stopped is taken to be over.
	unjudged := []float64{1, 0, 0}
	if h.u.Active {
		unjudged = []float64{0, 1, 0}
	}
	if h.u.Typed || len(h.cases) == 0 {
		return unjudged
	}
	ending := make([]float64, len(unjudged))
	for i, c := range h.cases {
		if c.Task != contracts.TaskEnding {
			continue
		}
		p := h.pooled(i)
		if p == nil {
			p = unjudged
		}
		for class := range ending {
			ending[class] += speakers.of(c.Speaker) * p[class]
		}
	}
	return ending
}

// addressees sums the target task over who may have spoken.
func (h hearing) addressees(speakers shares) (all shares) {
	all.add(contracts.Group, 0)
	for _, speaker := range speakers {
		p := h.scene.Person(speaker.name)
		looks := h.looks(p)
		var agents shares
		var group float64
		for i, c := range h.cases {
			if c.Task != contracts.TaskTarget || c.Speaker != speaker.name {
				continue
			}
			target := h.pooled(i)
			if target == nil {
				// With no verdict, gaze alone decides.
				target = []float64{0.1 + 0.75*looks.of(c.Agent), 0.1}
			}
			agents.add(c.Agent, target[contracts.TargetAgent])
			group += target[contracts.TargetGroup]
		}
		group /= max(1, float64(len(agents)))
		if agents.sum() > 1-group {
			agents = agents.contested(1 - group)
		}
		all.add(contracts.Group, speaker.p*group)
		for _, agent := range agents {
			all.add(agent.name, speaker.p*agent.p)
		}
		for _, other := range h.others(p, looks) {
			all.add(other.name, speaker.p*other.p*max(0, 1-group-agents.sum()))
		}
	}
	if len(speakers) == 0 {
		all.add(contracts.Other, 1)
	}
	return all
}

// looks is the share of the utterance's end that a person looked at each target.
func (h hearing) looks(p *scene.Person) (looks shares) {
	if p == nil {
		return nil
	}
	times := h.frames(3 * contracts.Second)
	for _, t := range times {
		if look := p.LookAt(t); look.Known() {
			looks.add(look.Target, float64(look.P)/float64(len(times)))
			looks.add(look.Second, float64(look.SecondP)/float64(len(times)))
		}
	}
	return looks
}

// others splits side-talk among the people by where the speaker looked. Alone, they talk to nobody known.
func (h hearing) others(speaker *scene.Person, looks shares) (others shares) {
	for _, p := range h.scene.People {
		near := speaker == nil || !speaker.Place.Known || !p.Place.Known || speaker.Place.Distance(p.Place) <= scene.DefaultRange
		if p != speaker && near && (p.Engaged(h.now) || looks.of(p.ID) > 0) {
			others.add(p.ID, 0.02+looks.of(p.ID))
		}
	}
	if len(others) == 0 {
		return shares{{contracts.Other, 1}}
	}
	return others.normalized()
}

// addressee sets the people together against each agent and the group, so that side-talk does not lose by being split.
func (r *Room) addressee(addressees shares) string {
	var kinds, people shares
	for _, one := range addressees {
		if one.name == contracts.Group || r.scene.Agent(one.name) != nil {
			kinds.add(one.name, one.p)
		} else {
			people.add(one.name, one.p)
		}
	}
	kinds.add("", people.sum())
	return cmp.Or(kinds.top(), people.top())
}
