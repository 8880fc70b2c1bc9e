package toolbelt

import (
	"context"
	"fmt"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/spf13/cobra"
)

// startFlags says what run to start.
type startFlags struct {
	script      scriptFlags
	nodes       []string
	only        bool
	description string
	json        bool
}

func (f *startFlags) declare(command *cobra.Command) {
	f.script.declare(command)
	command.Flags().StringSliceVar(&f.nodes, "start", nil, "the `NODES` to start from; by default all that have no inputs")
	command.Flags().BoolVar(&f.only, "only", false, "run the start nodes and none of their descendants")
	command.Flags().StringVar(&f.description, "description", "", "a note for the run's history")
	declareJSON(command, &f.json)
}

func (a *app) startCommand() *cobra.Command {
	var flags startFlags
	command := &cobra.Command{
		Use:   "start SCRIPT",
		Short: "Start a run for the daemons, and print its number",
		RunE: func(command *cobra.Command, _ []string) error {
			return a.startWithoutWaiting(command.Context(), &flags)
		},
	}
	flags.declare(command)
	return command
}

func (a *app) start(ctx context.Context, flags *startFlags) (run.Summary, error) {
	source, err := a.readSource(ctx, &flags.script)
	if err != nil {
		return run.Summary{}, err
	}
	if err := a.connect(ctx, creating); err != nil {
		return run.Summary{}, err
	}
	started, warnings, err := a.engine.Start(ctx, run.Request{
		Keyspace: a.keyspaceFor(source), Source: source, Start: flags.nodes, Only: flags.only,
		User: a.actor("").User, Description: flags.description, Sizing: a.settings.sizing(),
	})
	if err == nil {
		a.printDiagnostics(warnings)
	}
	return started, err
}

func (a *app) startWithoutWaiting(ctx context.Context, flags *startFlags) error {
	started, err := a.start(ctx, flags)
	if err != nil {
		return err
	}
	a.warnIfNoDaemon(ctx, noDaemonNotice)
	if flags.json {
		return a.printJSON(started)
	}
	_, err = fmt.Fprintln(a.stdout, started.Number)
	return err
}
