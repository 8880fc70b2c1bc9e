package schedule

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTicksAndLabels(t *testing.T) {
	for name, test := range map[string]struct {
		timing Timing
		after  string
		// periods has the start and the label of each.
		periods []string
	}{
		"a skipped time comes at the jump": {Timing{Cron: "30 2 * * *", Zone: "Europe/Berlin"}, "2026-03-28T00:00:00Z",
			[]string{"03-28 02:30+01 2026-03-28", "03-29 03:00+02 2026-03-29", "03-30 02:30+02 2026-03-30"}},
		"a repeated time comes once": {Timing{Cron: "30 2 * * *", Zone: "Europe/Berlin"}, "2026-10-24T12:00:00Z",
			[]string{"10-25 02:30+02 2026-10-25", "10-26 02:30+01 2026-10-26"}},
		"a repeated hour is two": {Timing{Cron: "@hourly", Zone: "Europe/Berlin"}, "2026-10-24T23:30:00Z",
			[]string{"10-25 02:00+02 2026-10-25T0000Z", "10-25 02:00+01 2026-10-25T0100Z", "10-25 03:00+01 2026-10-25T0200Z"}},
		"a skipped hour is none": {Timing{Cron: "30 * * * *", Zone: "Europe/Berlin"}, "2026-03-29T00:00:00Z",
			[]string{"03-29 01:30+01 2026-03-29T0030Z", "03-29 03:30+02 2026-03-29T0130Z"}},
		"midnight is skipped": {Timing{Cron: "@daily", Zone: "America/Santiago"}, "2026-09-05T12:00:00Z",
			[]string{"09-06 01:00-03 2026-09-06", "09-07 00:00-03 2026-09-07"}},
		"a jump to the next day keeps the date": {Timing{Cron: "30 23 * * *", Zone: "America/Nuuk"}, "2026-03-28T12:00:00Z",
			[]string{"03-29 00:00-01 2026-03-28", "03-29 23:30-01 2026-03-29"}},
		"the end of a far leap year": {Timing{Cron: "@daily", Zone: "America/New_York"}, "2040-12-30T12:00:00Z",
			[]string{"12-31 00:00-05 2040-12-31", "01-01 00:00-05 2041-01-01"}},
		"months":          {Timing{Cron: "@monthly"}, "2026-09-15T00:00:00Z", []string{"10-01 00:00Z 2026-10", "11-01 00:00Z 2026-11"}},
		"their last days": {Timing{Cron: "0 0 L * *"}, "2028-02-01T00:00:00Z", []string{"02-29 00:00Z 2028-02", "03-31 00:00Z 2028-03"}},
		"years":           {Timing{Cron: "@yearly"}, "2026-09-15T00:00:00Z", []string{"01-01 00:00Z 2027"}},
		"weekdays":        {Timing{Cron: "0 6 * * MON-FRI"}, "2026-10-02T00:00:00Z", []string{"10-02 06:00Z 2026-10-02", "10-05 06:00Z 2026-10-05"}},
		"day or weekday":  {Timing{Cron: "0 0 1 * MON"}, "2026-09-30T00:00:00Z", []string{"10-01 00:00Z 2026-10-01", "10-05 00:00Z 2026-10-05"}},
		"an interval":     {Timing{Every: "90s"}, "2026-10-01T00:00:00Z", []string{"10-01 00:01Z 2026-10-01T000130Z", "10-01 00:03Z 2026-10-01T000300Z"}},
	} {
		t.Run(name, func(t *testing.T) {
			c, err := newCalendar(test.timing)
			require.NoError(t, err)
			after, err := time.Parse(time.RFC3339, test.after)
			require.NoError(t, err)
			var periods []string
			for s := c.spanFrom(c.next(after)); len(periods) < len(test.periods); s = c.spanFrom(s.To) {
				periods = append(periods, c.period(s).Start.Format("01-02 15:04Z07 ")+c.period(s).Label)
			}
			assert.Equal(t, test.periods, periods)
		})
	}
}

func TestEveryDayHasOnePeriodWhateverTheClocksDo(t *testing.T) {
	for _, zone := range []string{"UTC", "Europe/Berlin", "America/New_York", "America/Santiago", "America/Nuuk", "Australia/Lord_Howe", "Africa/Casablanca"} {
		for _, cron := range []string{"@daily", "30 1 * * *", "15 2 * * *", "0 3 * * *", "30 23 * * *"} {
			c, err := newCalendar(Timing{Cron: cron, Zone: zone})
			require.NoError(t, err)
			date := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
			tick := c.next(time.Date(2026, 1, 1, 0, 0, -1, 0, c.zone))
			for ; date.Year() == 2026; date = date.AddDate(0, 0, 1) {
				following := c.next(tick.At)
				require.Equal(t, date.Format(time.DateOnly), c.label(tick), "%s in %s", cron, zone)
				require.Equal(t, tick, c.latest(following.At.Add(-time.Second)), "%s in %s", cron, zone)
				tick = following
			}
		}
	}
}

func TestMistakesInATiming(t *testing.T) {
	for want, timing := range map[string]Timing{
		"either a cron expression or an interval": {},
		"the fields are minute, hour":             {Cron: "* * *"},
		"never ticks":                             {Cron: "0 0 30 2 *"},
		"settings of their own":                   {Cron: "TZ=Asia/Tokyo 0 0 * * *"},
		`"Local" is unknown`:                      {Cron: "@daily", Zone: "Local"},
		`"Berlin" is unknown`:                     {Cron: "@daily", Zone: "Berlin"},
		`"500ms" is not whole seconds`:            {Every: "500ms"},
		"give them as cron":                       {Every: "24h"},
		`the wait "-1h"`:                          {Every: "1s", Wait: "-1h"},
		`each or merge, not "skip"`:               {Every: "1s", Missed: "skip"},
	} {
		_, err := timing.clock()
		assert.ErrorContains(t, err, want)
	}
}
