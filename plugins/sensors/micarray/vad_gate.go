package micarray

// Evidence is what a detector makes of one block.
type Evidence int

// Only Voice starts speech. Unsure keeps it going. Stir does neither, but is its beginning when Voice follows at once.
const (
	Quiet Evidence = iota
	Stir
	Unsure
	Voice
)

// Detector judges one channel's blocks, in order.
type Detector interface {
	Hear(block []float32) Evidence
}

const (
	// Speech starts after this many blocks of Voice with no Quiet between them, and stops after this many with no sign of it.
	voiceToStart = 2
	quietToStop  = 3
	// MaxLag is the most blocks by which a change lies in the past when the gate finds it.
	MaxLag = 12
)

// Gate turns evidence into starts and stops, dated back to when they happened. Its zero value is closed.
type Gate struct {
	open bool
	// run counts the blocks that speak for a change, and voiced those of them that are Voice.
	run, voiced int
}

// Open reports whether speech goes on.
func (g *Gate) Open() bool { return g.open }

// Step takes a block's evidence. When Open changes, ago is how many blocks before this one's end it did.
func (g *Gate) Step(evidence Evidence) (ago int, changed bool) {
	if g.open && evidence >= Unsure || !g.open && evidence == Quiet {
		g.run, g.voiced = 0, 0
		return 0, false
	}
	g.run++
	if evidence == Voice {
		g.voiced++
	}
	if g.open && g.run < quietToStop || !g.open && g.voiced < voiceToStart {
		return 0, false
	}
	ago = min(g.run, MaxLag)
	*g = Gate{open: !g.open}
	return ago, true
}
