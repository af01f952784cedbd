package scene

import (
	"math"

	"github.com/parley/parley/contracts"
)

// Elsewhere is the target of a head that points at nobody.
const Elsewhere = "elsewhere"

const (
	// How far, in degrees, a head strays from where it would point for a target.
	yawSpread   = 10
	poseSpread  = 15
	pitchSpread = 25
	// elsewhereWeight is the fit at which a target is as likely as none: about two spreads off.
	elsewhereWeight = 0.12
	// rowWidth is how near, in metres, people stand who face the agent as one row.
	rowWidth = 2
)

// Look is what someone looks at: the two likeliest targets. The zero value is unknown.
type Look struct {
	Target, Second string
	P, SecondP     float32
}

// Known reports that some sensor saw where the person looks.
func (l Look) Known() bool { return l.Target != "" }

// At is the probability that the look is at the target.
func (l Look) At(target string) float32 {
	switch {
	case l.Target == "":
		return Unknown
	case l.Target == target:
		return l.P
	case l.SecondP > 0 && l.Second == target:
		return l.SecondP
	}
	return 0
}

func (l *Look) offer(target string, weight float32) {
	if weight > l.P {
		*l = Look{Target: target, P: weight, Second: l.Target, SecondP: l.P}
	} else if weight > l.SecondP {
		l.Second, l.SecondP = target, weight
	}
}

// Head is a person's head in one frame.
type Head struct {
	Look              Look
	Yaw, Pitch, Mouth float32
	// Seen tells a camera's frame from a pose.
	Seen bool
}

// Unseen is the head of someone whom nothing sees.
var Unseen = Head{Yaw: Unknown, Pitch: Unknown, Mouth: Unknown}

// LookOf prefers a reported gaze to what the head suggests.
func LookOf(gaze string, head Head) Look {
	if gaze != "" {
		return Look{Target: gaze, P: 1}
	}
	return head.Look
}

// LookAt is what the person looks at, at t.
func (p *Person) LookAt(t contracts.Time) Look {
	gaze, _ := p.Gaze.At(t)
	head, _ := p.Head.At(t)
	return LookOf(gaze, head)
}

// Reorient works out what someone with a pose and no face looks at now. A pose is exact: it does not under-rotate.
func (s *Scene) Reorient(t contracts.Time, p *Person) {
	if p.body == p.body && p.face.seen == -contracts.Never {
		look := s.surroundings(p).look(habit{gain: 1}, float64(p.body), 0, poseSpread)
		p.Head.SetFor(t, contracts.Never, Head{Look: look, Yaw: p.body, Pitch: Unknown, Mouth: Unknown})
	}
}

// habit is how a person holds their head: it turns only gain of the way from its rest to its target,
// and the eyes do the remainder.
type habit struct{ rest, gain float64 }

// The habits that a person may have. Their body faces the agent, or faces as the whole row of people does.
// Their head turns as far as is usual, less or more.
var (
	habitGains  = [...]float64{1, 0.65, 1.35}
	habitPriors = [...]float64{0, -1, -1, -0.5, -1.5, -1.5}
)

const (
	// A head's poses count as habitRate independent samples a second, and are forgotten over habitMemory seconds.
	habitRate   = 3
	habitMemory = 60
)

// habits is the log-likelihood of each habit, given where a person's head has pointed lately.
type habits [len(habitPriors)]float64

// attention says what a head looks at, under the habit that best explains where it has pointed so far.
func (s *Scene) attention(p *Person, pitch, elapsed float64) Look {
	yaw := p.face.yaw
	if yaw != yaw {
		return Look{}
	}
	around := s.surroundings(p)
	var best habit
	most := math.Inf(-1)
	for i, prior := range habitPriors {
		h := habit{around.rests[i/len(habitGains)], min(1, s.headGain*habitGains[i%len(habitGains)])}
		off := math.Inf(1)
		for _, target := range around.targets {
			off = min(off, math.Abs(h.miss(yaw, target.bearing)))
		}
		fit := &p.face.habits[i]
		if *fit += elapsed * (habitRate*math.Log(bell(off, yawSpread)+elsewhereWeight) - *fit/habitMemory); *fit+prior > most {
			best, most = h, *fit+prior
		}
	}
	return around.look(best, yaw, pitch, yawSpread)
}

// miss is how far a head is from where it would point for a target.
func (h habit) miss(yaw, bearing float64) float64 {
	return Swing(yaw, h.rest+h.gain*Swing(h.rest, bearing))
}

// surroundings is who a person could look at, and the ways that their body may face.
type surroundings struct {
	targets []target
	rests   [2]float64
}

type target struct {
	id      string
	bearing float64
}

func (s *Scene) surroundings(p *Person) surroundings {
	from := p.Place
	if !from.Known {
		// A face with no position is taken to be straight ahead.
		from = Place{X: s.Array.X + 1.5, Y: s.Array.Y}
	}
	around := surroundings{targets: s.targets[:0]}
	for _, agent := range s.Agents {
		if agent.Hears(p) {
			around.targets = append(around.targets, target{agent.ID, from.Bearing(agent.Place)})
		}
	}
	middle, count := from, 1.0
	for _, other := range s.People {
		if distance := from.Distance(other.Place); other != p && other.Place.Known && distance <= DefaultRange {
			around.targets = append(around.targets, target{other.ID, from.Bearing(other.Place)})
			if distance < rowWidth {
				count++
				middle.X, middle.Y = middle.X+(other.Place.X-middle.X)/count, middle.Y+(other.Place.Y-middle.Y)/count
			}
		}
	}
	s.targets = around.targets
	if p.body == p.body {
		around.rests = [2]float64{float64(p.body), float64(p.body)}
	} else if nearest := s.nearestAgent(from); nearest != nil {
		around.rests = [2]float64{from.Bearing(nearest.Place), middle.Bearing(nearest.Place)}
	}
	return around
}

func (around surroundings) look(h habit, yaw, pitch, spread float64) Look {
	level := 1.0
	if pitch == pitch {
		level = bell(pitch, pitchSpread)
	}
	look, total := Look{Target: Elsewhere, P: elsewhereWeight}, elsewhereWeight
	for _, target := range around.targets {
		if off := h.miss(yaw, target.bearing); math.Abs(off) < 4*spread {
			weight := level * bell(off, spread)
			look.offer(target.id, float32(weight))
			total += weight
		}
	}
	look.P /= float32(total)
	look.SecondP /= float32(total)
	return look
}
