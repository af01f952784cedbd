#!/bin/sh
# Trains the built-in models: generate.sh [OUT [GROUP...]] leaves each GROUP of ami or multicat out.
# Needs Python, parley setup, and the public data in PARLEY_CORPORA. The text classifier's language models come first:
# see plugins/classifiers/text/README.md.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
out=${1:-$here/builtin}
[ $# = 0 ] || shift
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
parley="$work/parley"
corpus="$work/real and simulated conversations"
go build -C "$here" -o "$parley" ../cmd/parley
PYTHONPATH=$here/../../plugins/classifiers/text/internal/training \
	python3 "$here/training/corpus.py" "${PARLEY_CORPORA:?name the folder of public data}" "$corpus" "$work/teams" "$@"
echo 'classifiers: [{plugin: streamforest, options: {recipe: all}}, {plugin: maxent}, {plugin: svm}, {plugin: text}]' >"$work/train.yaml"
simulate() { "$parley" simulate --out "$corpus" --length 3m --scenario quiz,children,discussion,reception,adventure "$@"; }
train() { "$parley" train "$corpus" -c "$work/train.yaml" --out "$out" --seed 1 --base none "$@"; }

# The simulator stands in for what no corpus has: arrays, cameras, and gaze at a robot.
simulate --seed 1 --sessions 110 --sensing far-field
simulate --seed 2 --sessions 15 --sensing far-field --without direction,prosody
simulate --seed 3 --sessions 40 --sensing headsets
simulate --seed 4 --sessions 15 --sensing voice-chat
simulate --seed 5 --sessions 15 --sensing typed
train --task ending --examples 50000
mv "$work/teams"/* "$corpus"
train --task target --examples 70000
rm -r "$corpus"/teams-*

# Its few phrases would be learned by heart, so rooms with no camera, where the words decide, teach only who spoke.
simulate --seed 6 --sessions 80 --sensing varied
simulate --seed 7 --sessions 40 --sensing array
train --task voices --task speaker --examples 30000
