package toolbelt

import (
	"context"
	"fmt"
	"strings"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/spf13/cobra"
)

type rerunFlags struct {
	run.RerunRequest
	script         scriptFlags
	batch          int
	dryRun, asJSON bool
}

func (a *app) rerunCommand() *cobra.Command {
	var f rerunFlags
	command := &cobra.Command{
		Use:   "rerun RUN",
		Short: "Start a corrected run that keeps every batch it can, and follow it",
		Long: `Start a run that takes the place of one that has ended. It keeps every batch
whose node and input are unchanged, so by default it does only what failed or
never ran. It ends as 'runnel run' does.

A source file that has changed is read only with --changed. The earlier run
stays readable, and its gates close; approvals of unchanged batches carry over.`,
		Example: "  runnel rerun 4 --changed --dry-run\n  runnel rerun 4 --node load --batch 2\n  runnel rerun 4 --script fixed.json --set rate=0.2",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if command.Flags().Changed("batch") {
				f.Batch = &f.batch
			}
			return a.rerun(command.Context(), &f, args)
		},
	}
	flags := command.Flags()
	flags.BoolVar(&f.Changed, "changed", false, "take in the files that were edited, added or removed")
	flags.StringVar(&f.Node, "node", "", "do this `NODE` again")
	flags.IntVar(&f.batch, "batch", 0, "with --node, do only this `BATCH` of it again")
	flags.StringVar(&f.script.url, "script", "", "a corrected `SCRIPT`")
	f.script.declareParameters(command)
	flags.BoolVar(&f.dryRun, "dry-run", false, "list what would run, and start nothing")
	flags.StringVar(&f.Comment, "comment", "", "a note for the history of both runs")
	declareJSON(command, &f.asJSON)
	return command
}

func (a *app) rerun(ctx context.Context, f *rerunFlags, args []string) (err error) {
	interrupts := watchInterrupts(ctx)
	defer interrupts.stop()
	ctx, f.Actor = interrupts.first, a.actor(f.Comment)
	if f.script.url == "" {
		f.Parameters, err = a.readParameters(ctx, &f.script)
	} else {
		f.Script, err = a.readSource(ctx, &f.script)
	}
	if err != nil {
		return err
	}
	if f.Run, err = a.runToChange(ctx, args, map[bool]access{true: withStore, false: withQueue}[f.dryRun]); err != nil {
		return err
	}
	if f.dryRun {
		return a.printForecast(ctx, f)
	}
	started, forecast, err := a.engine.Rerun(ctx, f.RerunRequest)
	if err != nil {
		return err
	}
	a.printDiagnostics(forecast.Warnings)
	fmt.Fprint(a.stderr, describeChanges(forecast.Changes))
	return a.followAndReport(interrupts, started, f.asJSON)
}

func (a *app) printForecast(ctx context.Context, f *rerunFlags) error {
	forecast, err := a.engine.PlanRerun(ctx, f.RerunRequest)
	if err != nil {
		return err
	}
	if a.printDiagnostics(forecast.Warnings); f.asJSON {
		return a.printJSON(forecast)
	}
	fmt.Fprint(a.stdout, describeChanges(forecast.Changes))
	table := newListing("NODE", "KEPT:", "WOULD RUN")
	for _, node := range forecast.Nodes {
		kept := count(int64(node.Adopted))
		switch node.Prospect {
		case run.Reused:
			table.add(node.Name, kept, "nothing")
		case run.Depends:
			table.add(node.Name, "", fmt.Sprintf("what changes or is unfinished after %s", node.Reason))
		case run.Runs:
			for _, batch := range node.Batches {
				table.add(node.Name, kept, strings.TrimSuffix(fmt.Sprintf("batch %d: %s", batch.Batch, batch.Label), ": "))
				kept = ""
			}
		default:
			table.add(node.Name, "", fmt.Sprintf("nothing (%s: %s)", node.Prospect, node.Reason))
		}
	}
	return table.print(a.stdout)
}

func describeChanges(changes []run.SourceChange) string {
	var text strings.Builder
	for _, change := range changes {
		fmt.Fprintf(&text, "%s was %s", printable(change.URL, ""), change.Kind)
		if change.Ignored {
			text.WriteString(", which only --changed takes in")
		}
		text.WriteString(".\n")
	}
	return text.String()
}
