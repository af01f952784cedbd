package engine

import (
	"slices"

	"github.com/parley/parley/contracts"
)

const (
	// caseAudio is the most sound that a case has: the end of its utterance.
	caseAudio = 8 * contracts.Second
	// audioMemory also covers the wait for a transcript or a look-ahead.
	audioMemory    = caseAudio + 8*contracts.Second
	maxAudioBlocks = 1 << 14
	sampleBytes    = 2
)

// soundtrack is the last seconds of audio, for classifiers that ask for it.
type soundtrack struct{ blocks []audioBlock }

type audioBlock struct {
	start contracts.Time
	*contracts.Audio
}

func (s *soundtrack) add(t contracts.Time, audio *contracts.Audio) {
	for len(s.blocks) > 0 && (s.blocks[0].start < t-audioMemory || len(s.blocks) >= maxAudioBlocks) {
		s.blocks = s.blocks[1:]
	}
	s.blocks = append(s.blocks, audioBlock{t, audio})
}

// cut gives the sound of a person's headset, or else of the room, with silence in any gap. It is nil if there is none.
func (s *soundtrack) cut(person string, from, to contracts.Time) []byte {
	if !slices.ContainsFunc(s.blocks, func(b audioBlock) bool { return b.Person == person }) {
		person = ""
	}
	from = max(from, to-caseAudio)
	offset := func(t contracts.Time) int { return sampleBytes * int((t-from)*contracts.AudioRate/contracts.Second) }
	var pcm []byte
	for _, block := range s.blocks {
		if at := offset(block.start); block.Person == person && at < offset(to) && at+len(block.Pcm) > 0 {
			if pcm == nil {
				pcm = make([]byte, offset(to))
			}
			copy(pcm[max(0, at):], block.Pcm[max(0, -at):])
		}
	}
	return pcm
}
