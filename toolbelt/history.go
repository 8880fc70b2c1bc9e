package toolbelt

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/spf13/cobra"
)

func (a *app) historyCommand() *cobra.Command {
	var asJSON bool
	var nodeName string
	var limit int
	command := &cobra.Command{
		Use:   "history [RUN]",
		Short: "List runs, the events of one run, or the attempts of one node",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			if len(args) == 0 && nodeName == "" {
				return a.listRuns(ctx, limit, asJSON)
			}
			ref, err := a.runToView(ctx, args)
			if err != nil {
				return err
			}
			if nodeName != "" {
				return a.listAttempts(ctx, ref, nodeName, asJSON)
			}
			return a.listEvents(ctx, ref, asJSON)
		},
	}
	command.Flags().StringVar(&nodeName, "node", "", "list this node's batches and their attempts")
	command.Flags().IntVar(&limit, "limit", 50, "list only that many of the newest runs; 0 lists all")
	declareJSON(command, &asJSON)
	return command
}

// listRuns lists the runs of the chosen keyspace or of all, oldest first.
func (a *app) listRuns(ctx context.Context, limit int, asJSON bool) error {
	latest, err := a.latestRuns(ctx, withStore)
	if err != nil {
		return err
	}
	runs := []run.Summary{}
	for _, newest := range latest {
		more, err := a.engine.Runs(ctx, newest.Keyspace, 0, limit)
		if err != nil {
			return err
		}
		runs = append(runs, more...)
	}
	slices.SortFunc(runs, func(a, b run.Summary) int { return a.Started.Compare(b.Started) })
	if limit > 0 {
		runs = runs[max(len(runs)-limit, 0):]
	}
	if asJSON {
		return a.printJSON(runs)
	}
	table := newListing("KEYSPACE", "RUN:", "STATE", "STARTED", "TIME:", "USER", "SCRIPT", "RELATION", "DESCRIPTION")
	for _, r := range runs {
		took := duration(elapsed(r.Started, cmp.Or(r.Ended, r.Stopped)))
		table.add(r.Keyspace, strconv.Itoa(r.Number), string(r.State), moment(r.Started), took, r.User, r.Script, kinship(r), r.Description)
	}
	return table.print(a.stdout)
}

// kinship is relations in a few words. Without it, a run that was corrected since would be listed as just "succeeded".
func kinship(r run.Summary) string {
	var ties []string
	for _, tie := range []struct {
		words  string
		number int
	}{{"follows", r.Follows}, {"re-run of", r.RerunOf}, {"superseded by", r.SupersededBy}} {
		if tie.number > 0 {
			ties = append(ties, fmt.Sprint(tie.words, " ", tie.number))
		}
	}
	return strings.Join(ties, ", ")
}

func (a *app) listEvents(ctx context.Context, ref run.Ref, asJSON bool) error {
	events, err := a.engine.Events(ctx, ref)
	if err != nil {
		return err
	}
	if asJSON {
		return a.printJSON(events)
	}
	table := newListing("TIME", "EVENT", "USER", "DETAIL")
	for _, event := range events {
		detail := string(event.State) + event.Node + event.Gate
		if event.Reader != 0 {
			detail = fmt.Sprintf("read by run %d", event.Reader)
		}
		if detail != "" && event.Comment != "" {
			detail += ": "
		}
		table.add(moment(event.At), string(event.Kind), event.User, detail+event.Comment)
	}
	return table.print(a.stdout)
}

func (a *app) listAttempts(ctx context.Context, ref run.Ref, nodeName string, asJSON bool) error {
	stages, err := a.engine.Stages(ctx, ref, nodeName)
	if err != nil {
		return err
	}
	if asJSON {
		return a.printJSON(stages)
	}
	table := newListing("STAGE", "BATCH:", "LABEL", "OUTCOME", "DAEMON", "STARTED", "READ:", "WRITTEN:", "FAILURE")
	for _, stage := range stages {
		for i, batch := range stage.Batches {
			if len(batch.Attempts) == 0 {
				table.add(stage.Name, strconv.Itoa(i), batch.Label, string(batch.State))
			}
			for _, attempt := range batch.Attempts {
				table.add(stage.Name, strconv.Itoa(i), batch.Label, cmp.Or(string(attempt.Outcome), "unfinished"), attempt.Daemon,
					moment(attempt.Started), count(attempt.Counts.Read), count(attempt.Counts.Written), attempt.Failure)
			}
		}
	}
	return table.print(a.stdout)
}
