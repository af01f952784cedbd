// Package sensors_test runs the real sensors together, through a real host, as a robot would.
package sensors_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	mqtt "github.com/eclipse/paho.mqtt.golang"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/contracts/testenv"
	"github.com/parley/parley/plugins/neural"
	"github.com/parley/parley/plugins/sensors/internal/audio/audiotest"
	"github.com/parley/parley/plugins/sensors/internal/onnx/onnxtest"
)

// The array is turned a quarter of the way round, and its mount says so.
const config = `
room: lab
mqtt: {listen: "127.0.0.1:0"}
log: {format: json}
sensors:
  - {name: mics, plugin: micarray, mount: {yaw: 90}, options: {server: %q, device: array.monitor, preset: respeaker-hat4}}
  - {name: camera, plugin: camera, options: {input: %q, fov: 70, fps: 8}}
  - {name: words, plugin: asr, options: {grammar: quiz.gram}}
`

var turnedMics = [][]float64{{0, -0.0405}, {-0.0405, 0}, {0, 0.0405}, {0.0405, 0}}

const grammar = `#JSGF V1.0;
grammar quiz;
public <say> = what is (that | this) animal | give (me | us) a hint | i think it is a (monkey | zebra | giraffe) | next question please;
`

// The two people, in the order in which they come into the picture.
const left, right = 0, 1

var seats = [...]struct {
	voice   string
	azimuth float64
}{left: {"en-us", 22}, right: {"en-us+m3", -22}}

func TestSpeechAndFacesReachMQTTWithTheRightSpeakersAndWords(t *testing.T) {
	if testing.Short() {
		t.Skip("plays a conversation in real time")
	}
	testenv.Program(t, "pocketsphinx_continuous")
	onnxtest.Open(t, neural.FaceMesh)
	pulse := audiotest.StartPulse(t)
	unplug := pulse.Plug("array", 4)
	room := startHost(t, pulse)
	room.await("all is well and two people are seen", func() bool { return room.well("mics", "camera", "words") && len(room.people) == 2 })

	converse := func(seat int, text string) {
		t.Helper()
		sound := render(t, seat, text)
		// On a busy machine the words can come after the final judgement. The person then says it again.
		for range 5 {
			room.await("the earlier judgements are cleared", func() bool { room.finals = nil; return true })
			pulse.Play("array", sound)
			var final *contracts.Judgement
			var speaker string
			room.await("the utterance is judged", func() bool {
				if len(room.finals) > 0 {
					final, speaker = room.finals[0], room.people[seat]
				}
				return final != nil
			})
			if t.Logf("%s said %q", final.Speaker, final.Text); final.Text == "" {
				continue
			}
			if final.Text != text || final.Speaker != speaker {
				t.Errorf("got %v, want %s to say %q", final, speaker, text)
			}
			return
		}
		t.Errorf("%q never got its words", text)
	}
	converse(right, "what is that animal")
	converse(left, "give me a hint")
	converse(right, "i think it is a zebra")

	unplug()
	room.await("the status says what to do, and the others run on", func() bool {
		return strings.Contains(room.health["mics"].Problem, "plug it in") && !room.well("mics") && room.well("camera", "words")
	})
	pulse.Plug("array", 4)
	room.await("the array is back", func() bool { return room.well("mics") })
	converse(left, "next question please")
}

// render gives a file of what the array hears when the person in a seat speaks.
func render(t *testing.T, seat int, text string) string {
	speech := slices.Concat(audiotest.Silence(0.4), audiotest.Say(t, seats[seat].voice, text))
	talker := map[string]any{"file": audiotest.Write(t, speech), "azimuth": seats[seat].azimuth}
	scene, _ := json.Marshal(map[string]any{"mics": turnedMics, "talkers": []any{talker}})
	path := filepath.Join(t.TempDir(), "room.wav")
	run(t, testenv.Python(t, "pyroomacoustics"), "testdata/room.py", string(scene), path)
	return path
}

// film gives a video in which a face sits 22° to the left, and after 3 s another 22° to the right.
// The face is NASA's public-domain portrait of Eileen Collins, which scikit-image ships.
func film(t *testing.T) string {
	const portrait = "/usr/lib/python3/dist-packages/skimage/data/astronaut.png"
	if _, err := os.Stat(portrait); err != nil {
		testenv.Missing(t, "python3-skimage")
	}
	path := filepath.Join(t.TempDir(), "faces.mkv")
	run(t, testenv.Program(t, "ffmpeg"), "-v", "error", "-f", "lavfi", "-i", "color=gray:s=640x480:r=1/3:d=300", "-i", portrait,
		"-filter_complex", "[1]crop=160:210:145:0,split[a][b];[0][a]overlay=55:120[one];[one][b]overlay=425:120:enable='gte(t,3)'",
		"-c:v", "libx264", "-preset", "ultrafast", "-crf", "18", path)
	return path
}

func run(t *testing.T, program string, arguments ...string) {
	t.Helper()
	if output, err := exec.Command(program, arguments...).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", program, err, output)
	}
}

// room is what a subscriber has learned.
type room struct {
	t  *testing.T
	mu sync.Mutex
	// people are all who have been seen, in order.
	people []string
	health map[string]*contracts.PluginHealth
	finals []*contracts.Judgement
	log    string
}

// Write takes the host's log.
func (r *room) Write(text []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.log += string(text)
	return r.t.Output().Write(text)
}

func (r *room) await(what string, holds func() bool) {
	r.t.Helper()
	audiotest.Eventually(r.t, what, func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		return holds()
	})
}

func (r *room) well(sensors ...string) bool {
	return !slices.ContainsFunc(sensors, func(name string) bool { return r.health[name].GetState() != contracts.StateOK })
}

func (r *room) receive(_ mqtt.Client, message mqtt.Message) {
	r.mu.Lock()
	defer r.mu.Unlock()
	is := func(topic string, into proto.Message) bool {
		return message.Topic() == topic && protojson.Unmarshal(message.Payload(), into) == nil
	}
	status, people, event := &contracts.Status{}, &contracts.People{}, &contracts.Event{}
	switch {
	case is(contracts.StatusTopic("lab"), status):
		for _, plugin := range status.Plugins {
			r.health[plugin.Name] = plugin
		}
	case is(contracts.PeopleTopic("lab"), people):
		for _, person := range people.People {
			if !slices.Contains(r.people, person.Id) {
				r.people = append(r.people, person.Id)
			}
		}
	case is(contracts.UtteranceTopic("lab"), event) && event.Utterance.Final:
		r.finals = append(r.finals, event.Utterance)
	}
}

func startHost(t *testing.T, pulse *audiotest.Pulse) *room {
	r := &room{t: t, health: map[string]*contracts.PluginHealth{}}
	host := exec.Command(testenv.Parley(t), "run", "-c", "parley.yaml")
	host.Dir, host.Stderr = t.TempDir(), r
	for name, text := range map[string]string{"parley.yaml": fmt.Sprintf(config, pulse.Server, film(t)), "quiz.gram": grammar} {
		if err := os.WriteFile(filepath.Join(host.Dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := host.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = host.Process.Signal(os.Interrupt)
		defer time.AfterFunc(time.Minute, func() { _ = host.Process.Kill() }).Stop()
		if err := host.Wait(); err != nil {
			t.Errorf("the host ended with %v", err)
		}
	})

	var broker []string
	r.await("the broker listens", func() bool {
		broker = regexp.MustCompile(`"the MQTT broker is listening".*"address":"([^"]+)"`).FindStringSubmatch(r.log)
		return broker != nil
	})
	client := mqtt.NewClient(mqtt.NewClientOptions().AddBroker("tcp://" + broker[1]).SetClientID("test"))
	succeeds := func(token mqtt.Token) bool { return token.WaitTimeout(time.Minute) && token.Error() == nil }
	if !succeeds(client.Connect()) || !succeeds(client.Subscribe("parley/lab/+", 1, r.receive)) {
		t.Fatal("the broker refuses the subscriber")
	}
	t.Cleanup(func() { client.Disconnect(0) })
	return r
}
