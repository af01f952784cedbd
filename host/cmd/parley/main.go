// Command parley is the host, its tools and every built-in plugin, in one binary.
package main

import (
	"os"

	"github.com/parley/parley/host/cli"
	"github.com/parley/parley/plugins/sdk"
)

var builtins []sdk.Plugin

func main() { os.Exit(cli.Main(builtins)) }
