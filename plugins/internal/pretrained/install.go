package pretrained

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2/maybe"
)

// source is where an asset's makers publish it.
type source interface {
	// fetch downloads it into a folder, unless it is there already.
	fetch(ctx context.Context, into string, advance func(fraction float64)) error
	// locate gives its file or folder within the folder that it was fetched into.
	locate(folder string) string
}

// Request says what to install, and from where.
type Request struct {
	// Parts are those of Parts to install; none means the usual ones.
	Parts []string
	// From is a folder of downloads to install from, with no network. Save is a folder to fill with them, installing nothing.
	From, Save string
	// Progress is called for each download.
	Progress func(title string) (advance func(fraction float64), done func())
}

// Parts lists what a Request can name.
func Parts() (parts []string) {
	for _, a := range catalog() {
		if part := cmp.Or(a.part, a.name); !slices.Contains(parts, part) {
			parts = append(parts, part)
		}
	}
	return parts
}

// Install puts whatever is absent or damaged into the cache. One thing's failure, which its Status has, stops no other.
func Install(ctx context.Context, request Request) ([]Status, error) {
	assets, err := choose(request.Parts)
	if err != nil {
		return nil, err
	}
	return request.install(ctx, assets)
}

func choose(parts []string) ([]asset, error) {
	for _, part := range parts {
		if !slices.ContainsFunc(catalog(), func(a asset) bool { return a.isNamed(part) }) {
			return nil, fmt.Errorf("there is no part %q; there are %s", part, strings.Join(Parts(), ", "))
		}
	}
	return slices.DeleteFunc(slices.Clone(catalog()), func(a asset) bool {
		usual := len(parts) == 0 && a.part != ""
		return !usual && a.name != Runtime && !slices.ContainsFunc(parts, a.isNamed)
	}), nil
}

func (a asset) isNamed(name string) bool { return name != "" && (name == a.name || name == a.part) }

func (r Request) install(ctx context.Context, assets []asset) (report []Status, err error) {
	cache, err := Folder()
	if err != nil {
		return nil, err
	}
	// What is left here by a run that failed is where the next one resumes.
	unfinished := filepath.Join(cache, "downloads")
	if err := os.MkdirAll(cmp.Or(r.Save, cache), 0o755); err != nil {
		return nil, fmt.Errorf("%w: set PARLEY_CACHE to a folder that you can write to", err)
	}
	for _, a := range assets {
		status := Status{Name: a.name, Title: a.title, Path: filepath.Join(cache, a.file)}
		bundled, inBundle := a.bundled()
		switch {
		case r.Save != "":
			status.Path, status.Fresh, status.Problem = a.source.locate(r.Save), true, r.fetch(ctx, a, r.Save)
		case inBundle == nil:
			status.Path = bundled
		case a.verify(cache, true) == nil:
		case r.From != "":
			status.Fresh, status.Problem = true, a.install(r.From, cache)
		default:
			if status.Fresh, status.Problem = true, r.fetch(ctx, a, unfinished); status.Problem != nil {
				break
			}
			if status.Problem = a.install(unfinished, cache); errors.Is(status.Problem, errBadPackage) {
				os.Remove(a.source.locate(unfinished))
			}
		}
		if ctx.Err() != nil {
			return report, fmt.Errorf("stopped; `parley setup` will go on from here: %w", ctx.Err())
		}
		report = append(report, status)
	}
	for i, a := range assets {
		if report[i].Problem == nil {
			os.RemoveAll(a.source.locate(unfinished))
		}
	}
	os.Remove(unfinished) // It stays unless it is empty.
	return report, nil
}

func (r Request) fetch(ctx context.Context, a asset, into string) error {
	if err := os.MkdirAll(into, 0o755); err != nil {
		return err
	}
	advance, done := r.Progress("fetching " + a.title)
	defer done()
	return a.source.fetch(ctx, into, advance)
}

var errBadPackage = errors.New("fetch it again")

func (a asset) install(from, cache string) error {
	origin, path := a.source.locate(from), filepath.Join(cache, a.file)
	if _, err := os.Stat(origin); err != nil {
		return fmt.Errorf("%w: `parley setup --save FOLDER` fetches it, on a machine with a network", err)
	}
	if model, ok := a.source.(hubModel); ok {
		if err := model.check(origin); err != nil {
			return err
		}
		return convertInto(path, model.String(), func(to string) error { return a.convert(origin, to) })
	}
	data, err := readMember(origin, a.member)
	if a.to > 0 && a.to <= len(data) {
		data = data[a.from:a.to]
	}
	if err == nil && fmt.Sprintf("%x", sha256.Sum256(data)) != a.checksum {
		err = fmt.Errorf("%s: %w", a.member, errChecksum)
	}
	if err != nil {
		return fmt.Errorf("%s: %w; %w", origin, err, errBadPackage)
	}
	if a.translate != nil {
		if data, err = a.translate(data); err != nil {
			return fmt.Errorf("translating %s: %w", a.title, err)
		}
	}
	if err := maybe.WriteFile(path, data, 0o644); err != nil {
		return err
	}
	return a.verify(cache, true)
}
