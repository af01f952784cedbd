package floor

import "github.com/parley/parley/contracts"

// brief is the length under which speech over an agent is most likely a backchannel, until its words say otherwise.
const brief = 900 * contracts.Millisecond

// bargeIn decides what a speaking agent does about speech over it, and lets it go on after a false alarm.
func (f *Floor) bargeIn(s *seat) {
	if t := s.yielded; t != nil && t.fresh && !t.active {
		if interrupts, reason := f.interrupts(s, t); !interrupts && !t.reading.TextPending {
			s.yielded, s.stopped = nil, false
			f.tell(s, t, contracts.ActionResume, reason, nil)
		}
	}
	if !f.speaking(s) {
		return
	}
	for _, t := range f.talks {
		if !t.fresh || !f.hears(s, t) || !t.active && t.end < s.Turn.Start || t.told[s.ID] == contracts.ActionResume && !t.active {
			continue
		}
		interrupts, reason := f.interrupts(s, t)
		switch {
		case interrupts && s.Interruptible:
			s.yielded, s.stopped = t, true
			f.tell(s, t, contracts.ActionYield, reason, nil)
			return
		case interrupts:
			reason = "not_interruptible"
		}
		f.tell(s, t, contracts.ActionHold, reason, nil)
	}
}

func (f *Floor) interrupts(s *seat, t *talk) (yes bool, reason string) {
	r := t.reading
	short := contracts.FromSeconds(r.End-r.Start) < brief && !r.Typed
	switch {
	case r.SaysStop && f.contends(s, t):
		return true, "stop"
	case r.noise() > 0.5:
		return false, "noise"
	case r.OnlyBackchannel, short && r.Text == "", r.backchannel() > 0.6:
		return false, "backchannel"
	case t.toward(s.ID, 0.7) < 0.4:
		return false, "side_talk"
	}
	return true, "interrupted"
}
