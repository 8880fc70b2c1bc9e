package toolbelt

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/spf13/cobra"
)

func (a *app) gcCommand() *cobra.Command {
	var asJSON bool
	request := run.CollectRequest{Retention: run.DefaultRetention()}
	command := &cobra.Command{
		Use:   "gc",
		Short: "Delete old runs, in one keyspace or in all; published files stay",
		Long: `Delete the runs that are neither among the newest nor recent. Given only one of
--keep and --older-than, that is the whole rule.

These always stay: the newest copy of each table, runs that are running, waiting
for approval or held, and every run that a kept run reads from. So does a run with
rejected messages from a stream, which no later run reads, until --discard-rejects.

A run is retired first, and deleted by the first gc after the grace period.

The same rule goes for the versions of datasets. --keyspace and --dataset limit
gc to what they name.`,
		Example: "  runnel gc --keep 5 --older-than 30d --dry-run",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			switch keep, age := command.Flags().Changed("keep"), command.Flags().Changed("older-than"); {
			case keep && !age:
				request.OlderThan = 0
			case age && !keep:
				request.Keep = 0
			}
			request.Keyspace, request.Actor = a.settings.keyspace, a.actor("")
			return a.collect(command.Context(), request, asJSON)
		},
	}
	flags := command.Flags()
	flags.IntVar(&request.Keep, "keep", request.Keep, "keep the `N` newest runs of each keyspace")
	flags.Var((*age)(&request.OlderThan), "older-than", "keep the runs that ended less long ago, such as 36h or 30d")
	flags.Var((*age)(&request.Grace), "grace", "how long a retired run's data stays, for those already reading it")
	flags.StringSliceVar(&request.Datasets, "dataset", nil, "collect the versions of these datasets, and no keyspace but --keyspace")
	flags.BoolVar(&request.DiscardRejects, "discard-rejects", false, "also delete old runs that have rejected messages from a stream")
	flags.BoolVar(&request.DryRun, "dry-run", false, "list what would happen, and change nothing")
	declareJSON(command, &asJSON)
	return command
}

func (a *app) collect(ctx context.Context, request run.CollectRequest, asJSON bool) error {
	collection := &run.Collection{Runs: []run.CollectedRun{}}
	err := a.connect(ctx, withStore)
	if err == nil {
		collection, err = a.engine.Collect(ctx, request)
	}
	if err := a.unlessStoreAbsent(err); err != nil {
		return err
	}
	if asJSON {
		return a.printJSON(collection)
	}
	table := newListing("KEYSPACE", "RUN:", "SIZE:", "FATE", "REASON")
	for runs := collection.Runs; len(runs) > 0; {
		count, r := alike(runs), runs[0]
		numbers := strconv.Itoa(r.Number)
		if count > 1 {
			numbers = fmt.Sprintf("%d-%d", runs[count-1].Number, r.Number)
		}
		_, bytes := (&run.Collection{Runs: runs[:count]}).Total(r.Disposal)
		table.add(r.Keyspace, numbers, size(bytes), string(r.Disposal), r.Reason)
		runs = runs[count:]
	}
	if err := table.print(a.stdout); err != nil {
		return err
	}
	_, err = fmt.Fprintf(a.stdout, "\n%s\n", describeCollection(collection, request))
	return err
}

// alike returns how many of the first runs share a line: a long stretch with one fate, or else one.
func alike(runs []run.CollectedRun) int {
	const shortest = 20
	first, count := runs[0], 1
	for ; count < len(runs); count++ {
		if r := runs[count]; r.Keyspace != first.Keyspace || r.Number != first.Number-count || r.Disposal != first.Disposal || r.Reason != first.Reason {
			break
		}
	}
	if count < shortest {
		return 1
	}
	return count
}

func describeCollection(collection *run.Collection, request run.CollectRequest) string {
	var lines []string
	if request.DryRun {
		lines = append(lines, "This is a dry run: nothing was changed.")
	}
	runs, bytes := collection.Total(run.DisposalDeleted)
	lines = append(lines, fmt.Sprintf("Runs deleted: %d (%s)", runs, size(bytes)))
	if runs, bytes := collection.Total(run.DisposalRetired); runs > 0 {
		lines = append(lines, fmt.Sprintf("Runs retired: %d (%s), for a gc to delete after the grace period of %s", runs, size(bytes), (*age)(&request.Grace)))
	}
	if attempts, bytes := collection.Spare(); attempts > 0 {
		lines = append(lines, fmt.Sprintf("Unused attempts deleted: %d (at least %s)", attempts, size(bytes)))
	}
	if slices.ContainsFunc(collection.Runs, func(r run.CollectedRun) bool { return r.Reason == run.ReasonRejects }) {
		lines = append(lines, "Some runs stay for their rejected messages. See them with: runnel show TABLE.rejects --run N; then give --discard-rejects")
	}
	for _, d := range collection.Datasets {
		lines = append(lines, fmt.Sprintf("Dataset %s: keeps versions %d to %d and %d held before; parts released: %d (%s)",
			d.Dataset, d.Oldest, d.Latest, len(d.Held), d.Parts, size(d.Bytes)))
	}
	return strings.Join(lines, "\n")
}

func size(bytes int64) string { return humanize.Bytes(uint64(bytes)) }

// age is a flag for a duration that may also be a number of days.
type age time.Duration

const day = 24 * time.Hour

func (*age) Type() string { return "duration" }

func (a *age) String() string {
	if length := time.Duration(*a); length == 0 || length%day != 0 {
		return length.String()
	}
	return fmt.Sprintf("%dd", time.Duration(*a)/day)
}

func (a *age) Set(text string) error {
	length, err := time.ParseDuration(text)
	if number, inDays := strings.CutSuffix(text, "d"); inDays {
		var days uint64
		days, err = strconv.ParseUint(number, 10, 16)
		length = time.Duration(days) * day
	}
	if *a = age(length); err != nil {
		return errors.New("expected a duration such as 90m, 36h or 30d")
	}
	return nil
}

func (a *app) holdCommand() *cobra.Command {
	return a.holdingCommand("hold", "Keep a run, and all that it reads, from gc", "Holding", (*run.Engine).Hold)
}

func (a *app) unholdCommand() *cobra.Command {
	return a.holdingCommand("unhold", "Let gc collect a run that was held", "No longer holding", (*run.Engine).Unhold)
}

func (a *app) holdingCommand(name, summary, done string, change func(*run.Engine, context.Context, run.Ref, run.Actor) error) *cobra.Command {
	var comment string
	command := &cobra.Command{
		Use:   name + " RUN",
		Short: summary,
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			ref, err := a.runToChange(command.Context(), args, withStore)
			if err == nil {
				err = change(a.engine, command.Context(), ref, a.actor(comment))
			}
			if err == nil {
				_, err = fmt.Fprintf(a.stdout, "%s %s.\n", done, ref)
			}
			return err
		},
	}
	command.Flags().StringVar(&comment, "comment", "", "a note for the run's history")
	return command
}
