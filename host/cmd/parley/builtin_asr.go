package main

import "github.com/parley/parley/plugins/sensors/asr"

func init() { builtins = append(builtins, asr.Plugin()) }
