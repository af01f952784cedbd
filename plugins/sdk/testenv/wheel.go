package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

// PythonWithWheel builds the Python SDK's wheel, installs it into an empty environment, and returns that one's interpreter.
// Further arguments go to pip install.
func PythonWithWheel(t testing.TB, arguments ...string) string {
	t.Helper()
	python, folder := Python(t, "grpc", "pip", "setuptools", "ensurepip"), t.TempDir()
	source, clean := filepath.Join(folder, "source"), filepath.Join(folder, "clean")
	if err := os.CopyFS(source, os.DirFS(filepath.Join(Root(), "plugins/sdk/python"))); err != nil { // A build leaves files beside its source.
		t.Fatal(err)
	}
	Run(t, exec.Command(python, "-m", "pip", "wheel", "--no-deps", "--no-build-isolation", "--wheel-dir", folder, source))
	wheels, _ := filepath.Glob(filepath.Join(folder, "parley_sdk-*-py3-none-any.whl"))
	if len(wheels) != 1 {
		t.Fatalf("built %q", wheels)
	}
	Run(t, exec.Command(python, "-m", "venv", "--without-pip", clean))
	installed := filepath.Join(clean, "bin", "python")
	install := slices.Concat([]string{"-m", "pip", "--python", installed, "install", "--no-compile", "--retries=1"}, wheels, arguments)
	if output, err := exec.Command(python, install...).CombinedOutput(); err != nil {
		Missing(t, "a package index with the wheel's dependencies: "+string(output))
	}
	return installed
}
