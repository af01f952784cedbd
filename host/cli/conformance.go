package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/parley/parley/host/config"
	"github.com/parley/parley/host/supervisor"
	"github.com/parley/parley/plugins/sdk/conformance"
)

// hostedSensor is configured like a plugin, but runs inside the host.
const hostedSensor = "mqtt"

func (a *app) conformanceCommand() *cobra.Command {
	var written string
	command := &cobra.Command{
		Use:   "test [NAME]... [-- COMMAND]",
		Short: "Check that plugins keep the contract",
		Long: "Check that plugins keep the contract. With no name: those of the config, or else every built-in.\n" +
			"A built-in sensor is run only if a config or --options gives it its input.",
		Example: "  parley plugins test -- python3 mine.py\n  parley plugins test -c parley.yaml\n" +
			"  parley plugins test replay --options '{input: take1.jsonl}'",
		RunE: func(cmd *cobra.Command, args []string) error {
			launches, err := a.pluginsToTest(args, cmd.ArgsLenAtDash())
			if err != nil {
				return err
			}
			var failed []string
			for _, launch := range launches {
				if written != "" {
					if launch, err = launch.WithOptions("--options", written); err != nil {
						return err
					}
				}
				if !testPlugin(cmd.Context(), cmd.OutOrStdout(), launch) {
					failed = append(failed, launch.Name)
				}
				if err := cmd.Context().Err(); err != nil {
					return err
				}
			}
			if len(failed) > 0 {
				return errors.New("failed: " + strings.Join(failed, ", "))
			}
			return nil
		},
	}
	command.Flags().StringVar(&written, "options", "", "the plugin's options, as `YAML`")
	return command
}

func (a *app) pluginsToTest(args []string, dash int) ([]config.Launch, error) {
	cfg, err := a.loadConfig()
	if err != nil {
		return nil, err
	}
	if len(args) > 0 {
		return a.choosePlugins(cfg, args, dash)
	}
	if configured := cfg.Launches(); len(configured) > 0 {
		return configured, nil
	}
	for _, plugin := range a.builtinDescriptions() {
		args = append(args, plugin.Name)
	}
	return a.choosePlugins(cfg, args, -1)
}

func testPlugin(ctx context.Context, out io.Writer, launch config.Launch) bool {
	fmt.Fprintln(out, launch.Name)
	report := func(result conformance.Result) {
		line := fmt.Sprintf("  %-4s  %s: %s", result.Outcome, result.Check, result.Reason)
		fmt.Fprintln(out, strings.TrimSuffix(line, ": "))
	}
	if launch.Plugin == hostedSensor {
		report(conformance.Result{Outcome: conformance.Skipped, Check: "all", Reason: "it runs inside the host"})
		return true
	}
	return conformance.Run(ctx, conformance.Subject{
		Start:      func(ctx context.Context) (conformance.Process, error) { return supervisor.Spawn(ctx, launch) },
		Options:    launch.OptionsFor,
		Unprovided: len(launch.Command) == 0 && !launch.Written(),
	}, report)
}
