package main

import "github.com/parley/parley/plugins/sensors/ros"

func init() { builtins = append(builtins, ros.Plugin()) }
