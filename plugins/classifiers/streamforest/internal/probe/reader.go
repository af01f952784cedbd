package probe

import (
	"slices"

	"github.com/parley/parley/contracts"
)

// Reader measures cases that have their schema's shape. It holds buffers, so each goroutine needs its own.
type Reader struct {
	streams    []*contracts.Stream
	offsets    []int
	longest    int
	buffer     []float32
	padded     []float32
	transforms map[int]*transform
	spectra    []spectrum
}

// NewReader makes a reader for a schema's cases.
func NewReader(schema *contracts.Schema) *Reader {
	r := &Reader{streams: schema.Streams, offsets: schema.StreamOffsets(), transforms: map[int]*transform{}, spectra: make([]spectrum, len(schema.Streams))}
	for _, stream := range schema.Streams {
		r.longest = max(r.longest, int(stream.Frames))
	}
	r.buffer, r.padded = make([]float32, r.longest), make([]float32, kernelTaps*r.longest)
	return r
}

func (r *Reader) stream(c *contracts.Case, stream uint32) []float32 {
	return c.Streams[r.offsets[stream]:r.offsets[stream+1]]
}

// start is the utterance's first frame in x, which is negative if it began before x does.
func (r *Reader) start(c *contracts.Case, stream uint32, x []float32) int {
	if length := float64(c.Onset) * r.streams[stream].Rate; length > 0 {
		const farBack = 1 << 20
		return len(x) - 1 - int(min(length, farBack))
	}
	return max(0, slices.IndexFunc(x, func(v float32) bool { return v == v }))
}

func (b *Bank) measure(p *Probe, s series) float32 {
	from, to := p.Window(s.start, len(s.values))
	if p.Stat == Cosine {
		return finite(cosine(s.values[from:to], b.Pivots[p.Pivot:]))
	}
	return finite(p.Stat.of(s.values[from:to], p.Level))
}

// One measures one probe.
func (r *Reader) One(b *Bank, probe int, c *contracts.Case) float32 {
	p := &b.Probes[probe]
	if p.Stat == Point {
		return finite(c.Points[p.Source])
	}
	return b.measure(p, r.render(&b.Views[p.Source], c, r.buffer))
}

// All measures every probe into out.
func (r *Reader) All(b *Bank, c *contracts.Case, out []float32) {
	var s series
	rendered := -1
	for i := range b.Probes {
		p := &b.Probes[i]
		if p.Stat == Point {
			out[i] = finite(c.Points[p.Source])
			continue
		}
		if int(p.Source) != rendered {
			s, rendered = r.render(&b.Views[p.Source], c, r.buffer), int(p.Source)
		}
		out[i] = b.measure(p, s)
	}
}

// Scan hands each probe's values over a few cases to emit, which must not keep them.
// Going probe by probe keeps the branches predictable, which makes it faster than All for each case.
func (r *Reader) Scan(b *Bank, cases []*contracts.Case, emit func(probe int, values []float32)) {
	buffers, views := make([]float32, len(cases)*r.longest), make([]series, len(cases))
	values := make([]float32, len(cases))
	rendered := -1
	for i := range b.Probes {
		p := &b.Probes[i]
		if p.Stat == Point {
			for j, c := range cases {
				values[j] = finite(c.Points[p.Source])
			}
			emit(i, values)
			continue
		}
		if int(p.Source) != rendered {
			rendered = int(p.Source)
			for j, c := range cases {
				views[j] = r.render(&b.Views[rendered], c, buffers[j*r.longest:])
			}
		}
		for j, s := range views {
			values[j] = b.measure(p, s)
		}
		emit(i, values)
	}
}

// Describe says what a probe reads. Its frames are those that it covers in the typical case.
func (r *Reader) Describe(b *Bank, probe int, schema *contracts.Schema, typical *contracts.Case) []*contracts.Usage {
	p := &b.Probes[probe]
	if p.Stat == Point {
		return []*contracts.Usage{{Feature: schema.Points[p.Source].Name, Share: 1}}
	}
	v := &b.Views[p.Source]
	function := p.Stat.String() + [filters]string{"", " of change", " of spectrum", " of kernel"}[v.Filter]
	if v.Terms > 1 {
		function += " across streams"
	}
	x := r.stream(typical, v.Streams[0])
	from, to := p.Window(r.start(typical, v.Streams[0], x), len(x))
	if v.Filter == Spectrum {
		from, to = 0, len(x)
	}
	from = min(from, len(x)-1)
	var usage []*contracts.Usage
	for _, stream := range v.Streams[:v.Terms] {
		usage = append(usage, &contracts.Usage{
			Feature: schema.Streams[stream].Name, Function: function,
			From: uint32(from), To: uint32(max(to, from+1)), Share: 1 / float64(v.Terms),
		})
	}
	return usage
}
