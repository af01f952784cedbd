package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/plugins/sdk"
	"github.com/parley/parley/plugins/sdk/options"
)

// MaxBytes bounds a config file.
const MaxBytes = 1 << 20

// Describe lists the config's keys.
func Describe() []*contracts.Option { return options.Describe(Config{}) }

// Load reads a config file, or starts from the defaults if path is empty, and applies the environment.
// It checks the options of built-in plugins; those of a command are checked when it starts.
func Load(path string, builtins []sdk.Plugin) (*Config, error) {
	if path == "" {
		return Parse(nil, "", builtins)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("reading the config: %w", err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, MaxBytes+1))
	if err != nil {
		return nil, fmt.Errorf("reading the config: %w", err)
	}
	return Parse(text, path, builtins)
}

// Parse is Load for text that is taken to come from path.
func Parse(text []byte, path string, builtins []sdk.Plugin) (*Config, error) {
	root, err := parseYAML(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", cmp.Or(path, "config"), err)
	}
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	checker := &options.Checker{Source: path, Dir: dir}
	described := Describe()
	written := checker.Object(root, "", described)
	d := &document{checker, root, builtins}
	if checker.Err() != nil {
		d.checkBuiltinOptions()
		return nil, checker.Err()
	}
	values, overrides, err := applyEnvironment(written, described)
	if err != nil {
		return nil, err
	}
	config := &Config{Overrides: overrides}
	if err := options.Fill(values, config); err != nil {
		return nil, fmt.Errorf("%s: %w", cmp.Or(path, "config"), err)
	}
	d.validate(config)
	if err := checker.Err(); err != nil {
		return nil, err
	}
	// Sound tells the end of a turn before the words do, but only a look lets a take go ahead of them.
	sees := slices.ContainsFunc(config.Sensors, func(s Sensor) bool { return slices.Contains([]string{"camera", "openface", "ros"}, s.Plugin) })
	for _, plugin := range builtins {
		if len(config.Classifiers) == 0 && sees && plugin.Installed != nil && plugin.Installed() {
			config.AudioClassifiers = append(config.AudioClassifiers, Classifier{Name: plugin.Name, Plugin: plugin.Name})
		}
		if len(config.Classifiers) == 0 && plugin.InProcess != nil && plugin.InProcess() {
			config.InProcess = append(config.InProcess, plugin)
		}
	}
	return config, nil
}

func parseYAML(text []byte) (*yaml.Node, error) {
	if len(text) > MaxBytes {
		return nil, fmt.Errorf("is larger than %d bytes", MaxBytes)
	}
	var root *yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		document := new(yaml.Node)
		switch err := decoder.Decode(document); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, explainSyntax(err, text)
		case options.IsNull(document):
		case root != nil:
			return nil, fmt.Errorf("line %d: a second document starts here: remove the ---", document.Line)
		default:
			root = options.Resolve(document)
		}
	}
}

// commonMistakes are what the YAML parser describes only in its own terms.
var commonMistakes = []struct {
	pattern *regexp.Regexp
	advice  string
}{
	{regexp.MustCompile(`^ *\t\s*\S`), "is indented with a tab: use spaces"},
	{regexp.MustCompile(`^[^#]*\x{a0}`), "has a no-break space: retype its spaces"},
	{regexp.MustCompile("^ *```"), "is a Markdown fence: remove it"},
	{regexp.MustCompile(`^[^#]*[{\[][^"']*\$\{`), "has ${…} inside brackets: put it in quotes"},
}

func explainSyntax(err error, text []byte) error {
	cause := strings.TrimPrefix(err.Error(), "yaml: ")
	if strings.Contains(cause, "UTF-8") {
		return fmt.Errorf("%s: save the file as UTF-8", cause)
	}
	for i, line := range strings.Split(string(text), "\n") {
		for _, mistake := range commonMistakes {
			if mistake.pattern.MatchString(line) {
				return fmt.Errorf("%s (line %d %s)", cause, i+1, mistake.advice)
			}
		}
	}
	return errors.New(cause)
}
