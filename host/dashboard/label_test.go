package dashboard_test

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/parley/parley/host/corpus"
	"github.com/parley/parley/host/internal/corpustest"
	"github.com/parley/parley/host/live/livetest"
	"github.com/parley/parley/plugins/sdk/testenv"
	"github.com/parley/parley/plugins/sdk/testenv/browser"
)

// serve runs parley label, and gives its page's address.
func serve(t testing.TB, recording string) (host *livetest.Host, address string) {
	host = livetest.Prepare(t, "", "label", recording, "--listen", "127.0.0.1:0").Launch()
	testenv.Eventually(t, "the page's address", func() bool {
		address = regexp.MustCompile(`http://[\d.]+:\d+`).FindString(host.Log.String())
		return address != ""
	})
	return host, address
}

func unlabelled(t testing.TB, spec corpustest.Spec) (folder, recording string) {
	folder = corpustest.Write(t, spec)
	recording = corpustest.Recording(folder, 0)
	if err := os.Remove(corpus.LabelsPath(recording)); err != nil {
		t.Fatal(err)
	}
	return folder, recording
}

// awaitLabels waits until the rows that say anything are, but for their times, these.
func awaitLabels(t *testing.T, recording string, want ...string) (all []corpus.Label) {
	t.Helper()
	testenv.Eventually(t, fmt.Sprintf("the labels %q", want), func() bool {
		all, _ = corpus.ReadLabels(corpus.LabelsPath(recording))
		var got []string
		for _, row := range all {
			if said := row.Speaker + "," + row.Addressee + "," + row.Kind; said != ",," {
				got = append(got, said)
			}
		}
		return slices.Equal(got, want)
	})
	return all
}

const (
	selected = `document.querySelector("#list [aria-current]")`
	store    = `(await import("./store.js")).store`
)

func TestOnlyWhatIsConfirmedIsSavedAndUndoTakesItBack(t *testing.T) {
	page := browser.Start(t)
	_, recording := unlabelled(t, corpustest.Spec{Groups: 1, Turns: 12, FarField: true})
	silence := exec.Command(testenv.Program(t, "ffmpeg"), "-f", "lavfi", "-i", "anullsrc=r=16000:cl=mono", "-t", "90", "-sample_fmt", "s16", corpus.AudioPath(recording))
	testenv.Run(t, silence)
	_, address := serve(t, recording)
	page.Open(address)
	page.Await(selected + ` && document.querySelector('#editor [data-key="2"]')`)
	page.Await(rows + `.map((row) => parseInt(row.lastChild.textContent)).every((certainty, i, all) => !i || all[i - 1] <= certainty)`)
	if _, err := os.Stat(corpus.LabelsPath(recording)); err == nil {
		t.Fatal("labels were saved before anything was confirmed")
	}

	page.Type("g")
	if all := awaitLabels(t, recording, ",group,"); len(all) != 1 {
		t.Errorf("one key wrote %v", all)
	}
	shows(page, "list-title", "· 0 of 12")
	shows(page, "notice", "Guesses by the built-in models")
	page.Type("2b")
	awaitLabels(t, recording, "ben,group,backchannel")
	page.Type("n")
	awaitLabels(t, recording, ",,noise")
	page.Type("uu")
	awaitLabels(t, recording, "ben,group,")

	playedThrough := fmt.Sprintf("!%[1]s.playing && %[1]s.playhead > %[1]s.items.get(%[1]s.selected).end + ", store)
	page.Type("z")
	page.Await(playedThrough + `0.5 && (await import("./player.js")).sound.duration > 89`)
	page.Click(rows+"[3]", 1)
	page.Await(selected + " == " + rows + "[3] && " + playedThrough + "0.2")
	takePictures(t, page, "label")
}

func TestLabellingByKeyboardChangesTheModel(t *testing.T) {
	page := browser.Start(t)
	folder, recording := unlabelled(t, corpustest.Spec{Groups: 3, Turns: 30})
	train := func() []byte {
		out := filepath.Join(t.TempDir(), "models")
		testenv.Succeed(t, "train", folder, "--out", out, "--classifier", "maxent")
		files, _ := filepath.Glob(filepath.Join(out, "maxent*target*"))
		if len(files) != 1 {
			t.Fatalf("the target models are %v", files)
		}
		model, _ := os.ReadFile(files[0])
		return model
	}
	before := train()
	_, address := serve(t, recording)
	page.Open(address)
	page.Await(selected)
	page.Type("a\rg\rx\r\r")
	page.Await(text("list-title") + `.includes("· 4 of")`)
	if labels, err := corpus.ReadLabels(corpus.LabelsPath(recording)); err != nil || len(labels) != 4 {
		t.Fatalf("%v, %v", labels, err)
	}
	if bytes.Equal(before, train()) {
		t.Error("the model is the same")
	}
}

func TestAnotherSiteCanNeitherReadNorChange(t *testing.T) {
	_, recording := unlabelled(t, corpustest.Spec{Groups: 1, Turns: 3})
	_, address := serve(t, recording)
	const edit = `{"utterance":"u1","addressee":"group"}`
	for _, headers := range [][]string{
		{"Origin", "http://site.example"}, {"Origin", "null"}, {"Origin", "http://127.0.0.1:1"},
		{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}, {"Host", "site.example"},
	} {
		read, change := status(t, "GET", address+"/api/state", "", headers...), status(t, "POST", address+"/api/label", edit, headers...)
		if read != http.StatusForbidden || change != http.StatusForbidden {
			t.Errorf("with %v: %d and %d", headers, read, change)
		}
	}
	if got := status(t, "POST", address+"/api/label", `{"utterance":"u1","addressee":"=1+1"}`); got != http.StatusConflict {
		t.Errorf("a formula as addressee: %d", got)
	}
	if _, err := os.Stat(corpus.LabelsPath(recording)); err == nil {
		t.Fatal("a refused request saved labels")
	}
	if got := status(t, "POST", address+"/api/label", edit, "Origin", address); got != http.StatusOK {
		t.Errorf("the page's own request: %d", got)
	}
}

// comingAndGoing is unattributed speech every 10 s. Zed is always there, and Amy and the phantom p7 come later.
func comingAndGoing(t *testing.T) (recording string) {
	s := new(corpustest.Script)
	s.Add(0, `"presence":{"person":"zed","present":true}`)
	s.Add(100, `"presence":{"person":"amy","present":true}`)
	s.Add(200, `"presence":{"person":"p7","present":true}`)
	s.Add(250, `"presence":{"person":"p7","present":false}`)
	for i := range 70 {
		start := float64(10*i + 1)
		s.Speak("", start, start+2)
		s.Add(start+2, `"words":{"start":%v,"text":%q}`, start, strings.Repeat("what is that ", 1+i%3*20))
	}
	recording = filepath.Join(t.TempDir(), "talk.jsonl")
	s.Save(t, recording)
	return recording
}

func button(key string) string {
	return fmt.Sprintf(`document.querySelector('#editor [data-key=%q]')`, key)
}

func TestTheLabellingPage(t *testing.T) {
	t.Parallel()
	page, recording := browser.Start(t), comingAndGoing(t)
	_, address := serve(t, recording)
	path := corpus.LabelsPath(recording)
	page.Resize(1366, 657)
	page.Open(address)
	page.Await(selected + " && " + button("3"))
	const inView = `((row, list) => row.top >= list.top - 1 && row.bottom <= list.bottom + 1)` +
		"(" + selected + `.getBoundingClientRect(), document.getElementById("list").getBoundingClientRect())`
	pick := func(utterance string) {
		page.Eval(row(utterance) + ".click()")
		page.Await(selected + " == " + row(utterance) + " && " + inView)
	}
	// The steps share a browser, and each starts from a file that an editor has just saved.
	step := func(name, labels, done string, run func()) {
		t.Log(name)
		testenv.Write(t, path, "start,end,speaker,addressee,kind,note\n"+labels)
		page.Await(fmt.Sprintf(`%s.saved.size == %s`, store, done))
		run()
	}
	file := func(want string) {
		t.Helper()
		testenv.Eventually(t, "the rows "+want, func() bool {
			text, _ := os.ReadFile(path)
			return string(text) == "start,end,speaker,addressee,kind,note\n"+want
		})
	}

	step("three rows are three labels", "1,3,Zed,agent,,a\n21,23,zed,group,,\n691,693,amy,zed,,\n", "3", func() {
		shows(page, "list-title", "· 3 of 70")
		shows(page, "problem", "has no sound")
	})
	step("keys and controls stay, and fit with an error", "", "0", func() {
		const layout = `[...document.querySelectorAll("#label-panel button")].map((b) => b.textContent + JSON.stringify(b.getBoundingClientRect()))`
		pick("u1")
		before := page.Eval(layout)
		page.Type("1q")
		shows(page, "problem", "zed is the speaker")
		page.Await(`document.getElementById("label-panel").getBoundingClientRect().bottom <= innerHeight && scrollY == 0 && ` + inView)
		withError := page.Eval(layout)
		if *pictures != "" {
			page.Picture(filepath.Join(*pictures, "label-small.png"))
		}
		pick("u23")
		page.Type("1w")
		file("1,3,zed,,,\n221,223,zed,amy,,\n")
		if withError != before || page.Eval(layout) != before {
			t.Errorf("the controls moved from %s", before)
		}
	})
	step("a double click confirms one guess", "", "0", func() {
		pick("u5")
		page.Click(button("enter"), 2)
		page.Type("x") // Keys take effect in turn, so this comes after both clicks.
		page.Await(store + ".saved.size == 2")
		if labels, _ := corpus.ReadLabels(path); !slices.ContainsFunc(labels, func(l corpus.Label) bool { return l.Speaker+l.Kind == "" }) {
			t.Errorf("the second click saved a guess: %v", labels)
		}
	})
	step("n covers all of an utterance's rows", "1,2,zed,agent,,a\n2,3,amy,zed,,b\n", "1", func() {
		pick("u1")
		page.Type("n")
		file("1,2,,,noise,a\n2,3,,,noise,b\n")
	})
	step("Enter and undo spare another tab's edit", "", "0", func() {
		pick("u2")
		page.Type("1")
		file("11,13,zed,,,\n")
		status(t, "POST", address+"/api/label", `{"tab":"another","utterance":"u2","addressee":"amy"}`)
		page.Type("\ruu")
		file("11,13,,amy,,\n")
	})
	step("the list scrolls, and shows the selection", "", "0", func() {
		page.Eval(rows + "[68].click()")
		page.Eval(button("arrowdown") + ".click()")
		page.Await(selected + " == " + rows + "[69] && " + inView)
	})
	step("people are added, renamed and merged", "1,3,zed,amy,,\n211,213,p7,agent,,\n221,223,p7,amy,,\n", "3", func() {
		rename := func(from, to, action string) {
			page.Eval(fmt.Sprintf(`document.getElementById("person").value = %q`, from))
			page.Click(`document.getElementById("name")`, 1)
			page.Type(to)
			shows(page, "rename", action)
			page.Type("\r")
			page.Await(`!document.getElementById("name").value`)
		}
		rename("zed", "Zoe", "Rename")
		rename("p7", "amy", "Merge")
		rename("", "cy", "Add")
		file("1,3,Zoe,amy,,\n211,213,amy,agent,,\n221,223,amy,,,\n")
		page.Await(button("1") + `.dataset.name == "Zoe" && !` + button("3") + " && " + button("4") + `.dataset.name == "cy"`)
		if people, err := corpus.ReadPeople(corpus.PeoplePath(recording)); fmt.Sprint(people) != "[{zed Zoe} {amy amy} {p7 amy} {cy cy}]" {
			t.Errorf("%v, %v", people, err)
		}
		page.Type("uu")
		file("1,3,Zoe,amy,,\n211,213,p7,agent,,\n221,223,p7,amy,,\n")
		page.Await(button("3") + `?.dataset.name == "p7" && !` + button("4"))
	})
	testenv.Write(t, path, "start,end,speaker,addressee,kind\nsoon,2,,,\n")
	shows(page, "problem", "talk.labels.csv:2")
}

// BenchmarkLabel times simulated far-field recordings, from the start of parley label.
func BenchmarkLabel(b *testing.B) {
	for _, length := range []string{"12m", "2h"} {
		b.Run(length, func(b *testing.B) { timeLabelling(b, length) })
	}
}

func timeLabelling(b *testing.B, length string) {
	folder, page := b.TempDir(), browser.Start(b)
	testenv.Succeed(b, "simulate", "--out", folder, "--sessions", "1", "--length", length, "--sensing", "far-field")
	recordings, _ := filepath.Glob(filepath.Join(folder, "*", "*.jsonl*"))
	for b.Loop() {
		start := time.Now()
		host, address := serve(b, recordings[0])
		page.Open(address)
		page.Await(rows + ".length > 0")
		b.ReportMetric(time.Since(start).Seconds(), "s-to-first-view")
		page.Await(store + ".recording.read")
		b.ReportMetric(time.Since(start).Seconds(), "s-to-whole-timeline")
		page.Await(store + ".recording.judged")
		b.ReportMetric(time.Since(start).Seconds(), "s-to-all-guesses")
		fps, _ := strconv.ParseFloat(page.Eval(`await (async () => {
			const scrub = document.getElementById("scrub"), start = performance.now();
			for (let i = 0; i < 200; i++) {
				scrub.value = scrub.max * i / 200;
				scrub.oninput();
				await new Promise(requestAnimationFrame);
			}
			return 200000 / (performance.now() - start);
		})()`), 64)
		b.ReportMetric(fps, "frames/s-scrubbing")
		_ = host.Stop()
	}
}
