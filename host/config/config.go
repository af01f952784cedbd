// Package config reads the config file, and refuses whatever in it would otherwise be ignored or misread.
package config

import (
	"time"

	"github.com/parley/parley/host/engine"
	"github.com/parley/parley/plugins/sdk"
)

// The values of Clock.
const (
	ClockLive   = "live"
	ClockStream = "stream"
)

// DefaultDeadline is a Classifier's Deadline where neither the config nor the plugin gives one.
const DefaultDeadline = 50 * time.Millisecond

// Config is a checked config, with its defaults applied.
type Config struct {
	Room            string `option:"room" default:"default" doc:"The room's id in topics and events."`
	Clock           string `option:"clock" default:"live" choices:"live,stream" doc:"What drives room time: the wall, or only the observations' t."`
	engine.Settings `option:",inline"`
	Sensors         []Sensor     `option:"sensors" doc:"Where observations come from."`
	Classifiers     []Classifier `option:"classifiers" doc:"Who judges utterances. Left out: all that the models folder holds; with the built-in models, streamforest and text."`
	Models          string       `option:"models,path" doc:"A folder that parley train wrote. Left out: the built-in models."`
	Network         `option:",inline"`

	// Overrides names the environment variables that set a key.
	Overrides []string
	// AudioClassifiers are the installed ones that join in where there is audio. It is empty if Classifiers is not,
	// or if no sensor gives faces.
	AudioClassifiers []Classifier
	// InProcess are the built-in classifiers that need no process of their own. It too is empty if Classifiers is not.
	InProcess []sdk.Plugin
}

// Sensor is one configured sensor.
type Sensor struct {
	Name    string         `option:"name" doc:"Its name in status and logs. Left out: that of its plugin or program."`
	Plugin  string         `option:"plugin" doc:"A built-in sensor."`
	Command []string       `option:"command" doc:"A program and its arguments, in place of plugin. It runs in the config's folder."`
	Mount   Mount          `option:"mount" doc:"Where the sensor sits."`
	Latency time.Duration  `option:"latency" min:"0" max:"10s" doc:"How long after the fact the sensor stamps or sends what it senses."`
	Options map[string]any `option:"options" doc:"The plugin's own options."`

	origin origin
}

// Mount places a sensor's frame in its parent's.
type Mount struct {
	Parent string  `option:"parent" doc:"A frame that pose observations move, such as a robot's head. Left out: the room."`
	X      float64 `option:"x" doc:"Metres forward."`
	Y      float64 `option:"y" doc:"Metres to the left."`
	Z      float64 `option:"z" doc:"Metres up."`
	Yaw    float64 `option:"yaw" min:"-360" max:"360" doc:"Degrees counter-clockwise from above."`
	Pitch  float64 `option:"pitch" min:"-180" max:"180" doc:"Degrees up."`
	Mirror bool    `option:"mirror" doc:"The sensor swaps left and right."`
}

// Classifier is one configured classifier.
type Classifier struct {
	Name     string         `option:"name" doc:"The name that its models are stored under. Left out: that of its plugin or program."`
	Plugin   string         `option:"plugin" doc:"A built-in classifier."`
	Command  []string       `option:"command" doc:"A program and its arguments, in place of plugin. It runs in the config's folder."`
	Deadline time.Duration  `option:"deadline" min:"1ms" max:"1m" doc:"How long a live room waits for its verdict. Left out: what the plugin asks for, or 50ms; for a typed line, at least 1s."`
	Shadow   bool           `option:"shadow" doc:"It is judged and recorded, and has no say in decisions."`
	Options  map[string]any `option:"options" doc:"The plugin's own options."`

	origin origin
}
