package features

import (
	"math"

	"github.com/parley/parley/host/engine/scene"
)

// writeTarget describes whom the speaker addresses.
func writeTarget(r *roles, s *sheet) {
	r.writeWords(s)
	r.writeNames(s)
	r.writeDialog(s)
	r.writeTiming(s)
	r.writeHistory(s)
	r.writeSpeech(s)
	r.writeGaze(s)
	r.writeAudience(s)
	r.writeBody(s)
	r.writeSlices(s)
	s.signals(r.person)
}

func (r *roles) writeSpeech(s *sheet) {
	rivals := r.rivalsSpeak()
	s.section("speech", "")
	s.streamWithContext("utterance", &r.inside)
	s.streamWithContext("speaker.speaks", &r.speaker.speaks, leadIn, recent, context)
	s.streamWithContext("agent.speaks", r.agentSpeaks(r.agent), whole, closing, leadIn, recent, context)
	s.streamWithContext("partner.speaks", r.partner.speaks, whole, leadIn, recent, context)
	s.streamWithContext("others.speak", &rivals, whole, closing, tail, leadIn, recent, context)
}

func (r *roles) writeGaze(s *sheet) {
	s.section("gaze", "speaker.")
	s.streamWithContext("looks_at_agent", &r.atAgent, whole, opening, closing, tail, leadIn, recent, context)
	s.streamWithContext("looks_at_partner", &r.atPartner, whole, opening, closing, tail, leadIn, recent, context)
	s.streamWithContext("looks_at_others", &r.atRivals, whole, closing, tail, recent, context)
	s.streamWithContext("looks_at_things", &r.atThings, whole, closing, recent)
	s.expert("since_look_at_agent", squash(r.since(&r.atAgent)))
	s.expert("since_look_at_others", squash(r.since(&r.atRivals)))
	s.expert("seconds_on_agent", squash(r.seconds(&r.atAgent, whole)))
	s.expert("seconds_on_others", squash(r.seconds(&r.atRivals, whole)))
	for _, span := range []int{whole, recent} {
		agent, partner, rivals := r.mean(&r.atAgent, span), r.mean(&r.atPartner, span), r.mean(&r.atRivals, span)
		// A remark to the group spreads the gaze over everyone; one to a person keeps it on them.
		s.point("gaze_lead_of_agent", spanNames[span], true, (agent-partner)/(agent+rivals+0.1))
		s.point("gaze_spread", spanNames[span], true, agent+rivals-max(agent, partner))
	}
	shifts := changes(&r.atPartner)
	s.means("gaze_shifts", &shifts, whole)
}

func (r *roles) writeAudience(s *sheet) {
	atSpeaker, atAgent, atPartner := r.listenersLookAt(r.person.ID), r.listenersLookAt(r.agentID), r.listenersLookAt(r.partner.id)
	returned := r.partner.tracks.looksAt(r.person.ID)
	mutual := each(func(i int) float32 { return returned[i] * r.atPartner[i] })
	nod := anyOf(r.listeners, 0, func(p party) *row { return &p.tracks.nods })
	s.section("audience", "")
	s.streamWithContext("listeners.look_at_speaker", &atSpeaker, whole, closing, tail, leadIn, context)
	s.streamWithContext("listeners.look_at_agent", &atAgent, whole, closing, tail, leadIn, recent, context)
	s.streamWithContext("listeners.look_at_partner", &atPartner, whole, tail, leadIn, recent)
	s.streamWithContext("partner.looks_at_speaker", &returned, whole, closing, leadIn)
	s.means("partner.mutual_gaze", &mutual, whole, closing, recent)
	s.stream("listeners.nod", &nod, whole, recent)
	s.stream("speaker.nods", &r.speaker.nods, whole, leadIn)
	s.means("speaker.shakes", &r.speaker.shakes, whole)
}

func (r *roles) writeBody(s *sheet) {
	bearing, distance := math.NaN(), scene.Unknown
	if r.agent != nil && r.person.Place.Known {
		bearing, distance = r.person.Place.Bearing(r.agent.Place), float32(r.person.Place.Distance(r.agent.Place))
	}
	turned := angleTo(bearing, func(i int) float32 { return r.speaker.heads[i].Yaw })
	pitch := each(func(i int) float32 { return r.speaker.heads[i].Pitch })
	energy, tone := during(r.voice(), r.speaker.energy()), during(r.voice(), r.speaker.pitch())
	s.section("body", "speaker.")
	s.streamWithContext("head_from_agent", &turned, whole, opening, closing, tail, leadIn, context)
	s.stream("head_pitch", &pitch, whole)
	s.expert("distance", squash(distance))
	s.section("prosody", "speaker.")
	s.stream("energy", &energy, whole)
	s.stream("pitch", &tone, whole)
	s.expert("pitch_range", r.deviation(&tone, whole))
}

// writeSlices gives the features of Hajishirzi et al. over the last 500 ms: of the speaker, of the leader,
// and, with no leader needed, of everyone else.
func (r *roles) writeSlices(s *sheet) {
	s.section(familyBasic, "slice.")
	prompting := r.lastTurn(func(t *pastTurn) bool { return t.Who == r.agentID })
	s.basic("agent_prompts", flag(prompting != nil && prompting.ongoing && prompting.said.Prompt))
	r.writeSlice(s, party{speaks: &r.speaker.speaks, tracks: r.speaker})

	leader := r.leader()
	s.section(familyLeader, "leader.")
	r.writeSlice(s, leader)
	s.basic("is_speaker", flag(r.person.Leader))
	s.expert("is_partner", flag(leader.id != "" && leader.id == r.partner.id))

	speak := r.rivalsSpeak()
	watch := anyOf(r.listeners, scene.Unknown, func(p party) *row { return new(p.tracks.looksAt(r.person.ID)) })
	mutual := anyOf(r.listeners, scene.Unknown, func(p party) *row {
		to, back := r.speaker.looksAt(p.id), p.tracks.looksAt(r.person.ID)
		return new(each(func(i int) float32 { return to[i] * back[i] }))
	})
	s.section(familyPairwise, "pairs.")
	s.means("any_speaks", &speak, slice)
	s.means("any_watches", &watch, slice)
	s.means("any_watched", &r.atRivals, slice)
	s.means("any_mutual", &mutual, slice)
}

func (r *roles) writeSlice(s *sheet, who party) {
	facing, pitch, energy := who.tracks.looksAt(r.agentID), unknownRow, unknownRow
	if who.tracks != nil {
		pitch, energy = during(who.speaks, who.tracks.pitch()), during(who.speaks, who.tracks.energy())
	}
	away := 1 - r.mean(&facing, slice)
	s.expert("speaks", r.mean(who.speaks, slice))
	s.expert("turned_away", away)
	s.expert("turned_back", max(0, facing[len(facing)-1]-facing[r.spans[slice].fastFrom]))
	s.expert("pitch", r.mean(&pitch, slice))
	s.expert("volume", r.mean(&energy, slice))
}
