package main

import "github.com/parley/parley/plugins/sensors/odas"

func init() { builtins = append(builtins, odas.Plugin()) }
