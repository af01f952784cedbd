package study_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parley/parley/contracts/testenv"
	"github.com/parley/parley/host/study"
)

// attempt runs the built binary.
func attempt(t testing.TB, args ...string) (stdout, stderr string, err error) {
	t.Helper()
	var out, log bytes.Buffer
	command := exec.CommandContext(t.Context(), testenv.Parley(t), args...)
	command.Stdout, command.Stderr = &out, &log
	err = command.Run()
	return out.String(), log.String(), err
}

func parley(t testing.TB, args ...string) string {
	t.Helper()
	return testenv.Run(t, exec.CommandContext(t.Context(), testenv.Parley(t), args...))
}

func refused(t *testing.T, want string, args ...string) {
	t.Helper()
	if _, stderr, err := attempt(t, args...); err == nil || !strings.Contains(stderr, want) || strings.Contains(stderr, "panic") {
		t.Errorf("parley %s: got %v, want an error with %q:\n%s", strings.Join(args, " "), err, want, stderr)
	}
}

// scores are eval's rows by "task/model".
type scores map[string]*study.Row

func eval(t testing.TB, args ...string) scores {
	t.Helper()
	rows := scores{}
	for line := range strings.Lines(parley(t, append([]string{"eval", "--json"}, args...)...)) {
		row := new(study.Row)
		if err := json.Unmarshal([]byte(line), row); err != nil {
			t.Fatal(err)
		}
		rows[row.Task+"/"+row.Model] = row
	}
	return rows
}

func (s scores) row(t testing.TB, key string) *study.Row {
	t.Helper()
	if s[key] == nil {
		t.Fatalf("no row for %s among %v", key, s)
	}
	return s[key]
}

func train(t testing.TB, corpus string, args ...string) (models string) {
	t.Helper()
	models = filepath.Join(t.TempDir(), "models")
	parley(t, append([]string{"train", corpus, "--out", models}, args...)...)
	return models
}

func read(t testing.TB, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
