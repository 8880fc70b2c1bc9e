package toolbelt

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/runnel-etl/runnel/pkg/schedule"
)

// dueLayout shows the zone, since a schedule's need not be the reader's.
const dueLayout = time.DateTime + " MST"

func listSchedules(schedules []*schedule.Schedule) *listing {
	l := newListing("NAME", "TICKS", "KEYSPACE", "LAST TICK", "NEXT", "NOTE")
	for _, s := range schedules {
		last, note := "", s.Held
		if len(s.Ticks) > 0 {
			last = string(s.Ticks[0].Outcome)
		}
		if s.Paused != nil {
			note = "paused"
		}
		l.add(s.Name, describeTiming(s.Timing), s.Keyspace, last, s.Due.Format(dueLayout), note)
	}
	return l
}

func describeTiming(timing schedule.Timing) string {
	if timing.Every != "" {
		return "every " + timing.Every
	}
	return timing.Cron + " in " + timing.Zone
}

func (a *app) showSchedule(ctx context.Context, name string, ticks int, asJSON bool) error {
	s, err := a.schedules().Describe(ctx, name, ticks)
	if err != nil {
		return err
	}
	if s.Paused == nil {
		a.warnIfNoDaemon(ctx, noTicksNotice)
	}
	if asJSON {
		return a.printJSON(s)
	}
	if err := describeSchedule(s).print(a.stdout); err != nil || len(s.Ticks) == 0 {
		return err
	}
	fmt.Fprintln(a.stdout)
	l := newListing("PERIOD", "BY", "AT", "OUTCOME", "RUN:", "WHY")
	for _, tick := range s.Ticks {
		number := ""
		if tick.Run != nil {
			number = strconv.Itoa(tick.Run.Number)
		}
		l.add(tick.Period.Label, string(tick.Cause), moment(tick.At), string(tick.Outcome), number, strings.Join(strings.Fields(tick.Reason), " "))
	}
	return l.print(a.stdout)
}

func describeSchedule(s *schedule.Schedule) *listing {
	l := newListing("Schedule", s.Name)
	line := func(heading, text string) {
		if text != "" {
			l.add(heading, text)
		}
	}
	line("Description", s.Description)
	line("Script", fmt.Sprintf("%s, in keyspace %s, stored by %s at %s", s.Script, s.Keyspace, s.User, moment(s.Updated)))
	line("Ticks", describeTiming(s.Timing))
	line("Delay", s.Timing.Delay)
	line("Wait for files", s.Timing.Wait)
	line("Missed ticks", map[schedule.MissedRule]string{schedule.RunEach: "each gets a run", schedule.Merge: "are merged into one run"}[s.Timing.Missed])
	if s.Paused != nil {
		line("Paused", strings.TrimSpace(fmt.Sprintf("by %s at %s  %s", s.Paused.User, moment(s.Paused.At), s.Paused.Comment)))
	}
	line("Next", fmt.Sprintf("period %s, due at %s", s.Next.Label, s.Due.Format(dueLayout)))
	line("Held", s.Held)
	if s.Backfill != nil {
		line("Backfill", describeBackfill(s.Backfill))
	}
	return l
}

func describeBackfill(b *schedule.Backfill) string {
	text := fmt.Sprintf("%s: %d of %d periods succeeded", b.Range.Label, b.Succeeded, b.Periods)
	for _, tick := range b.Failed {
		text += ", " + tick.Period.Label + " failed"
	}
	return text
}
