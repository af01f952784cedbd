package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// explainMisuse has a wrong number of arguments, to any command below parent, say what the command takes.
func explainMisuse(parent *cobra.Command) {
	for _, command := range parent.Commands() {
		explainMisuse(command)
		check := command.Args
		if check == nil {
			continue
		}
		command.Args = func(command *cobra.Command, args []string) error {
			if check(command, args) == nil {
				return nil
			}
			return misuse(command, argumentProblem(args, func(fewer []string) bool { return check(command, fewer) == nil }))
		}
	}
}

func argumentProblem(args []string, fits func([]string) bool) error {
	for taken := len(args) - 1; taken >= 0; taken-- {
		if !fits(args[:taken]) {
			continue
		}
		if i := slices.IndexFunc(args, isConfigName); i >= 0 {
			return fmt.Errorf("a config is named with a flag: write -c %s", args[i])
		}
		return fmt.Errorf("%q is one argument too many", args[taken])
	}
	return errors.New("an argument is missing")
}

func isConfigName(arg string) bool {
	return slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(filepath.Ext(arg)))
}

// misuse adds how a command is used to what was wrong with its arguments or flags.
func misuse(command *cobra.Command, problem error) error {
	return fmt.Errorf("%w\nUsage: %s\nSee %s --help", problem, command.UseLine(), command.CommandPath())
}

// version is the module's, which Go takes from the tag or commit that was built.
func version() string {
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		return build.Main.Version
	}
	return "(devel)"
}
