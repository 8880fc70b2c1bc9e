package toolbelt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/inspect"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/spf13/cobra"
)

const alignedFormat = "table"

var showFormats = []string{alignedFormat, string(inspect.CSV), string(inspect.NDJSON), string(inspect.Spreadsheet)}

type showFlags struct {
	run           int
	offset, limit int64
	format        string
	query         inspect.Query
}

func (a *app) showCommand() *cobra.Command {
	var f showFlags
	command := &cobra.Command{
		Use:   "show TABLE",
		Short: "Print a table's rows",
		Example: "  runnel show orders --limit 0 --format csv > orders.csv\n" +
			"  runnel show orders --where 'r.total > 100' --columns id,total",
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if err := f.check(); err != nil {
				return err
			}
			found, err := a.findTable(command.Context(), args[0], f.run)
			if err != nil {
				return err
			}
			return asUsage(a.show(command.Context(), found.Source, &f))
		},
	}
	command.Flags().IntVar(&f.run, "run", 0, "the run whose copy to print; by default the newest that has one")
	f.declare(command)
	return command
}

func (f *showFlags) check() error {
	if !slices.Contains(showFormats, f.format) {
		return usagef("the format must be one of %s", strings.Join(showFormats, ", "))
	}
	if f.limit < 0 || f.offset < 0 {
		return usagef("the limit and the offset cannot be negative")
	}
	return nil
}

func (f *showFlags) declare(command *cobra.Command) {
	flags := command.Flags()
	flags.Int64Var(&f.limit, "limit", 20, "the most rows to print; 0 prints all")
	flags.Int64Var(&f.offset, "offset", 0, "how many rows to leave out first")
	flags.StringVar(&f.query.Where, "where", "", "a condition on the row r, as in 'r.total > 100'")
	flags.StringSliceVar(&f.query.Columns, "columns", nil, "the columns to print; by default all")
	flags.StringVar(&f.format, "format", alignedFormat, "table, csv, ndjson, or spreadsheet: CSV in which text stays text")
	_ = command.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(showFormats, cobra.ShellCompDirectiveNoFileComp))
}

// findTable looks in the chosen keyspace, or else in the most recently used one that has the table.
func (a *app) findTable(ctx context.Context, name string, number int) (*run.StoredTable, error) {
	latest, err := a.latestRuns(ctx, withStore)
	if err != nil {
		return nil, err
	}
	var firstMiss error
	for _, newest := range latest {
		found, err := a.engine.Table(ctx, run.Ref{Keyspace: newest.Keyspace, Number: number}, name)
		if errors.Is(err, run.ErrNotFound) {
			firstMiss = cmp.Or(firstMiss, err)
			continue
		}
		if err == nil && len(latest) > 1 {
			fmt.Fprintf(a.stderr, "From run %d of keyspace %s.\n", found.Run.Number, found.Run.Keyspace)
		}
		return found, err
	}
	return nil, cmp.Or(firstMiss, a.errNoRuns())
}

// asUsage makes a request that package inspect refused a usage error.
func asUsage(err error) error {
	if errors.Is(err, inspect.ErrInvalid) {
		return usageError{err}
	}
	return err
}

func (a *app) show(ctx context.Context, source inspect.Source, f *showFlags) error {
	f.query.Functions, f.query.Now = expression.Builtin().With(a.extensions.Functions...), time.Now().UTC()
	selection, err := source.Select(f.query)
	if err != nil {
		return err
	}
	var shown int64
	if f.format == alignedFormat {
		shown, err = printAligned(ctx, a.stdout, selection, f.offset, f.limit)
	} else {
		shown, err = selection.Write(ctx, a.stdout, inspect.Format(f.format), f.offset, f.limit)
	}
	switch total := selection.Total(); {
	case err != nil || f.limit == 0 || shown < f.limit || f.offset+shown == total:
	case f.query.Where != "":
		fmt.Fprintln(a.stderr, "More rows may match; --limit 0 prints all.")
	case f.offset > 0:
		fmt.Fprintf(a.stderr, "These are rows %s to %s of %s.\n", count(f.offset+1), count(f.offset+shown), count(total))
	default:
		fmt.Fprintf(a.stderr, "These are the first %s of %s rows; --limit 0 prints all.\n", count(shown), count(total))
	}
	return err
}
