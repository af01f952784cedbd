package corpus

import (
	"reflect"
	"testing"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/contracts/jsonl"
)

func TestAgentSpeechJoinsReportsIntoSpans(t *testing.T) {
	got := AgentSpeech{}
	for _, line := range []string{
		`{"t":1,"agent":{"speaking":true,"text":"well"}}`,
		`{"t":2,"agent":{"id":"max","speaking":true}}`,
		`{"t":3,"agent":{"speaking":false,"text":"well, a lemur"}}`,
		`{"t":4,"agent":{"id":"bren","speaking":false}}`,
		`{"t":5,"agent":{"id":"max","speaking":true,"act":"backchannel"}}`,
	} {
		o, err := jsonl.Parse([]byte(line))
		if err != nil {
			t.Fatal(err)
		}
		got.Observe(o, "max")
	}
	const second = contracts.Second
	want := AgentSpeech{"max": {{second, 3 * second, "well, a lemur", false}, {5 * second, contracts.Never, "", true}}, "bren": nil}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
