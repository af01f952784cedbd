package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/parley/parley/bus/mqtt"
	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/live/livetest"
	"github.com/parley/parley/plugins/sdk/testenv"
)

const (
	first, second = "en_US-john-medium", "en_GB-cori-high"

	shortAnswer = "It will be sunny and warm."
	longAnswer  = "Heavy rain is expected from the early morning until well into the afternoon, with a cold wind from the north. " +
		"Later the clouds will break up over the hills and along the coast. The night will be clear and frosty. That is all."
)

// script is what two people say, in order.
var script = [][2]string{
	{first, "I ran into your sister at the market yesterday, she looked really well."},
	{second, "Oh yeah, she just got back from her trip, I think they had a great time."},
	{first, "What's the weather going to be like tomorrow?"},
	{first, "And what about Sunday?"},
	{second, "Stop. Be quiet, please."},
}

// languageModel is an OpenAI-compatible server that keeps the conversations that it is sent.
type languageModel struct {
	sync.Mutex
	asked [][]string
}

func (m *languageModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request struct{ Messages []struct{ Content string } }
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	var lines []string
	for _, message := range request.Messages[1:] {
		lines = append(lines, strings.ToLower(message.Content))
	}
	m.Lock()
	m.asked = append(m.asked, lines)
	m.Unlock()
	answer := shortAnswer
	if len(lines) > 1 {
		answer = longAnswer
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for word := range strings.SplitAfterSeq(answer, " ") {
		fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":{\"content\":%q}}]}\n\n", word)
	}
	fmt.Fprint(w, "data: [DONE]\n\n")
}

// record has Piper speak the script, the same way each time, and returns the files.
func record(t *testing.T, python string) (files []string) {
	const program = `
import functools, pathlib, sys, voice
named = functools.cache(lambda name: voice.Voice(name, "--noise-scale=0", "--noise-w-scale=0"))
for name, text, path in zip(*[iter(sys.argv[1:])] * 3): pathlib.Path(path).write_bytes(named(name).wav(text))`
	args, folder := []string{"-B", "-c", program}, t.TempDir()
	for i, line := range script {
		files = append(files, filepath.Join(folder, fmt.Sprint(i, ".wav")))
		args = append(args, line[0], line[1], files[i])
	}
	testenv.Run(t, exec.Command(python, args...))
	return files
}

func TestAConversation(t *testing.T) {
	if testing.Short() {
		t.Skip("runs in real time")
	}
	python := testenv.PythonWithWheel(t, "-r", "requirements.txt")
	testenv.Parley(t) // So that the build does not count against a wait.
	lines := record(t, python)

	// The microphone hears the people, and the loudspeaker too.
	pulse := testenv.StartPulse(t)
	pulse.Plug("room", 1)
	pulse.Plug("speaker", 1)
	pulse.Microphone("microphone", "room")
	pulse.Use("speaker")
	pulse.Echo("speaker", "room")

	model := &languageModel{}
	server := httptest.NewServer(model)
	defer server.Close()
	broker := testenv.FreeAddress(t)
	for name, value := range map[string]string{
		"PULSE_SERVER": pulse.Server, "PARLEY_PYTHON": python, "PYTHONPATH": "", "PARLEY_MQTT_LISTEN": broker,
		"OPENAI_BASE_URL": server.URL, "OPENAI_API_KEY": "", "ASSISTANT_MODEL": "any",
	} {
		t.Setenv(name, value)
	}
	var output testenv.Output
	var running sync.WaitGroup
	ctx, cancel := context.WithCancel(t.Context())
	running.Go(func() {
		if err := launch(ctx, &output); ctx.Err() == nil {
			t.Errorf("it ended with %v", err)
		}
	})
	defer func() { cancel(); running.Wait(); t.Log(output.String()) }()

	testenv.Eventually(t, "the assistant joins", func() bool { return strings.Contains(output.String(), "has joined") })
	room := livetest.Connect(t, mqtt.Broker{URL: "tcp://" + broker})
	defer func() {
		for _, judged := range room.Finals("desk") {
			t.Logf("%q to %v", judged.Text, judged.PAddressee)
		}
	}()
	room.AwaitPlugin("desk", "mic", "ok")
	room.AwaitPlugin("desk", "words", "ok")
	var reports testenv.Output
	listener := mqtt.Connect(mqtt.Broker{URL: "tcp://" + broker}, mqtt.Options{
		Filters:   []string{contracts.ObserveTopic("desk")},
		OnMessage: func(_ string, payload []byte) { fmt.Fprintln(&reports, string(payload)) },
	})
	defer listener.Close()
	reported := func(what string, times int) {
		t.Helper()
		testenv.Eventually(t, "the assistant reports "+what, func() bool {
			_, sinceFirstAnswer, _ := strings.Cut(reports.String(), `"speaking": true`)
			return strings.Count(sinceFirstAnswer, what) >= times
		})
	}
	heard := func(word string) {
		t.Helper()
		testenv.Eventually(t, "a judgement of "+word, func() bool {
			return slices.ContainsFunc(room.Finals("desk"), func(j *contracts.Judgement) bool { return strings.Contains(strings.ToLower(j.Text), word) })
		})
	}
	const lull = 3 * time.Second

	pulse.Play("room", lines[0])
	pulse.Play("room", lines[1])
	heard("great time")
	time.Sleep(lull)

	pulse.Play("room", lines[2])
	reported(`"speaking": false`, 1)
	time.Sleep(time.Second)
	pulse.Play("room", lines[3])
	reported("Heavy rain", 1)
	time.Sleep(2 * time.Second)
	pulse.Play("room", lines[4])
	testenv.Eventually(t, "a stop", func() bool { return strings.Contains(output.String(), "reason='stop'") })
	reported(`"speaking": false`, 2)
	time.Sleep(lull)

	if strings.Contains(reports.String(), "That is all") {
		t.Error("the assistant finished its answer after the stop")
	}
	model.Lock()
	defer model.Unlock()
	if len(model.asked) != 2 || len(model.asked[1]) != 3 {
		t.Fatalf("the model should be asked the question, and then the follow-up with what came before: %q", model.asked)
	}
	for i, want := range []string{"weather", strings.ToLower(shortAnswer), "sunday"} {
		if line := model.asked[1][i]; !strings.Contains(line, want) || strings.Contains(line, "sister") || strings.Contains(line, "trip") {
			t.Errorf("line %d of the conversation is %q; want %q, and none of the chat", i, line, want)
		}
	}
}

func TestTheUsersPartIsShort(t *testing.T) {
	source, err := os.ReadFile("assistant.py")
	if lines := strings.Count(string(source), "\n"); err != nil || lines >= 25 {
		t.Errorf("assistant.py has %d lines (%v), and the manual promises under 25", lines, err)
	}
}
