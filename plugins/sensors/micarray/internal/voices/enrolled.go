package voices

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/contracts/jsonl"
	"github.com/parley/parley/plugins/internal/pretrained"
	"github.com/parley/parley/plugins/internal/simd"
)

const (
	// LeastToEnrol is how many samples of speech an enrolment needs.
	LeastToEnrol = 5 * second
	// enrolledTurns is how many turns an enrolment counts for, beside those heard in the room.
	enrolledTurns = 4
	maxFileBytes  = 64 << 10
	extension     = ".voice"
)

// Voiceprint is an enrolled voice, as its file holds it.
type Voiceprint struct {
	Person    string    `json:"person"`
	Model     string    `json:"model"`
	Embedding []float32 `json:"embedding"`
}

// Folder holds a file for each enrolled voice, which only its owner can read.
type Folder string

// FolderAt gives the folder at a path or, if that is empty, the one in the user's configuration.
func FolderAt(path string) (Folder, error) {
	if path != "" {
		return Folder(path), nil
	}
	config, err := os.UserConfigDir()
	return Folder(filepath.Join(config, "parley", "voices")), err
}

func (f Folder) path(person string) string {
	return filepath.Join(string(f), url.QueryEscape(person)+extension)
}

// Voiceprint embeds a person's speech, of which there must be LeastToEnrol.
func (e *Encoder) Voiceprint(person string, speech []float32) (Voiceprint, error) {
	var windows mean
	for seed, heard := range [][]float32{speech, reverberant(speech, 1), reverberant(speech, 2)} {
		for end := len(heard) - seed*window/6; end >= window; end -= window / 2 {
			one, err := e.embed(heard[end-window:end], window)
			if err != nil {
				return Voiceprint{}, err
			}
			windows.add(one[0], math.MaxInt)
		}
	}
	return Voiceprint{person, pretrained.VoiceEncoder, windows.embedding[:]}, nil
}

// reverberant is speech as if from across a room. People enrol close to a microphone, and are then heard from afar.
func reverberant(speech []float32, seed uint64) []float32 {
	const reflections, span, first = 400, 2 * second / 5, 0.15
	heard, random := slices.Clone(speech), rand.New(rand.NewPCG(seed, 0))
	for range reflections {
		delay := 1 + random.IntN(span)
		simd.AddScaled(heard[delay:], float32(first*random.NormFloat64()*math.Pow(10, -3*float64(delay)/span)), speech)
	}
	return heard
}

// Save stores a voiceprint whole or not at all, in place of any of that person's.
func (f Folder) Save(voiceprint Voiceprint) error {
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(string(f), ".enrolling") // Its mode is 0600.
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	if err := errors.Join(json.NewEncoder(draft).Encode(voiceprint), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), f.path(voiceprint.Person))
}

// Forget deletes a person's voiceprint.
func (f Folder) Forget(person string) error {
	err := os.Remove(f.path(person))
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("no voice is enrolled as %q in %s", person, f)
	}
	return err
}

// Load gives the voiceprints that can be read, beside an error for those that cannot. An absent folder has none.
func (f Folder) Load() (voiceprints []Voiceprint, err error) {
	entries, err := os.ReadDir(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), extension) || strings.HasPrefix(entry.Name(), "._") {
			continue
		}
		path := filepath.Join(string(f), entry.Name())
		if voiceprint, failed := read(path); failed != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", path, failed))
		} else {
			voiceprints = append(voiceprints, voiceprint)
		}
	}
	return voiceprints, err
}

func read(path string) (v Voiceprint, err error) {
	file, err := os.Open(path)
	if err != nil {
		return v, err
	}
	defer file.Close()
	// The decoder's own error may quote the embedding, which must not reach a log.
	malformed := json.NewDecoder(io.LimitReader(file, maxFileBytes)).Decode(&v) != nil
	outOfRange := slices.ContainsFunc(v.Embedding, func(value float32) bool { return value < 0 || value > 1 })
	if malformed || outOfRange || v.Model != pretrained.VoiceEncoder || len(v.Embedding) != pretrained.VoiceSize {
		return v, errors.New("it is not a voiceprint as `parley enrol` writes them: enrol the voice again")
	}
	return v, jsonl.ValidID(v.Person)
}
