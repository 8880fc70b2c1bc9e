package toolbelt

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/runnel-etl/runnel/internal/scripttest"
	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/spf13/cobra"
)

func (a *app) testCommand() *cobra.Command {
	var flags scriptFlags
	var only []string
	var update bool
	command := &cobra.Command{
		Use:   "test SCRIPT",
		Short: "Run a script on the cases kept beside it",
		Long: `Run a script on the cases kept beside it, in memory and with every gate approved.
A case of daily.json is a folder in daily.tests/ or tests/, which holds:

  params.json                 parameters, if any
  expected/tables/TABLE.csv   a table's rows in any order, with some or all columns
  expected/files/PATH         an output file, exactly
  expected/error.txt          text that the run must fail with
  any other file              an input, at the path by which the script reads it

The exit code is 1 if a result differs, and 2 for a mistake in the script or a case.`,
		Example: "  runnel test daily.json --case refunds",
		RunE: func(command *cobra.Command, _ []string) error {
			runner, err := a.newTestRunner(command.Context(), &flags)
			if err != nil {
				return err
			}
			folders, err := scripttest.Choose(flags.url, only)
			if err != nil {
				return usageError{err}
			}
			return a.runCases(command.Context(), runner, folders, update)
		},
	}
	flags.declare(command)
	command.Flags().StringSliceVar(&only, "case", nil, "run only the cases with these `NAMES`")
	command.Flags().BoolVar(&update, "update", false, "write the actual results over the expected ones that differ")
	return command
}

// newTestRunner looks for the script's code and criteria beside it and then, as a run does, in the current folder.
func (a *app) newTestRunner(ctx context.Context, flags *scriptFlags) (scripttest.Runner, error) {
	if !location.IsLocal(flags.url) {
		return scripttest.Runner{}, usagef("only a local script can be tested")
	}
	source, err := a.readSource(ctx, flags)
	if err != nil {
		return scripttest.Runner{}, err
	}
	source.Directory, err = filepath.Abs(filepath.Dir(flags.url))
	current, lost := os.Getwd()
	fetch := scripttest.Fetcher(source.Directory, current, func(url string) ([]byte, error) { return a.files.ReadAll(ctx, url, maxScriptBytes) })
	return scripttest.Runner{Registry: a.registry, Source: source, Fetch: fetch}, errors.Join(err, lost)
}

func (a *app) runCases(ctx context.Context, runner scripttest.Runner, folders []string, update bool) error {
	failed := 0
	for _, folder := range folders {
		c, err := scripttest.Read(folder)
		if err != nil {
			return usageError{err}
		}
		differences, err := runner.Run(ctx, c)
		verdict := "ok"
		if err == nil && update && len(differences) > 0 {
			verdict = "updated"
			differences, err = scripttest.Update(folder, differences)
		}
		if err != nil {
			fmt.Fprintf(a.stderr, "In the case %s:\n", filepath.Base(folder))
			return err
		}
		if len(differences) > 0 {
			verdict, failed = "FAIL", failed+1
		}
		fmt.Fprintf(a.stdout, "%-7s %s\n", verdict, filepath.Base(folder))
		for _, difference := range differences {
			fmt.Fprintln(a.stdout, "  "+strings.ReplaceAll(location.Redact(difference.String()), "\n", "\n  "))
		}
	}
	if fmt.Fprintf(a.stdout, "%d of %d cases passed.\n", len(folders)-failed, len(folders)); failed > 0 {
		return exitCode(exitFailed)
	}
	return nil
}
