#!/bin/sh
# Trains the built-in models on simulated conversations, and on nothing else.
set -eu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
go build -o "$work/parley" ../cmd/parley
corpus="$work/simulated conversations"
"$work/parley" simulate --out "$corpus" --seed 1 --sessions 120 --length 3m --sensing varied \
	--scenario quiz,children,discussion,reception,adventure,discussion
"$work/parley" train "$corpus" --out builtin --seed 1 --classifier maxent
