package micarray

import "github.com/parley/parley/plugins/sensors/micarray/internal/silero"

const (
	// Silero's usual threshold of 0.5 loses the quiet voices in a meeting.
	sileroVoice, sileroUnsure = 0.3, 0.1
	// After clear speech its probability sinks slowly, so a fall to half of the fading peak is the end.
	sileroFall, sileroFading = 0.5, 0.9
)

type neural struct {
	network *silero.Network
	peak    float32
}

// NewSilero opens the neural detector that `parley setup` installs. Its errors are those of pretrained.Path.
func NewSilero() (Detector, error) {
	network, err := silero.Open()
	if err != nil {
		return nil, err
	}
	return &neural{network: network}, nil
}

func (s *neural) Hear(block []float32) Evidence {
	probability := s.network.Hear(block)
	s.peak = max(probability, s.peak*sileroFading)
	switch {
	case probability < sileroFall*s.peak:
		return Quiet
	case probability >= sileroVoice:
		return Voice
	case probability >= sileroUnsure:
		return Unsure
	}
	return Quiet
}
