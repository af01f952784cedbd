package eval_test

import (
	"encoding/json"
	"fmt"
	"math"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/parley/parley/host/eval"
	"github.com/parley/parley/host/internal/corpustest"
	"github.com/parley/parley/plugins/sdk/testenv"
)

// fromPredictions scores each model's rows of a predictions file, and the difference between the first two.
const fromPredictions = `
import csv, json, sys
import numpy as np
from scipy import stats
from sklearn import metrics
rows = [r for r in csv.DictReader(open(sys.argv[1])) if r["task"] == "target" and r["stage"] == "final"]
classes, out, losses = sys.argv[2].split(","), {}, {}
for model in dict.fromkeys(r["model"] for r in rows):
    own = [r for r in rows if r["model"] == model]
    p, y = np.array([[float(r["p_" + c]) for c in classes] for r in own]), np.array([classes.index(r["truth"]) for r in own])
    guess, fold, group = p.argmax(1), np.array([r["fold"] for r in own]), np.array([r["group"] for r in own])
    losses[model] = ((p - np.eye(len(classes))[y]) ** 2).sum(1)
    out[model] = [len(classes) * metrics.mean_squared_error(np.eye(len(classes))[y], p), metrics.zero_one_loss(y, guess),
        *metrics.f1_score(y, guess, labels=range(len(classes)), average=None)]
    if len(classes) == 2:
        precision, recall, _ = metrics.precision_recall_curve(y == 0, p[:, 0])
        folds = [metrics.average_precision_score(y[fold == f] == 0, p[fold == f, 0]) for f in set(fold) if len(set(y[fold == f])) == 2]
        out[model] += [(2 * precision * recall / np.maximum(precision + recall, 1e-12)).max(), metrics.average_precision_score(y == 0, p[:, 0]),
            np.mean(folds), *metrics.recall_score(y, guess, average=None)]
out["chance"] = [metrics.average_precision_score(y == 0, np.zeros(len(y)))]
first, second = list(losses.values())[:2]
n, difference = len(set(group)), second - first
without = [difference[group != g].mean() for g in set(group)]
out["difference"] = [difference.mean(), *stats.t.interval(0.95, n - 1, difference.mean(), np.sqrt((n - 1) * np.var(without)))]
json.dump(out, sys.stdout, default=float)
`

func scikitLearn(t *testing.T, script string, args ...string) (figures map[string][]float64) {
	output := testenv.Run(t, exec.Command(testenv.Python(t, "sklearn"), append([]string{"-W", "ignore", "-c", script}, args...)...))
	if err := json.Unmarshal([]byte(output), &figures); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return figures
}

func same(t *testing.T, what string, want []float64, got ...float64) {
	t.Helper()
	if !floats.EqualApprox(got, want, 1e-4) {
		t.Errorf("%s: got %.4f, and scikit-learn %.4f", what, got, want)
	}
}

func TestTheProtocolsAndComparisonsAgreeWithScikitLearn(t *testing.T) {
	t.Parallel()
	testenv.Python(t, "sklearn")
	dir := corpustest.Write(t, corpustest.Spec{Groups: 4, Turns: 15})
	for _, run := range []struct{ flags, first, second string }{
		{"--protocol hajishirzi2012", "svm-basic", "svm-group"},
		{"--task target --classifier maxent --classifier svm --fusion=false", "maxent", "svm"},
	} {
		file := filepath.Join(t.TempDir(), "p.csv")
		rows := evaluate(t, append(strings.Fields(run.flags), dir, "--predictions", file, "--compare", run.first)...)
		second := rows.row(t, "target/"+run.second)
		want := scikitLearn(t, fromPredictions, file, strings.Join(second.Classes, ","))
		for key, row := range rows {
			got := []float64{row.L2, row.Error}
			for _, class := range row.Classes {
				got = append(got, row.F1[class])
			}
			if row.Detection != nil {
				got = append(got, row.MaxF1, row.PRAUC, *row.FoldPRAUC, row.TPR, row.TNR)
			}
			if row.Model == "majority" {
				same(t, key, want["chance"], row.PRAUC)
			} else {
				same(t, key, want[row.Model], got...)
			}
		}
		same(t, "the difference", want["difference"], second.Compared.L2, second.Compared.L2Interval[0], second.Compared.L2Interval[1])
	}
}

func TestStoredModelsAreComparedCaseByCaseInAReportThatSaysHowItWasMade(t *testing.T) {
	t.Parallel()
	dir := corpustest.Write(t, corpustest.Spec{Groups: 3, Turns: 30})
	page, settings := filepath.Join(t.TempDir(), "r.html"), testenv.File(t, "lab.yaml", "pause: 0.6s\n")
	args := []string{dir, "--task", "target", "--models", train(t, dir, "--classifier", "maxent"), "--compare", "builtin", "--seed", "7", "-c", settings}
	rows := evaluate(t, append(args, "--report", page)...)
	own, baseline := rows.row(t, "target/fusion"), rows.row(t, "target/baseline")
	alone := evaluate(t, dir, "--task", "target", "--models", "builtin", "-c", settings).row(t, "target/fusion")
	if c := own.Compared; c.With != "baseline" || c.Cases != own.Cases || math.Abs(c.L2-(own.L2-alone.L2)) > 1e-9 || baseline.L2 != alone.L2 {
		t.Errorf("got %+v for L2 %f against %f", c, own.L2, alone.L2)
	}
	constant := 1.0
	for _, guesses := range own.Confusion {
		constant -= math.Pow(float64(guesses[0]+guesses[1]+guesses[2])/float64(own.Cases), 2)
	}
	if math.Abs(alone.Majority.L2-constant) > 1e-9 {
		t.Errorf("the majority has L2 %f, and this corpus's own shares give %f", alone.Majority.L2, constant)
	}
	text, object := testenv.Succeed(t, append([]string{"eval"}, args...)...), testenv.Succeed(t, append([]string{"eval", "--json"}, args...)...)
	for _, want := range []string{" *", "squared error", "seed 7", "--task=target", "lab.yaml", "600ms", "SHA-256"} {
		if !strings.Contains(text, want) || !strings.Contains(read(t, page), want) || strings.Contains(text, settings) {
			t.Errorf("a report lacks %q, or has a path:\n%s", want, text)
		}
	}
	if !strings.Contains(object, `"seed":7`) || !strings.Contains(object, `"data_sha256":"`) {
		t.Errorf("the JSON lacks its provenance: %s", object)
	}
}

func TestAgreementIsCohensKappa(t *testing.T) {
	t.Parallel()
	first, second := strings.Fields("agent agent group ben agent group ben ben agent"), strings.Fields("agent group group ben Agent agent ben group agent")
	texts := [2]string{"start,end,speaker,addressee,kind\n200,201,ana,agent,\n", "Start;End;Speaker;Addressee;Kind\n"}
	for i := range first {
		texts[0] += fmt.Sprintf("%d,%d,ana,%s,\n", 10*i, 10*i+2, first[i])
		texts[1] += fmt.Sprintf("%d,2;%d,1;ana;%s;turn\n", 10*i, 10*i+2, second[i])
	}
	lines := strings.Split(testenv.Succeed(t, "eval", "agreement", "--json", testenv.File(t, "a.csv", texts[0]), testenv.File(t, "b.csv", texts[1])), "\n")
	var speaker, addressee eval.Agreement
	if len(lines) != 3 || json.Unmarshal([]byte(lines[0]), &speaker) != nil || json.Unmarshal([]byte(lines[1]), &addressee) != nil {
		t.Fatalf("got %q", lines)
	}
	if speaker.Share != 1 || speaker.Kappa != nil || addressee.Rows != 9 || addressee.Unpaired != [2]int{1, 0} {
		t.Errorf("got %+v and %+v", speaker, addressee)
	}
	const script = `import json, sys; from sklearn import metrics; a, b = (v.lower().split(",") for v in sys.argv[1:])
json.dump({"both": [metrics.accuracy_score(a, b), metrics.cohen_kappa_score(a, b)]}, sys.stdout)`
	same(t, "agreement and kappa", scikitLearn(t, script, strings.Join(first, ","), strings.Join(second, ","))["both"], addressee.Share, *addressee.Kappa)
}
