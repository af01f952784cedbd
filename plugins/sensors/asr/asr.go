// Package asr is the sensor that turns the speech that other sensors hear into words.
package asr

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/plugins/sdk"
)

type options struct {
	Backend   string         `option:"backend" default:"pocketsphinx" choices:"pocketsphinx,wyoming,vosk,openai,whisper.cpp" doc:"The recogniser."`
	URL       string         `option:"url" doc:"The recogniser's server. Left out: its usual port on this machine."`
	APIKey    string         `option:"api_key,secret" doc:"The bearer token, for openai and whisper.cpp."`
	Model     string         `option:"model" doc:"The model's name, for openai (whisper-1 when left out) and wyoming."`
	Language  string         `option:"language" doc:"A code such as en, for openai, whisper.cpp and wyoming. Left out: the server's choice."`
	Prompt    string         `option:"prompt" doc:"Names and words to expect, for openai and whisper.cpp."`
	Grammar   string         `option:"grammar,path" doc:"A JSGF file of all that may be said, for pocketsphinx."`
	Arguments []string       `option:"arguments" doc:"More arguments for pocketsphinx_continuous, such as -hmm, -lm and -dict for another language."`
	Pause     *time.Duration `option:"pause" min:"0s" max:"2s" doc:"The silence after which speech is transcribed. Left out: 300ms, or 500ms with a grammar."`
	Timeout   time.Duration  `option:"timeout" default:"10s" min:"10ms" max:"10m" doc:"How long the recogniser may take once it has all of the speech."`
}

// Plugin declares the sensor.
func Plugin() sdk.Plugin {
	return sdk.NewSensor("asr", "Words from the speech that another sensor hears, by pocketsphinx, Wyoming, Vosk or Whisper.", build)
}

// recogniser is a back end. It is safe for concurrent use.
type recogniser interface {
	// transcribe reads 16 kHz 16-bit mono sound as it is spoken, to its end. It may pass on guesses on the way.
	transcribe(ctx context.Context, sound io.Reader, guess func(text string)) (transcript, error)
	// probe says what to do when the recogniser cannot be reached.
	probe(ctx context.Context) error
}

type transcript struct {
	text string
	// confidences are of words or phrases, where the recogniser gives any.
	confidences []float64
}

// backend is a recogniser's entry: the options that it takes, and for a server its usual address and schemes.
type backend struct {
	takes   []string
	address string
	schemes []string
	build   func(options, server) recogniser
}

var backends = map[string]backend{
	"pocketsphinx": {takes: []string{"grammar", "arguments"}, build: newPocketsphinx},
	"wyoming":      {[]string{"url", "model", "language"}, "tcp://127.0.0.1:10300", []string{"tcp"}, newWyoming},
	"vosk":         {[]string{"url"}, "ws://127.0.0.1:2700", []string{"ws", "wss"}, newVosk},
	"openai":       {[]string{"url", "api_key", "model", "language", "prompt"}, "http://127.0.0.1:8000", []string{"http", "https"}, newOpenAI},
	"whisper.cpp":  {[]string{"url", "api_key", "language", "prompt"}, "http://127.0.0.1:8080", []string{"http", "https"}, newWhisperCpp},
}

type sensor struct {
	recogniser recogniser
	pause      contracts.Time
	timeout    time.Duration
}

func build(o options) (sdk.Sensor, error) {
	chosen := backends[o.Backend]
	for _, option := range [][2]string{
		{"url", o.URL}, {"api_key", o.APIKey}, {"model", o.Model}, {"language", o.Language},
		{"prompt", o.Prompt}, {"grammar", o.Grammar}, {"arguments", strings.Join(o.Arguments, "")},
	} {
		if name, value := option[0], option[1]; value != "" && !slices.Contains(chosen.takes, name) {
			return nil, fmt.Errorf("the backend %s takes no `%s`: remove it, or set `backend`", o.Backend, name)
		}
	}
	remote, err := chosen.server(o)
	if err != nil {
		return nil, err
	}
	pause := 300 * time.Millisecond
	if o.Pause != nil {
		pause = *o.Pause
	} else if o.Grammar != "" {
		pause = 500 * time.Millisecond // Half of a sentence fits no grammar.
	}
	return &sensor{chosen.build(o, remote), contracts.FromDuration(pause), o.Timeout}, nil
}

func (s *sensor) Needs() *contracts.Needs {
	return &contracts.Needs{Audio: true, Speech: true, RoomClock: true}
}

// server is where a recogniser listens.
type server struct {
	name string
	url  url.URL
}

func (b backend) server(o options) (server, error) {
	if b.address == "" {
		return server{}, nil
	}
	address := o.URL
	if address == "" {
		address = b.address
	} else if !strings.Contains(address, "://") {
		address = b.schemes[0] + "://" + address
	}
	parsed, err := url.Parse(address)
	if err != nil || !slices.Contains(b.schemes, parsed.Scheme) || parsed.Hostname() == "" || parsed.Scheme == "tcp" && parsed.Port() == "" {
		return server{}, fmt.Errorf("the `url` of a %s server looks like %s", o.Backend, b.address)
	}
	return server{o.Backend, *parsed}, nil
}

func (s server) dial(ctx context.Context) (net.Conn, error) {
	port := s.url.Port()
	if port == "" {
		port = map[string]string{"ws": "80", "http": "80", "wss": "443", "https": "443"}[s.url.Scheme]
	}
	return new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(s.url.Hostname(), port))
}

func (s server) probe(ctx context.Context) error {
	link, err := s.dial(ctx)
	if err != nil {
		return fmt.Errorf("no %s server answers at %s: start it, or correct `url` (%w)", s.name, s.url.Host, err)
	}
	return link.Close()
}

// maxReply is the most bytes that a server may send in one message.
const maxReply = 1 << 20

var errLongReply = errors.New("the server's reply is over 1 MiB: check that `url` is a recogniser's")

// eachChunk passes on sound as it comes, in whole samples.
func eachChunk(sound io.Reader, send func(pcm []byte) error) error {
	chunk := make([]byte, 3200) // 100 ms
	for {
		n, err := io.ReadFull(sound, chunk)
		if n > 0 {
			if err := send(chunk[:n]); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}
