#!/bin/sh
# Who spoke in the AMI meetings, seen through simulated far-field sensors: timing and gaze are real, the sensors are not.
# usage: far-field.sh [SEATS]   SEATS picks who sits in the agent's place: A (the default), up to ABCD.
set -eu
seats=${1:-A}
root=$(cd "$(dirname "$0")/../.." && pwd)
ami=$(cd "${PARLEY_CORPORA:-$root/../shared/corpora}/ami" && pwd)
parley=${PARLEY:-$(cd "$root" && go tool -n parley)}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
for file in "$ami"/*/*-["$seats"].*; do
	group=$(basename "$(dirname "$file")")
	mkdir -p "script/$group"
	ln -s "$file" "script/$group/"
done

errors() {
	"$parley" eval "$@" --task voices --task speaker --json >scores.jsonl
	python3 -c '
import json
for row in map(json.loads, open("scores.jsonl")):
    if row["task"] in ("overlap", "source-3") and row["model"] == "streamforest":
        print("  {task}: {error:.2%} wrong of {cases}".format(**row))'
}

echo "Leaving one group out:"
"$parley" simulate --script script --out far >&2
errors far --classifier streamforest

# One set of models, which has not seen the last group, scores that group with the sensors placed in each way.
mv "script/$group" held-out
rm -r "far/$group"
"$parley" train far --out models --classifier streamforest --task voices --task speaker --fusion=false >&2
for placing in "" "--array yaw=90 --camera yaw=-40" "--array mirror --camera mirror" "--array x=0.2,y=-0.2 --camera x=-0.3,y=0.4"; do
	echo "$group with ${placing:-the sensors as in training}:"
	rm -rf placed
	# shellcheck disable=SC2086 # placing is several flags
	"$parley" simulate --script held-out --out placed $placing >&2
	errors placed --models models
done
