#!/bin/sh
# Writes the Go code for proto/. Needs protoc on the PATH.
set -eu
tools=$(mktemp -d)
trap 'rm -r "$tools"' EXIT
GOBIN=$tools go install google.golang.org/protobuf/cmd/protoc-gen-go
GOBIN=$tools go install google.golang.org/grpc/cmd/protoc-gen-go-grpc@v1.6.2
module=module=github.com/parley/parley/contracts
PATH=$tools:$PATH protoc -I proto --go_out=. --go_opt=$module --go-grpc_out=. --go-grpc_opt=$module proto/parley/v1/*.proto
