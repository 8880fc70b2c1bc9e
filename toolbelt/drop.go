package toolbelt

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
)

func (a *app) dropCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "drop [KEYSPACE]",
		Short: "Delete a keyspace with all its runs and tables; published files and datasets stay",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) > 0 {
				a.settings.keyspace = args[0]
			}
			hadRuns, err := a.drop(command.Context())
			if err == nil && hadRuns {
				_, err = fmt.Fprintf(a.stdout, "Dropped keyspace %s.\n", a.settings.keyspace)
			} else if err == nil {
				_, err = fmt.Fprintf(a.stdout, "Keyspace %s has no runs to drop.\n", a.settings.keyspace)
			}
			return err
		},
	}
}

func (a *app) drop(ctx context.Context) (hadRuns bool, err error) {
	if a.settings.keyspace == "" {
		return false, usagef("name the keyspace to drop; 'runnel history' lists them")
	}
	latest, err := a.latestRuns(ctx, withStore)
	if err != nil || a.engine == nil {
		return false, err
	}
	// An interrupted drop may have left data behind, so this goes ahead even without runs.
	return len(latest) > 0, a.engine.Drop(ctx, a.settings.keyspace, a.actor(""))
}
