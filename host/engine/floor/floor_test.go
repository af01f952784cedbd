package floor_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/engine/floor"
	"github.com/parley/parley/plugins/sdk/testenv/property"
)

const never = time.Hour

// oneMicrophone is the speaker of unattributed speech.
const oneMicrophone = ""

var defaults floor.Settings

// delay is the time from the end of a line to its take, or never.
func delay(t testing.TB, settings floor.Settings, m meaning) time.Duration {
	s := script(t, settings)
	s.says(oneMicrophone, s.as(m, "is it far"))
	end := s.now
	s.wait(15 * second)
	for _, e := range s.decided {
		if e.Decision.Action == "take" {
			return (contracts.FromSeconds(e.T) - end).Duration()
		}
	}
	return never
}

func TestTheWaitGrowsWithDoubt(t *testing.T) {
	toGroup := meaning{to: contracts.Group, p: 0.96}
	for _, c := range []struct {
		name     string
		settings floor.Settings
		meaning
		least, most time.Duration
	}{
		{"sure", defaults, request, 300 * ms, 300 * ms},
		{"perhaps side-talk", defaults, meaning{p: 0.55}, 500 * ms, 1500 * ms},
		{"perhaps a pause", defaults, meaning{p: 0.55, pause: 0.5}, second, 1500 * ms},
		{"plainly unfinished", defaults, meaning{p: 0.9, pause: 0.99}, 2 * second, 3 * second},
		{"asked for a moment", defaults, meaning{p: 0.9, moment: 0.9}, 4 * second, 8 * second},
		{"side-talk, however long the lull", defaults, meaning{p: 0.4}, never, never},
		{"a slow agent", floor.Settings{OutputDelay: new(1500 * ms)}, meaning{p: 0.9, pause: 0.5}, 300 * ms, 300 * ms},
		{"the group, in a game", floor.Settings{Preset: "game"}, toGroup, 300 * ms, 300 * ms},
		{"the group, at home", defaults, toGroup, 500 * ms, 1500 * ms},
		{"the group, in a meeting", floor.Settings{Preset: "meeting"}, toGroup, never, never},
	} {
		if got := delay(t, c.settings, c.meaning); got < c.least || got > c.most {
			t.Errorf("%s: the take came after %v, want %v to %v", c.name, got, c.least, c.most)
		}
	}
}

func TestAnEagerAgentIsNeverSlower(t *testing.T) {
	property.Check(t, func(r *rapid.T) {
		m := meaning{p: rapid.Float64Range(0, 1).Draw(r, "addressed"), pause: rapid.Float64Range(0, 1).Draw(r, "pause")}
		shy, eager := delay(t, floor.Settings{Eagerness: new(0.2)}, m), delay(t, floor.Settings{Eagerness: new(0.8)}, m)
		if eager > shy {
			r.Fatalf("eager took %v, and shy %v", eager, shy)
		}
	})
}

type scripts map[string]func(*scriptedRoom)

func (all scripts) play(t *testing.T, settings floor.Settings, agents ...string) {
	for name, play := range all {
		t.Run(name, func(t *testing.T) { play(script(t, settings, agents...)) })
	}
}

func (s *stage) thinks(agent string, thinking bool) {
	s.reports(&contracts.AgentState{Id: agent, Thinking: &thinking})
}

func TestWhatATakeHolds(t *testing.T) {
	scripts{
		"pauses are joined and side-talk is left out": func(s *scriptedRoom) {
			s.says(oneMicrophone, s.as(sideTalk, "hold my bag"))
			s.wait(700 * ms)
			s.says(oneMicrophone, s.as(unfinished, "how do i get to"))
			s.wait(900 * ms)
			s.says(oneMicrophone, s.as(request, "the station"))
			s.equal("the turn", s.given("agent", 300*ms), "how do i get to the station")
			s.notTold("agent", "take", 20*second)
		},
		"a fragment keeps the addressee of the turn that it continues": func(s *scriptedRoom) {
			s.says(oneMicrophone, s.as(unfinished, "my number is four one five"))
			s.wait(second)
			s.says(oneMicrophone, s.as(meaning{p: 0.2, pause: 0.8}, "five five five"))
			s.wait(second)
			s.says(oneMicrophone, s.as(meaning{p: 0.2}, "zero one nine two"))
			take := s.told("agent", "take", 1500*ms)
			s.equal("the turn", take.Text, "my number is four one five five five five zero one nine two")
			s.equal("the reason", take.Reason, "continued")
		},
		"a fragment of side-talk is no request, though a request may follow": func(s *scriptedRoom) {
			for _, m := range []meaning{{p: 0.7}, {p: 0.99}} {
				s.notTold("agent", "take", 10*second)
				s.says(oneMicrophone, s.as(meaning{p: 0.02, pause: 0.8}, "and then she told me to"))
				s.wait(600 * ms)
				s.says(oneMicrophone, s.as(m, "turn off the light"))
			}
			s.equal("the turn", s.given("agent", 1500*ms), "turn off the light")
		},
		"a doubtful opening goes with the request that it leads to": func(s *scriptedRoom) {
			s.says("ana", s.as(meaning{p: 0.4, pause: 0.9}, "i was wondering"))
			s.wait(second)
			s.says("ana", s.as(request, "whether you have a map"))
			s.equal("the turn", s.given("agent", second), "i was wondering whether you have a map")
		},
		"an opening that proves to be side-talk is not answered": func(s *scriptedRoom) {
			s.says(oneMicrophone, s.as(meaning{p: 0.6, pause: 0.7}, "can you tell"))
			s.wait(700 * ms)
			s.says(oneMicrophone, s.as(sideTalk, "that we had a row last night"))
			s.notTold("agent", "take", 20*second)
		},
		"side-talk that runs into a request is cut off it": func(s *scriptedRoom) {
			s.says(oneMicrophone, s.as(sideTalk, "your mother rang"))
			s.wait(400 * ms)
			s.says(oneMicrophone, s.as(request, "play some jazz"))
			s.equal("the turn", s.given("agent", second), "play some jazz")
		},
		"a moment is given": func(s *scriptedRoom) {
			s.says(oneMicrophone, s.as(meaning{p: 0.8, moment: 0.9}, "let me think"))
			s.notTold("agent", "take", 4*second)
			s.says(oneMicrophone, s.as(meaning{p: 0.45}, "a table for two"))
			s.equal("the turn", s.given("agent", second), "let me think a table for two")
		},
		"a flood of lines gives the latest 32 KiB": func(s *scriptedRoom) {
			for range 300 {
				s.types("ana", s.as(request, strings.Repeat("la ", 333)+"a"))
			}
			s.wait(100 * ms)
			s.equal("the bytes of text", len(s.decided[len(s.decided)-1].Decision.Text), 32*1001-1)
		},
		"no decision holds side-talk": func(s *scriptedRoom) {
			s.says("ana", s.as(sideTalk, "the results came back"))
			s.equal("a wait's text", s.told("agent", "wait", second).Text, "")
			s.agentStarts("agent", tour)
			s.says("ben", s.as(sideTalk, "and"))
			s.wait(second)
			for _, e := range s.decided {
				s.equal("a hold's text", e.Decision.Text, "")
			}
		},
	}.play(t, defaults)
}

func TestWords(t *testing.T) {
	slowly := func(s *scriptedRoom, lag time.Duration, m meaning) *contracts.Decision {
		s.lag = lag
		s.looks("ana", "agent")
		s.says("ana", s.as(m, "where can i find the lift"))
		s.told("agent", "prepare", 0)
		take := s.told("agent", "take", 200*ms)
		s.equal("text_pending", take.TextPending, true)
		return take
	}
	scripts{
		"a look lets the take go ahead of them": func(s *scriptedRoom) {
			take := slowly(s, 900*ms, request)
			s.equal("taking is cheaper", take.Costs["take"] < take.Costs["never"], true)
			s.agentStarts("agent", "let me see")
			text := s.told("agent", "text", second)
			s.equal("the text", text.Text+" "+text.Utterance+" "+text.To, "where can i find the lift "+take.Utterance+" ana")
			s.notTold("agent", "take", 20*second)
		},
		"they can retract it": func(s *scriptedRoom) {
			slowly(s, 900*ms, sideTalk)
			s.equal("the reason", s.told("agent", "cancel", second).Reason, "not_addressed")
			s.notTold("agent", "text", 10*second)
		},
		"they can show it to be early": func(s *scriptedRoom) {
			slowly(s, 700*ms, unfinished)
			s.equal("the reason", s.told("agent", "cancel", second).Reason, "unfinished")
			s.equal("the turn", s.given("agent", 2*second), "where can i find the lift")
		},
		"slow ones are never lost": func(s *scriptedRoom) {
			for _, s.lag = range []time.Duration{4 * second, 5 * second, 20 * second} {
				s.says(oneMicrophone, s.as(request, "what time is it"))
				s.equal("the turn", s.given("agent", s.lag), "what time is it")
				s.agentSays("agent", "noon")
				s.notTold("agent", "take", 10*second)
			}
		},
		"a sound with none gets no take": func(s *scriptedRoom) {
			s.says("ana", s.as(sideTalk, "hello"))
			s.looks("ana", "agent")
			for range 4 {
				s.wait(3 * second)
				s.startsSound("ana", second)
			}
			s.notTold("agent", "take", 10*second)
		},
		"nor does a sentence made up for a click": func(s *scriptedRoom) {
			s.startsSound(oneMicrophone, 300*ms)
			s.in(300*ms, &observation{Words: &contracts.Words{Start: new(s.now.Seconds()), Text: s.as(request, "Subtitles by the community")}})
			s.equal("the reason", s.told("agent", "wait", second).Reason, "noise")
			s.notTold("agent", "take", 10*second)
		},
		"a room that shows it has no recogniser does without": func(s *scriptedRoom) {
			s.looks("ana", "agent")
			for range 2 {
				s.startsSound("ana", second)
				s.wait(10 * second)
			}
			s.decided = nil
			s.startsSound("ana", second)
			s.equal("text_pending", s.told("agent", "take", 1200*ms).TextPending, false)
			s.agentStarts("agent", tour)
			s.wait(second)
			s.startsSound("ana", 500*ms)
			s.notTold("agent", "yield", 20*second)
			s.notTold("agent", "take", 0)
		},
	}.play(t, defaults)
	scripts{"wait_for_text holds the take": func(s *scriptedRoom) {
		s.lag = second
		s.looks("ana", "agent")
		s.says("ana", s.as(request, "where is the lift"))
		s.equal("the text", s.told("agent", "take", second).Text, "where is the lift")
	}}.play(t, floor.Settings{WaitForText: true})
}

func TestAnAnswerIsOwed(t *testing.T) {
	asks := func(s *scriptedRoom, who string) {
		s.says(who, s.as(request, "where is the inn"))
		s.told("agent", "take", second)
		s.thinks("agent", true)
		s.wait(500 * ms)
	}
	scripts{
		"another's talk leaves the take standing": func(s *scriptedRoom) {
			asks(s, "ana")
			s.says("ben", s.as(sideTalk, "did you see the match"))
			s.wait(10 * second)
			s.equal("the number of decisions", len(s.decided), 0)
		},
		"on one microphone it only delays the take": func(s *scriptedRoom) {
			asks(s, oneMicrophone)
			s.says(oneMicrophone, s.as(sideTalk, "did you see the match"))
			s.equal("the reason", s.told("agent", "cancel", 0).Reason, "went_on")
			s.equal("the turn", s.given("agent", 300*ms), "where is the inn")
		},
		"on one microphone a doubtful line that the chat runs on from is not answered in the next lull": func(s *scriptedRoom) {
			s.says(oneMicrophone, s.as(meaning{p: 0.88, pause: 0.4}, "the one by the river"))
			s.wait(600 * ms)
			s.says(oneMicrophone, s.as(sideTalk, "oh we used to go there all the time when we were little"))
			s.notTold("agent", "take", 10*second)
		},
		"its speaker may add to it": func(s *scriptedRoom) {
			asks(s, "ana")
			s.wait(5 * second)
			s.says("ana", s.as(request, "the cheap one"))
			s.told("agent", "cancel", 300*ms)
			s.equal("the turn", s.given("agent", 0), "where is the inn the cheap one")
		},
		"askers are served in order": func(s *scriptedRoom) {
			asks(s, "ana")
			s.types("ben", s.as(request, "an ale please"))
			s.wait(second)
			s.says("cy", s.as(request, "and a room"))
			s.wait(second)
			s.agentStarts("agent", "up the hill", "ana")
			s.notTold("agent", "take", length("up the hill"))
			s.equal("the second turn", s.given("agent", second), "an ale please")
			s.agentSays("agent", "here you are", "ben")
			s.equal("the third turn", s.given("agent", second), "and a room")
			s.notTold("agent", "cancel", 0)
		},
		"an agent that thinks and says nothing gets the next": func(s *scriptedRoom) {
			asks(s, "ana")
			s.types("ben", s.as(request, "an ale please"))
			s.notTold("agent", "take", 10*second)
			s.thinks("agent", false)
			s.equal("the second turn", s.given("agent", second), "an ale please")
			s.notTold("agent", "take", 20*second)
		},
		"a typed line does not cut another's answer short": func(s *scriptedRoom) {
			s.agentStarts("agent", tour, "ana")
			s.wait(second)
			s.types("ben", s.as(request, "an ale please"))
			s.equal("the reason", s.told("agent", "hold", 0).Reason, "queued")
			s.equal("the turn", s.given("agent", length(tour)), "an ale please")
		},
		"speech that never ends blocks nobody for long": func(s *scriptedRoom) {
			s.looks("ben", "agent")
			s.says("ana", s.as(request, "where is the inn"))
			s.startsSound("ben", never)
			s.equal("whom it answers", s.told("agent", "take", 3*second).To, "ana")
			s.agentSays("agent", tour)
			s.types("ana", s.as(request, "is it far"))
			s.equal("the typed turn", s.given("agent", 0), "is it far")
			s.agentSays("agent", tour)
			s.notTold("agent", "take", 200*second)
			s.notTold("agent", "yield", 0)
		},
		"speakers who may be each other do not cancel each other for ever": func(s *scriptedRoom) {
			s.agentStarts("agent", tour)
			s.reports(&contracts.AgentState{Interruptible: new(false)})
			s.echoFree = true
			for i, speakers := range []map[string]float64{{"ana": 1}, {"ben": 1}, {"ana": 0.6, "ben": 0.4}} {
				s.says(oneMicrophone, s.as(meaning{p: 0.97, speakers: speakers}, fmt.Sprint("question ", i)))
				s.wait(second)
			}
			s.told("agent", "take", length(tour))
			s.thinks("agent", true)
			s.notTold("agent", "cancel", 3*second)
		},
		"not to someone who has left": func(s *scriptedRoom) {
			asks(s, "ana")
			s.types("ben", s.as(request, "an ale please"))
			s.wait(second)
			s.in(0, &observation{Presence: &contracts.Presence{Person: "ben", Present: new(false)}})
			s.agentSays("agent", "up the hill", "ana")
			s.notTold("agent", "take", 10*second)
		},
		"an agent that never reports its end does not lock the floor": func(s *scriptedRoom) {
			s.reports(&contracts.AgentState{Speaking: new(true), Interruptible: new(false), Text: "hello there"})
			s.wait(second)
			s.says("ana", s.as(request, "where is the inn"))
			s.notTold("agent", "yield", second)
			s.equal("the turn", s.given("agent", 4*second), "where is the inn")
		},
	}.play(t, defaults)
}

func TestSpeechOverAnAgent(t *testing.T) {
	over := func(s *scriptedRoom, m meaning, text string) {
		s.agentStarts("agent", tour)
		s.wait(2 * second)
		s.says("ana", s.as(m, text))
	}
	scripts{
		"a backchannel holds": func(s *scriptedRoom) {
			over(s, backchannel, "ach so")
			s.told("agent", "hold", 0)
			s.equal("the reason", s.told("agent", "hold", second).Reason, "backchannel")
			s.notTold("agent", "yield", 10*second)
			s.notTold("agent", "take", 0)
		},
		"so does a word that may well be one": func(s *scriptedRoom) {
			over(s, meaning{p: 0.7, backchannel: 0.35}, "fine")
			s.notTold("agent", "yield", 15*second)
			s.notTold("agent", "take", 0)
		},
		"a request yields, and is taken": func(s *scriptedRoom) {
			over(s, request, "no the other wing")
			s.told("agent", "yield", 0)
			s.equal("the turn", s.given("agent", 300*ms), "no the other wing")
		},
		"a false alarm resumes": func(s *scriptedRoom) {
			over(s, sideTalk, "did you lock the car")
			s.told("agent", "yield", 0)
			s.equal("the reason", s.told("agent", "resume", second).Reason, "side_talk")
			s.agentStarts("agent", tour)
			s.notTold("agent", "yield", 10*second)
			s.notTold("agent", "take", 0)
		},
		"a voice behind an echo canceller yields within 0.7 s": func(s *scriptedRoom) {
			s.agentStarts("agent", tour)
			s.wait(200 * ms)
			s.echoFree = true
			s.startsSound(oneMicrophone, 2*second)
			s.told("agent", "yield", 650*ms)
		},
		"a bare yes answers a question that is just ending": func(s *scriptedRoom) {
			s.agentStarts("agent", "would you like a map?")
			s.wait(1250 * ms)
			s.says("ana", s.as(backchannel, "yes"))
			s.equal("the turn", s.given("agent", second), "yes")
		},
		"a sound that runs on from an answered question does not ask it again": func(s *scriptedRoom) {
			s.echoFree = true
			s.says(oneMicrophone, s.as(request, "i would like a ticket"))
			s.told("agent", "take", second)
			s.agentStarts("agent", tour)
			s.wait(50 * ms)
			s.startsSound(oneMicrophone, second)
			s.told("agent", "yield", second)
			s.told("agent", "resume", 5*second)
			s.notTold("agent", "take", 5*second)
		},
		"someone who talks on over a hasty answer is answered again": func(s *scriptedRoom) {
			s.says("ana", s.as(request, "i would like a ticket"))
			s.told("agent", "take", second)
			s.agentStarts("agent", tour)
			s.wait(100 * ms)
			s.says("ana", s.as(request, "to the planetarium show"))
			s.told("agent", "yield", 0)
			s.told("agent", "take", second)
		},
	}.play(t, defaults)
}

func TestStop(t *testing.T) {
	silent := func(s *scriptedRoom, action string) {
		s.wait(second)
		var last *contracts.Decision
		for _, e := range s.decided {
			last = e.Decision
		}
		s.equal("the last decision", last.GetAction()+" "+last.GetReason(), action+" stop")
		s.notTold("agent", "take", 20*second)
		s.notTold("agent", "resume", 0)
	}
	for _, who := range []string{"ana", "ben", oneMicrophone} {
		for _, words := range []string{"basta", "that is quite enough now"} {
			asks := func(s *scriptedRoom) {
				asker := "ana"
				if who == oneMicrophone {
					asker = who
				}
				s.says(asker, s.as(request, "tell me a story"))
				s.told("agent", "take", second)
				s.thinks("agent", true)
				s.wait(500 * ms)
			}
			scripts{
				"while it speaks": func(s *scriptedRoom) {
					asks(s)
					s.agentStarts("agent", tour)
					s.wait(3 * second)
					s.says(who, s.as(stop, words))
					silent(s, "yield")
				},
				"while it thinks": func(s *scriptedRoom) {
					asks(s)
					s.says(who, s.as(stop, words))
					silent(s, "cancel")
				},
				"while it is idle": func(s *scriptedRoom) {
					s.says(who, s.as(meaning{p: 0.9, stop: 0.9}, words))
					silent(s, "wait")
				},
			}.play(t, defaults)
		}
	}
	scripts{"has the word that trails it, but not the next request": func(s *scriptedRoom) {
		s.agentStarts("agent", tour)
		s.says("ana", s.as(stop, "be quiet"))
		s.wait(600 * ms)
		s.says("ana", s.as(request, "please"))
		s.notTold("agent", "take", 600*ms)
		s.says("ana", s.as(request, "what time is it"))
		s.equal("the turn", s.given("agent", second), "what time is it")
	}, "may be a plea for a moment": func(s *scriptedRoom) {
		s.agentStarts("agent", tour)
		s.wait(second)
		s.says("ana", s.as(meaning{p: 0.9, moment: 0.9}, "hang on"))
		silent(s, "yield")
	}, "to a person is not for the agent": func(s *scriptedRoom) {
		s.agentStarts("agent", tour)
		s.wait(second)
		s.says("ana", s.as(meaning{p: 0.02, stop: 0.9, calls: "ben"}, "ben stop"))
		s.notTold("agent", "yield", 5*second)
	}}.play(t, defaults)
}

func TestSeveralAgents(t *testing.T) {
	toGuard := meaning{to: "guard", p: 0.95, calls: "guard"}
	scripts{
		"one that is called waits for the other to finish": func(s *scriptedRoom) {
			s.agentStarts("bard", tour, "ben")
			s.wait(second)
			s.types("ana", s.as(toGuard, "guard is the road safe"))
			s.notTold("guard", "take", length(tour)-second-100*ms)
			s.equal("the turn", s.given("guard", 100*ms), "guard is the road safe")
			s.notTold("bard", "take", 10*second)
		},
		"unless nobody hears both": func(s *scriptedRoom) {
			s.place("guard", 30, 0)
			s.place("ana", 29, 0)
			s.place("ben", 1, 0)
			s.agentStarts("bard", tour, "ben")
			s.types("ana", s.as(toGuard, "guard is the road safe"))
			s.told("guard", "take", 0)
		},
		"a stop silences whoever is speaking": func(s *scriptedRoom) {
			s.agentStarts("guard", tour, "ben")
			s.wait(second)
			s.types("ana", s.as(meaning{to: "bard", p: 0.9, stop: 0.9}, "hush"))
			s.equal("the reason", s.told("guard", "yield", 0).Reason, "stop")
			s.notTold("bard", "take", 10*second)
		},
		"a remark to the group gets one take, from the nearest": func(s *scriptedRoom) {
			s.place("bard", -2, 0)
			s.place("ana", 1, 0)
			s.says("ana", s.as(meaning{to: contracts.Group, p: 0.96}, "hello everyone"))
			s.equal("the reason", s.told("guard", "take", 1500*ms).Reason, "group")
			s.notTold("bard", "take", 20*second)
		},
		"a remark to the group goes to the one looked at, before the nearest": func(s *scriptedRoom) {
			s.place("bard", -2, 0)
			s.place("ana", 1, 0)
			s.looks("ana", "bard")
			s.says("ana", s.as(meaning{to: contracts.Group, p: 0.96}, "hello everyone"))
			s.equal("the reason", s.told("bard", "take", 1500*ms).Reason, "group")
			s.notTold("guard", "take", 20*second)
		},
		"one that leaves hands nothing on, and one that joins is heard": func(s *scriptedRoom) {
			s.types("ana", s.as(toGuard, "guard is the road safe"))
			s.told("guard", "take", 0)
			s.reports(&contracts.AgentState{Id: "guard", Present: new(false)})
			s.reports(&contracts.AgentState{Id: "cook", Present: new(true)})
			s.notTold("bard", "take", second)
			s.types("ana", s.as(meaning{to: "cook", p: 0.9}, "what is for dinner"))
			s.equal("the turn", s.given("cook", 0), "what is for dinner")
		},
	}.play(t, floor.Settings{Preset: "game"}, "bard", "guard")
}

func TestCallFirst(t *testing.T) {
	scripts{
		"a name opens an exchange, and silence closes it": func(s *scriptedRoom) {
			s.says(oneMicrophone, s.as(request, "what time is it"))
			s.equal("the reason", s.told("agent", "wait", second).Reason, "not_called")
			s.wait(3 * second)
			s.says(oneMicrophone, s.as(meaning{p: 0.97, calls: "agent"}, "pepper is it raining"))
			s.equal("the turn", s.given("agent", second), "pepper is it raining")
			s.agentSays("agent", tour)
			s.wait(4 * second)
			s.says(oneMicrophone, s.as(request, "and tomorrow"))
			s.equal("the follow-up", s.given("agent", second), "and tomorrow")
			s.agentSays("agent", "sunny")
			s.wait(20 * second)
			s.says(oneMicrophone, "what time is it")
			s.notTold("agent", "take", 10*second)
		},
		"a look will do, for the one who looks": func(s *scriptedRoom) {
			s.looks("ana", "agent")
			s.says("ana", s.as(request, "what time is it"))
			s.told("agent", "take", second)
			s.agentSays("agent", "noon")
			s.says("ben", "what time is it")
			s.notTold("agent", "take", 10*second)
		},
	}.play(t, floor.Settings{CallFirst: true})
}
