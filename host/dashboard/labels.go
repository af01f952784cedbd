package dashboard

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/parley/parley/host/corpus"
)

const maxUndo = 1000

// label is a row of the labels file, as the page reads it.
type label struct {
	Start     float64 `json:"start"`
	End       float64 `json:"end"`
	Speaker   string  `json:"speaker"`
	Addressee string  `json:"addressee"`
	Kind      string  `json:"kind"`
}

// edit is what a person confirmed or corrected. A field that is absent stays as it is, so no guess is saved by the way.
type edit struct {
	Utterance string `json:"utterance"`
	// Row is the start and end of the row that the page shows for the utterance, if there is one.
	Row       *[2]float64 `json:"row"`
	Speaker   *string     `json:"speaker"`
	Addressee *string     `json:"addressee"`
	Kind      *string     `json:"kind"`
	// Noise removes the row: unattributed speech that has none is noise.
	Noise bool `json:"noise"`
}

// labelFile edits a labels file. It reads the file again before each change, so that edits made elsewhere survive.
type labelFile struct {
	path    string
	rows    []corpus.Label
	version int
	history []step
}

// step is one change: the rows that it took out and put in.
type step struct {
	utterance      string
	removed, added []corpus.Label
}

func openLabels(path string) (*labelFile, error) {
	f := &labelFile{path: path}
	return f, f.load()
}

func (f *labelFile) load() error {
	rows, err := corpus.ReadLabels(f.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	f.rows = rows
	return nil
}

func (f *labelFile) listed() []label {
	listed := make([]label, len(f.rows))
	for i, row := range f.rows {
		listed[i] = label(row)
	}
	return listed
}

func (f *labelFile) apply(u *item, change edit, utterances []*item) error {
	if err := f.load(); err != nil {
		return err
	}
	done, row := step{utterance: u.ID}, corpus.Label{Start: u.Start, End: u.End}
	if len(f.rows) == 0 {
		// A blank row says that speech is not labelled yet. With none, training would take it for noise.
		for _, other := range utterances {
			if !other.Attributed && other != u {
				done.added = append(done.added, corpus.Label{Start: other.Start, End: other.End})
			}
		}
	}
	span := cmp.Or(change.Row, &[2]float64{u.Start, u.End})
	if i := slices.IndexFunc(f.rows, func(old corpus.Label) bool {
		return [2]float64{old.Start, old.End} == *span && (!u.Attributed || old.Speaker == "" || old.Speaker == u.Who)
	}); i >= 0 {
		row, done.removed = f.rows[i], []corpus.Label{f.rows[i]}
	}
	row.Speaker = *cmp.Or(change.Speaker, &row.Speaker)
	row.Addressee, row.Kind = *cmp.Or(change.Addressee, &row.Addressee), *cmp.Or(change.Kind, &row.Kind)
	if u.Attributed {
		row.Speaker = u.Who
	}
	if !change.Noise {
		done.added = append(done.added, row)
	}
	if err := f.replace(done.removed, done.added); err != nil {
		return err
	}
	f.history = append(f.history[max(0, len(f.history)+1-maxUndo):], done)
	return nil
}

func (f *labelFile) undo() (utterance string, err error) {
	if len(f.history) == 0 {
		return "", errors.New("there is nothing to undo")
	}
	last := f.history[len(f.history)-1]
	if err := f.load(); err != nil {
		return "", err
	}
	if err := f.replace(last.added, last.removed); err != nil {
		return "", err
	}
	f.history = f.history[:len(f.history)-1]
	return last.utterance, nil
}

func (f *labelFile) replace(out, in []corpus.Label) error {
	rows := slices.Clone(f.rows)
	for _, row := range out {
		if i := slices.Index(rows, row); i >= 0 {
			rows = slices.Delete(rows, i, i+1)
		}
	}
	rows = append(rows, in...)
	slices.SortStableFunc(rows, func(a, b corpus.Label) int { return cmp.Compare(a.Start, b.Start) })
	if err := f.keepOriginal(); err != nil {
		return err
	}
	if err := corpus.WriteLabels(f.path, rows); err != nil {
		return err
	}
	f.rows = rows
	f.version++
	return nil
}

// keepOriginal copies a file in another layout before it is rewritten, since it may have columns of its own.
func (f *labelFile) keepOriginal() error {
	text, err := os.ReadFile(f.path)
	if err != nil || bytes.HasPrefix(text, []byte("start,end,speaker,addressee,kind\n")) {
		return nil
	}
	return os.WriteFile(f.path+".orig", text, 0o600)
}
