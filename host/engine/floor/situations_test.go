package floor_test

import (
	"slices"
	"testing"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/classify"
	"github.com/parley/parley/host/config"
	"github.com/parley/parley/host/engine"
	"github.com/parley/parley/host/models"
	"github.com/parley/parley/host/supervisor"
	"github.com/parley/parley/plugins/sdk/testenv"
)

const tour = "the north wing has the fossils and the minerals and if you go up the stairs you will find the insects and the birds and after that the planetarium"

// TestSituations plays everyday situations with the default settings and the built-in models, in their real plugins.
func TestSituations(t *testing.T) {
	supervisor.UseBinary(testenv.Parley(t))
	builtin, err := models.Open("")
	if err != nil {
		t.Fatal(err)
	}
	classifiers, err := classify.Start(t.Context(), &config.Config{}, builtin)
	if err != nil {
		t.Fatal(err)
	}
	defer classifiers.Close()
	characters := []engine.Agent{{ID: "smith", Names: []string{"Brom"}, Y: new(-1.0)}, {ID: "healer", Names: []string{"Elsa"}, Y: new(1.0)}}
	for _, situation := range []struct {
		name   string
		agents []engine.Agent
		people []string
		play   func(*stage)
	}{
		{"two people confer for a minute", nil, []string{"ana", "ben"}, twoPeopleConfer},
		{"a child faces the screen while asking a parent", nil, []string{"kim", "mom"}, childAsksParent},
		{"an asker replies to a friend before the answer", nil, []string{"ana", "ben"}, askerRepliesToFriend},
		{"an asker leaves a friend's question unanswered", nil, []string{"ana", "ben"}, askerIgnoresFriend},
		{"a bare yes answers a question", nil, []string{"ana", "ben"}, bareYes},
		{"okay answers a question that a sentence follows", nil, []string{"ana"}, okayAfterAnotherSentence},
		{"a typed backchannel holds, and is a turn once the agent is silent", nil, []string{"ana"}, typedBackchannel},
		{"backchannels hold", nil, []string{"ana", "ben"}, backchannelsHold},
		{"a one-word stop yields", nil, []string{"ana", "ben"}, stopYields},
		{"a cough yields at most briefly", nil, []string{"ana", "ben"}, cough},
		{"a television talks on", nil, []string{"ana"}, television},
		{"a speaker hesitates mid-sentence", nil, []string{"ana", "ben"}, hesitation},
		{"a player names one character while looking at another", characters, []string{"ana"}, nameBeatsGaze},
		{"a typed line addresses a character", characters, []string{"ana", "ben"}, typedLine},
		{"two players talk to two characters at once", characters, []string{"ana", "ben"}, twoConversations},
		{"a person goes on while the agent is thinking", nil, []string{"ana"}, goesOnWhileThinking},
		{"someone alone and unannounced types a first line", nil, nil, aloneAndUnannounced},
	} {
		t.Run(situation.name, func(t *testing.T) {
			cfg := classifiers.EngineConfig("", "")
			cfg.Agents = situation.agents
			situation.play(newStage(t, cfg, func(window *contracts.Window) []*contracts.Verdict {
				verdicts, err := classifiers.Judge(t.Context(), window)
				if err != nil {
					t.Fatal(err)
				}
				return verdicts
			}, situation.people...))
		})
	}
}

func twoPeopleConfer(s *stage) {
	s.looks("ana", "ben")
	s.looks("ben", "ana")
	for start := s.now; s.now-start < 60*contracts.Second; {
		s.says("ana", "do you want to see the fossils first")
		s.wait(300 * ms)
		s.says("ben", "i would rather get some lunch")
		s.wait(900 * ms)
		s.says("ana", "but you only just had breakfast")
		s.wait(600 * ms)
		s.says("ben", "yeah but it was tiny")
		s.wait(2 * second)
	}
	s.notTold("agent", "take", 5*second)
}

func childAsksParent(s *stage) {
	s.in(0, &observation{Presence: &contracts.Presence{Person: "mom", Leader: new(true)}})
	s.looks("kim", "agent")
	s.looks("mom", "agent")
	s.agentSays("agent", "which animal shall we feed next?", "kim", "mom")
	s.wait(second)
	s.looks("mom", "kim")
	s.says("kim", "mom what do i say")
	s.wait(900 * ms)
	// Until the words come, this looks like an answer to the agent. They must void a take that went ahead of them.
	if i := slices.IndexFunc(s.decided, func(e *contracts.Event) bool { return e.Decision.Action == "take" }); i >= 0 {
		s.equal("the text that was handed over", s.decided[i].Decision.Text, "")
		s.told("agent", "cancel", 0)
	}
	s.notTold("agent", "text", 0)
	s.says("mom", "tell him which one you like")
	s.notTold("agent", "take", 900*ms)
	s.looks("mom", "agent")
	s.says("kim", "the monkey")
	s.equal("the take's addressee", s.told("agent", "take", 1500*ms).To, "kim")
}

const tourQuestion = "how long does the guided tour take"

func friendCutsIn(s *stage) {
	s.looks("ana", "agent")
	s.says("ana", tourQuestion)
	s.wait(100 * ms)
	s.looks("ben", "ana")
	s.says("ben", "ana do you want coffee")
}

func askerRepliesToFriend(s *stage) {
	friendCutsIn(s)
	s.looks("ana", "ben")
	s.notTold("agent", "take", 800*ms)
	s.says("ana", "yes please a small one")
	s.notTold("agent", "take", 0)
	s.equal("the turn", s.given("agent", 2*second), tourQuestion)
}

func askerIgnoresFriend(s *stage) {
	friendCutsIn(s)
	s.equal("the turn", s.given("agent", 1500*ms), tourQuestion)
}

func bareYes(s *stage) {
	s.looks("ana", "agent")
	s.looks("ben", "agent")
	s.agentSays("agent", "would you like a map?", "ana")
	s.wait(400 * ms)
	s.says("ana", "yes")
	s.told("agent", "take", 1500*ms)
}

func okayAfterAnotherSentence(s *stage) {
	s.reports(&contracts.AgentState{Speaking: new(true), Text: "Shall I book it?", Prompt: new(true)})
	s.wait(second)
	s.reports(&contracts.AgentState{Speaking: new(true), Text: "It costs forty pounds.", Prompt: new(false)})
	s.wait(second)
	s.reports(&contracts.AgentState{Speaking: new(false)})
	s.wait(400 * ms)
	s.says("ana", "okay")
	s.told("agent", "take", 2*second)
}

func typedBackchannel(s *stage) {
	s.looks("ana", "agent")
	s.agentStarts("agent", tour, "ana")
	s.wait(2 * second)
	s.types("ana", "mm-hm")
	s.told("agent", "hold", 0)
	s.notTold("agent", "take", length(tour))
	s.types("ana", "okay")
	s.told("agent", "take", 0)
}

func backchannelsHold(s *stage) {
	s.looks("ana", "agent")
	s.agentStarts("agent", tour, "ana")
	s.wait(2 * second)
	for _, backchannel := range []string{"mm-hm", "thank you"} {
		s.says("ana", backchannel)
		s.told("agent", "hold", second)
		s.notTold("agent", "yield", 2*second)
	}
	s.notTold("agent", "take", 5*second)
}

func stopYields(s *stage) {
	s.looks("ana", "agent")
	s.agentStarts("agent", tour, "ana")
	s.wait(2 * second)
	s.says("ana", "stop")
	s.told("agent", "yield", wordLag)
	s.notTold("agent", "resume", 5*second)
}

func cough(s *stage) {
	s.looks("ana", "agent")
	s.says("ana", "what is there to see here")
	s.told("agent", "take", 1500*ms)
	s.agentStarts("agent", tour, "ana")
	s.wait(2 * second)
	s.startsSound("ana", 400*ms)
	s.notTold("agent", "yield", 3*second)

	// A fit of coughing sounds like an interruption until the recogniser finds no words in it.
	s.startsSound("ana", 1200*ms)
	s.wait(1400 * ms)
	if s.decided[len(s.decided)-1].Decision.Action == "yield" {
		s.told("agent", "resume", second)
	}
	s.notTold("agent", "take", 5*second)
}

func television(s *stage) {
	s.place("ana", 1.5, 0)
	s.looks("ana", "television")
	broadcast := func(text string) {
		s.starts("", text)
		for t := 0 * ms; t < length(text); t += 50 * ms {
			s.in(t, &observation{Sound: &contracts.Sound{Azimuth: new(120.0), Strength: new(0.7)}})
			s.in(t, &observation{Face: &contracts.Face{Person: "ana", X: new(1.5), Y: new(0.0), Yaw: new(150.0), Mouth: new(0.03)}})
		}
	}
	news := []string{"and now the weather for the weekend which looks wet in the north", "so what can we expect on monday", "well the rain should clear by the morning"}
	for range 4 {
		for _, line := range news {
			broadcast(line)
			s.wait(length(line) + 800*ms)
		}
	}
	s.notTold("agent", "take", 0)

	// It does not keep the agent from answering, nor make it stop.
	broadcast(tour)
	s.wait(2 * second)
	s.looks("ana", "agent")
	s.says("ana", "pepper can you turn that down")
	s.equal("the take's addressee", s.told("agent", "take", 1500*ms).To, "ana")
	s.agentStarts("agent", "of course i will turn it down right away", "ana")
	s.notTold("agent", "yield", 5*second)
}

func hesitation(s *stage) {
	s.looks("ben", "agent")
	s.looks("ana", "agent")
	s.agentSays("agent", "how can i help?", "ana")
	s.wait(400 * ms)
	s.starts("ana", "i am looking for the um")
	s.wait(second)
	s.looks("ana", "ceiling")
	s.wait(length("i am looking for the um") - second + 900*ms)
	s.decided = nil
	s.looks("ana", "agent")
	s.says("ana", "the room with the dinosaurs")
	s.equal("the turn", s.given("agent", 1500*ms), "i am looking for the um the room with the dinosaurs")
}

func nameBeatsGaze(s *stage) {
	s.place("ana", 2, 0)
	s.looks("ana", "smith")
	s.says("ana", "elsa do you have a potion for me")
	s.told("healer", "take", 1500*ms)
	s.notTold("smith", "take", 3*second)
}

func typedLine(s *stage) {
	s.types("ana", "Brom, how much is that sword?")
	s.equal("the take's text", s.told("smith", "take", 0).Text, "Brom, how much is that sword?")
	s.notTold("healer", "take", 3*second)
}

func twoConversations(s *stage) {
	s.place("smith", 0, -5)
	s.place("healer", 0, 5)
	s.place("ana", 1, -5)
	s.place("ben", 1, 5)
	s.looks("ana", "smith")
	s.looks("ben", "healer")
	s.starts("ben", "elsa i was hurt in the mine last night and i need something for my leg please")
	s.wait(300 * ms)
	s.says("ana", "brom can you mend my shield")
	s.equal("whom the smith answers", s.told("smith", "take", 1500*ms).To, "ana")
	s.agentStarts("smith", "put it on the anvil and i will have a look at it when i can", "ana")
	s.equal("whom the healer answers", s.told("healer", "take", 4500*ms).To, "ben")
	s.notTold("smith", "yield", second)
	s.equal("the number of conversations", len(s.floor.Conversations), 2)
}

func goesOnWhileThinking(s *stage) {
	s.looks("ana", "agent")
	s.says("ana", "can you book me a table for tonight")
	s.told("agent", "take", 1500*ms)
	s.reports(&contracts.AgentState{Thinking: new(true)})
	s.wait(second)
	s.starts("ana", "for four people please")
	s.equal("the reason", s.told("agent", "cancel", 0).Reason, "went_on")
	s.reports(&contracts.AgentState{Thinking: new(false)})
	s.wait(length("for four people please"))
	s.equal("the turn", s.given("agent", 1500*ms), "can you book me a table for tonight for four people please")
}

func aloneAndUnannounced(s *stage) {
	s.looks("ana", "agent")
	s.types("ana", "what can you do")
	s.told("agent", "take", 0)
}
