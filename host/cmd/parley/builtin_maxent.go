package main

import "github.com/parley/parley/plugins/classifiers/maxent"

func init() { builtins = append(builtins, maxent.Plugin()) }
