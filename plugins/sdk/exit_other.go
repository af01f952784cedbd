//go:build !unix

package sdk

import "os"

func surviveBrokenPipes() {}

func exitWithChildren() { os.Exit(0) }
