package config

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"

	"github.com/parley/parley/plugins/sdk"
)

type earOptions struct {
	Input  string            `option:"input,required,path"`
	Hold   time.Duration     `option:"hold" default:"1s"`
	Topics map[string]string `option:"topics"`
}

var builtins = []sdk.Plugin{
	sdk.NewSensor("ear", "", func(o earOptions) (sdk.Sensor, error) {
		if o.Hold > time.Hour {
			return nil, errors.New("hold is too long")
		}
		return nil, nil
	}),
	sdk.NewClassifier("tree", "", func(struct{}) (sdk.Classifier, error) { return nil, nil }),
}

const lab = `# A comment.
room: lab
agents:
  - {id: Zoë, names: [Pepper]}
sensors:
  - name: mics
    plugin: ear
    mount: {z: 0.1, yaw: 90}
    options: {input: take1.wav, topics: {Robot/Head.Yaw: Gaze}}
classifiers:
  - {plugin: tree}
  - {command: [python3, -u, mine.py], shadow: true, options: {Depth: 3}}
models: ./models
mqtt: {listen: "127.0.0.1:1884"}
`

func parse(text string) (*Config, error) {
	return Parse([]byte(text), "/etc/parley/lab.yaml", builtins)
}

func mustParse(t *testing.T, text string) *Config {
	t.Helper()
	config, err := parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return config
}

var ignoreOrigins = cmpopts.IgnoreUnexported(Sensor{}, Classifier{})

func TestAConfigIsReadWithItsDefaults(t *testing.T) {
	got := mustParse(t, lab)
	want, err := Load("", nil)
	if err != nil || want.Pause != 500*time.Millisecond || want.Clock != ClockLive || want.MQTT.Outbox == 0 {
		t.Fatalf("the defaults are %+v, %v", want, err)
	}
	want.Room, want.Agents, want.Models, want.MQTT.Listen = "lab", got.Agents, "/etc/parley/models", "127.0.0.1:1884"
	want.Sensors = []Sensor{{Name: "mics", Plugin: "ear", Mount: Mount{Z: 0.1, Yaw: 90}, Options: map[string]any{
		"input": "/etc/parley/take1.wav", "topics": map[string]any{"Robot/Head.Yaw": "Gaze"},
	}}}
	want.Classifiers = []Classifier{
		{Name: "tree", Plugin: "tree", Options: map[string]any{}},
		{Name: "mine", Command: []string{"python3", "-u", "mine.py"}, Shadow: true, Options: map[string]any{"Depth": int64(3)}},
	}
	if diff := cmp.Diff(want, got, ignoreOrigins); diff != "" || got.Agents[0].ID != "Zoë" {
		t.Errorf("agents %v\n%s", got.Agents, diff)
	}
}

func TestAConfigReadsTheSameHoweverItWasSaved(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(lab)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"BOM": "\uFEFF" + lab, "CRLF": strings.ReplaceAll(lab, "\n", "\r\n"), "UTF-16": utf16,
		"empty rows": strings.ReplaceAll(lab, "\n", "\n\n"), "markers": "---\n" + lab + "---\n",
		"letter case": strings.NewReplacer("room:", "Room:", "sensors:", "SENSORS:", "tree", "Tree", "input:", "Input:").Replace(lab),
	} {
		if diff := cmp.Diff(mustParse(t, lab), mustParse(t, text), ignoreOrigins); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestMistakesAreRefusedWithTheirLine(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{"sensors:", "sensor:", `lab.yaml: line 5: unknown key "sensor"; the nearest valid key is "sensors"`},
		{"yaw: 90", "yaww: 90", `line 8: sensors[0].mount: unknown key "yaww"; the nearest valid key is "yaw"`},
		{"yaw: 90", "yaw: left", `line 8: sensors[0].mount.yaw: expected a number`},
		{"input:", "inptu:", `line 9: sensors[0].options: unknown key "inptu"; the nearest valid key is "input"`},
		{"input:", "hold: 500, input:", "line 9: sensors[0].options.hold: 500 has no unit"},
		{"input:", "hold: 2h, input:", "line 9: sensors[0].options: hold is too long"},
		{"    options: {input", "    #", "line 6: sensors[0].options.input: is required"},
		{"plugin: ear", "plugin: eer", `line 7: sensors[0].plugin: there is no built-in sensor "eer"; the nearest is "ear"`},
		{"plugin: ear", "plugin: tree", `no built-in sensor "tree"`},
		{"{plugin: tree}", "{name: x}", "line 11: classifiers[0]: needs either plugin (tree) or command"},
		{"{plugin: tree}", "{plugin: tree, command: [x]}", "line 11: classifiers[0]: needs either"},
		{"{plugin: tree}", "{plugin: tree, name: mine}", `line 12: classifiers[1].name: "mine" is used twice`},
		{"room: lab", "room: a/b", `line 2: room: "a/b" is not an id`},
		{"id: Zoë", "id: group", `line 4: agents[0].id: "group" is reserved`},
		{"127.0.0.1:1884", "0.0.0.0:1884", "line 14: mqtt"},
		{"    plugin", "\tplugin", "line 7 is indented with a tab"},
		{"room: ", "room:\u00a0", "line 2 has a no-break space"},
		{"# A comment.", "```yaml", "line 1 is a Markdown fence"},
		{"{listen:", "{password: ${SECRET}, listen:", "line 14 has ${…} inside brackets"},
		{"models:", "---\nmodels:", "line 13: a second document"},
		{"Zoë", "Zo\xeb", "save the file as UTF-8"},
		{"# A comment.", strings.Repeat("#", MaxBytes), "is larger than"},
	} {
		if _, err := parse(strings.Replace(lab, c.old, c.new, 1)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40q: got %v, want %q", c.new, err, c.want)
		}
	}
}

func TestEveryMistakeIsReportedAtOnce(t *testing.T) {
	_, err := parse(strings.NewReplacer("room:", "rom:", "yaw:", "yew:", "input:", "imput:").Replace(lab))
	if err == nil || len(strings.Split(err.Error(), "\n")) != 3 {
		t.Errorf("got %v", err)
	}
}

func TestTheEnvironmentOverridesTheFile(t *testing.T) {
	t.Setenv("PARLEY_ROOM", "007")
	t.Setenv("PARLEY_MQTT_PASSWORD", "a: [b")
	t.Setenv("PARLEY_ROOMS_SERVE", "[Hall, Shop]")
	t.Setenv("PARLEY_MODELS", "elsewhere")
	t.Setenv("PARLEY_MQTT", "not a key")
	got := mustParse(t, lab)
	here, _ := os.Getwd()
	if got.Room != "007" || got.MQTT.Password != "a: [b" || got.MQTT.Listen != "127.0.0.1:1884" || len(got.Overrides) != 4 ||
		got.Models != filepath.Join(here, "elsewhere") || !slices.Equal(got.Rooms.Serve, []string{"Hall", "Shop"}) {
		t.Errorf("got %+v", got)
	}
	t.Setenv("PARLEY_PAUSE", "500")
	if _, err := parse(lab); err == nil || !strings.Contains(err.Error(), "PARLEY_PAUSE: pause: 500 has no unit") {
		t.Errorf("got %v", err)
	}
}

// FuzzParse checks that every plugin of an accepted config can be named and launched.
func FuzzParse(f *testing.F) {
	f.Add(lab)
	f.Add("sensors: [&a {plugin: ear, options: {input: x}}, {<<: *a, name: b}]")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(strings.ToLower(text), "file") {
			t.Skip("it might read any file as a secret")
		}
		config, err := parse(text)
		if err != nil {
			return
		}
		for _, launch := range config.Launches() {
			if _, err := launch.OptionsJSON(); err != nil || launch.Name == "" {
				t.Errorf("%+v: %v", launch, err)
			}
		}
	})
}

func TestAnAudioClassifierIsADefaultOnlyBesideFaces(t *testing.T) {
	tone := sdk.NewClassifier("tone", "", func(struct{}) (sdk.Classifier, error) { return nil, nil })
	tone.Installed = func() bool { return true }
	sensor := func(name string) sdk.Plugin {
		return sdk.NewSensor(name, "", func(struct{}) (sdk.Sensor, error) { return nil, nil })
	}
	for text, want := range map[string]int{
		"sensors: [{plugin: micarray}]":                                                  0,
		"sensors: [{plugin: micarray}, {plugin: camera}]":                                1,
		"sensors: [{plugin: micarray}, {plugin: camera}]\nclassifiers: [{plugin: tone}]": 0,
	} {
		config, err := Parse([]byte(text), "", []sdk.Plugin{tone, sensor("micarray"), sensor("camera")})
		if err != nil {
			t.Fatal(err)
		}
		if len(config.AudioClassifiers) != want {
			t.Errorf("%s adds %v", text, config.AudioClassifiers)
		}
	}
}
