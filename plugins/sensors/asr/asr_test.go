package asr

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/plugins/internal/audio"
	"github.com/parley/parley/plugins/internal/sensortest"
	"github.com/parley/parley/plugins/sdk/sdktest"
	"github.com/parley/parley/plugins/sdk/testenv"
	"github.com/parley/parley/plugins/sdk/testenv/property"
)

var end = &contracts.SensorInput{Observation: &contracts.Observation{End: true}}

// heard is what a microphone sensor gives of a sound: blocks of 20 ms, and speech that starts and stops at the edges.
func heard(person string, sound sensortest.Sound, edges ...float64) (inputs []*contracts.SensorInput) {
	add := func(t float64, o *contracts.Observation) {
		o.T = &t
		inputs = append(inputs, &contracts.SensorInput{Observation: o})
	}
	for at := 0; at < len(sound); at += 320 {
		pcm := audio.EncodePCM(sound[at:min(len(sound), at+320)])
		add(sensortest.Seconds(sound[:at]), &contracts.Observation{Audio: &contracts.Audio{Rate: contracts.AudioRate, Pcm: pcm, Person: person}})
	}
	for i, edge := range edges {
		add(edge, &contracts.Observation{Speech: &contracts.Speech{Person: person, Active: new(i%2 == 0)}})
	}
	return inOrder(inputs)
}

func inOrder(inputs ...[]*contracts.SensorInput) []*contracts.SensorInput {
	return slices.SortedStableFunc(slices.Values(slices.Concat(inputs...)), func(a, b *contracts.SensorInput) int {
		return int(a.Observation.Time() - b.Observation.Time())
	})
}

// said lists the words as "person start-end text", with a ? after partial ones.
func said(observations []*contracts.Observation) (lines []string) {
	for _, o := range observations {
		if w := o.Words; w != nil {
			line := strings.TrimSpace(fmt.Sprintf("%s %.2f-%.2f %s", w.Person, w.GetStart(), o.GetT(), w.Text))
			lines = append(lines, line+map[bool]string{false: "?"}[w.GetFinal()])
		}
	}
	return lines
}

func checkSaid(t *testing.T, observations []*contracts.Observation, want ...string) {
	t.Helper()
	if got := said(observations); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// scripted is a recogniser that does as a test says.
type scripted func(ctx context.Context, pcm []byte, guess func(string)) (string, error)

func (scripted) probe(context.Context) error { return nil }

func (s scripted) transcribe(ctx context.Context, speech request) (transcript, error) {
	pcm, _ := io.ReadAll(speech.sound)
	text, err := s(ctx, pcm, speech.guess)
	return transcript{text: text}, err
}

func (s scripted) sensor() *sensor {
	return &sensor{recogniser: s, pause: 300 * contracts.Millisecond, timeout: time.Minute}
}

var measuring = scripted(func(_ context.Context, pcm []byte, _ func(string)) (string, error) {
	return fmt.Sprintf("%.1fs", span(pcm).Seconds()), nil
})

func TestOnlySpeechAndItsMarginsAreTranscribed(t *testing.T) {
	inputs := heard("", sensortest.Silence(9), 2, 3, 3.2, 4, 6, 6.5, 8.5)
	checkSaid(t, sdktest.Collect(t, measuring.sensor(), append(inputs, end)...), "2.00-4.00 2.6s", "6.00-6.50 1.1s", "8.50-9.00 0.8s")
}

func TestSpeechThatIsReportedLateKeepsItsBeginning(t *testing.T) {
	inputs := heard("", sensortest.Silence(5), 2, 3)
	onset := slices.IndexFunc(inputs, func(i *contracts.SensorInput) bool { return i.Observation.Speech != nil })
	inputs[onset], inputs[onset+40] = inputs[onset+40], inputs[onset]
	inputs = slices.Concat(inOrder(inputs[:onset+40]), inputs[onset+40:])
	host := sdktest.Start(t, measuring.sensor(), false)
	host.Send(inputs...)
	checkSaid(t, host.Await(t, func(o []*contracts.Observation) bool { return len(o) > 0 }), "2.00-3.00 1.6s")
}

func TestEachHeadsetIsTranscribedByItself(t *testing.T) {
	level := scripted(func(_ context.Context, pcm []byte, _ func(string)) (string, error) {
		return fmt.Sprintf("%d", slices.Compact(slices.Sorted(slices.Values(pcm)))), nil
	})
	steady := func(level float32) sensortest.Sound { return slices.Repeat(sensortest.Sound{level / 128}, 64000) }
	inputs := inOrder(heard("ana", steady(1), 1, 3), heard("ben", steady(2), 1.5, 2), heard("", steady(3)), heard("cy", nil, 0.5, 1))
	checkSaid(t, sdktest.Collect(t, level.sensor(), append(inputs, end)...), "cy 0.50-1.00 [0 3]", "ben 1.50-2.00 [0 2]", "ana 1.00-3.00 [0 1]")
}

func TestEndlessSpeechIsCutWithNothingLost(t *testing.T) {
	inputs := heard("", sensortest.Silence(40), 1, 38, 38.2, 39)
	checkSaid(t, sdktest.Collect(t, measuring.sensor(), append(inputs, end)...), "1.00-26.00 25.3s", "26.00-38.00 12.1s", "38.20-39.00 1.3s")
}

func TestOnTheStreamClockAllSpeechGetsWordsAndTimeNeverRunsBack(t *testing.T) {
	property.Check(t, func(r *rapid.T) {
		var edges []float64
		last := 0.0
		for _, gap := range rapid.SliceOfN(rapid.IntRange(1, 900), 0, 12).Draw(r, "gaps") {
			last += float64(gap) / 1000
			edges = append(edges, last)
		}
		observations := sdktest.Collect(t, measuring.sensor(), append(heard("", sensortest.Silence(last+0.1), edges...), end)...)
		if !slices.IsSortedFunc(observations, func(a, b *contracts.Observation) int { return int(a.Arrival() - b.Arrival()) }) {
			r.Fatalf("got %v", observations)
		}
		for _, edge := range edges {
			at := contracts.FromSeconds(edge)
			if !slices.ContainsFunc(observations, func(o *contracts.Observation) bool {
				return o.Words != nil && contracts.FromSeconds(o.Words.GetStart()) <= at && at <= o.Time()
			}) {
				r.Fatalf("no words cover %v: %q", edge, said(observations))
			}
		}
	})
}

func TestHearingNothingIsSaidButFailingIsNot(t *testing.T) {
	calls := 0
	flaky := scripted(func(_ context.Context, _ []byte, guess func(string)) (string, error) {
		switch calls++; calls {
		case 1:
			return " ", nil
		case 3:
			guess("what is")
			guess("what  is")
		}
		return "", errors.New("out of memory")
	})
	host := sdktest.Start(t, flaky.sensor(), false)
	host.Send(append(heard("", sensortest.Silence(7), 1, 2, 3, 4, 5, 6), end)...)
	if err := host.Wait(t); err != nil {
		t.Fatal(err)
	}
	checkSaid(t, host.Observations(), "1.00-2.00", "5.00-6.00 what is?", "5.00-6.00 what is")
	sensortest.AwaitProblem(t, host, "out of memory")
}

func TestASlowRecogniserLosesTheOldestSpeechAndHoldsNothingUp(t *testing.T) {
	busy, release := make(chan struct{}, 100), make(chan struct{})
	slow := scripted(func(context.Context, []byte, func(string)) (string, error) {
		busy <- struct{}{}
		<-release
		return "late", nil
	})
	var edges []float64
	for second := range 60 {
		edges = append(edges, float64(second+1), float64(second)+1.5)
	}
	inputs := heard("", sensortest.Silence(62), edges...)
	host := sdktest.Start(t, slow.sensor(), false)
	host.Send(inputs[:100]...)
	<-busy
	host.Send(append(inputs[100:], end)...)
	sensortest.AwaitProblem(t, host, "has missed 55 stretches")
	close(release)
	if err := host.Wait(t); err != nil {
		t.Fatal(err)
	}
	checkSaid(t, host.Observations(), "1.00-1.50 late", "57.00-57.50 late", "58.00-58.50 late", "59.00-59.50 late", "60.00-60.50 late")
}

func TestWordsComeWhenTheMicrophoneStopsInMidSpeech(t *testing.T) {
	host := sdktest.Start(t, measuring.sensor(), false)
	host.Send(heard("", sensortest.Silence(2), 1)...)
	checkSaid(t, host.Await(t, func(o []*contracts.Observation) bool { return len(o) > 0 }), "1.00-2.00 1.3s")
}

func TestSpeechWithNoAudioSaysWhatIsMissing(t *testing.T) {
	host := sdktest.Start(t, measuring.sensor(), false)
	host.Send(heard("", nil, 1, 2)...)
	sensortest.AwaitProblem(t, host, "add a micarray sensor")
	host.Send(heard("", sensortest.Silence(0.1))...)
	sensortest.AwaitProblem(t, host, "<nil>")
}

func TestWordsFromAPauseAreReplacedIfSpeechGoesOn(t *testing.T) {
	started := make(chan string, 10)
	early := scripted(func(ctx context.Context, pcm []byte, _ func(string)) (string, error) {
		length, _ := measuring(ctx, pcm, nil)
		if started <- length; length == "1.4s" {
			<-ctx.Done()
		}
		return length, ctx.Err()
	}).sensor()
	early.early = true
	inputs := heard("", sensortest.Silence(5), 1, 2, 2.25, 3, 3.25, 4)
	host := sdktest.Start(t, early, false)
	for _, step := range []struct {
		until  float64
		length string
		said   int
	}{{2.2, "1.4s", 0}, {3.2, "2.4s", 1}, {4.2, "3.4s", 2}} {
		for ; inputs[0].Observation.GetT() < step.until; inputs = inputs[1:] {
			host.Send(inputs[0])
		}
		testenv.Eventually(t, "an early start", func() bool { return len(started) > 0 && len(host.Observations()) >= step.said })
		if got := <-started; got != step.length || len(host.Observations()) != step.said {
			t.Fatalf("at %v s it started on %s, and had said %q", step.until, got, said(host.Observations()))
		}
	}
	host.Send(append(inputs, end)...)
	if err := host.Wait(t); err != nil || len(started) > 0 || host.Problem() != nil {
		t.Fatal(err, len(started), host.Problem())
	}
	checkSaid(t, host.Observations(), "1.00-3.00 2.4s", "1.00-4.00 3.4s")
	if all := host.Observations(); all[0].Words.Id != all[1].Words.Id {
		t.Errorf("the second words do not replace the first: %v", all)
	}
}

// named tells a sensor of an agent, and of a person before it.
var named = &contracts.SensorInput{Members: []*contracts.Member{
	{Id: "p1", Names: []string{"myrah", " ", "Kestrel"}}, {Id: "robot", Names: []string{"Kestrel"}, Agent: true},
}}

func TestWrongOptionsAreRefused(t *testing.T) {
	for options, want := range map[string]string{
		`{"url": "ws://127.0.0.1:2700"}`:                  "takes no `url`: remove it, or set `backend`",
		`{"backend": "vosk", "grammar": "a.gram"}`:        "vosk takes no `grammar`",
		`{"backend": "vosk", "url": "http://127.0.0.1"}`:  "looks like ws://",
		`{"backend": "wyoming", "url": "127.0.0.1"}`:      "looks like tcp://127.0.0.1:10300",
		`{"backend": "openai", "url": "http://:8000/v1"}`: "looks like http://",
	} {
		if _, err := Plugin().Configure(options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", options, err, want)
		}
	}
}
