package toolbelt

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/dataset"
	"github.com/runnel-etl/runnel/pkg/inspect"
	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/spf13/cobra"
)

func (a *app) datasetCommand() *cobra.Command {
	command := &cobra.Command{Use: "dataset", Short: "List, inspect, compact, roll back and drop datasets", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() }}
	command.AddCommand(a.datasetListCommand(), a.datasetShowCommand(), a.datasetVersionsCommand(), a.datasetRowsCommand(),
		a.datasetCompactCommand(), a.datasetRollbackCommand(), a.datasetDropCommand())
	return command
}

// catalog connects to the store, unless that is done. A store that was never created has no datasets.
func (a *app) catalog(ctx context.Context, name string) (*dataset.Catalog, error) {
	if a.engine == nil {
		if err := a.connect(ctx, withStore); errors.Is(err, store.ErrNotCreated) {
			return nil, fmt.Errorf("dataset %q: %w (%w)", name, dataset.ErrNotFound, err)
		} else if err != nil {
			return nil, err
		}
	}
	return a.engine.Datasets(), nil
}

// datasetSchema is dataset.Schemas. A script that reads no dataset is so checked without a store.
func (a *app) datasetSchema(ctx context.Context, name string, version int) (column.Schema, error) {
	catalog, err := a.catalog(ctx, name)
	if err != nil {
		return nil, err
	}
	return catalog.Schema(ctx, name, version)
}

// onDataset returns the body of a command whose first argument is a dataset.
func (a *app) onDataset(do func(ctx context.Context, catalog *dataset.Catalog, name string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		if err := dataset.CheckName(args[0]); err != nil {
			return usageError{err}
		}
		catalog, err := a.catalog(command.Context(), args[0])
		if err != nil {
			return err
		}
		return do(command.Context(), catalog, args[0])
	}
}

func (a *app) datasetListCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use: "list", Short: "List the datasets", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			all := []dataset.Revision{}
			err := a.connect(command.Context(), withStore)
			if err == nil {
				all, err = a.engine.Datasets().List(command.Context())
			}
			if err := a.unlessStoreAbsent(err); err != nil {
				return err
			}
			if asJSON {
				return a.printJSON(all)
			}
			table := newListing("DATASET", "VERSION:", "ROWS:", "SIZE:", "PARTS:", "CHANGED", "BY")
			for _, r := range all {
				table.add(r.Dataset, strconv.Itoa(r.Version), count(r.Rows), size(r.Bytes), strconv.Itoa(r.Parts), moment(r.At), describeWriter(r.Writer))
			}
			return table.print(a.stdout)
		},
	}
	declareJSON(command, &asJSON)
	return command
}

func describeWriter(w dataset.Writer) string {
	if w.RunID == "" {
		return w.User
	}
	return fmt.Sprintf("run %d of %s", w.Run, w.Keyspace)
}

func describeOperation(r dataset.Revision) string {
	if r.Restores > 0 {
		return fmt.Sprintf("%s to %d", r.Operation, r.Restores)
	}
	return strings.TrimSpace(string(r.Operation) + " " + r.Period)
}

func (a *app) datasetVersionsCommand() *cobra.Command {
	var asJSON bool
	var before, limit int
	command := &cobra.Command{
		Use: "versions DATASET", Short: "List a dataset's versions, newest first, with the runs and sources behind them", Args: cobra.ExactArgs(1),
		RunE: a.onDataset(func(ctx context.Context, catalog *dataset.Catalog, name string) error {
			revisions, err := catalog.Revisions(ctx, name, before, limit)
			if err != nil {
				return err
			}
			if asJSON {
				return a.printJSON(revisions)
			}
			table := newListing("VERSION:", "MADE", "OPERATION", "ADDED:", "ROWS:", "PARTS:", "KEPT", "BY", "SOURCES")
			for _, r := range revisions {
				kept, sources := map[bool]string{false: "yes", true: "no"}[r.Collected], strings.Join(r.Writer.Sources[:min(len(r.Writer.Sources), 1)], "")
				if more := len(r.Writer.Sources) + r.Writer.MoreSources - 1; more > 0 {
					sources += fmt.Sprintf(" and %d more", more)
				}
				table.add(strconv.Itoa(r.Version), moment(r.At), describeOperation(r), count(r.Added), count(r.Rows), strconv.Itoa(r.Parts), kept, describeWriter(r.Writer), sources)
			}
			return table.print(a.stdout)
		}),
	}
	command.Flags().IntVar(&limit, "limit", 20, "the most versions to list; 0 lists all")
	command.Flags().IntVar(&before, "before", 0, "list only the versions below `N`")
	declareJSON(command, &asJSON)
	return command
}

func (a *app) datasetShowCommand() *cobra.Command {
	var asJSON bool
	var version int
	command := &cobra.Command{
		Use: "show DATASET", Short: "Describe a dataset: its size, columns, indexes, periods, cursors and sources", Args: cobra.ExactArgs(1),
		RunE: a.onDataset(func(ctx context.Context, catalog *dataset.Catalog, name string) error {
			portrait, err := catalog.Portrait(ctx, name, version)
			if err != nil {
				return err
			}
			if asJSON {
				return a.printJSON(portrait)
			}
			return a.printPortrait(portrait)
		}),
	}
	command.Flags().IntVar(&version, "version", 0, "the version to describe; by default the latest")
	declareJSON(command, &asJSON)
	return command
}

func (a *app) printPortrait(p *dataset.Portrait) error {
	fmt.Fprintf(a.stdout, "Dataset %s, version %d: %s rows, %s, parts: %d\n", p.Dataset, p.Version, count(p.Rows), size(p.Bytes), p.Parts)
	fmt.Fprintln(a.stdout, printable(fmt.Sprintf("Made %s by %s: %s", moment(p.At), describeWriter(p.Writer), describeOperation(p.Revision)), ""))
	if p.Collected {
		fmt.Fprintln(a.stdout, "It was collected by gc, and can no longer be read.")
	}
	columns, indexes, periods := newListing("COLUMN", "TYPE"), newListing("INDEX", "KEY"), newListing("PERIOD", "ROWS:", "PARTS:")
	cursors, sources := newListing("CURSOR", "IN", "POSITION"), newListing("SOURCE")
	for _, field := range p.Columns {
		columns.add(field.Name, field.Type.String())
	}
	for _, name := range slices.Sorted(maps.Keys(p.Indexes)) {
		indexes.add(name, p.Indexes[name])
	}
	for _, period := range p.Periods {
		periods.add(period.Period, count(period.Rows), strconv.Itoa(period.Parts))
	}
	for _, cursor := range p.Cursors {
		cursors.add(cursor.Name, cursor.Source, cursor.Position)
	}
	for _, source := range p.Writer.Sources {
		sources.add(source)
	}
	if p.Writer.MoreSources > 0 {
		sources.add(fmt.Sprintf("and %d more", p.Writer.MoreSources))
	}
	for _, table := range []*listing{columns, indexes, periods, cursors, sources} {
		if len(table.rows) > 1 {
			fmt.Fprintln(a.stdout)
			if err := table.print(a.stdout); err != nil {
				return err
			}
		}
	}
	return nil
}

func (a *app) datasetRowsCommand() *cobra.Command {
	var f showFlags
	var version int
	command := &cobra.Command{
		Use: "rows DATASET", Short: "Print a dataset's rows", Args: cobra.ExactArgs(1),
		Example: "  runnel dataset rows sales --version 3 --limit 0 --format csv > sales.csv",
		RunE: a.onDataset(func(ctx context.Context, catalog *dataset.Catalog, name string) error {
			if err := f.check(); err != nil {
				return err
			}
			rows, err := catalog.Table(ctx, name, version)
			if err != nil {
				return err
			}
			return asUsage(a.show(ctx, inspect.Source{Table: rows, Storage: catalog.Storage()}, &f))
		}),
	}
	command.Flags().IntVar(&version, "version", 0, "the version to print; by default the latest")
	f.declare(command)
	return command
}
