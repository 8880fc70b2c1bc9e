package toolbelt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/spf13/cobra"
)

func (a *app) showCommand() *cobra.Command {
	var number int
	var limit int64
	var format string
	formats := slices.Sorted(maps.Keys(rowFormats))
	command := &cobra.Command{
		Use:     "show TABLE",
		Short:   "Print a table's rows",
		Example: "  runnel show orders --limit 0 --format csv > orders.csv",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if rowFormats[format] == nil || limit < 0 {
				return usagef("the format must be one of %v, and the limit at least 0", formats)
			}
			found, err := a.findTable(command.Context(), args[0], number)
			if err != nil {
				return err
			}
			return a.show(command.Context(), found, limit, format)
		},
	}
	command.Flags().IntVar(&number, "run", 0, "the run whose copy to print; by default the newest that has one")
	command.Flags().Int64Var(&limit, "limit", 20, "the most rows to print; 0 prints all")
	command.Flags().StringVar(&format, "format", "table", "table, csv or ndjson")
	_ = command.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp))
	return command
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

func (a *app) show(ctx context.Context, found *run.StoredTable, limit int64, format string) error {
	schema, total := found.Table.Schema, found.Table.Rows()
	shown := min(cmp.Or(limit, total), total)
	printer, err := newRowPrinter(a.stdout, schema, format)
	if err != nil {
		return err
	}
	if err := found.Storage.Scan(ctx, schema, schema.All(), found.Table.Chunks().Head(shown), printer.print); err != nil {
		return err
	}
	if err := printer.end(); err != nil {
		return err
	}
	if shown < total {
		fmt.Fprintf(a.stderr, "These are the first %s of %s rows; --limit 0 prints all.\n", count(shown), count(total))
	}
	return nil
}
