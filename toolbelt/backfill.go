package toolbelt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/runnel-etl/runnel/daemon"
	"github.com/runnel-etl/runnel/internal/cores"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/schedule"
	"github.com/spf13/cobra"
)

const backfillPoll = 40 * time.Millisecond

func (a *app) backfillCommand() *cobra.Command {
	var request schedule.BackfillRequest
	var dryRun, cancel, asJSON bool
	command := &cobra.Command{
		Use:   "backfill SCHEDULE --from PERIOD [--to PERIOD]",
		Short: "Run a schedule's script for each of a range of past periods",
		Long: `Run a schedule's script for each of a range of past periods, oldest first.

After a failure no more periods start. Repeating the command, after that or after
an interruption, runs only what has not succeeded. Daemons carry on without it.

The exit code is 0 if all succeeded, 1 if one failed, and 3 if it waits for approval.`,
		Example: "  runnel backfill nightly --from 2026-10-01 --to 2026-10-31 --parallel 4",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			ctx, name := command.Context(), args[0]
			if cancel == (request.From != "") {
				return usagef("give either --from or --cancel")
			}
			if !cancel && !dryRun {
				return a.backfill(ctx, name, request, asJSON)
			}
			if err := a.connect(ctx, withStore); err != nil {
				return err
			}
			if dryRun {
				return a.planBackfill(ctx, name, request, asJSON)
			}
			if err := a.schedules().CancelBackfill(ctx, name, a.actor("")); err != nil {
				return err
			}
			_, err := fmt.Fprintf(a.stdout, "The backfill of %s is cancelled. Runs that have started go on.\n", name)
			return err
		},
	}
	flags := command.Flags()
	flags.StringVar(&request.From, "from", "", "the first `PERIOD`, such as 2026-10, 2026-10-01 or 2026-10-01T14:00:00Z")
	flags.StringVar(&request.To, "to", "", "the last `PERIOD`; by default the last that has had its tick")
	flags.IntVar(&request.Parallel, "parallel", 1, "how many runs the schedule may have at once")
	flags.BoolVar(&request.Again, "again", false, "start afresh, though the last backfill was of the same periods")
	flags.BoolVar(&dryRun, "dry-run", false, "list the periods that would run")
	flags.BoolVar(&cancel, "cancel", false, "start no more periods of the backfill in progress")
	declareJSON(command, &asJSON)
	return command
}

func (a *app) planBackfill(ctx context.Context, name string, request schedule.BackfillRequest, asJSON bool) error {
	periods, err := a.schedules().PlanBackfill(ctx, name, request)
	if err != nil {
		return err
	}
	if asJSON {
		return a.printJSON(periods)
	}
	l := newListing("PERIOD", "START", "END")
	for _, period := range periods {
		l.add(period.Label, period.Start.Format(time.RFC3339), period.End.Format(time.RFC3339))
	}
	return l.print(a.stdout)
}

func (a *app) backfill(ctx context.Context, name string, request schedule.BackfillRequest, asJSON bool) error {
	interrupts := watchInterrupts(ctx)
	defer interrupts.stop()
	if err := a.connect(interrupts.first, withQueue); err != nil {
		return err
	}
	if err := a.schedules().StartBackfill(interrupts.first, name, request, a.actor("")); err != nil {
		return err
	}
	s, err := a.followBackfill(interrupts, name)
	if interrupts.first.Err() != nil {
		fmt.Fprintf(a.stderr, "The backfill is kept. A daemon or this command carries on with it, and --cancel ends it.\n")
		return exitCode(exitInterrupted)
	} else if err != nil {
		return err
	}
	progress := s.Backfill
	for _, tick := range slices.Concat(progress.Failed, s.InProgress) {
		fmt.Fprintf(a.stderr, "Period %s: %s\n", tick.Period.Label, cmp.Or(tick.Reason, string(tick.Outcome)))
		if tick.Run != nil {
			fmt.Fprintf(a.stderr, "  See: %s\n", commandFor(*tick.Run, "status"))
		}
	}
	if asJSON {
		err = a.printJSON(progress)
	} else {
		_, err = fmt.Fprintf(a.stdout, "Backfill of %s.\n", describeBackfill(progress))
	}
	switch {
	case err != nil || progress.Succeeded == progress.Periods:
		return err
	case len(progress.Failed) > 0:
		fmt.Fprintln(a.stderr, "Once the cause is corrected, repeat this command: it runs only what has not succeeded.")
		return exitCode(exitFailed)
	}
	return exitCode(exitWaiting)
}

// followBackfill returns once nothing more can happen without an operator. With the in-process queue it does the work too.
func (a *app) followBackfill(interrupts interrupts, name string) (*schedule.Schedule, error) {
	ctx, finish := context.WithCancel(interrupts.first)
	var background sync.WaitGroup
	defer background.Wait()
	defer finish()
	local := a.settings.queue == ""
	if local {
		background.Go(func() { a.schedules().TendBackfill(ctx, name) })
	} else {
		background.Go(func() { a.watchForDaemons(ctx) })
	}
	served, reported := map[run.Ref]bool{}, 0
	for poll := time.Tick(backfillPoll); ; <-poll {
		s, err := a.schedules().Describe(ctx, name, 0)
		if err != nil {
			return nil, err
		}
		b := s.Backfill
		switch {
		case b == nil:
			return nil, errors.New("the backfill was cancelled")
		case b.Settled:
			if local {
				a.sendNotices(ctx, &run.Status{})
			}
			return s, nil
		case b.Succeeded != reported:
			reported = b.Succeeded
			fmt.Fprintln(a.stderr, describeBackfill(b))
		}
		for _, tick := range s.InProgress {
			if local && tick.Outcome == schedule.Running && !served[*tick.Run] {
				served[*tick.Run] = true
				background.Go(func() { a.workOn(ctx, interrupts.second, *tick.Run, b.Parallel) })
			}
		}
	}
}

// workOn stands in for a daemon until a run has ended, with its share of the workers.
func (a *app) workOn(ctx, abort context.Context, ref run.Ref, shares int) {
	status, err := a.engine.Status(ctx, ref)
	if err == nil {
		running, ended := context.WithCancel(ctx)
		go func() {
			defer ended()
			_, _ = a.engine.Wait(running, ref) // The backfill reports how it ended.
		}()
		workers := max(a.settings.workerCount()/shares, 1)
		cores.AddSpares()
		err = daemon.Run(running, a.engine, daemon.Options{Workers: workers, Only: status.ID, Abort: abort, Log: a.log})
	}
	if err != nil && ctx.Err() == nil {
		a.log.Warn().Err(err).Msgf("could not work on %s", ref)
	}
}
