package toolbelt

import (
	"context"
	"fmt"

	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/schedule"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func (a *app) addScheduleCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "add NAME SCRIPT",
		Short: "Add a schedule, which daemons then fire",
		Long: `Add a schedule, which daemons then fire. Give --cron, in quotes, or --every.

The script is stored as it is now, with its code and parameters. Each tick is for
the time since the tick before, and sets those of the parameters period,
period_start and period_end that the script has. So to run each calendar day at
02:00, give --cron @daily --delay 2h.`,
		Example: `  runnel schedule add nightly close.yaml --cron @daily --zone Europe/Berlin --delay 2h --wait 4h
  runnel schedule add collect collect.yaml --every 1s`,
	}
	a.declareSaving(command, creatingStore, func(ctx context.Context, request schedule.Request) (script.Diagnostics, error) {
		return a.schedules().Add(ctx, request)
	})
	return command
}

func (a *app) updateScheduleCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "update NAME SCRIPT",
		Short: "Store a schedule's script again, or change its timing",
		Long: `Store a schedule's script again, with its code and parameters as they are now.

The timing and the description stay, except for the flags that you give. Give the
parameters, --start and --only again. Leaving out a parameter is refused.`,
		Example: `  runnel schedule update nightly close.yaml
  runnel schedule update nightly close.yaml --delay 3h --set region=west`,
	}
	a.declareSaving(command, withStore, func(ctx context.Context, request schedule.Request) (script.Diagnostics, error) {
		before, err := a.schedules().Describe(ctx, request.Name, 0)
		if err != nil {
			return nil, err
		}
		keepUngiven(command.Flags(), &request, before.Setup)
		return a.schedules().Update(ctx, request)
	})
	command.Flags().Lookup("zone").DefValue = ""
	return command
}

// keepUngiven fills in what an update's flags leave out.
func keepUngiven(flags *pflag.FlagSet, request *schedule.Request, before schedule.Setup) {
	timing := &request.Timing
	if !flags.Changed("cron") && !flags.Changed("every") {
		timing.Cron, timing.Every = before.Timing.Cron, before.Timing.Every
	}
	for name, keep := range map[string]func(){
		"zone":        func() { timing.Zone = before.Timing.Zone },
		"delay":       func() { timing.Delay = before.Timing.Delay },
		"wait":        func() { timing.Wait = before.Timing.Wait },
		"missed":      func() { timing.Missed = before.Timing.Missed },
		"always":      func() { timing.Always = before.Timing.Always },
		"description": func() { request.Run.Description = before.Description },
	} {
		if !flags.Changed(name) {
			keep()
		}
	}
}

// declareSaving gives a command the arguments, the flags and the output that add and update share.
func (a *app) declareSaving(command *cobra.Command, needs access, save func(context.Context, schedule.Request) (script.Diagnostics, error)) {
	var flags startFlags
	var request schedule.Request
	command.RunE = func(command *cobra.Command, args []string) error {
		ctx := command.Context()
		source, err := a.readSource(ctx, &flags.script)
		if err == nil {
			err = a.connect(ctx, needs)
		}
		if err != nil {
			return err
		}
		given := fmt.Sprint(source.Text, " ", source.Parameters)
		request.Name, request.Run = args[0], run.Request{
			Keyspace: a.settings.keyspace, Source: source, Start: flags.nodes, Only: flags.only,
			User: a.actor("").User, Description: flags.description, Sizing: a.settings.sizing(),
		}
		warnings, err := save(ctx, request)
		if err != nil {
			return err
		}
		a.printDiagnostics(warnings)
		if location.Redact(given) != given {
			fmt.Fprintln(a.stderr, `The secrets in its URLs are not stored. The daemons need them in their "credentials" setting.`)
		}
		return a.showSchedule(ctx, request.Name, 0, flags.json)
	}
	flags.declare(command)
	command.Args, command.PreRun = cobra.ExactArgs(2), func(_ *cobra.Command, args []string) { flags.script.url = args[1] }
	declareTiming(command, &request.Timing)
	command.Flags().BoolVar(&request.Paused, "paused", false, "pause it too")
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
