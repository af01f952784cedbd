package world

import (
	"cmp"
	"slices"
	"strings"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/plugins/sensors/internal/reading"
)

// actor is a person, an agent, or something else that makes sound.
type actor struct {
	spot
	name          string
	child, leader bool
	// talkative weighs how often they are the one to speak.
	talkative float64
	// direct multiplies the odds that they look at whom they talk with.
	direct float64
	voice  voice
	// front is what their body faces, and looksAt what their eyes are on.
	front, looksAt spot
	// glances counts fixations, so that a new one voids the planned end of the last.
	glances int
	// turn is what they are saying, pauses included, and sounding the stretch that can be heard now.
	turn     *turn
	sounding *stretch
	isAgent  bool
	// mind is nil for people, and for an agent that a script plays.
	mind         *mind
	conversation *conversation
}

// closestSeats is the least angle between two people, as their agent sees them.
const closestSeats = 20

// improvise casts the scenario and starts its conversations.
func (w *World) improvise() {
	personNames, agentNames := w.shuffled("person"), w.shuffled("robot")
	circles := 1
	if w.options.People == 0 && w.sensing.attributed && w.luck.happens(w.scenario.secondCircle) {
		circles = 2
	}
	for circle := range circles {
		c := &conversation{world: w, centre: spot{y: 12 * float64(circle)}}
		for i := range pick(w.luck, w.scenario.agents) {
			c.agents = append(c.agents, w.addAgent(agentNames[len(w.agents)], c.centre, i))
		}
		count := cmp.Or(w.options.People, pick(w.luck, w.scenario.people))
		for i, seat := range w.seats(c.centre, count, w.scenario.layout) {
			seat.id = personNames[len(w.people)]
			c.people = append(c.people, w.addPerson(seat, c.centre, w.scenario.children && (i > 0 || count == 1)))
		}
		if w.scenario.children {
			w.luck.Shuffle(count, func(i, j int) { c.people[i].swapPlaces(c.people[j]) })
			c.people[0].leader = !c.people[0].child
		}
		for _, name := range w.scenario.things {
			c.things = append(c.things, w.placeThing(name, c.centre))
		}
		w.conversations = append(w.conversations, c)
		c.open()
	}
	if w.sensing.television {
		w.switchOnTelevision()
	}
}

func (w *World) shuffled(symbol string) []string {
	names := slices.Clone(phrasebook[symbol])
	w.luck.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	return names
}

func (a *actor) swapPlaces(b *actor) { a.x, a.y, b.x, b.y = b.x, b.y, a.x, a.y }

// addAgent puts the first agent of a conversation at its centre, and the others to either side.
func (w *World) addAgent(name string, centre spot, index int) *actor {
	agent := &actor{spot: centre, name: name, isAgent: true, talkative: 1, voice: newVoice(w.luck, false)}
	agent.id = name
	if len(w.agents) == 0 {
		agent.id = contracts.DefaultAgent
	}
	if index > 0 {
		agent.y += w.luck.between(0.9, 1.6) * float64(index%2*2-1)
	}
	w.agents = append(w.agents, agent)
	return agent
}

func (w *World) addPerson(seat, front spot, child bool) *actor {
	person := &actor{
		spot: seat, name: seat.id, child: child, front: front, looksAt: front,
		talkative: w.luck.logNormal(1, 0.35), direct: w.luck.logNormal(1, 0.5), voice: newVoice(w.luck, child),
	}
	if child {
		person.z -= 0.4
	}
	w.people = append(w.people, person)
	return person
}

// layout is how people stand or sit before an agent.
type layout struct {
	// widest is the greatest angle between neighbours.
	widest float64
	// near and far bound the distance to the agent.
	near, far float64
}

func (w *World) seats(centre spot, count int, l layout) []spot {
	bearings := make([]float64, count)
	for i := 1; i < count; i++ {
		bearings[i] = bearings[i-1] + w.luck.between(closestSeats, min(l.widest, 150/float64(count-1)))
	}
	shift := w.luck.normal(0, 8) - bearings[count-1]/2
	seats := make([]spot, count)
	for i, bearing := range bearings {
		seats[i] = centre.toward("", bearing+shift, w.luck.between(l.near, l.far), w.luck.normal(0.1, 0.08))
	}
	return seats
}

// placeThing lays a table between the people and the agent, and hangs anything else on a side wall.
func (w *World) placeThing(name string, centre spot) spot {
	if name == "table" {
		return centre.toward(name, w.luck.normal(0, 15), 0.7, -0.5)
	}
	return centre.toward(name, w.luck.between(70, 130)*pick(w.luck, []float64{-1, 1}), w.luck.between(2, 3), 0.3)
}

// announce gives the seating plan, which is only roughly right, so that labels can name people.
func (w *World) announce() {
	luck := newChance(w.options.Seed, "seating plan")
	place := func(s spot, yaw *float64) {
		if !w.sensing.unplaced || len(w.conversations) > 1 {
			pose := &contracts.Pose{Of: s.id, X: reading.Round(s.x, 2), Y: reading.Round(s.y, 2), Z: reading.Round(s.z, 2), Yaw: yaw}
			w.emit(&contracts.Observation{Pose: pose})
		}
	}
	for _, agent := range w.agents {
		if agent.name != "" {
			name := strings.ToUpper(agent.name[:1]) + agent.name[1:]
			w.emit(&contracts.Observation{Agent: &contracts.AgentState{Id: agent.id, Present: new(true), Names: []string{name}}})
		}
		if len(w.conversations) > 1 {
			w.emit(&contracts.Observation{Agent: &contracts.AgentState{Id: agent.id, Range: new(5.0)}})
		}
		place(agent.spot, new(0.0))
	}
	for _, person := range w.people {
		presence := &contracts.Presence{Person: person.id, Present: new(true)}
		if person.leader {
			presence.Leader = new(true)
		}
		w.emit(&contracts.Observation{Presence: presence})
		place(person.toward(person.id, luck.between(0, 360), luck.between(0.1, 0.2), person.z), nil)
	}
}
