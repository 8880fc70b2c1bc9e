package toolbelt

import (
	"fmt"

	"github.com/spf13/cobra"
)

func (a *app) resumeCommand() *cobra.Command {
	var comment string
	var follow, asJSON bool
	command := &cobra.Command{
		Use:   "resume [RUN]",
		Short: "Carry on with a run that was stopped or killed; by default the newest",
		Long: `Carry on with a run that was stopped, or whose process was killed. Finished
batches are not done again.

With the in-process queue this process does the work, and ends as 'runnel run' does.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			interrupts := watchInterrupts(command.Context())
			defer interrupts.stop()
			ref, err := a.runToChange(interrupts.first, args, withQueue)
			if err == nil {
				err = a.engine.Resume(interrupts.first, ref, a.actor(comment))
			}
			if err != nil {
				return err
			}
			status, err := a.engine.Status(interrupts.first, ref)
			switch {
			case err != nil:
			case follow || a.settings.queue == "":
				err = a.followAndReport(interrupts, status.Summary, asJSON)
			case asJSON:
				err = a.printJSON(status)
			default:
				_, err = fmt.Fprintf(a.stdout, "Resumed run %d of keyspace %s.\n", ref.Number, ref.Keyspace)
			}
			return err
		},
	}
	command.Flags().StringVar(&comment, "comment", "", "a note for the run's history")
	command.Flags().BoolVar(&follow, "follow", false, "wait for the daemons to finish the run")
	declareJSON(command, &asJSON)
	return command
}
