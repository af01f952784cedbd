package utterance

import (
	"slices"
	"strings"

	"github.com/parley/parley/contracts"
)

// slack allows for a recogniser and a voice detector that disagree on where speech lies.
const slack = 300 * contracts.Millisecond

// Words takes a recogniser's result, or a typed line, that ended at t and arrived now.
func (k *Tracker) Words(t, now contracts.Time, said *contracts.Words) error {
	words := Words{Start: t, End: t, Words: said}
	if said.Start != nil {
		words.Start = max(min(t, contracts.FromSeconds(*said.Start)), t-MaxLength)
	}
	var u *Utterance
	if !said.Typed {
		k.unheard = 0
		u = k.find(words)
		var echo bool
		if words, echo = k.withoutEcho(words); echo {
			if u == nil {
				return nil
			}
			u.Echo = u.Text(contracts.Never) == "" && u.Start >= words.Start-slack
		} else if u != nil && strings.TrimSpace(said.Text) != "" {
			u.Echo = false
		}
	}
	if u == nil {
		if strings.TrimSpace(words.Text) == "" {
			return nil
		}
		var err error
		if u, err = k.begin(said.Person, words.Start, now); err != nil {
			return err
		}
		u.Typed, u.wordsOnly = said.Typed, true
	}
	if u.wordsOnly && !u.closed {
		k.stretch(u, words, now)
	}
	return u.add(words, now)
}

// stretch takes the span of words as speech, where no sensor reports any.
func (k *Tracker) stretch(u *Utterance, words Words, now contracts.Time) {
	if words.End <= u.End && u.Revision+len(u.Words) > 0 {
		return
	}
	voice := k.voice(u.Person)
	if speaking, _ := voice.Speech.At(words.End); speaking == 0 {
		voice.Speech.Set(max(words.Start, u.End), 1)
		voice.Speech.Set(words.End, 0)
	}
	u.End, u.tailJudged = words.End, false
	k.finish(u, now)
	k.Onset(u)
	k.Offset(u)
}

// find picks the utterance that words belong to, or gives nil.
func (k *Tracker) find(words Words) *Utterance {
	var best *Utterance
	bestFit := -contracts.Never
	for _, u := range k.kept {
		if u.Typed || words.Person != "" && u.Person != "" && u.Person != words.Person {
			continue
		}
		if words.Id != "" && !u.Final && slices.ContainsFunc(u.Words, func(w Words) bool { return w.Id == words.Id }) {
			return u
		}
		fit, fits := k.fit(u, words)
		if u.Person != words.Person {
			fit -= MaxLength
		}
		if fits && fit > bestFit {
			best, bestFit = u, fit
		}
	}
	return best
}

func (k *Tracker) fit(u *Utterance, words Words) (fit contracts.Time, fits bool) {
	end := u.End
	if u.Active {
		end = contracts.Never
	}
	overlap := min(end, words.End) - max(u.Start, words.Start)
	switch {
	case u.wordsOnly:
		return overlap, !u.closed && overlap > -k.Pause || overlap > 0 && !u.Final
	case words.Words.Start != nil:
		// Some senders stamp a sentence with the time of its recognition, so its start counts for more than its end.
		if u.Start-slack <= words.Start && words.Start < end {
			return overlap + TranscriptWait, true
		}
		return overlap, overlap > -slack
	case !u.Active && !u.Final && u.transcribedTo == -contracts.Never && !words.partial() && words.End >= u.Start:
		// With no start to go by, a result is for the oldest speech that still lacks one.
		return WordsLate + words.End - u.End, true
	}
	waiting := !u.Final || len(u.Words) == 0
	return overlap, overlap > -slack || waiting && words.End > u.Start && overlap > -2*TranscriptWait
}
