#!/bin/sh
# Makes dashboard.png, the README's picture, from the demo. Needs chromium.
set -eu
cd "$(dirname "$0")/.."
pictures=$(mktemp -d)
trap 'rm -r "$pictures"' EXIT
go test ./host/dashboard -count 1 -run TestTheDemoAppears -args -pictures "$pictures"
cp "$pictures/live-laptop-light.png" docs/dashboard.png
