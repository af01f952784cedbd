// Package streamforest is a classifier whose trees split on windows of the raw streams, so that nobody has to design features.
package streamforest

import (
	"context"
	"fmt"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/plugins/sdk"
)

const name = "streamforest"

// Options are the plugin's settings.
type Options struct {
	Recipe      string `option:"recipe" default:"default" choices:"default,all,basis,pivot,basic,expert" doc:"default: our recipe, on the streams and basic points. all: the same with the expert points. basis, pivot: the published stream forests. basic, expert: random forests on points."`
	Trees       int    `option:"trees" default:"0" min:"0" max:"5000" doc:"How many trees; 0 leaves it to the recipe."`
	PivotSample int    `option:"pivot_sample" default:"100" min:"0" doc:"A larger node of a pivot forest chooses its split on a sample of this many cases; 0 uses all, as published, in time that grows with the square of their number."`
}

// Plugin declares the classifier.
func Plugin() sdk.Plugin {
	plugin := sdk.NewClassifier(name, "Forests that learn from raw streams, with no designed features", New)
	plugin.InProcess = func() bool { return true }
	return plugin
}

type recipe struct {
	streams, expert bool
	fit             func(*training) (*parts, error)
}

var recipes = map[string]recipe{
	"default": {streams: true, fit: (*training).blend},
	"all":     {streams: true, expert: true, fit: (*training).blend},
	"basis":   {streams: true, fit: (*training).basisForest},
	"pivot":   {streams: true, fit: (*training).pivotForest},
	"basic":   {fit: (*training).pointForest},
	"expert":  {expert: true, fit: (*training).pointForest},
}

type classifier struct {
	Options
	recipe
}

// New makes the classifier.
func New(options Options) (sdk.Classifier, error) {
	recipe, ok := recipes[options.Recipe]
	if !ok {
		return nil, fmt.Errorf("there is no recipe %q", options.Recipe)
	}
	return &classifier{options, recipe}, nil
}

func (c *classifier) Needs() *contracts.Needs { return &contracts.Needs{Streams: c.streams} }

func (c *classifier) Train(ctx context.Context, data *sdk.Dataset) (*sdk.Trained, error) {
	t, err := newTraining(ctx, c, data)
	if err != nil {
		return nil, err
	}
	p := newParts()
	if len(t.labels.Seen) > 1 {
		if p, err = c.fit(t); err != nil {
			return nil, err
		}
	}
	p.classes = t.labels.Classes
	p.prune()
	usage := t.usage(p)
	data.Progress(1)
	return &sdk.Trained{Model: p.encode(data.Schema), Usage: usage}, ctx.Err()
}

func (c *classifier) Load(schema *contracts.Schema, stored []byte) (sdk.Model, error) {
	return load(schema, stored)
}
