package toolbelt

import "github.com/spf13/cobra"

func (a *app) runCommand() *cobra.Command {
	var flags startFlags
	command := &cobra.Command{
		Use:   "run SCRIPT",
		Short: "Start a run and follow it to its end",
		Long: `Start a run and follow it to its end. With the in-process queue this process
does the work too; with RabbitMQ the daemons do.

Ctrl-C stops the run, and 'runnel resume' carries on from its finished batches.

The exit code is 0 if the run succeeded, 1 if it failed or was stopped, 2 for a
mistake in the command or the script, and 3 if it is waiting for approval.`,
		Example: "  runnel run script.json --params params.json --set period=2026-10",
		RunE: func(command *cobra.Command, _ []string) error {
			interrupts := watchInterrupts(command.Context())
			defer interrupts.stop()
			started, err := a.start(interrupts.first, &flags)
			if err != nil {
				return err
			}
			return a.followAndReport(interrupts, started, flags.json)
		},
	}
	flags.declare(command)
	return command
}
