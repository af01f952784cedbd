package language

import (
	"math"
	"strings"
	"testing"
)

func TestCompactModelTellsRequestsFromChat(t *testing.T) {
	r := openWith(t, OpenCompact)
	for text, request := range map[string]bool{
		"will it be windy in Aberdeen on Sunday":    true,
		"Set a timer for eleven minutes.":           true,
		"go through the door on your left":          true,
		"my brother never liked that school either": false,
		"Did you remember your mother's birthday?":  false,
		"We need flour, eggs and sugar.":            false,
	} {
		if got := r.Read(Line{Text: text}); got.Machine > 0.5 != request || got.Familiar < WellKnown {
			t.Errorf("%q is a request: %v, but reads as %+v", text, request, got)
		}
	}
}

func TestCompactModelTellsCallsFromMentions(t *testing.T) {
	r := openWith(t, OpenCompact)
	for text, called := range map[string]bool{
		"Tilda, where is the mill?":      true,
		"how much is a bed tilda":        true,
		"okay so tilda we're upstairs":   true,
		"which shelf tilda":              true,
		"Sorry Tilda, I forgot.":         true,
		"Tilda, has the cart come?":      true,
		"Tilda's cart is outside":        false,
		"Tilda?":                         true,
		"tilda and i can carry it":       false,
		"yeah this is tilda i'm outside": false,
		"I saw Tilda":                    false,
		"Tilda said you had a horse.":    false,
	} {
		from := strings.Index(strings.ToLower(text), "tilda")
		if got := r.Read(Line{Text: text, Names: []Span{{From: from, To: from + 5, Match: 1}}}); got.Called[0] > 0.5 != called {
			t.Errorf("%q is a call: %v, but reads as %+v", text, called, got)
		}
	}
}

func TestCompactModelTellsStrangersFromAnswers(t *testing.T) {
	r := openWith(t, OpenCompact)
	for _, c := range []struct {
		asked, text string
		stranger    bool
	}{
		{"", "brenda can you pass that over", true},
		{"", "Sergeant Holloway, come with me.", true},
		{"", "Good evening, sir.", false},
		{"And what is your name?", "cedric", false},
	} {
		got := r.Read(Line{Text: c.text, Previous: c.asked, PreviousByAgent: c.asked != "", PreviousAsked: c.asked != ""})
		if got.CallsStranger > 0.5 != c.stranger {
			t.Errorf("%q calls a stranger: %v, but reads as %+v", c.text, c.stranger, got)
		}
	}
}

func TestCompactModelTellsRepliesFromFreshRequests(t *testing.T) {
	r := openWith(t, OpenCompact)
	for _, c := range []struct {
		asked, text string
		reply       bool
	}{
		{"Did you see anything in the hills?", "We found a camp near the river.", true},
		{"Shall I play something?", "A glass of cider, please.", false},
	} {
		if got := r.Read(Line{Text: c.text, Previous: c.asked, PreviousByAgent: true, PreviousAsked: true}); got.Reply > 0.5 != c.reply {
			t.Errorf("%q answers %q: %v, but reads as %+v", c.text, c.asked, c.reply, got)
		}
	}
}

func TestBareWaitWordsStop(t *testing.T) {
	r := openWith(t, OpenCompact)
	for _, text := range []string{"wait", "Espera.", "warte", "Attends !", "aspetta", "подожди"} {
		if got := r.Read(Line{Text: text}); got.Stop < 0.5 {
			t.Errorf("%q reads as %+v", text, got)
		}
	}
}

func TestAWordOfAStopDoesNotMakeOne(t *testing.T) {
	r := openWith(t, OpenCompact)
	for text, stop := range map[string]bool{
		"Hush, the baby's asleep.": true, "pipe down": true,
		"you've dropped your pipe": false, "Why is the old mill shut up?": false, "i need somewhere quiet to sleep": false,
	} {
		if got := r.Read(Line{Text: text}); got.Stop > 0.5 != stop {
			t.Errorf("%q is a stop: %v, but reads as %+v", text, stop, got)
		}
	}
}

func TestAOneWordAnswerIsFinished(t *testing.T) {
	r := openWith(t, OpenCompact)
	answers := map[string]string{
		"Which month was that?": "october", "Another one?": "nope", "Work or personal?": "work", "Which room?": "kitchen",
		"What colour?": "green", "For how many people?": "six", "Which day suits you?": "friday", "Where to?": "lisbon",
		"Tea or coffee?": "tea", "What size?": "large", "Who shall I ring?": "grandma", "What sort of music?": "jazz",
	}
	var sum float32
	for asked, text := range answers {
		got := r.Read(Line{Text: text, Previous: asked, PreviousByAgent: true, PreviousAsked: true})
		if sum += got.Unfinished; got.Unfinished > 0.5 {
			t.Errorf("%q after %q reads as %+v", text, asked, got)
		}
	}
	if mean := sum / float32(len(answers)); mean > 0.15 {
		t.Errorf("they are unfinished with a mean probability of %.2f", mean)
	}
}

func FuzzReadingsAreProbabilities(f *testing.F) {
	for _, text := range []string{"", "?!", "\xff\xfe", "が\u3099んばって 😀", "Zoe\u0308, wie spät", strings.Repeat("и так далее ", 2000)} {
		f.Add(text, 1, 4)
	}
	r, err := Open()
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { _ = r.Close() })
	f.Fuzz(func(t *testing.T, text string, from, to int) {
		got := r.Read(Line{Text: text, Names: []Span{{From: from, To: to, Match: 1}}, Previous: text, PreviousByAgent: true, PreviousAsked: true})
		if math.Abs(float64(got.Machine+got.Person+got.All)-1) > 1e-3 {
			t.Errorf("the addressees of %+v do not sum to 1", got)
		}
		for _, p := range append(got.Called, got.Machine, got.CallsStranger, got.Unfinished, got.Backchannel, got.Stop, got.Moment, got.Reply, got.Familiar) {
			if !(p >= 0 && p <= 1.0001) {
				t.Errorf("%v in %+v is no probability", p, got)
			}
		}
	})
}

func TestTheQuickTanhIsClose(t *testing.T) {
	for x := -30.0; x < 30; x += 0.01 {
		if got := tanh(float32(x)); math.Abs(float64(got)-math.Tanh(x)) > 1e-4 {
			t.Fatalf("tanh(%v) is %v", x, got)
		}
	}
}

func TestCommandsThatStopShortAreUnfinished(t *testing.T) {
	r := openWith(t, OpenCompact)
	for text, unfinished := range map[string]bool{
		"drive over to the": true, "turn to face": true, "set the thermostat to": true,
		"drive over to the window": false, "turn left ninety degrees": false, "what time is it in lima": false,
	} {
		if got := r.Read(Line{Text: text}); got.Unfinished > 0.5 != unfinished {
			t.Errorf("%q is unfinished: %v, but reads as %+v", text, unfinished, got)
		}
	}
}
