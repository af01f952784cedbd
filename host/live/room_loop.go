package live

import (
	"errors"
	"time"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/engine"
)

// sceneEvery is how often taps are shown the scene.
const sceneEvery = 100 * time.Millisecond

// batch is observations that reached the room together.
type batch struct {
	observations []*contracts.Observation
	arrival      contracts.Time
}

func (r *room) receive(sent *contracts.SensorOutput) {
	if r.now == nil {
		r.inbox <- batch{observations: sent.Observations}
		return
	}
	for _, o := range sent.Observations {
		r.agentSpeech.note(o.Agent)
	}
	select {
	case r.inbox <- batch{sent.Observations, r.now()}:
	default:
		r.losses.Drop("room_queue", len(sent.Observations), "the room does not keep up with its sensors")
	}
}

// run drives the engine from the inbox and the clock.
func (r *room) run() {
	defer close(r.stopped)
	var scenes <-chan time.Time
	if len(r.host.options.Taps) > 0 {
		ticker := time.NewTicker(sceneEvery)
		defer ticker.Stop()
		scenes = ticker.C
	}
	alarm := newAlarm()
	defer alarm.close()
	for {
		if r.now != nil {
			alarm.set(r.engine.Due(), r.now)
		}
		select {
		case next, open := <-r.inbox:
			if !open {
				r.finish()
				return
			}
			r.take(next)
		case <-alarm.ring():
			alarm.reset()
			r.advance()
		case <-scenes:
			if r.engine.Now() > -contracts.Never {
				scene := r.engine.Scene()
				for _, tap := range r.host.options.Taps {
					tap.Scene(scene)
				}
			} else {
				for _, tap := range r.host.options.Taps {
					tap.Idle(r.name)
				}
			}
		}
	}
}

// advance fires what is due, after the input that arrived before it.
func (r *room) advance() {
	now := r.now()
	for range len(r.inbox) {
		r.take(<-r.inbox)
	}
	if now >= r.engine.Due() {
		r.engine.AdvanceTo(now)
		r.earliest = max(r.earliest, now+1)
	}
}

func (r *room) take(next batch) {
	for _, o := range next.observations {
		if r.now != nil {
			r.earliest = max(r.earliest, next.arrival)
			o.T, o.At = new(min(o.Time(), r.earliest).Seconds()), nil
			if o.Time() < r.earliest {
				o.At = new(r.earliest.Seconds())
			}
		}
		r.step(o)
	}
}

func (r *room) finish() {
	if !r.open {
		return
	}
	now := r.engine.Now()
	if r.now != nil {
		now = max(r.earliest, r.now())
	}
	kept := r.agentsToKeep()
	r.step(&contracts.Observation{T: new(now.Seconds()), End: true})
	r.formerAgents = kept
}

func (r *room) step(o *contracts.Observation) {
	if o.Opening != nil { // A recording is being played to the room, which stays itself and takes on the recording's ids.
		o.Opening.Room, r.runID = r.name, o.Opening.Run
	}
	if r.recorder != nil && r.recorder.Due(o.Arrival(), len(r.talking) == 0) {
		r.openFile(o.Arrival())
	}
	if observed := r.host.options.Observed; observed != nil {
		observed(o)
	}
	r.restoreAgents(o)
	r.apply(o)
}

func (r *room) openFile(now contracts.Time) {
	// What falls due first belongs to the file before.
	r.engine.AdvanceTo(now - 1)
	opening := &contracts.Observation{
		T: new(now.Seconds()), Opening: &contracts.Opening{Version: contracts.RecordingVersion, Room: r.name, Run: r.runID, Agents: r.host.config.StoredAgents()},
	}
	_ = r.engine.Feed(opening) // It is on time.
	for _, fact := range r.recorder.Open(opening) {
		r.apply(fact)
	}
}

// apply records an observation after feeding it, so that the misses that it led to come before it.
// Refused ones are recorded too: they move the clock.
func (r *room) apply(o *contracts.Observation) {
	if o.Audio == nil || r.host.engine.Audio {
		if refusal, refused := errors.AsType[*engine.Refusal](r.engine.Feed(o)); refused {
			r.losses.Drop(refusal.Cause, 1, refusal.Detail)
		}
		r.open = !o.End
	}
	r.record(o)
}

var noWait = func() chan struct{} {
	closed := make(chan struct{})
	close(closed)
	return closed
}()

func (r *room) record(o *contracts.Observation) {
	wait := r.waiting.Done()
	if r.now != nil {
		wait = noWait
	}
	if r.recorder != nil && !r.recorder.Write(o, wait) {
		r.losses.Drop("recording", 1, "the disk does not keep up")
	}
}

func (r *room) judge(window *contracts.Window) []*contracts.Verdict {
	verdicts, missed := r.classifiers.Judge(r.waiting, window, r.hurry(window))
	for _, name := range missed {
		r.record(&contracts.Observation{T: new(window.T), Miss: &contracts.Miss{Window: window.Id, Classifier: name}})
	}
	for _, tap := range r.host.options.Taps {
		tap.Judged(window, verdicts)
	}
	return verdicts
}

// hurry is closed when slow classifiers must not be waited for: while the speech goes on, since another window follows
// soon, and while an agent speaks, since it may be interrupted.
func (r *room) hurry(window *contracts.Window) <-chan struct{} {
	switch {
	case r.now == nil:
		return nil
	case window.Stage == contracts.Stage_STAGE_INTERIM:
		return noWait
	}
	return r.agentSpeech.signal()
}

func (r *room) emit(event *contracts.Event) {
	if judgement := event.Utterance; judgement.GetFinal() {
		delete(r.talking, judgement.Id)
	} else if judgement != nil {
		r.talking[judgement.Id] = true
	}
	if err := r.host.bus.Events(r.name).Publish(event); err != nil {
		r.losses.Drop("bus", 1, err.Error())
	}
}
