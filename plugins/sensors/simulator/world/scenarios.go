package world

// scenario is a kind of conversation: who takes part, where they look, and which line may follow which.
// Each act is also a section of the phrasebook.
type scenario struct {
	// people and agents are the head counts to draw from.
	people, agents []int
	// children makes all but one of the people children.
	children bool
	// peers lets the agents join in as people do.
	peers bool
	// hosted conversations are opened by the agent, and others by a person.
	hosted bool
	// secondCircle is the chance of another conversation across the room.
	secondCircle float64
	layout       layout
	things       []string
	// adult and child are habits of gaze.
	adult, child habits
	// chorus is the chance that someone else speaks up along with a turn to the agent.
	chorus float64
	// longPauses lets people also pause between clauses, for up to 1.8 s.
	longPauses bool
	// moves says what people do after each act; "" is for any other act, and after a lull.
	moves map[string][]move
	// replies says the same of an agent that has taken the turn.
	replies map[string][]move
}

// move is one way for a conversation to go on.
type move struct {
	weight float64
	by, to role
	act    string
	pace   pace
}

// role picks somebody, given the last turn.
type role int

const (
	anybody role = iota
	// speaker spoke the last turn, and addressee was spoken to.
	speaker
	addressee
	// another is anybody but the last speaker or, as whom to address, but oneself.
	another
	aChild
	theAdult
	theAgent
	everybody
	// nobody is talk to oneself or into a telephone.
	nobody
)

// pace is how soon a move follows.
type pace int

const (
	// promptly is the usual change of speaker: about 200 ms, often with overlap, now and then much longer.
	promptly pace = iota
	afterThought
	afterLull
)

var scenarios = map[string]*scenario{
	"quiz": &quiz, "children": &childrensGame, "discussion": &discussion, "reception": &reception, "adventure": &adventure,
}

// quiz follows Vinyals, Bohus and Caruana (2012): an agent puts questions to two or three adults.
var quiz = scenario{
	people: []int{2, 2, 3, 3, 2, 3, 2}, agents: []int{1}, hosted: true, layout: layout{45, 1.1, 1.7}, things: []string{"door"},
	adult:  habits{atAgent: 0.85, atPerson: 0.45, atSpeaker: 0.4, drawn: 0.75},
	chorus: 0.25,
	moves: map[string][]move{
		"quiz-question": {
			{36, addressee, theAgent, "guess", afterThought}, {4, anybody, theAgent, "guess", afterThought},
			{8, anybody, theAgent, "request", afterThought}, {47, anybody, another, "confer", afterThought},
			{5, anybody, everybody, "wonder", afterThought},
		},
		"quiz-confirm": {{75, addressee, theAgent, "yes-no", promptly}, {25, addressee, another, "check", afterThought}},
		"confer":       {{70, addressee, speaker, "opinion", promptly}, {15, addressee, speaker, "opinion", afterThought}, {15, anybody, theAgent, "guess", afterLull}},
		"check":        {{60, addressee, speaker, "yes-no", promptly}, {40, addressee, theAgent, "yes-no", afterThought}},
		"opinion": {
			{55, another, theAgent, "guess", afterThought}, {10, speaker, theAgent, "guess", afterLull},
			{20, addressee, speaker, "opinion", promptly}, {15, another, another, "confer", afterThought},
		},
		"yes-no":       {{1, another, theAgent, "yes-no", afterThought}},
		"quiz-verdict": {{45, anybody, another, "banter", promptly}, {45, anybody, theAgent, "go-on", afterThought}, {10, anybody, everybody, "banter", promptly}},
		"banter":       {{35, addressee, speaker, "banter", promptly}, {65, another, theAgent, "go-on", afterThought}},
		"":             {{50, another, theAgent, "guess", afterThought}, {50, another, another, "confer", afterThought}},
	},
	replies: map[string][]move{
		"guess":   {{40, theAgent, speaker, "quiz-confirm", 0}, {30, theAgent, everybody, "quiz-verdict", 0}, {30, theAgent, everybody, "quiz-question", 0}},
		"yes-no":  {{40, theAgent, everybody, "quiz-verdict", 0}, {40, theAgent, everybody, "quiz-question", 0}, {20, theAgent, another, "quiz-question", 0}},
		"request": {{1, theAgent, speaker, "quiz-question", 0}},
		"":        {{70, theAgent, everybody, "quiz-question", 0}, {30, theAgent, another, "quiz-question", 0}},
	},
}

// childrensGame follows Hajishirzi et al. (2012): children and an adult play with a character on a screen.
var childrensGame = scenario{
	people: []int{2, 3, 3, 4}, agents: []int{1}, children: true, hosted: true, layout: layout{32, 1.6, 2}, things: []string{"door"},
	adult:  habits{atAgent: 0.85, atPerson: 0.22, atSpeaker: 0.25, drawn: 0.92},
	child:  habits{atAgent: 0.92, atPerson: 0.12, atSpeaker: 0.12, drawn: 0.95},
	chorus: 0.2,
	moves: map[string][]move{
		"game-prompt": {
			{44, aChild, theAgent, "play", afterThought}, {23, aChild, theAdult, "ask-parent", afterThought},
			{27, theAdult, aChild, "coach", afterThought}, {3, aChild, another, "squabble", afterThought},
			{3, theAdult, theAgent, "request", afterThought},
		},
		"game-offer": {{72, aChild, theAgent, "yes-no", promptly}, {14, theAdult, aChild, "coach", afterThought}, {12, aChild, theAdult, "ask-parent", afterThought}, {2, theAdult, theAgent, "yes-no", afterThought}},
		"ask-parent": {{80, theAdult, speaker, "coach", promptly}, {20, aChild, theAgent, "play", afterLull}},
		"coach":      {{78, addressee, theAgent, "play", afterThought}, {18, addressee, speaker, "ask-parent", promptly}, {4, speaker, theAgent, "play", afterLull}},
		"squabble":   {{40, addressee, speaker, "squabble", promptly}, {60, theAdult, speaker, "coach", promptly}},
		"":           {{60, aChild, theAgent, "play", afterThought}, {25, theAdult, aChild, "coach", afterThought}, {15, aChild, theAdult, "ask-parent", afterThought}},
	},
	replies: map[string][]move{
		"": {{50, theAgent, everybody, "game-prompt", 0}, {20, theAgent, aChild, "game-prompt", 0}, {30, theAgent, everybody, "game-offer", 0}},
	},
}

// discussionMoves favour whoever spoke before last, as talk among peers does: it runs in pairs for a while.
var discussionMoves = map[string][]move{
	"hold-forth": {
		{22, another, speaker, "ask-one", promptly}, {23, another, speaker, "respond", promptly},
		{25, another, everybody, "hold-forth", afterThought}, {15, another, everybody, "remark", promptly},
		{8, speaker, everybody, "ask-all", afterLull}, {7, speaker, another, "ask-one", afterLull},
	},
	"ask-all": {{45, another, speaker, "respond", afterThought}, {40, another, everybody, "remark", afterThought}, {15, another, everybody, "hold-forth", afterThought}},
	"ask-one": {{65, addressee, speaker, "respond", promptly}, {25, addressee, everybody, "hold-forth", promptly}, {10, another, speaker, "respond", afterThought}},
	"respond": {
		{28, addressee, speaker, "respond", promptly}, {14, addressee, speaker, "ask-one", promptly},
		{18, addressee, everybody, "hold-forth", afterThought}, {10, another, speaker, "respond", promptly},
		{22, another, everybody, "remark", afterThought}, {8, another, everybody, "ask-all", afterLull},
	},
	"": {
		{25, another, speaker, "respond", promptly}, {12, another, speaker, "ask-one", promptly},
		{23, another, everybody, "remark", promptly}, {25, another, everybody, "hold-forth", afterThought},
		{10, anybody, everybody, "ask-all", afterLull}, {5, anybody, another, "ask-one", afterLull},
	},
}

// discussion is three or four peers round a table, one of them the agent.
var discussion = scenario{
	people: []int{2, 3, 3}, agents: []int{1}, peers: true, layout: layout{55, 1.1, 1.8}, things: []string{"table", "table", "screen"},
	adult:  habits{atAgent: 0.52, atPerson: 0.52, atSpeaker: 0.55},
	chorus: 0.08, longPauses: true, moves: discussionMoves, replies: discussionMoves,
}

// reception is visitors, often just one, who lead the talk with an assistant.
var reception = scenario{
	people: []int{1, 1, 2, 2, 3}, agents: []int{1}, layout: layout{50, 0.8, 1.5}, things: []string{"table", "door"},
	adult:  habits{atAgent: 0.75, atPerson: 0.6, atSpeaker: 0.6, drawn: 0.4},
	chorus: 0.06, longPauses: true,
	moves: map[string][]move{
		"clarify": {{50, addressee, theAgent, "yes-no", promptly}, {30, addressee, theAgent, "detail", promptly}, {20, addressee, another, "check", afterThought}},
		"check":   {{60, addressee, speaker, "yes-no", promptly}, {40, addressee, theAgent, "detail", afterThought}},
		"chat":    {{65, addressee, speaker, "chat", promptly}, {15, addressee, speaker, "chat", afterThought}, {20, anybody, theAgent, "enquire", afterLull}},
		"": {
			{45, addressee, theAgent, "enquire", afterThought}, {15, another, theAgent, "enquire", afterLull},
			{28, anybody, another, "chat", afterThought}, {6, anybody, nobody, "mutter", afterThought}, {6, anybody, everybody, "ask-all", afterThought},
		},
	},
	replies: map[string][]move{
		"": {{60, theAgent, speaker, "inform", 0}, {30, theAgent, speaker, "clarify", 0}, {10, theAgent, everybody, "inform", 0}},
	},
}

// adventure is players who deal with several characters of a game.
var adventure = scenario{
	people: []int{1, 2, 2, 3}, agents: []int{2, 2, 3}, secondCircle: 0.3, layout: layout{45, 1.4, 2.6}, things: []string{"chest", "door"},
	adult:  habits{atAgent: 0.7, atPerson: 0.35, atSpeaker: 0.5, drawn: 0.55},
	chorus: 0.06,
	moves: map[string][]move{
		"bargain": {{60, addressee, theAgent, "yes-no", promptly}, {20, addressee, theAgent, "quest", afterThought}, {20, addressee, another, "scheme", afterThought}},
		"scheme":  {{55, addressee, speaker, "scheme", promptly}, {45, anybody, theAgent, "quest", afterThought}},
		"":        {{45, addressee, theAgent, "quest", afterThought}, {15, another, theAgent, "quest", afterLull}, {28, anybody, another, "scheme", afterThought}, {12, anybody, everybody, "hail", afterThought}},
	},
	replies: map[string][]move{"": {{60, theAgent, speaker, "lore", 0}, {40, theAgent, speaker, "bargain", 0}}},
}
