package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/parley/parley/host/config"
	"github.com/parley/parley/host/live"
	"github.com/parley/parley/host/tools/doctor"
	"github.com/parley/parley/plugins"
)

func init() { register(doctorCommand) }

func doctorCommand(a *app) *cobra.Command {
	var length time.Duration
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Try each sensor, and say what it gives and what to fix",
		Long: "Runs a config's sensors for a few seconds, and says of each whether data comes, at what level, rate and lag, " +
			"and what to fix. It also lists the models that are missing; with no config, it does only that.\n" +
			"It exits with 1 if there is something to fix, such as a missing model that the config would run. Stop parley run first, as it holds the devices.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if a.configPath == "" {
				return checkInstallation(cmd)
			}
			cfg, err := a.loadSensors()
			if err != nil {
				return err
			}
			ctx, cancel := sitting(cmd, cfg, length, "Stand where people will stand, and say a sentence.")
			defer cancel()
			monitor := doctor.NewMonitor(cfg)
			failure := live.Sense(ctx, cfg, monitor.Observe, monitor.Health)
			report := monitor.Report()
			if failure != nil && !monitor.Began() {
				return failure
			}
			report.AddModels(plugins.CheckModels(), cfg)
			if report.Print(cmd.OutOrStdout()); failure == nil && report.Fixes() > 0 {
				return fmt.Errorf("things to fix: %d", report.Fixes())
			}
			return failure
		},
	}
	command.Flags().DurationVar(&length, "for", 8*time.Second, "how long to watch live sensors")
	return command
}

func checkInstallation(cmd *cobra.Command) error {
	var report doctor.Report
	report.AddModels(plugins.CheckModels(), &config.Config{})
	report.Print(cmd.OutOrStdout())
	_, err := fmt.Fprintln(cmd.OutOrStdout(), "To try sensors too, name their config with -c FILE.")
	return err
}

// loadSensors is loadConfig for a command that has nothing to do without sensors. It does not pace files.
func (a *app) loadSensors() (*config.Config, error) {
	if a.configPath == "" {
		return nil, errors.New("name the config whose sensors to use, with -c FILE")
	}
	cfg, err := a.loadConfig()
	if err != nil {
		return nil, err
	}
	if len(cfg.Sensors) == 0 {
		return nil, fmt.Errorf("%s lists no sensors", a.configPath)
	}
	if live.ReadsOnlyFiles(cfg) {
		cfg.Clock = config.ClockStream
	}
	return cfg, nil
}

// sitting tells the user what to do in front of live sensors, and ends after length. Files are read through.
func sitting(cmd *cobra.Command, cfg *config.Config, length time.Duration, instruction string) (context.Context, context.CancelFunc) {
	if cfg.Clock == config.ClockStream {
		return context.WithCancel(cmd.Context())
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "%s\nThis takes %v; Ctrl-C ends it sooner.\n", instruction, length)
	return context.WithTimeout(cmd.Context(), length)
}
