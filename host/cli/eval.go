package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/parley/parley/host/config"
	"github.com/parley/parley/host/corpus"
	"github.com/parley/parley/host/eval"
	"github.com/parley/parley/host/internal/output"
	"github.com/parley/parley/host/models"
	"github.com/parley/parley/host/train"
)

func init() { register(evalCommand) }

// evalExtensions let another file add flags to eval. What one returns is called just before an evaluation of recordings.
var evalExtensions []func(*app, *cobra.Command) func(*eval.Evaluation) error

type evalFlags struct {
	trainingFlags
	test, models, protocol, folds, groupAs string
	report, predictions, compare           string
	json, curve, usage, force              bool
	extensions                             []func(*eval.Evaluation) error
}

func evalCommand(a *app) *cobra.Command {
	f := new(evalFlags)
	command := &cobra.Command{
		Use:   "eval CORPUS",
		Short: "Score classifiers on labelled recordings, or on a UEA or LIBSVM file",
		Long:  "Trains and tests the classifiers, leaving one group of people out at a time, unless --test, --models or --folds says otherwise.",
		Example: "  parley eval recordings --classifier streamforest --task target\n  parley eval recordings --report report.html --curve\n" +
			"  parley eval recordings --models builtin\n  parley eval TRAIN.ts --test TEST.ts --classifier streamforest --json",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(a, cmd, args[0]) },
	}
	f.declare(command, noBase)
	flags := command.Flags()
	flags.BoolVar(&f.Fuse, "fusion", false, "score the fusion too, fitted inside each fold (default: with two classifiers or more)")
	flags.StringVar(&f.test, "test", "", "train on all of CORPUS and score this `CORPUS` or file")
	flags.StringVar(&f.models, "models", "", "score the models in `DIR`, or builtin, and train nothing")
	flags.StringVar(&f.protocol, "protocol", "", "make a paper's table: vinyals2012 or hajishirzi2012")
	flags.StringVar(&f.folds, "folds", "", "leave out one group (the default), recording or person, or split the groups in halves")
	flags.StringVar(&f.groupAs, "group-as", "", "make the addressee binary: a remark to the group counts as agent or other")
	flags.StringVar(&f.compare, "compare", "", "compare each row, case by case, with this `MODEL`: a row, a models folder or builtin (default: the best row)")
	flags.BoolVar(&f.curve, "curve", false, "add learning curves: by groups, or with --base by labels")
	flags.BoolVar(&f.usage, "usage", false, "list the features, windows and functions that each model uses")
	flags.BoolVar(&f.json, "json", false, "print one JSON object a line")
	flags.StringVar(&f.report, "report", "", "write an HTML report to `FILE`")
	flags.StringVar(&f.predictions, "predictions", "", "write each case's probabilities to a CSV `FILE`")
	declareForce(command, &f.force)
	command.AddCommand(agreementCommand())
	for _, extend := range evalExtensions {
		f.extensions = append(f.extensions, extend(a, command))
	}
	return command
}

func (f *evalFlags) run(a *app, cmd *cobra.Command, path string) error {
	if err := f.load(a); err != nil {
		return err
	}
	if err := output.Check(f.force, f.report, f.predictions); err != nil {
		return err
	}
	result, err := f.evaluate(a, cmd, path)
	if err != nil {
		return err
	}
	if err := result.Compare(f.compare); err != nil {
		return err
	}
	result.Provenance = provenance(cmd, f.Seed, f.Config, result.Sources)
	document := result.Document(f.usage)
	if f.json {
		err = result.WriteJSON(cmd.OutOrStdout(), f.usage)
	} else {
		err = document.WriteText(cmd.OutOrStdout())
	}
	return errors.Join(err, writeIfNamed(f.report, document.WriteHTML, result.Sources...), writeIfNamed(f.predictions, result.WritePredictions, result.Sources...))
}

func writeIfNamed(path string, write func(io.Writer) error, sources ...string) error {
	if path == "" {
		return nil
	}
	var text bytes.Buffer
	if err := write(&text); err != nil {
		return err
	}
	return output.Write(path, text.Bytes(), output.Mode(sources...))
}

// provenance notes the flags that bear on the figures. Of a path it keeps the last part.
func provenance(cmd *cobra.Command, seed uint64, cfg *config.Config, sources []string) *eval.Provenance {
	flags := []string{}
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if slices.Contains([]string{"json", "report", "predictions", "force", "seed"}, flag.Name) {
			return
		}
		values := []string{flag.Value.String()}
		if list, isList := flag.Value.(pflag.SliceValue); isList {
			values = list.GetSlice()
		}
		for _, value := range values {
			flags = append(flags, "--"+flag.Name+"="+filepath.Base(value))
		}
	})
	return eval.NewProvenance(version(), seed, flags, cfg, sources)
}

func declareForce(command *cobra.Command, force *bool) {
	command.Flags().BoolVar(force, "force", false, "replace files that exist")
}

func (f *evalFlags) evaluate(a *app, cmd *cobra.Command, path string) (*eval.Result, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() && !corpus.IsRecording(path) {
		return f.evaluateTables(cmd.Context(), a, path)
	}
	e := eval.Evaluation{Folds: f.folds, GroupAs: f.groupAs, Curve: f.curve}
	switch {
	case f.models != "":
		e.Models, err = f.openStored()
	case f.protocol != "" && len(f.classifiers) == 0:
		f.Config.Classifiers = nil
	default:
		err = f.chooseClassifiers(a)
	}
	if err != nil {
		return nil, err
	}
	if !cmd.Flags().Changed("fusion") && f.protocol == "" {
		f.Fuse = f.Fuse || e.Models != nil || f.Base != nil || len(f.Config.Classifiers) > 1
	}
	if err := f.chooseBaseline(&e); err != nil {
		return nil, err
	}
	e.Options, e.Baseline = f.Options, cmp.Or(e.Baseline, f.Base)
	if f.protocol != "" {
		if err := e.Follow(f.protocol, a.builtins); err != nil {
			return nil, err
		}
	}
	if e.Corpus, err = corpus.Open(path); err != nil {
		return nil, err
	}
	if f.test != "" {
		if e.Test, err = corpus.Open(f.test); err != nil {
			return nil, err
		}
	}
	for _, extend := range f.extensions {
		if err := extend(&e); err != nil {
			return nil, err
		}
	}
	return eval.Evaluate(cmd.Context(), e)
}

func (f *evalFlags) evaluateTables(ctx context.Context, a *app, path string) (*eval.Result, error) {
	if f.models+f.protocol+f.folds+f.groupAs != "" || f.curve || f.Fuse || f.Base != nil || len(f.Tasks) > 0 {
		return nil, errors.New("--models, --protocol, --folds, --group-as, --curve, --fusion, --base and --task are for recordings, and " + path + " is a table")
	}
	if err := f.chooseClassifiers(a); err != nil {
		return nil, err
	}
	return eval.EvaluateTables(ctx, path, f.test, f.Options)
}

// chooseBaseline opens what --compare names, unless that is a row. A wrong name should not cost a whole evaluation.
func (f *evalFlags) chooseBaseline(e *eval.Evaluation) (err error) {
	isRow := slices.Contains([]string{"", train.Fusion, train.Majority}, f.compare) || e.Models != nil && e.Models.Classifier(f.compare) != nil ||
		slices.ContainsFunc(f.Config.Classifiers, func(c config.Classifier) bool { return c.Name == f.compare })
	if _, absent := os.Stat(f.compare); isRow || f.protocol != "" && absent != nil && f.compare != "builtin" {
		return nil
	}
	if e.Baseline, err = openModels(f.compare); err != nil {
		return fmt.Errorf("--compare names no classifier of this run, and %w", err)
	}
	f.compare = ""
	return nil
}

// openStored opens --models, and narrows the config to the classifiers that were named.
func (f *evalFlags) openStored() (*models.Set, error) {
	set, err := openModels(f.models)
	if err != nil || len(f.classifiers) == 0 {
		return set, err
	}
	var chosen []config.Classifier
	for _, name := range f.classifiers {
		i := slices.IndexFunc(f.Config.Classifiers, func(c config.Classifier) bool { return c.Name == name })
		switch stored := set.Classifier(name); {
		case i >= 0:
			chosen = append(chosen, f.Config.Classifiers[i])
		case stored != nil && stored.Plugin != "":
			chosen = append(chosen, config.Classifier{Name: name, Plugin: stored.Plugin})
		default:
			return nil, fmt.Errorf("%s has %s; to score %s, it must be among those, and in the config if it is a command", set.Source, strings.Join(set.Names(), ", "), name)
		}
	}
	f.Config.Classifiers = chosen
	return set, nil
}

// openModels opens what a --models flag names.
func openModels(flag string) (*models.Set, error) {
	if flag == "builtin" {
		flag = ""
	}
	return models.Open(flag)
}
