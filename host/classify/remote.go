package classify

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/parley/parley/bus"
	"github.com/parley/parley/contracts"
	"github.com/parley/parley/plugins/sdk/transport"
)

const (
	// A window is sent again after a share of its deadline, or longestSilence if that is less, in case the worker
	// that took it has died. It is given up after this many failed verdicts.
	remoteTries    = 4
	longestSilence = 500 * time.Millisecond
	// workerQueue bounds the windows that wait for one classifier of a worker.
	workerQueue = 1024
	// maxWorkers bounds the workers that are used for one classifier.
	maxWorkers = 256
)

// remote is a Classifier that workers on the bus run.
type remote struct {
	name  string
	audio bool
	bus   *bus.Bus
	// inbox is sent as each window's room, so that verdicts come back to this process.
	inbox  string
	lastID atomic.Uint32
	// pending holds a channel of verdicts for each window's id.
	pending sync.Map

	mu sync.Mutex
	// workers are asked in turn.
	workers []*worker
}

// worker is another process's plugin, as it last reported.
type worker struct {
	health     *contracts.PluginHealth
	reportedAt time.Time
	// failed says that it has let a window down since.
	failed bool
}

func (d *Dispatcher) dial(b *bus.Bus, p *Plugin) (Classifier, error) {
	r := &remote{name: p.Name, audio: p.Needs().Audio, bus: b, inbox: rand.Text()}
	return r, errors.Join(d.closeWith(b.Verdicts(r.inbox).Subscribe(r.receive)), d.closeWith(b.Workers(p.digest).Subscribe(r.noteHealth)))
}

func (r *remote) Classify(ctx context.Context, window *contracts.Window) (*contracts.Verdict, error) {
	request, verdicts := &contracts.Window{Room: r.inbox, Id: r.lastID.Add(1), Stage: window.Stage, Cases: r.pack(window.Cases)}, make(chan *contracts.Verdict, 1)
	r.pending.Store(request.Id, verdicts)
	defer r.pending.Delete(request.Id)
	resendAfter := longestSilence
	if deadline, set := ctx.Deadline(); set {
		resendAfter = min(time.Until(deadline)/remoteTries, longestSilence)
	}
	var asked *worker
	for tries := 1; ; tries++ {
		asked = r.send(request, asked)
		select {
		case verdict := <-verdicts:
			err := transport.CheckPredictions(window.Cases, verdict.Predictions, func(i int) int {
				if len(verdict.Predictions[i].GetP()) == 0 {
					return 0
				}
				return len(contracts.Classes[window.Cases[i].Task])
			})
			if err == nil {
				return &contracts.Verdict{Room: window.Room, Window: window.Id, Classifier: r.name, Predictions: verdict.Predictions}, nil
			}
			if tries >= remoteTries {
				return nil, err
			}
		case <-time.After(resendAfter):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// pack leaves the window's sound in its first case alone, and in none for a classifier that does not need it.
func (r *remote) pack(cases []*contracts.Case) []*contracts.Case {
	packed := slices.Clone(cases)
	for i, c := range cases {
		if len(c.Audio) > 0 && (i > 0 || !r.audio) {
			packed[i] = c.Copy()
			packed[i].Audio = nil
		}
	}
	return packed
}

func (r *remote) receive(verdict *contracts.Verdict) {
	if verdicts, awaited := r.pending.Load(verdict.Window); awaited {
		select {
		case verdicts.(chan *contracts.Verdict) <- verdict:
		default: // Two workers answered.
		}
	}
}

func (r *remote) noteHealth(health *contracts.PluginHealth) {
	r.mu.Lock()
	defer r.mu.Unlock()
	reported := &worker{health: health, reportedAt: time.Now()}
	if i := slices.IndexFunc(r.workers, func(w *worker) bool { return w.health.Name == health.Name }); i >= 0 {
		r.workers[i] = reported
	} else if len(r.workers) < maxWorkers {
		r.workers = append(r.workers, reported)
	}
}

// best finds the first of the workers that are most likely to answer; -1 if there is none.
func (r *remote) best() int {
	r.workers = slices.DeleteFunc(r.workers, func(w *worker) bool { return time.Since(w.reportedAt) >= bus.PeerSilence })
	if i := slices.IndexFunc(r.workers, func(w *worker) bool { return !w.failed && w.health.State == contracts.StateOK }); i >= 0 {
		return i
	}
	return min(0, len(r.workers)-1)
}

// send gives a window to the next worker, and returns which. failed is the one that had it before, or nil.
func (r *remote) send(window *contracts.Window, failed *worker) (chosen *worker) {
	r.mu.Lock()
	if failed != nil {
		failed.failed = true
	}
	if i := r.best(); i >= 0 {
		chosen = r.workers[i]
		r.workers = append(slices.Delete(r.workers, i, i+1), chosen)
	}
	r.mu.Unlock()
	if chosen != nil {
		_ = r.bus.Windows(chosen.health.Name).Publish(window) // Like a window lost on the way, it is sent again or missed.
	}
	return chosen
}

// Health is the best worker's, since one good worker is enough.
func (r *remote) Health() *contracts.PluginHealth {
	r.mu.Lock()
	defer r.mu.Unlock()
	health := &contracts.PluginHealth{
		Kind: contracts.KindClassifier, State: contracts.StateDown,
		Problem: "no worker on the bus holds this model: run a process with the classifiers role and the same models",
	}
	if i := r.best(); i >= 0 {
		health = proto.CloneOf(r.workers[i].health)
	}
	// A pid would be another machine's. Workers take turns, so their restarts would come and go.
	health.Name, health.Pid, health.Restarts = r.name, 0, 0
	for _, w := range r.workers {
		health.Restarts += w.health.Restarts
	}
	return health
}

// serve has a plugin judge other processes' windows, and reports its health to them.
// A verdict with no predictions says that it could not, so that another worker is tried at once.
func (d *Dispatcher) serve(b *bus.Bus, served *timed) error {
	p, id := served.plugin, rand.Text()
	queued := make(chan struct{}, workerQueue)
	err := d.closeWith(b.Windows(id).Subscribe(func(window *contracts.Window) {
		select {
		case queued <- struct{}{}:
		default:
			return // The room counts the miss.
		}
		d.running.Go(func() {
			defer func() { <-queued }()
			for _, c := range window.Cases {
				c.Audio = window.Cases[0].Audio
			}
			verdict, err := served.classifyInTime(d.ctx, window)
			if err != nil {
				verdict = &contracts.Verdict{Window: window.Id}
			}
			_ = b.Verdicts(window.Room).Publish(verdict) // The room asks again.
		})
	}))
	d.running.Go(func() {
		for ticks := time.Tick(bus.ReportEvery); d.ctx.Err() == nil; {
			health := p.Health()
			health.Name = id
			_ = b.Workers(p.digest).Publish(health) // The bus's own problem tells of a failure.
			select {
			case <-ticks:
			case <-d.ctx.Done():
			}
		}
	})
	return err
}
