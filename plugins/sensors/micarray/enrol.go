package micarray

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/contracts/jsonl"
	"github.com/parley/parley/plugins/internal/audio"
	"github.com/parley/parley/plugins/internal/dsp"
	"github.com/parley/parley/plugins/sensors/micarray/internal/voices"
)

// In samples: how much speech an enrolment takes from a microphone and from files, and how long it listens for it.
const (
	liveEnrolment = 10 * contracts.AudioRate
	fileEnrolment = 60 * contracts.AudioRate
	enrolmentWait = 60 * contracts.AudioRate
)

// Enrolment says whose voice to store, and where to hear it.
type Enrolment struct {
	Person string
	// Files hold the person's speech. With none, it is recorded from Device, or else from the default input.
	Files  []string
	Device string
	// Folder is the sensor's `enrolled` option.
	Folder string
	// Listening is called when the microphone is open.
	Listening func()
}

// Enrol stores a voiceprint, and returns its folder. No sound is kept.
func Enrol(ctx context.Context, e Enrolment) (string, error) {
	folder, err := voices.FolderAt(e.Folder)
	if err := cmp.Or(jsonl.ValidID(e.Person), err); err != nil {
		return "", err
	}
	encoder, err := voices.OpenEncoder()
	if err != nil {
		return "", err
	}
	defer encoder.Close()
	speech, err := e.speech(ctx)
	if err != nil {
		return "", err
	}
	if len(speech) < voices.LeastToEnrol {
		return "", fmt.Errorf("only %.1f s of speech were heard, and %d s are needed", float64(len(speech))/contracts.AudioRate, voices.LeastToEnrol/contracts.AudioRate)
	}
	voiceprint, err := encoder.Voiceprint(e.Person, speech)
	if err != nil {
		return "", err
	}
	return string(folder), folder.Save(voiceprint)
}

func (e Enrolment) speech(ctx context.Context) (speech []float32, err error) {
	if len(e.Files) == 0 {
		source, err := audio.OpenDevices(ctx, "", []string{cmp.Or(e.Device, audio.DefaultDevice)})
		if err != nil {
			return nil, err
		}
		e.Listening()
		return appendSpeech(nil, source, func(speech, heard int) bool { return speech >= liveEnrolment || heard >= enrolmentWait })
	}
	for _, path := range e.Files {
		source, err := audio.OpenFiles([]string{path}, nil)
		if err == nil {
			speech, err = appendSpeech(speech, source, func(speech, _ int) bool { return speech >= fileEnrolment || ctx.Err() != nil })
		}
		if err != nil {
			return nil, err
		}
	}
	return speech, ctx.Err()
}

// appendSpeech reads a source until there is enough, and closes it.
func appendSpeech(speech []float32, source audio.Source, enough func(speech, heard int) bool) ([]float32, error) {
	defer source.Close()
	detector, err := NewSilero()
	if err != nil {
		return nil, err
	}
	blocks, mixer := audio.NewBlocks(source, dsp.Block), mixer{}
	for heard := 0; !enough(len(speech), heard); heard += dsp.Block {
		block, err := blocks.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		if samples := mixer.mix(block); detector.Hear(samples) >= Unsure {
			speech = append(speech, samples...)
		}
	}
	return speech, nil
}

// Enrolled lists the people whose voices are in a folder, beside an error for each file that cannot be read.
func Enrolled(path string) (people []string, err error) {
	folder, err := voices.FolderAt(path)
	if err != nil {
		return nil, err
	}
	voiceprints, err := folder.Load()
	for _, voiceprint := range voiceprints {
		people = append(people, voiceprint.Person)
	}
	return people, err
}

// Forget deletes a person's voiceprint from a folder.
func Forget(path, person string) error {
	folder, err := voices.FolderAt(path)
	if err != nil {
		return err
	}
	return folder.Forget(person)
}
