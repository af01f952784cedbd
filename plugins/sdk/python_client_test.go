package sdk_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parley/parley/plugins/sdk/testenv"
)

func TestThePythonClients(t *testing.T) {
	if testing.Short() {
		t.Skip("runs hosts in real time")
	}
	for tests, needs := range map[string]string{"test_agent": "paho.mqtt", "test_pipecat": "pipecat"} {
		t.Run(tests, func(t *testing.T) {
			t.Parallel()
			command := exec.Command(testenv.Python(t, "grpc", "numpy", "paho.mqtt", needs), "-B", "-m", "unittest", tests)
			command.Dir, command.Env = "python/tests", append(os.Environ(), "PYTHONPATH=..", "PARLEY="+testenv.Parley(t))
			testenv.Run(t, command)
		})
	}
}

func TestThePythonSDKInstallsAsAWheel(t *testing.T) {
	if testing.Short() {
		t.Skip("installs packages")
	}
	t.Parallel()
	installed := testenv.PythonWithWheel(t)
	const check = "import importlib.resources, parley.agent; assert (importlib.resources.files('parley') / 'py.typed').is_file()"
	testenv.Run(t, exec.Command(installed, "-I", "-c", check))
	report := testenv.Succeed(t, "plugins", "test", "--", installed, "-I", filepath.Join(testenv.Root(), "examples/plugins/python-classifier/main.py"))
	if !strings.Contains(report, "ok    learns an easy task") {
		t.Error(report)
	}
}
