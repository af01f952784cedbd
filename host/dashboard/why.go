package dashboard

import (
	"cmp"
	"context"
	"encoding/json"
	"math"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/engine"
	"github.com/parley/parley/host/engine/features"
)

const mostEffects = 8

// evidence is the part of a window that explains its judgement: the cases of the judged speaker.
type evidence struct {
	// target is the case toward the likeliest agent. It is nil if no agent could hear.
	target *contracts.Case
	// answers holds each classifier's probabilities, by task.
	answers map[string]map[string][]float32
}

func gather(window judged, u *contracts.Judgement) *evidence {
	e := &evidence{answers: map[string]map[string][]float32{}}
	for i, c := range window.Cases {
		if c.Speaker != u.Speaker && c.Task != contracts.TaskVoices {
			continue
		}
		if c.Task == contracts.TaskTarget {
			if e.target != nil && u.PAddressee[c.Agent] <= u.PAddressee[e.target.Agent] {
				continue
			}
			e.target = &contracts.Case{
				Task: c.Task, Points: c.Points, Streams: c.Streams, Text: c.Text, Onset: c.Onset,
				Before: c.Before, After: c.After, Speaker: c.Speaker, Agent: c.Agent,
			}
		}
		e.answers[c.Task] = answersTo(i, window.verdicts)
	}
	return e
}

func answersTo(index int, verdicts []*contracts.Verdict) map[string][]float32 {
	answers := map[string][]float32{}
	for _, verdict := range verdicts {
		if predictions := verdict.GetPredictions(); index < len(predictions) && len(predictions[index].GetP()) > 0 {
			answers[verdict.Classifier] = predictions[index].P
		}
	}
	return answers
}

// why is all that is known of one utterance.
type why struct {
	Judgement json.RawMessage `json:"judgement"`
	Agent     string          `json:"agent"`
	Tasks     []taskVerdicts  `json:"tasks"`
	Streams   []stream        `json:"streams"`
	// Class is the target class that the effects are on.
	Class     string     `json:"class"`
	Effects   []effect   `json:"effects"`
	Decisions []decision `json:"decisions"`
}

type taskVerdicts struct {
	Task    string               `json:"task"`
	Classes []string             `json:"classes"`
	Answers map[string][]float32 `json:"answers"`
	Fusion  []float64            `json:"fusion"`
}

type stream struct {
	Name   string     `json:"name"`
	Rate   float64    `json:"rate"`
	Values []*float32 `json:"values"`
}

// effect is how much knowing a feature adds to the probability of the judged class.
type effect struct {
	Name   string  `json:"name"`
	Change float64 `json:"change"`
}

type decision struct {
	*item
	Costs map[string]float64 `json:"costs"`
}

func explain(ctx context.Context, it *item, config engine.Config, judge Judge) why {
	w := why{Judgement: encode(it.judgement)}
	if it.evidence == nil {
		return w
	}
	for _, task := range contracts.Tasks {
		if answers := it.evidence.answers[task]; len(answers) > 0 {
			w.Tasks = append(w.Tasks, taskVerdicts{task, contracts.Classes[task], answers, pooled(config, task, answers)})
		}
	}
	target, schema := it.evidence.target, features.Schemas(config.Signals)[contracts.TaskTarget]
	if target == nil || len(target.Streams) != schema.StreamValues() {
		return w
	}
	w.Agent, w.Streams = target.Agent, knownStreams(schema, target)
	if judge != nil {
		w.Class, w.Effects = effects(ctx, schema, target, config, judge)
	}
	return w
}

func pooled(config engine.Config, task string, answers map[string][]float32) []float64 {
	voting := map[string][]float32{}
	for name, p := range answers {
		if !slices.Contains(config.Shadow, name) {
			voting[name] = p
		}
	}
	return config.Pools[task].Combine(voting)
}

func knownStreams(schema *contracts.Schema, c *contracts.Case) (streams []stream) {
	offsets := schema.StreamOffsets()
	for i, described := range schema.Streams {
		values, known := make([]*float32, described.Frames), false
		for frame := range values {
			if value := &c.Streams[offsets[i]+frame]; *value == *value {
				values[frame], known = value, true
			}
		}
		if known {
			streams = append(streams, stream{described.Name, described.Rate, values})
		}
	}
	return streams
}

// effects withholds one family of features at a time and asks again, which works for any classifier.
func effects(ctx context.Context, schema *contracts.Schema, c *contracts.Case, config engine.Config, judge Judge) (class string, all []effect) {
	window := &contracts.Window{Cases: []*contracts.Case{c}}
	var names []string
	for _, point := range schema.Points {
		if name := groupOf(point); !slices.Contains(names, name) {
			names, window.Cases = append(names, name), append(window.Cases, without(schema, c, name))
		}
	}
	verdicts, err := judge(ctx, window)
	whole := pooled(config, contracts.TaskTarget, answersTo(0, verdicts))
	if err != nil || len(whole) == 0 {
		return "", nil
	}
	top := slices.Index(whole, slices.Max(whole))
	for i, name := range names {
		if lacking := pooled(config, contracts.TaskTarget, answersTo(i+1, verdicts)); len(lacking) > top && math.Abs(whole[top]-lacking[top]) >= 0.001 {
			all = append(all, effect{name, whole[top] - lacking[top]})
		}
	}
	slices.SortFunc(all, func(a, b effect) int { return cmp.Compare(math.Abs(b.Change), math.Abs(a.Change)) })
	return contracts.Classes[contracts.TaskTarget][top], all[:min(len(all), mostEffects)]
}

// plainNames words the families for someone who has not read the code. Families that share a name are withheld together.
var plainNames = map[string]string{
	"words": "the words", "markers": "the words", "dialog": "the dialog so far", "history": "the dialog so far",
	"timing": "the utterance's length", "speech": "who spoke when", "gaze": "the speaker's gaze and head",
	"body": "the speaker's gaze and head", "basic": "the speaker's gaze and head", "audience": "the listeners' gaze",
	"pairwise": "the listeners' gaze", "leader": "the leader", "prosody": "loudness and pitch",
}

func groupOf(point *contracts.Point) string {
	if quantity, _, _ := strings.Cut(point.Name, ":"); point.Family == "signals" {
		return quantity
	}
	return cmp.Or(plainNames[point.Family], point.Family)
}

// without makes a group's points unknown, and the streams that they are statistics of.
func without(schema *contracts.Schema, c *contracts.Case, group string) *contracts.Case {
	lacking, unknown := proto.CloneOf(c), float32(math.NaN())
	if group == plainNames["words"] {
		return features.Wordless(schema, c)
	}
	quantities := map[string]bool{}
	for i, point := range schema.Points {
		if groupOf(point) == group {
			quantity, _, _ := strings.Cut(point.Name, ":")
			lacking.Points[i], quantities[quantity] = unknown, true
		}
	}
	offsets := schema.StreamOffsets()
	for i, described := range schema.Streams {
		if quantities[strings.TrimSuffix(described.Name, features.ContextSuffix)] {
			for frame := offsets[i]; frame < offsets[i+1]; frame++ {
				lacking.Streams[frame] = unknown
			}
		}
	}
	return lacking
}
