package main

import "github.com/parley/parley/plugins/classifiers/svm"

func init() { builtins = append(builtins, svm.Plugin()) }
