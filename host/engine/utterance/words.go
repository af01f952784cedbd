package utterance

import (
	"cmp"
	"slices"
	"strings"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/engine/scene"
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
		k.recogniser.heard, k.recogniser.misses = true, 0
		if u = k.share(words, now); u != nil {
			k.recogniser.time(now - t)
		} else if u = k.find(words); u != nil && !u.wordsOnly && !words.partial() {
			k.recogniser.time(max(0, now-min(t, u.SpeechEnd(now))))
		}
		var echo bool
		if words, u, echo = k.withoutEcho(words, u, now); u != nil && strings.TrimSpace(said.Text) != "" {
			u.Echo = echo && u.Text(contracts.Never) == "" && u.Start >= words.Start-slack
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
	before, first := u.Text(contracts.Never), len(u.Words) == 0
	err := u.add(words, now)
	changed := spelling(u.Text(contracts.Never)) != spelling(before)
	if changed {
		u.changedAt = now
		k.reopen(u)
	}
	if u.wordsOnly && !u.Final {
		k.follow(u, words, first, changed, now)
	}
	// Whether they tell an agent to stop is for the classifiers to say, so all words over its speech are urgent.
	if changed && u.Active && slices.ContainsFunc(k.scene.Agents, func(a *scene.Agent) bool { return a.Speaking(now) }) {
		u.stale = true
	}
	return err
}

// reopen has an utterance judged again if words came after its final judgement. It gets a new number,
// since a final judgement is the last word on its id.
func (k *Tracker) reopen(u *Utterance) {
	if u.Final {
		k.Count++
		u.Number, u.Revision, u.Final = k.Count, 0, false
	}
}

// follow takes words as speech, where no sensor reports any. Partial words that grow are speech in progress.
func (k *Tracker) follow(u *Utterance, words Words, first, changed bool, now contracts.Time) {
	further := first || changed && words.End > u.End && (!u.closed || words.partial())
	if further && !u.Active {
		k.resume(u, words.Start, now)
	}
	switch {
	case u.Active && !words.partial():
		k.stop(u, words.End, now)
	case further:
		u.End, u.changedAt = max(u.End, words.End), now
	}
}

// share takes a final result that runs over a pause, and so over several utterances. It gives the longest of them,
// and leaves the others with no words to wait for. For any other result it gives nil.
func (k *Tracker) share(words Words, now contracts.Time) *Utterance {
	// A result that is stamped with the time of its recognition may only seem to reach the next utterance.
	if words.partial() || words.End >= now {
		return nil
	}
	var covered []*Utterance
	for _, u := range k.kept {
		waiting := !u.Active && !u.Final && !u.wordsOnly && u.transcribedTo == -contracts.Never
		if waiting && u.Person == words.Person && words.Start-slack <= u.Start && u.End <= words.End+slack && u.Start < words.End && words.Start < u.End {
			covered = append(covered, u)
		}
	}
	if len(covered) < 2 {
		return nil
	}
	longest := slices.MaxFunc(covered, func(a, b *Utterance) int { return cmp.Compare(a.End-a.Start, b.End-b.Start) })
	for _, u := range covered {
		if u != longest {
			_ = u.add(Words{Start: u.Start, End: u.End, Words: &contracts.Words{Id: words.Id}}, now) // It has no text.
		}
	}
	return longest
}

// find picks the utterance that words belong to, or gives nil.
func (k *Tracker) find(words Words) *Utterance {
	var best *Utterance
	bestFit := -contracts.Never
	for _, u := range k.kept {
		if u.Typed || words.Person != "" && u.Person != "" && u.Person != words.Person {
			continue
		}
		if u.has(words.Id) {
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
			return overlap + shortestWait, true
		}
		return overlap, overlap > -slack
	case !u.Active && !u.Final && u.transcribedTo == -contracts.Never && !words.partial() && words.End >= u.Start:
		// With no start to go by, a result is for the oldest speech that still lacks one.
		return WordsLate + words.End - u.End, true
	}
	waiting := !u.Final || len(u.Words) == 0
	return overlap, overlap > -slack || waiting && words.End > u.Start && overlap > -2*k.recogniser.wait()
}
