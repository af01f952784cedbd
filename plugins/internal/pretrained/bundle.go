package pretrained

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// bundleFolder lies beside the binary in a release archive. It has all that would otherwise need npm or pip.
const bundleFolder = "pretrained"

// bundled finds and checks the asset's copy beside the binary, which may have been started through a link.
func (a asset) bundled() (path string, err error) {
	binary, err := os.Executable()
	if err == nil {
		binary, err = filepath.EvalSymlinks(binary)
	}
	if err != nil {
		return "", ErrNotInstalled
	}
	folder := filepath.Join(filepath.Dir(binary), bundleFolder)
	return filepath.Join(folder, a.file), a.verify(folder, false)
}

// Bundle makes the bundle in the folder of a binary for a platform, such as "linux/arm64". The makers' packages are
// kept in downloads. It returns a line for each file, which says what it is and where it came from.
func Bundle(ctx context.Context, platform, downloads, binaryFolder string) (contents []string, err error) {
	if _, ok := runtimes[platform]; !ok {
		return nil, fmt.Errorf("there is no ONNX Runtime for %s", platform)
	}
	folder := filepath.Join(binaryFolder, bundleFolder)
	if err := errors.Join(os.MkdirAll(downloads, 0o755), os.MkdirAll(folder, 0o755)); err != nil {
		return nil, err
	}
	for _, a := range catalogFor(platform) {
		if _, large := a.source.(hubModel); large {
			continue
		}
		if err := a.source.fetch(ctx, downloads, func(float64) {}); err != nil {
			return nil, err
		}
		if err := a.install(downloads, folder); err != nil {
			return nil, err
		}
		line := fmt.Sprintf("%s/%s: %s, from %s", bundleFolder, a.file, a.title, a.source)
		if a.translate != nil {
			line += ", converted to ONNX"
		}
		contents = append(contents, line)
	}
	return contents, nil
}
