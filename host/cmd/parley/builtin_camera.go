package main

import "github.com/parley/parley/plugins/sensors/camera"

func init() { builtins = append(builtins, camera.Plugin()) }
