package probe

import (
	"math"
	"math/rand/v2"

	"github.com/parley/parley/contracts"
)

// perView probes share the cost of computing a view.
const perView = 6

// profile is what a sample of the cases shows of a stream.
type profile struct {
	// scale brings the stream to unit variance. It is 0 for a constant.
	scale float32
	// flag is true where the stream has at most two values.
	flag bool
	// gaps is true where some frames are unknown.
	gaps bool
	// peers are the varying streams with the same frames, itself included.
	peers []int
}

// Drawer draws probes at random, with levels and weights that suit the training cases.
type Drawer struct {
	reader   *Reader
	cases    []*contracts.Case
	rng      *rand.Rand
	profiles []profile
	// useful lists the streams that can tell two cases apart.
	useful []int
}

// NewDrawer looks the cases over.
func NewDrawer(schema *contracts.Schema, cases []*contracts.Case, rng *rand.Rand) *Drawer {
	d := &Drawer{reader: NewReader(schema), cases: cases, rng: rng}
	const looked = 2000
	sample := rng.Perm(len(cases))[:min(len(cases), looked)]
	for s := range schema.Streams {
		p, useful := d.look(s, sample)
		d.profiles = append(d.profiles, p)
		if useful {
			d.useful = append(d.useful, s)
		}
	}
	for _, s := range d.useful {
		for _, other := range d.useful {
			a, b := schema.Streams[s], schema.Streams[other]
			if a.Frames == b.Frames && a.Rate == b.Rate {
				d.profiles[s].peers = append(d.profiles[s].peers, other)
			}
		}
	}
	return d
}

func (d *Drawer) look(stream int, sample []int) (p profile, useful bool) {
	var n, sum, squares float64
	first, second := unknown, unknown
	p.flag = true
	for _, i := range sample {
		for _, v := range d.reader.stream(d.cases[i], uint32(stream)) {
			switch {
			case v-v != 0:
				p.gaps = true
				continue
			case first != first:
				first = v
			case v != first && second != second:
				second = v
			case v != first && v != second:
				p.flag = false
			}
			shifted := float64(v) - float64(first)
			n, sum, squares = n+1, sum+shifted, squares+shifted*shifted
		}
	}
	if variance := squares/n - sum*sum/(n*n); variance > 0 {
		p.scale = float32(1 / math.Sqrt(variance))
	}
	return p, p.scale > 0 || n > 0 && p.gaps
}

func pick[T any](rng *rand.Rand, from ...T) T { return from[rng.IntN(len(from))] }

// span draws a length from 1 to most, short ones more often.
func (d *Drawer) span(most int) int {
	return min(most, int(math.Exp(d.rng.Float64()*math.Log(float64(most+1)))))
}

func (d *Drawer) frames(v *View) int { return int(d.reader.streams[v.Streams[0]].Frames) }

// Ladder adds each stream's mean over the utterance and its halves, and over ever longer windows that end with the streams
// or where the utterance starts. Nothing in it is random, so no seed misses the plainest facts.
func (d *Drawer) Ladder(b *Bank) {
	for _, s := range d.useful {
		mean := func(from, to Edge) { b.Add(Raw(s), Probe{Stat: Mean, From: from, To: to}) }
		mean(Edge{}, Back(0))
		mean(Edge{}, Edge{Share: Whole / 2})
		mean(Edge{Share: Whole / 2}, Back(0))
		for frames := int(d.reader.streams[s].Frames); frames > 1; frames /= 3 {
			mean(Back(frames), Back(0))
			if d.reader.streams[s].Rate > 0 {
				mean(Edge{Frames: int32(-frames)}, Edge{})
			}
		}
	}
}

// Windows adds about so many statistics of plain, differenced, spectral and paired streams.
func (d *Drawer) Windows(b *Bank, probes int) {
	if len(d.useful) == 0 {
		return
	}
	for _, s := range d.useful {
		d.fill(b, Raw(s), max(2, probes/2/len(d.useful)))
	}
	// Taking the streams in turn, and each one's filters in turn, leaves fewer untried than drawing them would.
	order := d.rng.Perm(len(d.useful))
	for i := range probes / 2 / perView {
		d.fill(b, d.derived(d.useful[order[i%len(order)]], i/len(order)), perView)
	}
}

// derived draws a view of a stream. Its kind goes round with turn.
func (d *Drawer) derived(stream, turn int) View {
	view, profile := Raw(stream), d.profiles[stream]
	if !profile.flag {
		view.Filter = [...]Filter{Spectrum, Plain, Change, Plain, Kernel, Plain}[turn%6]
		d.shapeKernel(&view)
	}
	if view.Filter == Plain && len(profile.peers) > 1 {
		view = d.mixed(stream, 2)
		view.Product = d.rng.IntN(2) == 0
	}
	return view
}

// Around adds probes like a useful one: with its window's ends moved, of the same view, and of another view of its stream.
// It adds none for a stream of two values, which has so few statistics that a closer search would only fit noise.
func (d *Drawer) Around(b *Bank, view View, parent Probe) {
	if d.profiles[view.Streams[0]].flag {
		return
	}
	frames := d.frames(&view)
	moved := func(e Edge) Edge {
		e.Frames += int32(pick(d.rng, -1, 0, 1) * d.span(frames/6+1))
		return e
	}
	for range perView {
		p := parent
		p.From, p.To = moved(p.From), moved(p.To)
		b.Add(view, p)
	}
	d.fill(b, view, perView)
	d.fill(b, d.derived(int(view.Streams[0]), d.rng.Int()), perView)
}

// mixed is a sum of up to so many of a stream's peers, each at unit variance and with a random sign.
func (d *Drawer) mixed(stream, terms int) View {
	view, peers := Raw(stream), d.profiles[stream].peers
	for _, i := range d.rng.Perm(len(peers)) {
		if other := peers[i]; other != stream && int(view.Terms) < terms {
			view.Weights[0] = d.profiles[stream].scale
			view.Streams[view.Terms] = uint32(other)
			view.Weights[view.Terms] = d.profiles[other].scale * pick[float32](d.rng, -1, 1)
			view.Terms++
		}
	}
	return view
}

func (d *Drawer) shapeKernel(v *View) {
	if v.Filter != Kernel {
		return
	}
	v.Dilation = uint32(d.span(max(1, (d.frames(v)-1)/(kernelTaps-1))))
	for _, tap := range d.rng.Perm(kernelTaps)[:3] {
		v.Peaks |= 1 << tap
	}
}

func (d *Drawer) fill(b *Bank, view View, probes int) {
	profile := d.profiles[view.Streams[0]]
	choices := []Stat{Mean, Mean, Mean, Min, Max, Variance, Slope, Above, Since, Crossings}
	switch {
	case view.Filter == Spectrum:
		choices = []Stat{Mean, Mean, Max}
	case view.Filter == Kernel:
		choices = []Stat{Above, Above, Max, Min, Variance}
	case profile.flag:
		choices = []Stat{Mean, Mean, Mean, Mean, Mean, Mean, Slope, Since, Since, Crossings}
	}
	if profile.gaps && view.Filter == Plain {
		choices = append(choices, Known, Last)
	}
	for range probes {
		p := Probe{Stat: pick(d.rng, choices...)}
		p.From, p.To = d.window(&view)
		if p.Stat >= Above {
			p.Level = d.level(&view, &p)
		}
		b.Add(view, p)
	}
}

// window draws a window that is tied to the streams' end, to the utterance's start, or to both.
func (d *Drawer) window(v *View) (from, to Edge) {
	frames := d.frames(v)
	kinds := 7
	if v.Filter == Spectrum || d.reader.streams[v.Streams[0]].Rate == 0 {
		kinds = 1
	}
	switch d.rng.IntN(kinds) {
	case 0:
		width := min(Whole, Whole>>d.rng.IntN(5)+d.rng.IntN(Whole/8))
		at := min(max(d.rng.IntN(Whole+1)-width/2, 0), Whole-width)
		return Edge{Share: uint8(at)}, Edge{Share: uint8(at + width)}
	case 1, 2:
		return Back(d.span(frames)), Back(0)
	case 3:
		gap := d.span(frames) - 1
		return Back(gap + d.span(frames-gap)), Back(gap)
	case 4:
		return Edge{}, Back(0)
	case 5:
		return Edge{Frames: int32(-d.span(frames))}, Edge{}
	default:
		return Edge{Frames: int32(1 - d.span(frames/4+1))}, Edge{Frames: int32(d.span(frames/2 + 1))}
	}
}

// level draws a value from the probe's window in a training case. It is not the highest, so that something lies above it.
func (d *Drawer) level(v *View, p *Probe) float32 {
	const tries = 20
	for range tries {
		s := d.reader.render(v, pick(d.rng, d.cases...), d.reader.buffer)
		from, to := p.Window(s.start, len(s.values))
		if from == to {
			continue
		}
		if value := s.values[from+d.rng.IntN(to-from)]; value-value == 0 && value < summarise(s.values, 0).highest {
			return value
		}
	}
	return 0
}

// Kernels adds so many dilated kernels over sums of streams, each with the share of its output above several levels.
func (d *Drawer) Kernels(b *Bank, kernels, levels int) {
	if len(d.useful) == 0 {
		return
	}
	for range kernels {
		s := pick(d.rng, d.useful...)
		if d.profiles[s].flag {
			continue
		}
		view := d.mixed(s, d.span(maxTerms))
		view.Filter = Kernel
		d.shapeKernel(&view)
		p := Probe{Stat: Above, To: Back(0)}
		if d.rng.IntN(2) == 0 {
			// Leave out the ends, where the kernel hangs over the series.
			reach := kernelTaps / 2 * int(view.Dilation)
			p.From, p.To = Edge{Frames: int32(reach)}, Back(reach)
		}
		for range levels {
			p.Level = d.level(&view, &p)
			b.Add(view, p)
		}
	}
}
