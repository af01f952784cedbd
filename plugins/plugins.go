// Package plugins is all that the host may use of the built-in plugins' internals: the installer of their models,
// and their FLAC reader.
package plugins

import (
	"context"
	"slices"

	"github.com/parley/parley/plugins/internal/audio"
	"github.com/parley/parley/plugins/internal/onnx"
	"github.com/parley/parley/plugins/internal/pretrained"
)

// SetupRequest says what to install, and from where.
type SetupRequest = pretrained.Request

// ModelStatus is the state of one thing that `parley setup` installs.
type ModelStatus = pretrained.Status

// SetupParts lists what a SetupRequest can name.
func SetupParts() []string { return pretrained.Parts() }

// Setup puts whatever is absent or damaged into the user's cache.
func Setup(ctx context.Context, request SetupRequest) ([]ModelStatus, error) {
	return pretrained.Install(ctx, request)
}

// CheckModels gives the state of all that a plain `parley setup` installs.
func CheckModels() []ModelStatus { return pretrained.Check(onnx.Start()) }

// Runs reports that a built-in plugin, with these options, runs the model that a ModelStatus names.
// The text classifier does not count, since it needs its encoder only for languages that a config does not show.
func Runs(plugin string, options map[string]any, model string) bool {
	// unsetOr is true if an option is left out, or has one of some values.
	unsetOr := func(option string, values ...any) bool {
		return options[option] == nil || slices.Contains(values, options[option])
	}
	switch model {
	case pretrained.Runtime:
		return slices.ContainsFunc([]string{pretrained.VoiceEncoder, pretrained.WhisperBase, pretrained.SmartTurn, pretrained.FaceMesh},
			func(model string) bool { return Runs(plugin, options, model) })
	case pretrained.Silero:
		return plugin == "micarray" && unsetOr("detector", "auto", "silero")
	case pretrained.VoiceEncoder:
		return plugin == "micarray" && unsetOr("voices", true) && unsetOr("headsets")
	case pretrained.WhisperBase:
		return plugin == "asr" && unsetOr("backend", "auto", "whisper") && unsetOr("grammar") && unsetOr("arguments") && unsetOr("model", model)
	case pretrained.SmartTurn:
		return plugin == "smartturn"
	case pretrained.FaceDetector, pretrained.FaceMesh, pretrained.FaceShape:
		return plugin == "camera"
	}
	return false
}

// CheckRuntime loads ONNX Runtime, and says what to do if that fails.
func CheckRuntime() error { return onnx.Start() }

// Sound is an open sound file.
type Sound = audio.Source

// OpenFLAC opens a FLAC file. One that is cut short ends early, with no error.
func OpenFLAC(path string) (Sound, error) { return audio.OpenFLAC(path) }
