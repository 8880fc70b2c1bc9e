package toolbelt

import (
	"fmt"

	"github.com/spf13/cobra"
)

func (a *app) stopCommand() *cobra.Command {
	var comment string
	command := &cobra.Command{
		Use:   "stop RUN",
		Short: "Stop a run; its running batches finish, and no more start",
		Long: `Stop a run. Its running batches finish, and no more start.

Stopping a run that has ended keeps later runs from reading its tables.
'runnel resume' undoes either.`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			ref, err := a.runToChange(command.Context(), args, withStore)
			if err == nil {
				err = a.engine.Stop(command.Context(), ref, a.actor(comment))
			}
			if err == nil {
				fmt.Fprintf(a.stdout, "Stopped run %d of keyspace %s.\n", ref.Number, ref.Keyspace)
			}
			return err
		},
	}
	command.Flags().StringVar(&comment, "comment", "", "a note for the run's history")
	return command
}
