#!/bin/sh
# Trains the built-in models on simulated conversations, and on nothing else.
set -eu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
parley="$work/parley"
corpus="$work/simulated conversations"
go build -o "$parley" ../cmd/parley
# Every scenario with every kind of sensing, sensors absent or failing; then the standard far-field set-up.
"$parley" simulate --out "$corpus" --seed 1 --sessions 240 --length 3m --sensing varied \
	--scenario quiz,children,discussion,reception,adventure,discussion
"$parley" simulate --out "$corpus" --seed 2 --sessions 120 --length 3m --sensing far-field --scenario quiz,children
echo 'classifiers: [{plugin: streamforest, options: {recipe: all}}, {plugin: maxent}, {plugin: svm}]' >"$work/train.yaml"
"$parley" train "$corpus" -c "$work/train.yaml" --out builtin --seed 1 --examples 40000
