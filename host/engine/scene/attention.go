package scene

import (
	"math"

	"github.com/parley/parley/contracts"
)

// Elsewhere is the target of a head that points at nobody.
const Elsewhere = "elsewhere"

const (
	// How far, in degrees, a head strays from where it would point for a target.
	yawSpread   = 15
	pitchSpread = 25
	// elsewhereWeight is the fit at which a target is as likely as none: about two spreads off.
	elsewhereWeight = 0.12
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
		p.Head.SetFor(t, contracts.Never, Head{Look: s.attention(p, float64(p.body), 0, 1), Yaw: p.body, Pitch: Unknown, Mouth: Unknown})
	}
}

// attention weighs everybody as the target of a head. A head turns only gain of the way from its rest to its
// target, and the eyes do the remainder. It rests along the body, which is taken to face the nearest agent.
func (s *Scene) attention(p *Person, yaw, pitch, gain float64) Look {
	if yaw != yaw {
		return Look{}
	}
	from := p.Place
	if !from.Known {
		// A face with no position is taken to be straight ahead.
		from = Place{X: s.Array.X + 1.5, Y: s.Array.Y}
	}
	rest := yaw
	if p.body == p.body {
		rest = float64(p.body)
	} else if nearest := s.nearestAgent(from); nearest != nil {
		rest = from.Bearing(nearest.Place)
	}
	level := 1.0
	if pitch == pitch {
		level = bell(pitch, pitchSpread)
	}
	look, total := Look{Target: Elsewhere, P: elsewhereWeight}, elsewhereWeight
	consider := func(id string, place Place) {
		if off := Swing(yaw, rest+gain*Swing(rest, from.Bearing(place))); place.Known && math.Abs(off) < 4*yawSpread {
			weight := level * bell(off, yawSpread)
			look.offer(id, float32(weight))
			total += weight
		}
	}
	for _, agent := range s.Agents {
		if agent.Hears(p) {
			consider(agent.ID, agent.Place)
		}
	}
	for _, other := range s.People {
		if other != p {
			consider(other.ID, other.Place)
		}
	}
	look.P /= float32(total)
	look.SecondP /= float32(total)
	return look
}
