package engine

import (
	"slices"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/engine/features"
)

// callHolds is how often a name that opens an utterance is that of its addressee, among the agents.
const callHolds = 0.9

// called gives the agent whose name opens the utterance most of what any agent or the group has.
// Whether people were addressed instead stays with the classifiers, since a name may also be talked about.
func (h hearing) called(addressees shares) shares {
	tokens, words := features.Tokens(h.u.Text(contracts.Never)), h.Room.cases.Vocabulary
	// One word may come first, as in "hey Pepper", though not as in "is Pepper here".
	opening := 1
	if first := tokens[:min(1, len(tokens))]; words.Auxiliary.Find(first).Count+words.Question.Find(first).Count > 0 {
		opening = 0
	}
	isAgent := func(one share) bool { return one.name == contracts.Group || h.scene.Agent(one.name) != nil }
	callee := slices.IndexFunc(addressees, func(one share) bool {
		agent := h.scene.Agent(one.name)
		if agent == nil {
			return false
		}
		match := features.NewPhrases(agent.Names).Find(tokens)
		return match.Count > 0 && match.From <= opening
	})
	for i, one := range addressees {
		if callee >= 0 && i != callee && isAgent(one) {
			addressees[i].p -= callHolds * one.p
			addressees[callee].p += callHolds * one.p
		}
	}
	return addressees
}
