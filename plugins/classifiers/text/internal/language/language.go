// Package language reads one line of talk: whom it is for, whom it calls, and what it does to the turn.
package language

// Span is a part of a line that resembles some member's name. It may be an ordinary word, as in "Will you help?".
type Span struct {
	From, To int     // bytes of the line's text
	Match    float32 // 1 for the exact name
}

// Line is what one speaker has said in this turn so far, and what was said before it.
type Line struct {
	Text                           string
	Names                          []Span
	Previous                       string
	PreviousByAgent, PreviousAsked bool
	Earlier                        []string // a few turns before Previous
}

// Reading holds probabilities.
type Reading struct {
	// Machine, Person and All sum to 1. The line is for an assistant, robot or game character; for a person or
	// nobody; or, by its wording, for everyone.
	Machine, Person, All float32
	// Called says, for each of the line's Names, that it is called and not just mentioned.
	Called []float32
	// CallsStranger says that the line calls someone who is not among its Names.
	CallsStranger float32
	// Unfinished says that the speaker has stopped in mid-turn.
	Unfinished float32
	// Backchannel says that the line only acknowledges or encourages.
	Backchannel float32
	// Stop says that the line only asks for silence or withdraws a request, and Moment that it asks for time.
	Stop, Moment float32
	// Reply says that the line answers or follows up Previous.
	Reply float32
	// Familiar is how far the model that was used knows the line's language.
	Familiar float32
	// Encoded is the sentence encoder's share in the reading.
	Encoded float32
	// Subject holds the rare words of a line in English.
	Subject []RareWord
}

// RareWord is a word's hash, and the log of how much rarer it is in talk than a common word.
type RareWord struct {
	Stem   uint32
	Rarity float32
}
