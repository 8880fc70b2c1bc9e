package toolbelt

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"github.com/runnel-etl/runnel/pkg/dataset"
	datasetnodes "github.com/runnel-etl/runnel/pkg/nodes/dataset"
	"github.com/runnel-etl/runnel/pkg/query"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/spf13/cobra"
)

func (a *app) datasetCompactCommand() *cobra.Command {
	var full, asJSON bool
	command := &cobra.Command{
		Use: "compact DATASET", Short: "Merge a dataset's small parts and their indexes, while others read and append", Args: cobra.ExactArgs(1),
		Long: `Merge a dataset's small parts and their indexes, while others read and append.
This is a run, by default of the keyspace "` + datasetnodes.CompactionKeyspace + `", and is followed as 'runnel run' does.`,
		RunE: func(command *cobra.Command, args []string) error {
			interrupts := watchInterrupts(command.Context())
			defer interrupts.stop()
			if err := a.connect(interrupts.first, withQueue); err != nil {
				return err
			}
			if _, err := a.engine.Datasets().Latest(interrupts.first, args[0]); err != nil {
				return err
			}
			started, _, err := a.engine.Start(interrupts.first, run.Request{
				Keyspace: cmp.Or(a.settings.keyspace, datasetnodes.CompactionKeyspace), Source: datasetnodes.Compaction(args[0], full),
				User: a.actor("").User, Sizing: a.settings.sizing(),
			})
			if err != nil {
				return err
			}
			return a.followAndReport(interrupts, started, asJSON)
		},
	}
	command.Flags().BoolVar(&full, "full", false, "merge all the parts of each period, however large they are")
	declareJSON(command, &asJSON)
	return command
}

func (a *app) datasetRollbackCommand() *cobra.Command {
	var comment string
	command := &cobra.Command{
		Use: "rollback DATASET VERSION", Short: "Make a new version with the rows and cursors of an earlier one", Args: cobra.ExactArgs(2),
		RunE: func(command *cobra.Command, args []string) error {
			number, err := strconv.Atoi(args[1])
			if err != nil || number < 1 {
				return usagef("%q is not a version; 'runnel dataset versions' lists them", args[1])
			}
			return a.onDataset(func(ctx context.Context, _ *dataset.Catalog, name string) error {
				made, err := a.engine.RollBackDataset(ctx, name, number, a.actor(comment))
				if err == nil {
					_, err = fmt.Fprintf(a.stdout, "Version %d of dataset %s has the %s rows of version %d.\n", made.Version, name, count(made.Rows), number)
				}
				return err
			})(command, args)
		},
	}
	command.Flags().StringVar(&comment, "comment", "", "a note for the dataset's history")
	return command
}

func (a *app) datasetDropCommand() *cobra.Command {
	var comment string
	command := &cobra.Command{
		Use: "drop DATASET", Short: "End a dataset; it can be rolled back until gc has collected its versions", Args: cobra.ExactArgs(1),
		RunE: a.onDataset(func(ctx context.Context, _ *dataset.Catalog, name string) error {
			err := a.withQueries(ctx, func(ctx context.Context, queries *query.Service) error { return queries.CheckUnread(ctx, name) })
			if err != nil {
				return err
			}
			made, err := a.engine.DropDataset(ctx, name, a.actor(comment))
			if err == nil {
				_, err = fmt.Fprintf(a.stdout, "Dropped dataset %[1]s. Until gc frees its rows, 'runnel dataset rollback %[1]s %d' brings it back.\n", name, made.Version-1)
			}
			return err
		}),
	}
	command.Flags().StringVar(&comment, "comment", "", "a note for the dataset's history")
	return command
}
