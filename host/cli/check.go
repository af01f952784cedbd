package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/supervisor"
)

func init() {
	register(func(a *app) *cobra.Command {
		return &cobra.Command{
			Use:   "check [FILE]",
			Short: "Check a config, and the options of every plugin in it",
			Long: "Check a config, and the options of every plugin in it. A plugin that is a command is started and asked.\n" +
				"No device is opened: that is what parley doctor does.",
			Args: cobra.MaximumNArgs(1),
			RunE: func(cmd *cobra.Command, args []string) error {
				if len(args) == 1 {
					a.configPath = args[0]
				}
				if a.configPath == "" {
					return errors.New("name the config to check: parley check -c FILE")
				}
				cfg, err := a.loadConfig()
				if err != nil {
					return err
				}
				names := map[string][]string{}
				for _, launch := range cfg.Launches() {
					names[launch.Kind] = append(names[launch.Kind], launch.Name)
					if len(launch.Command) > 0 {
						err = errors.Join(err, supervisor.Check(cmd.Context(), launch))
					}
				}
				if err != nil {
					return err
				}
				out := cmd.OutOrStdout()
				fmt.Fprintf(out, "%s is valid\n  room: %s\n", a.configPath, cfg.Room)
				fmt.Fprintln(out, "  sensors:", cmp.Or(strings.Join(names[contracts.KindSensor], ", "), "none listed"))
				fmt.Fprintln(out, "  classifiers:", cmp.Or(strings.Join(names[contracts.KindClassifier], ", "), "those of the models"))
				if len(cfg.Overrides) > 0 {
					fmt.Fprintln(out, "  from the environment:", strings.Join(cfg.Overrides, ", "))
				}
				return nil
			},
		}
	})
}
