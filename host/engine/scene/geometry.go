package scene

import (
	"math"

	"github.com/parley/parley/contracts"
)

// Unknown is the value of what no sensor supplies.
var Unknown = float32(math.NaN())

// Place is a position in the room.
type Place struct {
	X, Y, Z float64
	Known   bool
}

// Distance is measured on the floor.
func (p Place) Distance(to Place) float64 {
	return math.Sqrt((to.X-p.X)*(to.X-p.X) + (to.Y-p.Y)*(to.Y-p.Y))
}

// Bearing is the direction to another place, in degrees.
func (p Place) Bearing(to Place) float64 { return math.Atan2(to.Y-p.Y, to.X-p.X) * 180 / math.Pi }

// move takes the coordinates that are given.
func (p *Place) move(x, y, z *float64) {
	take(&p.X, x)
	take(&p.Y, y)
	take(&p.Z, z)
	p.Known = p.Known || x != nil || y != nil
}

func (p Place) message(yaw float32) *contracts.Place {
	if !p.Known {
		return nil
	}
	place := &contracts.Place{X: p.X, Y: p.Y, Z: p.Z}
	if yaw == yaw {
		place.Yaw = new(float64(yaw))
	}
	return place
}

// Swing is the angle from one direction to another, from -180 to 180.
func Swing(from, to float64) float64 { return to - from - 360*math.Round((to-from)/360) }

func bell(distance, width float64) float64 {
	return math.Exp(-distance * distance / (2 * width * width))
}

// take applies a field of an observation, where absent means unchanged.
func take[T any](field, given *T) {
	if given != nil {
		*field = *given
	}
}

func orUnknown(value *float64) float32 {
	if value == nil {
		return Unknown
	}
	return float32(*value)
}
