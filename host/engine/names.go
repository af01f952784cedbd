package engine

import (
	"strings"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/engine/features"
)

const (
	// callHolds is how often an utterance is for whom it calls. Names are too rare in training data to be learned well.
	callHolds = 0.9
	// typedAside is how much less likely a line is to be for nobody when it is typed than when it is spoken.
	typedAside = 0.1
)

// How plainly an utterance calls someone.
const (
	noCall = iota
	// opensWith may also be talk about them, as in "Pepper never gets it".
	opensWith
	// setOff is a name parted from the rest by punctuation or by word order, as in "pepper can you help".
	setOff
)

// called gives an agent, or the group, that the words call most of what the others have. Unless the call is plain,
// whether people were addressed instead stays with the classifiers.
// Where voices ran together no call is plain, since it may not be the last voice's.
func (h hearing) called(addressees shares, voices []float64) shares {
	if aside := addressees.of(contracts.Other); h.u.Typed && aside > 0 && aside < addressees.sum() {
		addressees.add(contracts.Other, (typedAside-1)*aside)
		addressees.normalized()
	}
	text := h.u.Text(contracts.Never)
	callee, plainest := -1, noCall
	// The group comes first, so that a name wins over "everyone" if it is as plain.
	for i, one := range addressees {
		var names features.Phrases
		if agent := h.scene.Agent(one.name); agent != nil {
			names = features.NewPhrases(agent.Names)
		} else if one.name == contracts.Group {
			names = h.Room.cases.Vocabulary.Everyone
		}
		if call := h.calls(text, names); call > noCall && call >= plainest {
			callee, plainest = i, call
		}
	}
	if h.u.Person == "" && voices[contracts.VoicesSeveral] > 0.5 {
		plainest = opensWith
	}
	for i, one := range addressees {
		if callee >= 0 && i != callee && (plainest == setOff || h.scene.Person(one.name) == nil) {
			addressees[i].p -= callHolds * one.p
			addressees[callee].p += callHolds * one.p
		}
	}
	return addressees
}

func (h hearing) calls(text string, names features.Phrases) int {
	tokens, words := features.Tokens(text), h.Room.cases.Vocabulary
	match := names.Find(tokens)
	if match.Count == 0 {
		return noCall
	}
	// One word may come first, as in "hey Pepper", though not as in "is Pepper here".
	greeted := func(tokens []string, match features.Match) bool {
		return match.Count > 0 && (match.From == 0 || match.From == 1 && words.Auxiliary.Find(tokens[:1]).Count+words.Question.Find(tokens[:1]).Count == 0)
	}
	clauses := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(",.!?:;，。！？、", r) })
	for i, clause := range clauses {
		part := features.Tokens(clause)
		found := names.Find(part)
		if len(clauses) > 1 && found.To == len(part) && (found.Count > 0 && found.From == 0 || i == 0 && greeted(part, found)) {
			return setOff
		}
	}
	if rest := tokens[match.To:]; match.Count == 1 && greeted(tokens, match) && words.OpensRequest(rest) {
		return setOff
	}
	// So may two, if that is all, as in "good evening everyone".
	if greeted(tokens, match) || match.From == 2 && match.To == len(tokens) && words.Question.Find(tokens).Count == 0 {
		return opensWith
	}
	return noCall
}
