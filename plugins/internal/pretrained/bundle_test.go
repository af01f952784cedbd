package pretrained

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parley/parley/plugins/sdk/testenv"
)

func TestABundledFileIsUsedUntilItIsDamaged(t *testing.T) {
	cache := t.TempDir()
	t.Setenv("PARLEY_CACHE", cache)
	t.Setenv("PATH", t.TempDir())
	binary, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	folder := filepath.Join(filepath.Dir(binary), bundleFolder)
	if err := os.MkdirAll(folder, 0o755); err != nil {
		t.Fatal(err)
	}
	bundled := testenv.Write(t, filepath.Join(folder, toy.file), "MODEL")
	t.Cleanup(func() { _, _ = os.Remove(bundled), os.Remove(folder) })
	expect := func(from, want string) {
		t.Helper()
		status := install(t, Request{From: from}, toy)[0]
		found, err := toy.find()
		wanted, _ := os.Stat(want)
		if got, _ := os.Stat(found); err != nil || status.Problem != nil || status.Path != found || !os.SameFile(got, wanted) {
			t.Fatalf("setup gives %+v, and a plugin finds %s, %v; want %s", status, found, err, want)
		}
	}
	expect("", bundled)
	testenv.Write(t, bundled, "MOD")
	if _, err := toy.find(); err == nil || !strings.Contains(err.Error(), toy.file+" is damaged") {
		t.Errorf("with only a damaged copy, a plugin is told: %v", err)
	}
	expect(pack(t, toy.member, "..model.."), filepath.Join(cache, toy.file))
}
