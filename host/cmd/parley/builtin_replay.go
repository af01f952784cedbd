package main

import "github.com/parley/parley/plugins/sensors/replay"

func init() { builtins = append(builtins, replay.Plugin()) }
