package scene

import (
	"math"

	"github.com/parley/parley/contracts"
)

const (
	// faceHold is how long one camera frame stands for a face.
	faceHold = 400 * contracts.Millisecond
	// sameFrame is less than the time between any camera's frames.
	sameFrame = 10 * contracts.Millisecond
	// walkingPace, in metres a second, is what a participant stays under.
	walkingPace = 0.5
)

// faceTrack is the face that a person was last seen as.
type faceTrack struct {
	source, track string
	seen, since   contracts.Time
	// trail lags behind the person's place, by more the faster they move.
	trail Place
	// yaw is smoothed over a few frames.
	yaw    float64
	habits habits
}

func (s *Scene) seeFace(t contracts.Time, source string, face *contracts.Face) error {
	var at Place
	at.move(face.X, face.Y, face.Z)
	p, err := s.owner(t, source, face, at)
	if err != nil {
		return err
	}
	head := Head{Yaw: orUnknown(face.Yaw), Pitch: orUnknown(face.Pitch), Mouth: orUnknown(face.Mouth), Seen: true}
	elapsed := max(0, min(t-p.face.seen, faceHold))
	if t >= p.face.seen {
		p.follow(t, at, float64(head.Yaw))
		p.face.source, p.face.track = source, face.Track
	}
	head.Look = s.attention(p, float64(head.Pitch), elapsed.Seconds())
	p.Head.SetFor(t, faceHold, head)
	p.noticed = max(p.noticed, t)
	settled := t-p.face.since >= contracts.Second && p.Place.Distance(p.face.trail) < walkingPace/2
	if settled && (head.Look.P > 0.5 && head.Look.Target != Elsewhere || !head.Look.Known()) {
		p.attended = max(p.attended, t)
	}
	return nil
}

// follow moves a person toward where their face was seen, evening out the camera's noise.
func (p *Person) follow(t contracts.Time, at Place, yaw float64) {
	elapsed := (t - p.face.seen).Seconds()
	if p.Head.Empty() {
		p.face.since = t
	}
	if at.Known {
		p.Place.approach(at, elapsed/0.25)
		p.face.trail.approach(p.Place, elapsed/0.5)
	}
	if p.face.yaw != p.face.yaw {
		p.face.yaw = yaw
	}
	p.face.yaw += Swing(p.face.yaw, yaw) * (1 - math.Exp(-elapsed/0.1))
	p.face.seen = t
}

func (p *Place) approach(to Place, timeConstants float64) {
	share := 1 - math.Exp(-timeConstants)
	if !p.Known {
		share = 1
	}
	*p = Place{p.X + share*(to.X-p.X), p.Y + share*(to.Y-p.Y), p.Z + share*(to.Z-p.Z), true}
}

// owner finds whose face this is. Position counts for more than the track, which trackers renumber and reuse.
func (s *Scene) owner(t contracts.Time, source string, face *contracts.Face, at Place) (*Person, error) {
	if face.Person != "" {
		p, err := s.Introduce(t, face.Person)
		if twin := s.tracked(source, face.Track); err == nil && twin != nil && twin != p && twin.anonymous {
			s.remove(twin)
		}
		return p, err
	}
	var best *Person
	bestMisfit := 1.0
	for _, p := range s.People {
		if misfit := s.misfit(p, t, source, face.Track, at); misfit < bestMisfit {
			best, bestMisfit = p, misfit
		}
	}
	if best != nil {
		return best, nil
	}
	return s.unplacedOrStranger(t)
}

func (s *Scene) tracked(source, track string) *Person {
	for _, p := range s.People {
		if track != "" && p.face.source == source && p.face.track == track {
			return p
		}
	}
	return nil
}

// misfit is under 1 where a face can be this person's.
func (s *Scene) misfit(p *Person, t contracts.Time, source, track string, at Place) float64 {
	lost := t - p.face.seen
	sameCamera := !p.Head.Empty() && p.face.source == source
	sameTrack := sameCamera && p.face.track == track
	switch {
	case sameCamera && (!sameTrack || track == "") && max(lost, -lost) < sameFrame:
		return 1
	case !at.Known && sameTrack:
		return 0
	case !at.Known && sameCamera && lost > faceHold:
		return 0.9
	case !at.Known:
		return 1
	case !p.Place.Known:
		// NaN, which fits nothing, unless they were heard from some direction.
		return math.Abs(Swing(p.azimuth, s.Array.Bearing(at))) / 20
	}
	distance := p.Place.Distance(at)
	switch {
	case sameTrack && track != "" && lost < faceHold:
		return distance / 1.5
	case sameCamera && lost < faceHold && distance > 0.45:
		return 1
	}
	return distance / 1.2
}

// MatchFace gives a person who so far has only a headset the unnamed face whose mouth moved while they spoke.
func (s *Scene) MatchFace(p *Person, start, end contracts.Time) {
	if p.Place.Known || !p.Head.Empty() || end-start < contracts.Second {
		return
	}
	var best *Person
	var most, second float64
	times := Frames(max(start, end-4*contracts.Second), end)
	for _, other := range s.People {
		if !other.anonymous {
			continue
		}
		if motion := other.MouthMotion(times); motion > most {
			best, most, second = other, motion, most
		} else if motion > second {
			second = motion
		}
	}
	if most > movingMouth && most > 2*second {
		p.Place, p.Head, p.face = best.Place, best.Head, best.face
		s.remove(best)
	}
}

// movingMouth is the change of mouth opening, frame to frame, that speech exceeds.
const movingMouth = 0.06

// MouthMotion is the mean change of the mouth's opening from one of the times to the next, or NaN if it was not seen.
func (p *Person) MouthMotion(times []contracts.Time) float64 {
	heads := make([]Head, len(times))
	p.Head.Sample(times, heads, Unseen)
	var sum, count float64
	for i := 1; i < len(heads); i++ {
		if change := float64(heads[i].Mouth - heads[i-1].Mouth); change == change {
			sum += math.Abs(change)
			count++
		}
	}
	return sum / count
}

// FrameRate is the frames a second at which histories are read.
const FrameRate = 15

// Frames gives the times, at FrameRate, from after start up to end. It holds end at least.
func Frames(start, end contracts.Time) []contracts.Time {
	times := make([]contracts.Time, max(1, (end-start)*FrameRate/contracts.Second))
	for i := range times {
		times[i] = end - contracts.Time(len(times)-1-i)*contracts.Second/FrameRate
	}
	return times
}
