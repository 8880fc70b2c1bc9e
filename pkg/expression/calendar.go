package expression

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/runnel-etl/runnel/pkg/column"
)

func calendarFunctions() []Function {
	part := func(name, doc, result string, of func(time.Time) int) Function {
		return define("time."+name, doc, counting(func(in []operand, i int) int64 { return int64(of(in[0].Time(i))) }, kindInt, kindDatetime)).
			example("time."+name+"(datetime('2023-01-01T13:45:30Z'))", result)
	}
	return []Function{
		part("Year", "The year.", "2023", time.Time.Year),
		part("Quarter", "The quarter, from 1 to 4.", "1", func(t time.Time) int { return (int(t.Month()) + 2) / 3 }),
		part("Month", "The month, from 1 to 12.", "1", func(t time.Time) int { return int(t.Month()) }),
		part("Day", "The day of the month.", "1", time.Time.Day),
		part("YearDay", "The day of the year, from 1 to 366.", "1", time.Time.YearDay).knownAs("dayofyear"),
		part("ISOWeekday", "1 for Monday to 7 for Sunday.", "7", daysIntoWeek).knownAs("weekday", "dayofweek", "isodow"),
		part("ISOWeek", "The ISO 8601 week, from 1 to 53.", "52", func(t time.Time) int { _, week := t.ISOWeek(); return week }).knownAs("week"),
		part("ISOYear", "The year that the ISO 8601 week belongs to.", "2022", func(t time.Time) int { year, _ := t.ISOWeek(); return year }),
		part("Hour", "The hour, from 0 to 23.", "13", time.Time.Hour),
		part("Minute", "The minute.", "45", time.Time.Minute),
		part("Second", "The second.", "30", time.Time.Second),
		define("time.Truncate", "The start of the unit that holds it. A week starts on Monday.",
			withConstant(1, "unit", readDateUnit, truncateTime, kindDate, kindDate, kindString),
			withConstant(1, "unit", readUnit, truncateTime, kindDatetime, kindDatetime, kindString)).
			example("time.Truncate(date('2024-05-17'), 'quarter')", "2024-04-01").knownAs("datetrunc", "trunc"),
		define("time.Add", "So many units later. A day that the month lacks becomes its last.",
			withConstant(2, "unit", readDateUnit, addToTime, kindDate, kindDate, kindInt, kindString),
			withConstant(2, "unit", readUnit, addToTime, kindDatetime, kindDatetime, kindInt, kindString)).
			example("time.Add(date('2024-01-31'), 1, 'month')", "2024-02-29").knownAs("dateadd", "adddate"),
		define("time.Diff", "The first minus the second, in whole units: as many as `time.Add` can add to the second without passing the first.",
			withConstant(2, "unit", readUnit, subtractTimes, kindInt, kindDatetime, kindDatetime, kindString)).
			example("time.Diff(date('2024-05-16'), date('1990-05-17'), 'year')", "33").knownAs("datediff", "datesub", "age"),
	}
}

func daysIntoWeek(t time.Time) int { return (int(t.Weekday())+6)%7 + 1 }

// unit is a step of time: of the calendar, in months or days, or else of the clock.
type unit struct {
	name         string
	months, days int
	// milliseconds is its length, which for a step of the calendar is an average.
	milliseconds int64
}

const monthMilliseconds = 2_629_746_000

var units = []unit{
	{"year", 12, 0, 12 * monthMilliseconds}, {"quarter", 3, 0, 3 * monthMilliseconds}, {"month", 1, 0, monthMilliseconds},
	{"week", 0, 7, 7 * column.DayMilliseconds}, {"day", 0, 1, column.DayMilliseconds},
	{"hour", 0, 0, 3_600_000}, {"minute", 0, 0, 60_000}, {"second", 0, 0, 1000}, {"millisecond", 0, 0, 1},
}

func (u unit) String() string { return u.name }

func (u unit) ofClock() bool { return u.months+u.days == 0 }

func readUnit(name string) (unit, error) {
	for _, u := range units {
		if u.name == strings.TrimSuffix(name, "s") {
			return u, nil
		}
	}
	return unit{}, fmt.Errorf("unknown unit %q; use %s", clip(name), strings.Join(namesOf(units), ", "))
}

func readDateUnit(name string) (unit, error) {
	u, err := readUnit(name)
	if err == nil && u.ofClock() {
		err = errors.New("a date has no " + u.name + "s; write datetime(…) around it")
	}
	return u, err
}

func truncateTime(out *column.Vector, u unit, in []operand, i int) error {
	t := in[0].Time(i)
	if u.ofClock() {
		// Stepping back, unlike naming the hour, stays right in the hour that autumn repeats.
		hour, minute, second := t.Clock()
		clock := time.Duration((hour*60+minute)*60+second)*time.Second + time.Duration(t.Nanosecond())
		out.AppendTime(t.Add(-clock % (time.Duration(u.milliseconds) * time.Millisecond)))
		return nil
	}
	year, month, day := t.Date()
	if u.months > 0 {
		month, day = month-(month-1)%time.Month(u.months), 1
	} else {
		day -= (daysIntoWeek(t) - 1) % u.days
	}
	start := time.Date(year, month, day, 0, 0, 0, 0, t.Location())
	if start.Hour() == 23 { // The zone skipped this midnight.
		start = start.Add(time.Hour)
	}
	out.AppendTime(start)
	return nil
}

func (u unit) addTo(t time.Time, count int64) time.Time {
	switch {
	case count == 0:
		return t
	case u.ofClock():
		step := count * u.milliseconds
		return time.Unix(t.Unix()+step/1000, int64(t.Nanosecond())+step%1000*1e6).In(t.Location())
	case u.days > 0:
		return addDate(t, 0, int(count)*u.days)
	}
	year, month, day := t.Date()
	last := time.Date(year, month+time.Month(int(count)*u.months)+1, 0, 0, 0, 0, 0, time.UTC).Day()
	return addDate(t, int(count)*u.months, min(last-day, 0))
}

// addDate is Time.AddDate, but for a clock that the zone skipped.
func addDate(t time.Time, months, days int) time.Time {
	later := t.AddDate(0, months, days)
	if t.Location() == time.UTC {
		return later
	}
	return pastGap(later, clockOf(t).AddDate(0, months, days))
}

func addToTime(out *column.Vector, u unit, in []operand, i int) error {
	t, count := in[0].Time(i), in[1].Ints[i]
	if magnitude(count) > uint64(farthest/u.milliseconds) || checkRange(t) != nil {
		return errTimeOutOfRange
	}
	out.AppendTime(u.addTo(t, count))
	return nil
}

func subtractTimes(out *column.Vector, u unit, in []operand, i int) error {
	distance, err := millisecondsBetween(in, i)
	if err != nil || magnitude(distance) > farthest {
		return errTimeOutOfRange
	}
	count := distance / u.milliseconds
	if direction := cmp.Compare(distance, 0); !u.ofClock() && direction != 0 {
		// The estimate is off by one at most.
		end, start := in[0].Time(i), in[1].Time(i)
		for count += int64(direction); u.addTo(start, count).Compare(end) == direction; {
			count -= int64(direction)
		}
	}
	out.AppendInt(count)
	return nil
}
