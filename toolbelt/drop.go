package toolbelt

import (
	"context"
	"errors"
	"fmt"

	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/spf13/cobra"
)

func (a *app) dropCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "drop [KEYSPACE]",
		Short: "Delete a keyspace with all its runs and tables; published files stay",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) > 0 {
				a.settings.keyspace = args[0]
			}
			if err := a.drop(command.Context()); err != nil {
				return err
			}
			_, err := fmt.Fprintf(a.stdout, "Dropped keyspace %s.\n", a.settings.keyspace)
			return err
		},
	}
}

func (a *app) drop(ctx context.Context) error {
	if a.settings.keyspace == "" {
		return usagef("name the keyspace to drop; 'runnel history' lists them")
	}
	err := a.connect(ctx, withStore)
	if errors.Is(err, store.ErrNotCreated) {
		return nil
	}
	if err != nil {
		return err
	}
	return a.engine.Drop(ctx, a.settings.keyspace, a.actor(""))
}
