package world

import (
	"hash/fnv"
	"math"
	"math/rand/v2"
)

// chance is a seeded source of the distributions that the world draws from.
type chance struct{ *rand.Rand }

// newChance gives each purpose a sequence of its own.
func newChance(seed uint64, purpose string) chance {
	hash := fnv.New64a()
	hash.Write([]byte(purpose))
	return chance{rand.New(rand.NewPCG(seed, hash.Sum64()))}
}

func (c chance) happens(p float64) bool { return c.Float64() < p }

func (c chance) between(low, high float64) float64 { return low + (high-low)*c.Float64() }

func (c chance) normal(mean, deviation float64) float64 { return mean + deviation*c.NormFloat64() }

func (c chance) logNormal(median, spread float64) float64 {
	return median * math.Exp(spread*c.NormFloat64())
}

// span draws a time between two numbers of seconds.
func (c chance) span(low, high float64) moment { return seconds(c.between(low, high)) }

// seconds rounds to the millisecond, which keeps recordings short.
func seconds(s float64) moment { return moment(math.Round(s*1000)) * ms }

func pick[T any](c chance, from []T) T { return from[c.IntN(len(from))] }

// spell is a state that comes and goes in bouts.
type spell struct {
	// share is the part of the time that it is on, and bout the mean seconds that it stays on.
	share, bout float64
	on          bool
}

// step moves on by dt seconds.
func (s *spell) step(c chance, dt float64) bool {
	if s.on {
		s.on = !c.happens(dt / s.bout)
	} else {
		s.on = s.share > 0 && c.happens(dt/s.bout*s.share/(1-s.share))
	}
	return s.on
}

// tilt multiplies the odds of a probability.
func tilt(p, factor float64) float64 { return p * factor / (p*factor + 1 - p) }

func clamp01(value float64) float64 { return min(max(value, 0), 1) }
