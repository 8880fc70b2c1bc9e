package expression

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/runnel-etl/runnel/pkg/column"
)

var errTimeOutOfRange = errors.New("the date is out of range")

func timeFunctions() []Function {
	return []Function{
		define("time.Parse", "Reads the second argument by the first, a Go layout. Without an offset it is in UTC.",
			custom(buildParse, kindDatetime, kindString, kindString)).
			example("time.Parse('02.01.2006 15:04', '31.12.2024 08:30')", "2024-12-31T08:30:00Z").knownAs("strptime"),
		define("time.Format", "Writes a datetime by a Go layout.", custom(buildFormat, kindString, kindDatetime, kindString)).
			example("time.Format(date('2024-12-31'), '2006-01')", `"2024-12"`).knownAs("strftime"),
		define("time.Date", "The datetime for a year, month, day, hour, minute, second, nanosecond and zone.",
			rowByRow(makeDate, kindInt, kindMonth, kindInt, kindInt, kindInt, kindInt, kindInt, kindZone)).
			example("time.Date(2024, time.May, 1, 9, 0, 0, 0, time.UTC)", "2024-05-01T09:00:00Z"),
		define("time.FixedZone", "The zone of that name, so many seconds east of UTC.", rowByRow(makeZone, kindString, kindInt).giving(kindZone)).
			example("time.Date(2024, time.May, 1, 9, 0, 0, 0, time.FixedZone('', 3600))", "2024-05-01T09:00:00+01:00"),
		define("time.Now", "When the run started, in UTC.", custom(func(s *site) node {
			s.checker.usesNow = true
			return literal(s.checker.scope.Now.UTC()).node
		}, kindDatetime)).
			example("time.Now() > date('2020-01-01')", "true").knownAs("today"),
		define("time.Unix", "Whole seconds since 1970.",
			rowByRow(func(in []operand, i int) (int64, error) { return in[0].Time(i).Unix(), nil }, kindDatetime)).
			example("time.Unix(date('1970-01-02'))", "86400"),
		define("time.UnixMilli", "Whole milliseconds since 1970.",
			rowByRow(func(in []operand, i int) (int64, error) { return milliseconds(in[0], i) }, kindDatetime)).
			example("time.UnixMilli(date('1970-01-02'))", "86400000"),
		define("time.DiffMilli", "The first minus the second, in whole milliseconds.", rowByRow(millisecondsBetween, kindDatetime, kindDatetime)).
			example("time.DiffMilli(date('2024-01-02'), date('2024-01-01'))", "86400000"),
		define("time.Before", "Whether the first is earlier than the second.", safe(less.compareTimes, kindBool, kindDatetime, kindDatetime)).
			example("time.Before(date('2024-01-01'), date('2024-01-02'))", "true"),
		define("time.After", "Whether the first is later than the second.", safe(greater.compareTimes, kindBool, kindDatetime, kindDatetime)).
			example("time.After(date('2024-01-01'), date('2024-01-02'))", "false"),
	}
}

const layoutHint = `a layout spells out one fixed moment, as in "2006-01-02 15:04:05"`

// checkLayout returns an error for a constant that is no Go layout, such as "%Y-%m".
func checkLayout(argument term) error {
	// Every element of a layout prints this time differently from how it is spelled.
	sample := time.Date(1999, time.November, 28, 7, 38, 49, 123456789, time.UTC)
	if layout, known := argument.constantText(); known && sample.Format(layout) == layout {
		return fmt.Errorf("the layout %q has no date or time in it", clip(layout))
	}
	return nil
}

func buildParse(s *site) node {
	if err := checkLayout(s.arguments[0]); err != nil {
		return s.refuse(0, layoutHint, err)
	}
	return rowByRow(parseTime).build(s)
}

func buildFormat(s *site) node {
	// A Capillaries script, which has no exact literals, may give any layout.
	if err := checkLayout(s.arguments[1]); err != nil && s.checker.scope.ExactLiterals {
		return s.refuse(1, layoutHint, err)
	}
	return s.call(formatTimes)
}

func parseTime(in []operand, i int) (time.Time, error) {
	return parseTimeIn(in[0].view(i), in[1].view(i), time.UTC)
}

func parseTimeIn(layout, text string, zone *time.Location) (time.Time, error) {
	// Plain Parse would consult the host's zone.
	value, err := time.ParseInLocation(layout, text, zone)
	if err != nil {
		return value, fmt.Errorf("%.200w", err)
	}
	// Go reads a name such as EST as if it were UTC, which would be hours out.
	if value.Location() != time.UTC && value.Location() != zone && !strings.Contains(layout, "-07") && !strings.Contains(layout, "Z07") {
		if name, _ := value.Zone(); name != "GMT" {
			return value, fmt.Errorf("the zone %s has no known offset; use a numeric one, as in -07:00", name)
		}
	}
	// Only a time just before a change of clocks can stand for a skipped one, and only if the text has no zone.
	if zone != time.UTC && value.Location() == zone {
		if _, change := value.ZoneBounds(); !change.IsZero() && change.Sub(value) <= 24*time.Hour {
			if clock, err := time.ParseInLocation(layout, text, time.UTC); err == nil && clock.Location() == time.UTC {
				value = pastGap(value, clock)
			}
		}
	}
	return value, nil
}

func formatTimes(out *column.Vector, arguments []operand, count int) *failure {
	for i := range count {
		out.Bytes = arguments[0].Time(i).AppendFormat(out.Bytes, arguments[1].view(i))
		if err := endText(out); err != nil {
			return failAt(i, err)
		}
	}
	return nil
}

// inZone returns the datetime that stands for a zone.
func inZone(zone *time.Location) time.Time { return time.Unix(0, 0).In(zone) }

func makeZone(in []operand, i int) (time.Time, error) {
	const day = 24 * 60 * 60
	offset := in[1].Ints[i]
	if magnitude(offset) > day {
		return time.Time{}, errors.New("a zone is at most 24 hours from UTC")
	}
	return inZone(time.FixedZone(string(in[0].text(i)), int(offset))), nil
}

func makeDate(in []operand, i int) (time.Time, error) {
	// Past these, time.Date would wrap or the result would not fit in milliseconds.
	limits := [...]uint64{1e8, 12, 1e10, 1e11, 1e13, 1e15, 1 << 63}
	var parts [len(limits)]int
	for j, limit := range limits {
		if magnitude(in[j].Ints[i]) > limit {
			return time.Time{}, errTimeOutOfRange
		}
		parts[j] = int(in[j].Ints[i])
	}
	return time.Date(parts[0], time.Month(parts[1]), parts[2], parts[3], parts[4], parts[5], parts[6], in[7].Time(i).Location()), nil
}

func milliseconds(from operand, i int) (int64, error) {
	if !from.Wide() {
		return from.Ints[i], nil
	}
	if _, fits := multiply(from.Times[i].Unix()+1, 1001); !fits {
		return 0, errTimeOutOfRange
	}
	return from.Times[i].UnixMilli(), nil
}

// millisecondsBetween cuts toward zero as Time.Sub would, without its limit of 292 years.
func millisecondsBetween(in []operand, i int) (int64, error) {
	a, aErr := milliseconds(in[0], i)
	b, bErr := milliseconds(in[1], i)
	difference, fits := subtract(a, b)
	if aErr != nil || bErr != nil || !fits {
		return 0, errIntOverflow
	}
	if in[0].Wide() || in[1].Wide() {
		rest := in[0].Time(i).Nanosecond()%1e6 - in[1].Time(i).Nanosecond()%1e6
		difference += bit(difference < 0 && rest > 0) - bit(difference > 0 && rest < 0)
	}
	return difference, nil
}
