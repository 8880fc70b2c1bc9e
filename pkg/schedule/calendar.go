package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"
	"strings"
	"time"
	_ "time/tzdata" // A container or a Windows machine may have no zones of its own.

	cron "github.com/netresearch/go-cron"
)

const (
	day = 24 * time.Hour
	// searchYears is how far a calendar looks for a tick. 29 February can be eight years away.
	searchYears = 9
)

// The layouts of labels. Those below a day are in UTC, where no hour comes twice.
const (
	byYear   = "2006"
	byMonth  = "2006-01"
	byDay    = time.DateOnly
	byMinute = "2006-01-02T1504Z"
	bySecond = "2006-01-02T150405Z"
)

// boundary is where one period ends and the next starts.
type boundary struct {
	At time.Time `json:"at"`
	// Wall is the local time that was asked for, written as if in UTC. A change of the clocks may have skipped it.
	Wall time.Time `json:"wall"`
}

// calendar cuts time into periods.
type calendar struct {
	zone *time.Location
	// Either every or spec is set. The spec is evaluated on wall times, so it meets no change of the clocks.
	every time.Duration
	spec  *cron.SpecSchedule
	// layout is the coarsest that tells all periods apart.
	layout string
}

func newCalendar(timing Timing) (c calendar, err error) {
	if c.zone, err = time.LoadLocation(timing.Zone); err != nil || c.zone == time.Local {
		return c, fmt.Errorf("the time zone %q is unknown; give one such as Europe/Berlin or UTC", timing.Zone)
	}
	switch {
	case (timing.Cron == "") == (timing.Every == ""):
		return c, errors.New("a schedule needs either a cron expression or an interval")
	case timing.Cron != "":
		return c, c.setCron(timing.Cron)
	}
	if c.every, err = parseLength("interval", timing.Every); err == nil && (c.every == 0 || c.every >= day) {
		err = errors.New(`an interval is from 1s to under 24h; days vary in length, so give them as cron, such as "@daily"`)
	}
	if c.layout = byMinute; c.every%time.Minute != 0 {
		c.layout = bySecond
	}
	return c, err
}

func (c *calendar) setCron(text string) error {
	const fields = cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor | cron.DowOrDom | cron.Extended
	if strings.Contains(text, "TZ=") || strings.Contains(text, "@every") {
		return fmt.Errorf("cron %q: the time zone and the interval are settings of their own", text)
	}
	parsed, err := cron.MustNewParser(fields).WithMaxSearchYears(searchYears).Parse("TZ=UTC " + strings.TrimSpace(text))
	if err != nil {
		return fmt.Errorf("cron %q: %w; the fields are minute, hour, day, month and weekday", text, err)
	}
	if c.spec, _ = parsed.(*cron.SpecSchedule); c.spec == nil || c.spec.Next(time.Now().UTC()).IsZero() {
		return fmt.Errorf("cron %q never ticks", text)
	}
	switch spec := c.spec; {
	case choices(spec.Minute) > 1 || choices(spec.Hour) > 1:
		c.layout = byMinute
	case choices(spec.Dom)+len(spec.DomConstraints) > 1 || choices(spec.Dow) < 7 || spec.Dow&wildcard == 0:
		c.layout = byDay
	case choices(spec.Month) > 1:
		c.layout = byMonth
	default:
		c.layout = byYear
	}
	return nil
}

// wildcard is the bit with which the library marks a field that was written as *.
const wildcard = 1 << 63

func choices(field uint64) int { return bits.OnesCount64(field &^ wildcard) }

// byDate reports whether periods are days or longer.
func (c calendar) byDate() bool { return c.layout != byMinute && c.layout != bySecond }

// next returns the first tick after a moment.
//
// Cron with a wildcard for the hour follows elapsed time. Any other time of day
// comes once: at the jump if the clocks skip it, and the first time if they repeat it.
func (c calendar) next(after time.Time) boundary {
	if c.spec == nil {
		seconds := int64(c.every / time.Second)
		at := time.Unix(after.Unix()-(after.Unix()%seconds+seconds)%seconds+seconds, 0).UTC()
		return boundary{at, at.Add(c.offset(at))}
	}
	for from := after.Truncate(time.Second).Add(time.Second).UTC(); ; {
		start, end := from.In(c.zone).ZoneBounds()
		if !end.After(from) { // There is no later change, or Go has cut a leap year short.
			end = from.AddDate(0, 0, 1)
		}
		wall := from.Add(c.offset(from))
		if choices(c.spec.Hour) < 24 && !start.IsZero() {
			if changed := start.UTC().Add(c.offset(start.Add(-time.Second))); from.Equal(start) || wall.Before(changed) {
				wall = changed
			}
		}
		wall = c.spec.Next(wall.Add(-time.Second))
		if at := later(wall.Add(-c.offset(from)), from); at.Before(end) {
			return boundary{at, wall}
		}
		from = end.UTC()
	}
}

func (c calendar) offset(at time.Time) time.Duration {
	_, seconds := at.In(c.zone).Zone()
	return time.Duration(seconds) * time.Second
}

// latest returns the last tick at or before a moment.
func (c calendar) latest(until time.Time) boundary {
	window := time.Second
	for c.next(until.Add(-window)).At.After(until) {
		window *= 2
	}
	for tick := c.next(until.Add(-window)); ; {
		following := c.next(tick.At)
		if following.At.After(until) {
			return tick
		}
		tick = following
	}
}

// span is a period, as it is stored.
type span struct {
	From boundary `json:"from"`
	To   boundary `json:"to"`
}

func (s span) overlaps(other span) bool {
	return s.From.At.Before(other.To.At) && other.From.At.Before(s.To.At)
}

// spanFrom returns the period that starts at a boundary. If that is of an earlier
// timing, the period is stretched so that no two have the same label.
func (c calendar) spanFrom(from boundary) span {
	to := c.next(from.At)
	for c.label(to) <= c.label(from) {
		to = c.next(to.At)
	}
	return span{from, to}
}

// spanTo returns the period that ends at a boundary.
func (c calendar) spanTo(to boundary) span { return span{c.latest(to.At.Add(-time.Second)), to} }

func (c calendar) label(start boundary) string {
	if c.byDate() {
		return start.Wall.Format(c.layout)
	}
	return start.At.Format(c.layout)
}

// period describes a span. One of several periods is labelled by its first and last, so that it passes for neither.
func (c calendar) period(s span) Period {
	label := c.label(s.From)
	if c.spanFrom(s.From).To.At.Before(s.To.At) {
		label += "_" + c.label(c.spanTo(s.To).From)
	}
	return Period{Start: s.From.At.In(c.zone), End: s.To.At.In(c.zone), Label: label}
}

// parseRange reads a year, a month, a date, a label or a time, and returns its first moment and that after its last.
func (c calendar) parseRange(text string) (first, past time.Time, err error) {
	for _, form := range []struct {
		layout              string
		zone                *time.Location
		years, months, days int
	}{
		{layout: byYear, years: 1}, {layout: byMonth, months: 1}, {layout: byDay, days: 1},
		{layout: byMinute, zone: time.UTC}, {layout: bySecond, zone: time.UTC}, {layout: time.RFC3339},
	} {
		if first, err = time.ParseInLocation(form.layout, text, cmp.Or(form.zone, c.zone)); err == nil {
			return first, later(first.AddDate(form.years, form.months, form.days), first.Add(time.Second)), nil
		}
	}
	return first, past, fmt.Errorf("%q is not a period; write one as 2026-10, 2026-10-31 or 2026-10-31T14:00:00Z", text)
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// parseLength reads a length of time, which is 0 if the text is empty.
func parseLength(what, text string) (time.Duration, error) {
	length, err := time.ParseDuration(cmp.Or(text, "0"))
	if err != nil || length < 0 || length%time.Second != 0 {
		return 0, fmt.Errorf("the %s %q is not whole seconds written with h, m and s, such as 90s, 15m or 2h30m", what, text)
	}
	return length, nil
}
