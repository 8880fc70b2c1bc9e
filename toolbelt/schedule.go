package toolbelt

import (
	"context"
	"fmt"
	"slices"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/schedule"
	"github.com/spf13/cobra"
)

const noTicksNotice = "No daemon is running, so no tick will fire. Start one with: runnel daemon"

func (a *app) schedules() *schedule.Keeper {
	return &schedule.Keeper{Engine: a.engine, Store: a.store, Log: a.log}
}

func (a *app) scheduleCommand() *cobra.Command {
	command := &cobra.Command{Use: "schedule", Short: "Run scripts at set times", Args: cobra.NoArgs}
	command.RunE = func(*cobra.Command, []string) error {
		return usagef("say what to do: add, update, list, show, pause, resume, run or remove")
	}
	command.AddCommand(
		a.addScheduleCommand(), a.updateScheduleCommand(),
		a.listSchedulesCommand(), a.showScheduleCommand(), a.runScheduleCommand(), a.resumeScheduleCommand(),
		a.changeScheduleCommand("pause", "Hold a schedule's ticks; their periods stay owed", (*schedule.Keeper).Pause),
		a.changeScheduleCommand("remove", "Remove a schedule and its history; its runs stay", (*schedule.Keeper).Remove),
	)
	return command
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
			if err := a.unlessStoreAbsent(err); err != nil {
				return err
			}
			if slices.ContainsFunc(schedules, func(s *schedule.Schedule) bool { return s.Paused == nil }) {
				a.warnIfNoDaemon(command.Context(), noTicksNotice)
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
