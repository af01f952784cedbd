package jsonl

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/parley/parley/contracts"
)

var samples = []string{
	`{"t":0,"presence":{"person":"ana","present":true,"leader":false,"engaged":true}}`,
	`{"t":0,"pose":{"of":"head","parent":"base","x":0,"y":0,"z":1.2,"yaw":30,"pitch":-10}}`,
	`{"t":1.2,"speech":{"person":"ana","active":false}}`,
	`{"t":1.3,"sound":{"azimuth":31.5,"strength":0.8,"energy_db":-24,"pitch_hz":210}}`,
	`{"t":1.3,"face":{"track":"7","x":1.4,"y":0.8,"z":0.2,"yaw":-148,"pitch":-5,"mouth":0.3,"confidence":0.9}}`,
	`{"t":1.4,"gaze":{"person":"josé","target":"agent"}}`,
	`{"t":1.9,"gesture":{"person":"ben","kind":"nod","start":1.5}}`,
	`{"t":1798882451.123456,"at":1798882452,"words":{"start":1.2,"text":"<qué> \"es\"","final":true}}`,
	`{"t":4,"agent":{"id":"agent","speaking":false,"text":"a lemur","to":["ana"],"prompt":true}}`,
	`{"t":4.1,"signal":{"name":"score","value":0}}`,
	`{"t":5,"end":true}`,
}

func TestLinesRoundTripAndAreProtobufJSON(t *testing.T) {
	for _, line := range samples {
		observation, err := Parse([]byte(line))
		if err != nil {
			t.Fatalf("%s: %v", line, err)
		}
		if got := string(Append(nil, observation)); got != line+"\n" {
			t.Errorf("wrote %s, read %s", got, line)
		}
		reference := new(contracts.Observation)
		if err := protojson.Unmarshal([]byte(line), reference); err != nil || !proto.Equal(reference, observation) {
			t.Errorf("%s: protojson reads %v, %v", line, reference, err)
		}
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	for line, want := range map[string]string{
		`{"t":1,"speech":{"persn":"a"}}`:                    `unknown field "speech.persn"`,
		`{"t":"NaN"}`:                                       "t must be a number",
		`{"t":1e999}`:                                       "t must be a number",
		`{"t":1798882451123}`:                               "time in seconds",
		`{"t":1,"face":{"track":7}}`:                        "face.track must be a string",
		`{"t":1,"face":{"mouth":3}}`:                        "face.mouth must be from 0 to 1",
		`{"t":1,"speech":{"person":"a"}}`:                   "speech.active is missing",
		`{"t":1,"gaze":{"person":"a/#"}}`:                   "not an id",
		`{"t":1,"presence":{"person":"group"}}`:             "reserved",
		`{"t":1,"gaze":{"person":"a"},"sound":{}}`:          "one fact",
		`{"t":1,"audio":{"rate":16000}}`:                    "bus only",
		`{"t":1,"opening":{"version":99}}`:                  "upgrade",
		`{"t":1} {"t":2}`:                                   "not valid JSON",
		`null`:                                              "not a JSON object",
		`{"t":` + strings.Repeat("[", 30000):                "not valid JSON",
		`{"source":"` + strings.Repeat("x", MaxLine) + `"}`: "longer than",
	} {
		if _, err := Parse([]byte(line)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %v, want %q", line, err, want)
		}
	}
}

func TestEventsSpellOutZeroValues(t *testing.T) {
	got := string(AppendMessage(nil, &contracts.Event{Room: "lab", Seq: 41, Decision: &contracts.Decision{Action: "take"}}))
	if !strings.HasPrefix(got, `{"room":"lab","seq":41,"t":0,"decision":{`) || !strings.Contains(got, `"text_pending":false`) {
		t.Error(got)
	}
}

func zipped(text string) []byte {
	var buffer bytes.Buffer
	writer := gzip.NewWriter(&buffer)
	_, _ = io.WriteString(writer, text)
	writer.Close()
	return buffer.Bytes()
}

func readFile(t *testing.T, name string, content []byte) (count int, truncated bool, err error) {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	reader, err := Open(path)
	if err != nil {
		return 0, false, err
	}
	defer reader.Close()
	for ; ; count++ {
		if _, err := reader.Next(); errors.Is(err, io.EOF) {
			return count, reader.Truncated(), nil
		} else if err != nil {
			return count, false, err
		}
	}
}

func TestAFileCutAnywhereKeepsItsWholeLines(t *testing.T) {
	text := strings.Join(samples, "\n") + "\n"
	for cut := range len(text) {
		whole := strings.Count(text[:cut+1], "\n")
		midLine := cut > 0 && text[cut] != '\n' && text[cut-1] != '\n'
		count, truncated, err := readFile(t, "a.jsonl", []byte(text[:cut]))
		if err != nil || count != whole || truncated != midLine {
			t.Fatalf("cut at %d: %d lines (want %d), truncated %v, %v", cut, count, whole, truncated, err)
		}
	}
	packed := zipped(text)
	if count, truncated, err := readFile(t, "a.jsonl.gz", packed[:len(packed)-8]); err != nil || count != len(samples) || !truncated {
		t.Errorf("gzip without its trailer: %d lines, truncated %v, %v", count, truncated, err)
	}
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	text := "\ufeff" + strings.Join(samples, "\r\n\r\n")
	if count, truncated, err := readFile(t, "a.JSONL.GZ", zipped(text)); err != nil || count != len(samples) || truncated {
		t.Errorf("%d lines, truncated %v, %v", count, truncated, err)
	}
}

func TestFileErrorsNameTheLine(t *testing.T) {
	for content, want := range map[string]string{
		"{\"t\":1}\n\n{\"t\":2,\"gase\":{}}":       `a.jsonl:3: unknown field "gase"`,
		"{\"t\":1\n{\"t\":2}\n":                    "a.jsonl:1: not valid JSON",
		"{\"end\":true}\n":                         "a.jsonl:1: t is missing",
		"{\"t\":1}\n" + strings.Repeat("x", 1<<20): "a.jsonl:2: the line is longer",
	} {
		if _, _, err := readFile(t, "a.jsonl", []byte(content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	bomb := zipped(strings.Repeat(strings.Repeat(" ", 60000)+"\n", 500))
	if _, _, err := readFile(t, "a.jsonl.gz", bomb); err == nil || !strings.Contains(err.Error(), "unpacks to more") {
		t.Errorf("a gzip bomb gave %v", err)
	}
}

func FuzzReader(f *testing.F) {
	for _, line := range samples {
		f.Add([]byte(line))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		reader := NewReader(bytes.NewReader(data), "fuzz")
		for observation, err := reader.Next(); err == nil; observation, err = reader.Next() {
			line := Append(nil, observation)
			if again, err := Parse(line); len(line) < MaxLine && (err != nil || !proto.Equal(again, observation)) {
				t.Fatalf("%s reads back as %v, %v", line, again, err)
			}
		}
	})
}

func BenchmarkParse(b *testing.B) {
	line := []byte(samples[4])
	for b.Loop() {
		if _, err := Parse(line); err != nil {
			b.Fatal(err)
		}
	}
}
