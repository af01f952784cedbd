package language

import (
	"reflect"
	"strings"
	"testing"

	"github.com/parley/parley/plugins/internal/sensortest"
	"github.com/parley/parley/plugins/internal/sentence"
)

func openWith(t *testing.T, open func() (*Reader, error)) *Reader {
	t.Helper()
	r, err := open()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = r.Close() })
	return r
}

// Polish, Swedish and Greek have no chat among the training lines.
var foreignLines = map[string]bool{
	"あしたの仙台の天気を教えて":                           true,
	"zeig mir die zugverbindungen nach bonn":  true,
	"Ustaw budzik na szóstą rano.":            true,
	"spela lite lugn musik":                   true,
	"Τι καιρό θα κάνει αύριο στην Αθήνα;":     true,
	"うちの祖母も毎年梅干しを漬けてました":                      false,
	"wir hatten damals ja noch kein auto":     false,
	"Wczoraj byliśmy u babci i było super.":   false,
	"jag tyckte faktiskt att han var trevlig": false,
}

func TestEncoderTellsRequestsFromChat(t *testing.T) {
	sensortest.NeedModel(t, sentence.Installed())
	r := openWith(t, Open)
	for text, request := range foreignLines {
		if got := r.Read(Line{Text: text}); got.Machine > 0.5 != request || got.Familiar < WellKnown || got.CallsStranger > 0.5 {
			t.Errorf("%q is a request: %v, but reads as %+v", text, request, got)
		}
	}
}

func TestOtherLanguagesAreUnfamiliarWithoutTheEncoder(t *testing.T) {
	compact, closed := openWith(t, OpenCompact), openWith(t, Open)
	_ = closed.Close()
	for text := range foreignLines {
		want := compact.Read(Line{Text: text})
		if want.Familiar > 0.2 {
			t.Errorf("%q has familiarity %.2f", text, want.Familiar)
		}
		if got := closed.Read(Line{Text: text}); !reflect.DeepEqual(got, want) {
			t.Errorf("%q reads as %+v, not as the compact model's %+v", text, got, want)
		}
	}
}

func TestEnglishAndShortPhrasesNeedNoEncoder(t *testing.T) {
	r := openWith(t, Open)
	for _, text := range []string{"what's the weather in Ouagadougou", "we went there last summer", "play despacito"} {
		r.Read(Line{Text: text})
	}
	for _, text := range []string{"ach so", "うん", "ठीक है", "d'accord", "понятно"} {
		if got := r.Read(Line{Text: text}); got.Backchannel < 0.5 {
			t.Errorf("%q is a backchannel, but reads as %+v", text, got)
		}
	}
	for _, text := range []string{"sei still", "やめて", "cállate", "хватит", "别说了"} {
		if got := r.Read(Line{Text: text}); got.Stop < 0.5 {
			t.Errorf("%q asks for silence, but reads as %+v", text, got)
		}
	}
	if r.multilingual.tried {
		t.Error("the encoder was opened")
	}
}

func TestEncoderReadsALineOnceWhateverItsNamesAndTypography(t *testing.T) {
	sensortest.NeedModel(t, sentence.Installed())
	r := openWith(t, Open)
	for text, name := range map[string]string{
		"Pepper, wie wird das Wetter in Kiel?":      "Pepper",
		"old hermann wie wird das wetter in kiel":   "old hermann",
		"Zoe\u0308! Wie wird das Wetter in Kiel...": "Zoe\u0308",
	} {
		from := strings.Index(text, name)
		r.Read(Line{Text: text, Names: []Span{{From: from, To: from + len(name), Match: 1}}})
	}
	if len(r.multilingual.known) != 1 {
		t.Errorf("the encoder read %v", r.multilingual.known)
	}
}
