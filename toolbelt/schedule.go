package toolbelt

import (
	"context"
	"errors"
	"fmt"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/schedule"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/spf13/cobra"
)

func (a *app) schedules() *schedule.Keeper {
	return &schedule.Keeper{Engine: a.engine, Store: a.store, Log: a.log}
}

func (a *app) scheduleCommand() *cobra.Command {
	command := &cobra.Command{Use: "schedule", Short: "Run scripts at set times", Args: cobra.NoArgs}
	command.RunE = func(*cobra.Command, []string) error {
		return usagef("say what to do: add, update, list, show, pause, resume, run or remove")
	}
	command.AddCommand(
		a.saveScheduleCommand("add", "Add a schedule, which daemons then fire", creatingStore, (*schedule.Keeper).Add),
		a.saveScheduleCommand("update", "Replace a schedule's script, parameters and timing", withStore, (*schedule.Keeper).Update),
		a.listSchedulesCommand(), a.showScheduleCommand(), a.runScheduleCommand(), a.resumeScheduleCommand(),
		a.changeScheduleCommand("pause", "Hold a schedule's ticks; their periods stay owed", (*schedule.Keeper).Pause),
		a.changeScheduleCommand("remove", "Remove a schedule and its history; its runs stay", (*schedule.Keeper).Remove),
	)
	return command
}

func (a *app) saveScheduleCommand(verb, summary string, needs access,
	save func(*schedule.Keeper, context.Context, schedule.Request) (script.Diagnostics, error),
) *cobra.Command {
	var flags startFlags
	var request schedule.Request
	command := &cobra.Command{
		Use:   verb + " NAME SCRIPT",
		Short: summary,
		Long: summary + `.

The script is stored as it is now, with its code and parameters. Each tick is for
the period that has just ended, and sets those of the parameters period,
period_start and period_end that the script has.`,
		Example: "  runnel schedule " + verb + " nightly close.yaml --cron @daily --zone Europe/Berlin --delay 2h --wait 4h\n" +
			"  runnel schedule " + verb + " collect collect.yaml --every 1s",
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			source, err := a.readSource(ctx, &flags.script)
			if err == nil {
				err = a.connect(ctx, needs)
			}
			if err != nil {
				return err
			}
			request.Name, request.Run = args[0], run.Request{
				Keyspace: a.settings.keyspace, Source: source, Start: flags.nodes, Only: flags.only,
				User: a.actor("").User, Description: flags.description, Sizing: a.settings.sizing(),
			}
			warnings, err := save(a.schedules(), ctx, request)
			if err != nil {
				return err
			}
			a.printDiagnostics(warnings)
			if beats, err := a.store.ListHeartbeats(ctx); err == nil && len(beats) == 0 {
				fmt.Fprintln(a.stderr, "No daemon is running, so no tick will fire yet. Start one with: runnel daemon")
			}
			return a.showSchedule(ctx, request.Name, 0, flags.json)
		},
	}
	flags.declare(command)
	command.Args, command.PreRun = cobra.ExactArgs(2), func(_ *cobra.Command, args []string) { flags.script.url = args[1] }
	declareTiming(command, &request.Timing)
	command.Flags().BoolVar(&request.Paused, "paused", false, "pause it too")
	return command
}

func declareTiming(command *cobra.Command, timing *schedule.Timing) {
	flags := command.Flags()
	flags.StringVar(&timing.Cron, "cron", "", "when it ticks, as an `EXPRESSION` such as '30 2 * * MON-FRI' or @daily")
	flags.StringVar(&timing.Every, "every", "", "or the `INTERVAL` between ticks, from 1s to under 24h")
	flags.StringVar(&timing.Zone, "zone", "UTC", "the time `ZONE`, such as Europe/Berlin")
	flags.StringVar(&timing.Delay, "delay", "", "the `TIME` from a period's end to its run, such as 2h")
	flags.StringVar(&timing.Wait, "wait", "", "the `TIME` for which a tick waits for its files before it fails")
	flags.StringVar((*string)(&timing.Missed), "missed", "", "the `RULE` for missed ticks: each gets a run, or merge gives them one; by default\n"+
		"each if the script takes its period and ticks are at least a minute apart")
	flags.BoolVar(&timing.Always, "always", false, "start a run even if nothing is new")
}

// changeScheduleCommand returns a command that does something to a schedule, and says where that leaves it.
func (a *app) changeScheduleCommand(verb, summary string, change func(*schedule.Keeper, context.Context, string, run.Actor) error) *cobra.Command {
	var comment string
	command := &cobra.Command{
		Use:   verb + " NAME",
		Short: summary,
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			err := a.connect(command.Context(), withStore)
			if err == nil {
				err = change(a.schedules(), command.Context(), args[0], a.actor(comment))
			}
			if err == nil {
				_, err = fmt.Fprintf(a.stdout, "Schedule %s is %sd.\n", args[0], verb)
			}
			return err
		},
	}
	command.Flags().StringVar(&comment, "comment", "", "a note for the audit trail")
	return command
}

func (a *app) resumeScheduleCommand() *cobra.Command {
	var skip bool
	command := a.changeScheduleCommand("resume", "Undo a pause; the periods that are owed then run",
		func(keeper *schedule.Keeper, ctx context.Context, name string, by run.Actor) error {
			return keeper.Resume(ctx, name, skip, by)
		})
	command.Flags().BoolVar(&skip, "skip", false, "give up the periods that are owed, and say so in the history")
	return command
}

func (a *app) runScheduleCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "run NAME",
		Short: "Run the period that is owed, or else the last one again, and follow it",
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			interrupts := watchInterrupts(command.Context())
			defer interrupts.stop()
			if err := a.connect(interrupts.first, withQueue); err != nil {
				return err
			}
			started, err := a.schedules().RunNow(interrupts.first, args[0], a.actor(""))
			if err != nil {
				return err
			}
			return a.followAndReport(interrupts, started, asJSON)
		},
	}
	declareJSON(command, &asJSON)
	return command
}

func (a *app) listSchedulesCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "list",
		Short: "List the schedules",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			schedules := []*schedule.Schedule{}
			err := a.connect(command.Context(), withStore)
			if err == nil {
				schedules, err = a.schedules().List(command.Context())
			}
			if err != nil && !errors.Is(err, store.ErrNotCreated) {
				return err
			}
			if asJSON {
				return a.printJSON(schedules)
			}
			return listSchedules(schedules).print(a.stdout)
		},
	}
	declareJSON(command, &asJSON)
	return command
}

func (a *app) showScheduleCommand() *cobra.Command {
	var asJSON bool
	var limit int
	command := &cobra.Command{
		Use:   "show NAME",
		Short: "Show a schedule, and what came of its recent ticks",
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if err := a.connect(command.Context(), withStore); err != nil {
				return err
			}
			if limit <= 0 {
				limit = schedule.HistoryLength
			}
			return a.showSchedule(command.Context(), args[0], limit, asJSON)
		},
	}
	command.Flags().IntVar(&limit, "limit", 20, "how many ticks to show; 0 shows all that are kept")
	declareJSON(command, &asJSON)
	return command
}
