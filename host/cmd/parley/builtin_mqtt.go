package main

import "github.com/parley/parley/host/intake/mqttsensor"

func init() { builtins = append(builtins, mqttsensor.Plugin()) }
