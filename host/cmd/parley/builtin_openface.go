package main

import "github.com/parley/parley/plugins/sensors/openface"

func init() { builtins = append(builtins, openface.Plugin()) }
