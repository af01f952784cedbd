package main

import "github.com/parley/parley/plugins/classifiers/streamforest"

func init() { builtins = append(builtins, streamforest.Plugin()) }
