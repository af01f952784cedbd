package doctor

import (
	"fmt"
	"io"
	"maps"
	"math"
	"slices"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/config"
	"github.com/parley/parley/plugins"
)

// Where a measurement becomes a fault.
const (
	silentLevel = -85 // dB under full scale, as are the next two
	faintLevel  = -50
	noisyLevel  = -35
	mostClipped = 0.002
	longestLag  = 0.4 // seconds
	fewestFPS   = 7
	widestMiss  = 15 // degrees
)

// The labels of findings that are no measurement. Only a fix makes the monitor fail.
const (
	labelFix  = "FIX"
	labelNote = "note"
)

// Report is a monitor's findings.
type Report struct{ sections []*section }

type section struct {
	title string
	lines [][2]string
	fixes int
	// incomplete is set where something optional is missing.
	incomplete bool
}

func (s *section) add(label, format string, args ...any) {
	s.lines = append(s.lines, [2]string{label, fmt.Sprintf(format, args...)})
	if label == labelFix {
		s.fixes++
	}
}

// Report says what has been seen so far.
func (e *Monitor) Report() Report {
	e.mu.Lock()
	defer e.mu.Unlock()
	var r Report
	for _, c := range e.stats {
		s := &section{title: c.name}
		if c.config.Plugin != "" && c.config.Plugin != c.name {
			s.title += " (" + c.config.Plugin + ")"
		}
		c.describeSound(s)
		c.describeFaces(s)
		e.describeLink(c, s)
		if miss, known := e.collector.Miss(c.name); known && miss > widestMiss {
			s.add(labelFix, "voices come from %.0f° beside the speaker's face: run `parley calibrate`", miss)
		} else if known {
			s.add("aim", "voices come from within %.0f° of the speaker's face", math.Ceil(miss))
		}
		r.sections = append(r.sections, s)
	}
	return r
}

func (c *sensorStats) describeSound(s *section) {
	if c.sounds.count > 0 {
		s.add("sound", "%.0f frames a second", c.sounds.perSecond())
	}
	if c.utterances > 0 {
		s.add("speech", "stretches heard: %d", c.utterances)
	}
	if c.directions > 0 {
		s.add("direction", "last %.0f°", c.azimuth)
	}
	if c.words != "" {
		s.add("words", "last %.80q", c.words)
	}
	for _, person := range slices.Sorted(maps.Keys(c.levels)) {
		c.describeLevels(s, person)
	}
	if share := float64(c.clipped) / float64(max(c.samples, 1)); share > mostClipped {
		s.add(labelFix, "%.1f%% of the samples are clipped: turn the input's gain down", 100*share)
	}
	switch {
	case len(c.levels) > 0 && c.utterances == 0:
		s.add(labelNote, "no speech was heard: speak while this runs")
	case c.levels[""] != nil && c.directions == 0:
		s.add(labelNote, "no direction: an array needs its preset or mics; with one microphone, only voices and moving lips tell who speaks")
	}
}

func (c *sensorStats) describeLevels(s *section, person string) {
	microphone := "the microphone"
	if person != "" {
		microphone = person + "'s microphone"
	}
	floor, peak := c.levels[person].loudest(0.9), c.levels[person].loudest(0.02)
	s.add("level", "%s: %d dB at its quietest, %d dB at its loudest", microphone, floor, peak)
	switch {
	case peak <= silentLevel:
		s.add(labelFix, "%s is silent: unmute it, or choose another device or channel", microphone)
	case peak < faintLevel && c.utterances > 0 && person == "":
		s.add(labelFix, "speech is faint: turn the input's gain up, or stand closer")
	case floor > noisyLevel:
		s.add(labelNote, "%s is never quiet: unless someone spoke throughout, move it away from fans and speakers", microphone)
	}
}

func (c *sensorStats) describeFaces(s *section) {
	if c.face == nil {
		return
	}
	s.add("faces", "up to %d at once, %.0f frames a second", c.mostFaces, c.frames.perSecond())
	if f := c.face; f.X != nil && f.Y != nil {
		s.add("last face", "x %.2f m, y %.2f m (to the left is positive)", *f.X, *f.Y)
	}
	if c.frames.steps > 3 && c.frames.perSecond() < fewestFPS {
		s.add(labelNote, "under %d frames a second is too few to see lips move: raise fps, or add light", fewestFPS)
	}
}

// describeLink covers whether data comes, how late, and what the sensor itself complains of.
func (e *Monitor) describeLink(c *sensorStats, s *section) {
	if c.others > 0 {
		s.add("other", "observations: %d", c.others)
	}
	measured, lag := len(s.lines) > 0, c.health.GetLag()
	if measured && !e.stream {
		s.add("lag", "%.0f ms", 1000*lag)
		if lag > longestLag && c.words == "" && c.health.GetProblem() == "" {
			s.add(labelFix, "data comes %.1f s late: free the CPU or the network, or lower the sensor's rate", lag)
		}
	}
	if e.unposed[c.config.Mount.Parent] {
		s.add(labelFix, "no pose came for its parent %q, which is taken to lie at the origin: publish one, or take parent out of the mount", c.config.Mount.Parent)
	}
	switch {
	case c.health.GetProblem() != "":
		s.add(labelFix, "%s", c.health.Problem)
	case c.health.GetRestarts() > 0:
		s.add(labelFix, "it failed and was started again (restarts: %d): check its cable, and the log above", c.health.Restarts)
	case measured:
	case e.stream && slices.ContainsFunc(e.stats, func(c *sensorStats) bool { return c.health.GetState() == contracts.StateDown }):
		s.add(labelNote, "not tried, since another sensor's failure ended the reading")
	case c.config.Plugin == "asr":
		s.add(labelNote, "no words: say a sentence, and pause, while this runs")
	case c.config.Plugin == "mqtt":
		s.add(labelNote, "nothing was published for it while this ran")
	case c.alive || c.health.GetState() == contracts.StateDone:
		s.add(labelNote, "it runs, but sensed nobody: stand in front of it and speak")
	default:
		s.add(labelFix, "it sent nothing: check its device and options, or give it longer with --for")
	}
}

// AddModels notes what `parley setup` has yet to install. That needs fixing if the config has a plugin that runs it.
func (r *Report) AddModels(models []plugins.ModelStatus, cfg *config.Config) {
	s := &section{title: "models"}
	for _, model := range models {
		if model.Problem == nil {
			continue
		}
		label := "missing"
		if runs(cfg, model.Name) {
			label = labelFix
		}
		s.add(label, "%v. Without it, %s", model.Problem, model.Without)
	}
	s.incomplete = len(s.lines) > 0
	r.sections = append(r.sections, s)
}

// runs reports that a config's plugins, with their options, would run a model.
func runs(cfg *config.Config, model string) bool {
	return slices.ContainsFunc(cfg.Sensors, func(s config.Sensor) bool { return plugins.Runs(s.Plugin, s.Options, model) }) ||
		slices.ContainsFunc(cfg.Classifiers, func(c config.Classifier) bool { return plugins.Runs(c.Plugin, c.Options, model) })
}

// Fixes counts the things to fix.
func (r Report) Fixes() (count int) {
	for _, s := range r.sections {
		count += s.fixes
	}
	return count
}

// Print writes a paragraph for each sensor.
func (r Report) Print(w io.Writer) {
	for _, s := range r.sections {
		verdict := "ok"
		if s.fixes > 0 {
			verdict = "needs fixing"
		} else if s.incomplete {
			verdict = "incomplete"
		}
		fmt.Fprintf(w, "%s: %s\n", s.title, verdict)
		for _, line := range s.lines {
			fmt.Fprintf(w, "  %-10s %s\n", line[0], line[1])
		}
	}
}
