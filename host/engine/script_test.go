package engine_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/contracts/jsonl"
	"github.com/parley/parley/host/engine"
)

// played is what a room made of a script.
type played struct {
	events   []*contracts.Event
	windows  []*contracts.Window
	refusals []string
	people   []*contracts.People
	scene    *contracts.Scene
}

type judge func(*contracts.Window) []*contracts.Verdict

func parse(t testing.TB, script string) (observations []*contracts.Observation) {
	t.Helper()
	for number, line := range jsonl.Lines([]byte(script)) {
		o, err := jsonl.Parse(line)
		if err != nil {
			t.Fatalf("line %d: %v", number, err)
		}
		observations = append(observations, o)
	}
	return observations
}

// play feeds observations, lets ten seconds pass, and flushes.
func play(config engine.Config, classify judge, observations []*contracts.Observation) *played {
	p := new(played)
	room := engine.NewRoom(config, engine.Outputs{
		Event:  func(e *contracts.Event) { p.events = append(p.events, e) },
		People: func(people *contracts.People) { p.people = append(p.people, people) },
		Judge: func(w *contracts.Window) []*contracts.Verdict {
			if p.windows = append(p.windows, w); classify == nil {
				return nil
			}
			return classify(w)
		},
	})
	for _, o := range observations {
		if refusal, refused := errors.AsType[*engine.Refusal](room.Feed(o)); refused {
			p.refusals = append(p.refusals, refusal.Cause)
		}
	}
	p.scene = room.Scene()
	room.AdvanceTo(room.Now() + 10*contracts.Second)
	room.Flush()
	return p
}

func (p *played) finals() (finals []*contracts.Judgement) {
	for _, e := range p.events {
		if e.Utterance.GetFinal() {
			finals = append(finals, e.Utterance)
		}
	}
	return finals
}

// judgements gives a line for each: time, id, span, text, and ! if it is final.
func (p *played) judgements() string {
	var lines []string
	for _, e := range p.events {
		if u := e.Utterance; u != nil {
			lines = append(lines, fmt.Sprintf("%g %s %g-%g %q%s", e.T, u.Id, u.Start, u.End, u.Text, map[bool]string{true: "!"}[u.Final]))
		}
	}
	return strings.Join(lines, "\n")
}

func expect(t *testing.T, got, want string) {
	t.Helper()
	if want = strings.ReplaceAll(strings.TrimSpace(want), "\t", ""); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

// fixed is a classifier that gives each case the probabilities listed for its task, or for "task agent".
func fixed(name string, byTask map[string][]float32) judge {
	return func(w *contracts.Window) []*contracts.Verdict {
		verdict := &contracts.Verdict{Window: w.Id, Classifier: name}
		for _, c := range w.Cases {
			p := byTask[c.Task+" "+c.Agent]
			if p == nil {
				p = byTask[c.Task]
			}
			verdict.Predictions = append(verdict.Predictions, &contracts.Prediction{P: p})
		}
		return []*contracts.Verdict{verdict}
	}
}

func together(judges ...judge) judge {
	return func(w *contracts.Window) (verdicts []*contracts.Verdict) {
		for _, j := range judges {
			verdicts = append(verdicts, j(w)...)
		}
		return verdicts
	}
}
