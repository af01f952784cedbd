package policy

import (
	"fmt"
	"slices"
	"testing"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/corpus"
	"github.com/parley/parley/host/engine"
)

func at(seconds float64) contracts.Time { return contracts.FromSeconds(seconds) }

func turn(start, end float64, speaker, addressee string) stretch {
	return stretch{Start: at(start), End: at(end), Speaker: speaker, Addressee: addressee, Kind: "turn"}
}

// A minute whose every event can be counted by eye. Ana looks at the agent, and Ben at her.
var (
	minute = []stretch{
		turn(1, 2, "ana", "agent"),
		turn(10, 11, "ben", "ana"),
		{Start: at(20), End: at(21), Speaker: "ana", Addressee: "agent", Kind: "turn", Unfinished: true},
		turn(21.6, 22, "ana", "agent"),
		turn(30, 31, "ben", "group"),
		{Start: at(41), End: at(41.6), Speaker: "ana", Addressee: "agent", Kind: "backchannel"},
		turn(43, 43.3, "ana", "agent"),
	}
	cough       = turn(55, 55.3, "ben", "")
	agentSpeech = span{at(40), at(50)}
)

func observations() []*contracts.Observation {
	all := []*contracts.Observation{
		{T: new(0.0), Gaze: &contracts.Gaze{Person: "ana", Target: "agent"}},
		{T: new(0.0), Gaze: &contracts.Gaze{Person: "ben", Target: "ana"}},
		{T: new(agentSpeech.start.Seconds()), Agent: &contracts.AgentState{Speaking: new(true)}},
		{T: new(agentSpeech.end.Seconds()), Agent: &contracts.AgentState{Speaking: new(false)}},
		{T: new(60.0)},
	}
	for _, s := range append(slices.Clone(minute), cough) {
		all = append(all,
			&contracts.Observation{T: new(s.Start.Seconds()), Speech: &contracts.Speech{Person: s.Speaker, Active: new(true)}},
			&contracts.Observation{T: new(s.End.Seconds()), Speech: &contracts.Speech{Person: s.Speaker, Active: new(false)}})
	}
	slices.SortStableFunc(all, func(a, b *contracts.Observation) int { return int(a.Time() - b.Time()) })
	return all
}

// score runs a variant of the time-out on the minute.
func score(t *testing.T, which int) Row {
	t.Helper()
	scores, log := newScores(openLoop, false), newHistory(engine.Config{})
	policy := scores.variants[which].start(engine.Config{}, nil, log)
	for _, o := range observations() {
		if err := policy.Feed(o); err != nil {
			t.Fatal(err)
		}
	}
	scores.add("", which, log, newTruth(minute, contracts.Never, true))
	return scores.rows()[which]
}

func TestBaselinesAreScoredAsTheyDeserve(t *testing.T) {
	for which, want := range map[int]string{
		1: "time-out 500 ms: 2 requests, median 0.5; lulls 1, pauses 1; side-talk 1, pause 1, noise 1, group 1, collisions 1; yields missed 1 of 1, false 1",
		2: "time-out 800 ms: 2 requests, median 0.8; lulls 1, pauses 0; side-talk 1, pause 0, noise 1, group 1, collisions 0; yields missed 1 of 1, false 1",
	} {
		r := score(t, which)
		got := fmt.Sprintf("%s: %d requests, median %g; lulls %g, pauses %g; side-talk %d, pause %d, noise %d, group %d, collisions %d; yields missed %d of %d, false %d",
			r.Model, r.Cases, *r.MedianDelay, *r.LullsTaken, *r.PausesCut, r.TakesOnSideTalk, r.TakesInPause, r.TakesOnNoise, r.TakesOnGroup, r.Collisions,
			r.MissedYields, r.Interruptions, r.FalseYields)
		if got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
	if r := score(t, 3); r.Cases != 2 || *r.MedianDelay != 0.5 || *r.LullsTaken != 0 || r.TakesOnSideTalk != 0 || r.TakesInPause != 1 {
		t.Errorf("the time-out gated by gaze got %+v", r)
	}
}

func TestAPolicyThatNeverSpeaksMissesEveryRequest(t *testing.T) {
	var c counts
	c.add(newHistory(engine.Config{}), newTruth(minute, contracts.Never, true))
	if r := c.row("", closedLoop, ""); r.MissedTurns != 3 || *r.MedianDelay != 2.5 || *r.MeanDelay != 2.5 || *r.Answered != 0 {
		t.Errorf("got %+v", r)
	}
}

func TestATakeMustBeByTheRightAgentAndToTheRightPerson(t *testing.T) {
	h := newHistory(engine.Config{Settings: engine.Settings{Agents: []engine.Agent{{ID: "guard"}, {ID: "smith"}}}})
	h.people["ana"], h.people["ben"] = true, true
	stop := turn(1, 2, "ana", "smith")
	stop.Stop = true
	for _, c := range []struct {
		said      stretch
		agent, to string
		want      takeKind
	}{
		{turn(1, 2, "ana", "smith"), "smith", "ana", right},
		{turn(1, 2, "ana", "smith"), "smith", "", right},
		{turn(1, 2, "ana", "smith"), "smith", "ben", wrongPerson},
		{turn(1, 2, "ana", "smith"), "smith", "p1", wrongPerson},
		{turn(1, 2, "someone", "smith"), "smith", "p1", right},
		{turn(1, 2, "ana", "smith"), "guard", "ana", wrongAgent},
		{turn(1, 2, "ana", "group"), "guard", "ana", onGroup},
		{turn(1, 2, "ana", "group"), "guard", "ben", wrongPerson},
		{turn(1, 2, "ana", "ben"), "guard", "ana", onSideTalk},
		{stretch{Start: at(1), End: at(2), Speaker: "ana", Addressee: "smith", Kind: "backchannel"}, "smith", "ana", onNoise},
		{stop, "smith", "ana", afterStop},
	} {
		take := act{at(2.3), c.agent, c.to, span{at(1), at(2)}}
		if got := judgeTake(h, newTruth([]stretch{c.said}, contracts.Never, false), take); got != c.want {
			t.Errorf("%+v was judged %d", c, got)
		}
	}
}

func TestLabelsTellPausesFromRequestsAndLeaveOtherSoundsUnjudged(t *testing.T) {
	h := newHistory(engine.Config{})
	h.speech["agent"] = []corpus.AgentSpan{{Start: at(21.5), End: at(22)}}
	said := labelledTruth(&corpus.Recording{Labels: []corpus.Label{
		{Start: 4, End: 5, Speaker: "ana", Addressee: "Agent"},
		{Start: 1, End: 2, Speaker: "ana", Addressee: "agent"},
		{Start: 20, End: 21, Speaker: "ana", Addressee: "agent"},
		{Start: 22.5, End: 23, Speaker: "ana", Addressee: "agent"},
		{Start: 40, End: 41, Kind: corpus.KindNoise},
	}}, h)
	h.takes = []act{{t: at(41.5), agent: "agent", about: span{at(40), at(41)}}, {t: at(51.5), agent: "agent", about: span{at(50), at(51)}}}
	var c counts
	c.add(h, said)
	if r := c.row("", openLoop, ""); r.Pauses != 1 || r.Cases != 3 || r.WrongTakes != 1 || r.TakesOnNoise != 1 {
		t.Errorf("got %+v", r)
	}
}

func TestOperatingPointsRewardTellingPausesFromEnds(t *testing.T) {
	// The pauses last 0.1 s, 0.2 s … 2 s. One policy takes every silence after 0.5 s, and one only the ends, after 0.2 s.
	timeout, knowing := counts{delays: []contracts.Time{500 * ms}}, counts{delays: []contracts.Time{200 * ms}}
	for length := 100 * ms; length <= 2000*ms; length += 100 * ms {
		taken := contracts.Never
		knowing.pauses = append(knowing.pauses, pause{length, taken})
		if length > 500*ms {
			taken = 500 * ms
		}
		timeout.pauses = append(timeout.pauses, pause{length, taken})
	}
	if cutOffs, delay := timeout.operatingPoints(); *cutOffs != 0.85 || *delay != 1.9 {
		t.Errorf("the time-out cuts %g at 300 ms, and needs %g s", *cutOffs, *delay)
	}
	if cutOffs, delay := knowing.operatingPoints(); *cutOffs != 0 || *delay != 0.2 {
		t.Errorf("the knowing policy cuts %g at 300 ms, and needs %g s", *cutOffs, *delay)
	}
}
