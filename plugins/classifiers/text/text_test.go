package text

import (
	"fmt"
	"testing"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/plugins/classifiers/internal/learnertest"
	"github.com/parley/parley/plugins/sdk"
	"github.com/parley/parley/plugins/sdk/sdktest"
)

func build(t testing.TB) sdk.Classifier {
	return sdktest.Classifier(t, Plugin(), `{"multilingual":false}`)
}

func FuzzLoad(f *testing.F) { learnertest.FuzzLoad(f, build(f)) }

func line(sensing, text string) *contracts.Case {
	return &contracts.Case{Task: contracts.TaskTarget, Text: text, Sensing: sensing, Speaker: "ana", Agent: "agent"}
}

// trained has seen a request, a remark, and a house word that is for the agent when typed and for a person when spoken.
func trained(t *testing.T, repeats int) sdk.Model {
	data := &sdk.Dataset{Schema: &contracts.Schema{Task: contracts.TaskTarget, Classes: contracts.Classes[contracts.TaskTarget]}}
	for i := range repeats {
		for _, sensing := range []string{"typed+words", "microphone+words"} {
			house := uint32(contracts.TargetOther)
			if sensing == "typed+words" {
				house = contracts.TargetAgent
			}
			data.Examples = append(data.Examples,
				&contracts.Example{Case: line(sensing, fmt.Sprintf("set a timer for %d minutes", i+2)), Label: contracts.TargetAgent},
				&contracts.Example{Case: line(sensing, fmt.Sprintf("yeah we lived there for %d years", i+2)), Label: contracts.TargetOther},
				&contracts.Example{Case: line(sensing, "it is lemur o'clock again"), Label: house})
		}
	}
	return sdktest.Fit(t, build(t), data)
}

func TestAFewLabelsLeaveWhatTheLanguageModelsKnow(t *testing.T) {
	model := trained(t, 1)
	for text, want := range map[string]bool{"turn off the kitchen lights": true, "i mean my brother never liked it either": false} {
		if p := model.Classify(line("headset+words", text)); p[contracts.TargetAgent] > 0.5 != want {
			t.Errorf("%q: got %v", text, p)
		}
	}
}

func TestWordsInAnUnknownLanguageAreDoubtedAmidChatAlone(t *testing.T) {
	model := trained(t, 1)
	after := func(text string, turns ...*contracts.Turn) float32 {
		c := line("microphone+words", text)
		c.Start, c.Turns = 10, turns
		return model.Classify(c)[contracts.TargetAgent]
	}
	const unknown = "昨日は駅前の店に行きました"
	said, answer := &contracts.Turn{Speaker: "ana", Text: unknown, Start: 1, End: 3}, &contracts.Turn{Speaker: "agent", ByAgent: true, Start: 4, End: 6, Text: "Done."}
	if first, served, chat := after(unknown), after(unknown, said, answer), after(unknown, said); first < 0.2 || served < 0.2 || chat > 0.05 {
		t.Errorf("the agent gets %.2f of a first line, %.2f after its answer and %.2f amid chat", first, served, chat)
	}
	if p := after("turn off the kitchen lights", said); p < 0.9 {
		t.Errorf("an English request gets %.2f", p)
	}
}

func TestEachKindOfSensingLearnsItsOwnWords(t *testing.T) {
	model := trained(t, 100)
	typed, spoken := model.Classify(line("typed+words", "it is lemur o'clock again")), model.Classify(line("microphone+words", "it is lemur o'clock again"))
	if typed[contracts.TargetAgent] < 0.7 || spoken[contracts.TargetAgent] > 0.3 {
		t.Errorf("typed it gives %v, and spoken %v", typed, spoken)
	}
}

func TestMentionsThatLieOutsideTheTextDoNoHarm(t *testing.T) {
	model, err := build(t).(sdk.Pretrained).Pretrained(contracts.TaskCall)
	if err != nil {
		t.Fatal(err)
	}
	c := &contracts.Case{Text: "hello", Callee: "odo", Mentions: []*contracts.Mention{{Member: "odo", From: 90, To: 40}}}
	if p := model.Classify(c); p[contracts.CallYes] != 0 {
		t.Errorf("got %v", p)
	}
}
