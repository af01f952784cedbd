package tokens

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

func hashes(in Input) (all [][Slots]uint32) {
	for _, t := range Extract(in).Tokens {
		all = append(all, t.Features)
	}
	return all
}

func nameIn(text, name string) []Name {
	from := strings.Index(text, name)
	return []Name{{From: from, To: from + len(name), Match: 1}}
}

func TestTypographyNeverChangesTheWordFeatures(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOfN(rapid.StringMatching(`[a-zéжλ]{1,8}|[0-9]{1,4}`), 1, 12).Draw(t, "words")
		typed := ""
		for _, w := range words {
			if rapid.Bool().Draw(t, "capitals") {
				w = strings.ToUpper(w)
			}
			typed += w + rapid.SampledFrom([]string{" ", ", ", ". ", "? ", "… ", " — ", "-"}).Draw(t, "mark")
		}
		plain := strings.Join(words, " ")
		got, want := hashes(Input{Text: typed, Previous: typed}), hashes(Input{Text: plain, Previous: plain})
		if len(got) != len(words) || !slices.Equal(got, want) {
			t.Fatalf("%q and %q have different features", typed, plain)
		}
	})
}

func TestSpellingsOfOneWordAreAlike(t *testing.T) {
	for a, b := range map[string]string{"cafe\u0301": "café", "what’s": "whats", "ＴＶ": "tv", "か\u3099": "が", "at 25": "at 40"} {
		if !slices.Equal(hashes(Input{Text: a}), hashes(Input{Text: b})) {
			t.Errorf("%q and %q have different features", a, b)
		}
	}
}

func TestTokensCoverTheirWords(t *testing.T) {
	for _, c := range []struct {
		text, name string
		want       []string
	}{
		{text: "Don't, it's 7pm!", want: []string{"Don't", "it's", "7", "pm"}},
		{text: "雨かなOK", want: []string{"雨", "か", "な", "OK"}},
		{text: "कितने बजे", want: []string{"कितने", "बजे"}},
		{text: "ask Aunt Tilda now", name: "Aunt Tilda", want: []string{"ask", "Aunt Tilda", "now"}},
		{text: "花子さん", name: "花子", want: []string{"花子", "さ", "ん"}},
	} {
		in := Input{Text: c.text}
		if c.name != "" {
			in.Names = nameIn(c.text, c.name)
		}
		var got []string
		for _, token := range Extract(in).Tokens {
			got = append(got, c.text[token.From:token.To])
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%q: %s", c.text, diff)
		}
	}
}

func TestNamesDifferOnlyInTheirOwnWord(t *testing.T) {
	line := func(name string) Input {
		text := "so " + name + " left early"
		return Input{Text: text, Names: nameIn(text, name), Previous: "where is Tilda"}
	}
	a, b := hashes(line("Tilda")), hashes(line("Captain Okafor"))
	if a[1][0] == b[1][0] {
		t.Error("the name's own word is lost, so an ordinary word cannot be told from a name")
	}
	a[1][0] = b[1][0]
	if !slices.Equal(a, b) {
		t.Errorf("the names show in other features: %v and %v", a, b)
	}
}

func TestEndIsTheLastMark(t *testing.T) {
	for text, want := range map[string]Mark{
		"well, fine": NoMark, "eggs,": Comma, "雨だ。": Period, "go!": Exclamation, "what?!": Question, "to the...": Ellipsis, "to the-": Ellipsis,
	} {
		if got := Extract(Input{Text: text}).End; got != want {
			t.Errorf("%q ends in mark %d, not %d", text, got, want)
		}
	}
}

func TestALongLineKeepsItsStartAndEnd(t *testing.T) {
	text := strings.Repeat("on and ", 5000) + "on"
	got := Extract(Input{Text: text}).Tokens
	if len(got) != maxTokens || got[0].From != 0 || got[len(got)-1].To != len(text) {
		t.Errorf("%d tokens, from byte %d to %d of %d", len(got), got[0].From, got[len(got)-1].To, len(text))
	}
}

func FuzzTokensLieInOrderWithinTheText(f *testing.F) {
	for _, text := range []string{"", "'", "a'", "\xffa\xfe", "\u0301a", "ｶﾞ1x", "l'été, 12:30…"} {
		f.Add(text, 1, 3)
	}
	f.Fuzz(func(t *testing.T, text string, from, to int) {
		names, at := []Name{{From: from, To: to, Match: 1}}, 0
		for _, token := range Extract(Input{Text: text, Names: names, Previous: text}).Tokens {
			if token.From < at || token.To <= token.From || token.To > len(text) {
				t.Fatalf("a token spans bytes %d to %d of %q, after %d", token.From, token.To, text, at)
			}
			at = token.To
		}
		Masked(text, names)
	})
}

func TestNGramsTakeEveryNameAlikeAndTellAnEndFromAMiddle(t *testing.T) {
	ngramsOf := func(text, name string) NGrams { return Extract(Input{Text: text, Names: nameIn(text, name)}).NGrams }
	if diff := cmp.Diff(ngramsOf("Take this to Old Hermann.", "Old Hermann"), ngramsOf("take this to zoe", "zoe")); diff != "" {
		t.Error(diff)
	}
	ends, middle := Extract(Input{Text: "go left go on"}), Extract(Input{Text: "go on go left"})
	if slices.Equal(ends.Ending, middle.Ending) || slices.Equal(ends.Wording, middle.Wording) {
		t.Error("the same words in another order have the same n-grams")
	}
}
