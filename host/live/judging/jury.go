package judging

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/parley/parley/bus"
	"github.com/parley/parley/contracts"
)

const (
	// A window is sent to workers in other processes up to this often, in case the one that took it has died.
	remoteTries = 4
	// longestSilence is the most that is waited before sending it again.
	longestSilence = 500 * time.Millisecond
)

// Jury asks for one room's verdicts. It is not safe for concurrent use.
type Jury struct {
	court       *Court
	verdicts    chan *contracts.Verdict
	unsubscribe func()
	// excused holds, for each seat that this room skips, the seat's count of recoveries when it missed.
	excused map[*seat]uint64
}

// summons is a window's errand to one classifier.
type summons struct {
	seat            *seat
	tries           int
	again, deadline time.Time
}

// Jury starts listening for a room's verdicts.
func (c *Court) Jury(room string) (*Jury, error) {
	j := &Jury{court: c, verdicts: make(chan *contracts.Verdict, 2*remoteTries*len(c.seats)), excused: map[*seat]uint64{}}
	var err error
	j.unsubscribe, err = c.bus.Verdicts(room).Subscribe(func(verdict *contracts.Verdict) {
		select {
		case j.verdicts <- verdict:
		default: // Only answers to windows long given up can be this many.
		}
	})
	return j, err
}

// Close stops listening.
func (j *Jury) Close() { j.unsubscribe() }

// Judge returns the verdicts that came in time, and the names of the classifiers that gave none.
// One that has missed is not waited for again until it is seen to have recovered.
func (j *Jury) Judge(ctx context.Context, window *contracts.Window) (verdicts []*contracts.Verdict, missed []string) {
	var asked []*seat
	for _, s := range j.court.seats {
		if recoveries, excused := j.excused[s]; !excused || s.recoveries.Load() != recoveries {
			delete(j.excused, s)
			asked = append(asked, s)
		}
	}
	verdicts = j.ask(ctx, asked, window)
	for _, s := range j.court.seats {
		if slices.ContainsFunc(verdicts, func(v *contracts.Verdict) bool { return v.Classifier == s.Name }) {
			continue
		}
		missed = append(missed, s.Name)
		if s.missed.Add(1); slices.Contains(asked, s) {
			j.excused[s] = j.court.probe(s, window)
		}
	}
	return verdicts, missed
}

func (j *Jury) ask(ctx context.Context, seats []*seat, window *contracts.Window) (verdicts []*contracts.Verdict) {
	for len(j.verdicts) > 0 {
		<-j.verdicts
	}
	var open []*summons
	for _, s := range seats {
		open = append(open, &summons{seat: s, deadline: time.Now().Add(s.Deadline)})
	}
	for {
		open = slices.DeleteFunc(open, func(errand *summons) bool { return len(j.verdicts) == 0 && !errand.pursue(j.court.bus, window) })
		if len(open) == 0 {
			return verdicts
		}
		soonest := slices.MinFunc(open, func(a, b *summons) int { return a.again.Compare(b.again) })
		select {
		case verdict := <-j.verdicts:
			i := slices.IndexFunc(open, func(errand *summons) bool { return errand.seat.Name == verdict.Classifier })
			switch {
			case i < 0 || verdict.Window != window.Id:
			case fits(verdict, window):
				verdicts, open = append(verdicts, verdict), slices.Delete(open, i, i+1)
			case open[i].seat.Judge != nil || open[i].tries >= remoteTries:
				open = slices.Delete(open, i, i+1)
			default:
				open[i].again = time.Time{} // Another worker may do better.
			}
		case <-time.After(time.Until(soonest.again)):
		case <-ctx.Done():
			return verdicts
		}
	}
}

// pursue sends the window if that is due, and says whether there is still hope of a verdict.
func (s *summons) pursue(b *bus.Bus, window *contracts.Window) bool {
	now := time.Now()
	if now.Before(s.again) {
		return true
	}
	if s.tries > 0 && !now.Before(s.deadline) {
		return false
	}
	s.tries, s.again = s.tries+1, s.deadline
	if silence := min(s.seat.Deadline/remoteTries, longestSilence); s.seat.Judge == nil && now.Add(silence).Before(s.deadline) {
		s.again = now.Add(silence)
	}
	_ = s.seat.windows(b).Publish(window) // Like a window lost on the way, it is sent again or missed.
	return true
}

// fits says whether a verdict has a probability for each class of each case that it answers.
func fits(verdict *contracts.Verdict, window *contracts.Window) bool {
	return slices.EqualFunc(verdict.Predictions, window.Cases, func(prediction *contracts.Prediction, c *contracts.Case) bool {
		p := prediction.GetP()
		return (len(p) == 0 || len(p) == len(contracts.Classes[c.Task])) &&
			!slices.ContainsFunc(p, func(value float32) bool {
				return value < 0 || math.IsNaN(float64(value)) || math.IsInf(float64(value), 0)
			})
	})
}
