package main

import "github.com/parley/parley/plugins/sensors/micarray"

func init() { builtins = append(builtins, micarray.Plugin()) }
