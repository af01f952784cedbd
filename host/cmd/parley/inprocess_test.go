package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/classify"
	"github.com/parley/parley/host/config"
	"github.com/parley/parley/host/models"
	"github.com/parley/parley/host/supervisor"
	"github.com/parley/parley/plugins/sdk/testenv"
)

const bothListed = "classifiers: [{plugin: streamforest}, {plugin: text}]\n"

func TestOnlyUnlistedClassifiersWithBuiltInModelsRunInTheHost(t *testing.T) {
	t.Setenv("PARLEY_CACHE", t.TempDir())
	supervisor.UseBinary(testenv.Parley(t))
	for _, run := range []struct {
		config             string
		builtIn, inProcess bool
	}{{"", true, true}, {bothListed, true, false}, {"", false, false}} {
		set := must(models.Open(""))
		set.BuiltIn = run.builtIn
		running := must(classify.Start(t.Context(), must(config.Parse([]byte(run.config), "", builtins)), set))
		for _, plugin := range running.Plugins {
			if health := plugin.Health(); (health.Pid == 0) != run.inProcess || health.State != contracts.StateOK {
				t.Errorf("for %+v, got %v", run, health)
			}
		}
		running.Close()
	}
}

func TestClassifiersAnswerInTheHostAsInTheirOwnProcesses(t *testing.T) {
	t.Setenv("PARLEY_CACHE", t.TempDir())
	folder := t.TempDir()
	listed := filepath.Join(t.TempDir(), "listed.yaml")
	testenv.Write(t, listed, bothListed)
	testenv.Succeed(t, "simulate", "--out", folder, "--sessions", "1", "--length", "30s")
	recording := must(filepath.Glob(filepath.Join(folder, "*", "*.jsonl.gz")))[0]
	inside, outside := testenv.Succeed(t, "replay", recording), testenv.Succeed(t, "replay", recording, "-c", listed)
	if inside != outside || !strings.Contains(inside, `"judged_by":["streamforest","text"]`) {
		t.Errorf("got\n%.500s\nand from their processes\n%.500s", inside, outside)
	}
}
