package toolbelt

import (
	"fmt"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/spf13/cobra"
)

func (a *app) rejectCommand() *cobra.Command {
	var reason string
	command := &cobra.Command{
		Use:   "reject RUN GATE --reason TEXT",
		Short: "Close a gate for good; nothing behind it runs",
		Args:  cobra.ExactArgs(2),
		RunE: func(command *cobra.Command, args []string) error {
			ref, err := a.runToChange(command.Context(), args, withStore)
			if err == nil {
				err = a.engine.Reject(command.Context(), run.Decision{Run: ref, Gate: args[1], Actor: a.actor(reason)})
			}
			if err == nil {
				fmt.Fprintf(a.stdout, "Rejected gate %q of run %d.\nOnce the cause is corrected: %s\n", args[1], ref.Number, commandFor(ref, "rerun", "--changed"))
			}
			return err
		},
	}
	command.Flags().StringVar(&reason, "reason", "", "why, for the run's status and history")
	_ = command.MarkFlagRequired("reason")
	return command
}
