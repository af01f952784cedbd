package pretrained

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// ErrNotInstalled is wrapped by the error for a file that `parley setup` has yet to install.
var ErrNotInstalled = errors.New("not installed")

// Folder is where the files are kept: PARLEY_CACHE, or else "parley" in the user's cache.
func Folder() (string, error) {
	if folder := os.Getenv("PARLEY_CACHE"); folder != "" {
		return filepath.Abs(folder)
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("there is no cache folder (%w): set PARLEY_CACHE to one", err)
	}
	return filepath.Join(cache, "parley"), nil
}

// Path finds an installed file or folder, and makes a quick check of it. PARLEY_ONNXRUNTIME names a runtime of the user's own.
func Path(name string) (string, error) {
	if own := os.Getenv("PARLEY_ONNXRUNTIME"); name == Runtime && own != "" {
		return own, nil
	}
	for _, a := range catalog() {
		if a.name == name {
			return a.find()
		}
	}
	if name == Runtime {
		return "", fmt.Errorf("ONNX Runtime is %w, and `parley setup` has none for %s: "+
			"install version 1.24 or later and set PARLEY_ONNXRUNTIME to its library", ErrNotInstalled, platform)
	}
	return "", fmt.Errorf("there is no model named %q", name)
}

func (a asset) find() (string, error) {
	path, inBundle := a.bundled()
	if inBundle == nil {
		return path, nil
	}
	folder, err := Folder()
	if err != nil {
		return "", err
	}
	err = a.verify(folder, false)
	if errors.Is(err, ErrNotInstalled) && !errors.Is(inBundle, ErrNotInstalled) {
		return path, inBundle
	}
	return filepath.Join(folder, a.file), err
}

// verify checks an installed asset. A converted model is large, so its bytes are read only for a thorough check.
func (a asset) verify(folder string, thorough bool) error {
	path, command := filepath.Join(folder, a.file), "parley setup"
	if a.part == "" {
		command += " " + a.name
	}
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s is %w in %s: run `%s`", a.title, ErrNotInstalled, folder, command)
	}
	var err error
	if a.convert != nil {
		err = checkConverted(path, fmt.Sprint(a.source), thorough)
	} else {
		err = checkFile(path, cmp.Or(a.translatedChecksum, a.checksum))
	}
	if err != nil && !errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("%s is damaged or from another release: run `%s`", path, command)
	}
	return err
}

var errChecksum = errors.New("its checksum is not that of the makers' file")

func checkFile(path, want string) error {
	sum, err := checksumOf(path)
	if err == nil && sum != want {
		return fmt.Errorf("%s: %w", path, errChecksum)
	}
	return err
}

func checksumOf(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return hex.EncodeToString(hash.Sum(nil)), err
}

// Status is the state of one thing that `parley setup` installs.
type Status struct {
	Name, Title, Path string
	// Without says what the user lacks while there is a Problem.
	Without string
	Problem error
	// Fresh is true for what Install has just put there.
	Fresh bool
}

// Check gives the state of all that a plain `parley setup` installs. The runtime's is the error of loading it.
func Check(loading error) []Status {
	all := []Status{{Name: Runtime, Title: "ONNX Runtime", Without: "no model but Silero runs", Problem: loading}}
	for _, a := range models {
		if a.part != "" {
			path, err := Path(a.name)
			all = append(all, Status{Name: a.name, Title: a.title, Path: path, Without: a.without, Problem: err})
		}
	}
	return all
}
