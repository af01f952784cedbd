package world

import "math"

const degree = math.Pi / 180

// spot is a named place in the room: a head, a loudspeaker, a thing to look at.
type spot struct {
	id      string
	x, y, z float64
}

func (s spot) bearingTo(other spot) float64 { return math.Atan2(other.y-s.y, other.x-s.x) / degree }

func (s spot) distanceTo(other spot) float64 { return math.Hypot(other.x-s.x, other.y-s.y) }

func (s spot) elevationTo(other spot) float64 {
	return math.Atan2(other.z-s.z, s.distanceTo(other)) / degree
}

// toward is the spot at a bearing and distance from s, at height z.
func (s spot) toward(id string, bearing, distance, z float64) spot {
	sin, cos := math.Sincos(bearing * degree)
	return spot{id, s.x + distance*cos, s.y + distance*sin, z}
}

func wrap(angle float64) float64 { return math.Remainder(angle, 360) }

// The sources of the observations that are in a sensor's own frame.
const (
	SourceArray  = "array"
	SourceCamera = "camera"
)

// Mount is where a sensor stands in the room. A mirrored one swaps left and right.
type Mount struct {
	X, Y, Yaw float64
	Mirror    bool
}

func (m Mount) spot() spot { return spot{x: m.X, y: m.Y} }

// direction turns a direction in the room into the sensor's frame.
func (m Mount) direction(angle float64) float64 {
	if m.Mirror {
		return wrap(m.Yaw - angle)
	}
	return wrap(angle - m.Yaw)
}

// position turns a place in the room into the sensor's frame.
func (m Mount) position(s spot) spot {
	return spot{}.toward(s.id, m.direction(m.spot().bearingTo(s)), m.spot().distanceTo(s), s.z)
}
