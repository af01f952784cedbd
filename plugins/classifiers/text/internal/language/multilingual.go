package language

import (
	_ "embed"
	"errors"
	"log/slog"
	"sync"

	"github.com/parley/parley/plugins/classifiers/text/internal/tokens"
	"github.com/parley/parley/plugins/internal/pretrained"
	"github.com/parley/parley/plugins/internal/sentence"
	"github.com/parley/parley/plugins/sdk/compute"
)

const (
	// WellKnown is the familiarity from which the compact model's reading stands alone.
	WellKnown = 0.8
	// maxEncoded bounds the lines whose scores are kept. A line comes back as the context of each later one.
	maxEncoded = 4096
)

//go:embed multilingual.bin
var multilingualWeights []byte

// multilingual judges lines from the sentence encoder's states, with the heads of training/multilingual.py.
type multilingual struct {
	hidden, output layer

	mutex   sync.Mutex
	tried   bool              // the encoder is opened once, by the first line that needs it, since English does not
	encoder *sentence.Encoder // nil unless it is open
	known   map[string][]float32
}

func newMultilingual() *multilingual {
	w := weights(multilingualWeights)
	return &multilingual{hidden: nextLayer(&w), output: nextLayer(&w), known: map[string][]float32{}}
}

// revise replaces as much of the compact model's reading as that model did not know.
func (m *multilingual) revise(r *Reading, in tokens.Input) {
	if r.Familiar >= WellKnown {
		return
	}
	p := m.judge(tokens.Masked(in.Text, in.Names))
	if p == nil {
		return
	}
	share := 1 - r.Familiar/WellKnown
	for i, field := range []*float32{&r.Machine, &r.Person, &r.All, &r.Unfinished, &r.Backchannel, &r.Stop, &r.Moment} {
		*field += share * (p[i] - *field)
	}
	// The encoder sees no other turn, and an answer is for whoever asked, whatever its words.
	if in.Asked() {
		r.Machine, r.Person, r.All = r.Machine+r.Reply*(1-r.Machine), (1-r.Reply)*r.Person, (1-r.Reply)*r.All
	}
	r.Familiar, r.Encoded = 1, share
}

// judge gives the heads' probabilities, or nil without the encoder.
func (m *multilingual) judge(text string) []float32 {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if !m.tried {
		var err error
		m.tried = true
		if m.encoder, err = sentence.Open(tokens.EncoderLayers); err != nil && !errors.Is(err, pretrained.ErrNotInstalled) {
			slog.Warn("only English is understood, since the sentence encoder does not open", "why", err)
		}
	}
	if p := m.known[text]; p != nil || m.encoder == nil {
		return p
	}
	states, err := m.encoder.Encode(text)
	if err != nil {
		slog.Warn("the sentence encoder failed on a line", "why", err)
		return nil
	}
	p := m.output.apply(relu(m.hidden.apply(states.Mean, states.Last)))
	compute.Softmax(p[:3])
	for i := 3; i < len(p); i++ {
		p[i] = sigmoid(p[i])
	}
	if len(m.known) >= maxEncoded {
		clear(m.known)
	}
	m.known[text] = p
	return p
}

func (m *multilingual) close() {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.encoder != nil {
		m.encoder.Close()
	}
	m.tried, m.encoder = true, nil
}
