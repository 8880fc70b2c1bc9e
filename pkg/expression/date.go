package expression

import (
	"errors"
	"time"

	"github.com/runnel-etl/runnel/pkg/column"
)

// Date is a constant of the type date: a midnight in UTC. A bare time.Time is a datetime.
type Date struct{ time.Time }

var (
	errNotADate     = errors.New("not a date such as 2024-12-31; for other layouts write date(time.Parse(…))")
	errNotADatetime = errors.New("not a datetime such as 2024-12-31T23:59:00Z; for other layouts use time.Parse")
	errNoSuchDay    = errors.New("there is no such day")
)

func dateFunctions() []Function {
	return []Function{
		define("date", "The day that a datetime shows in its own zone, or that text or a year, month and day name.",
			unchanged(kindDate, kindDate),
			checked(daysOf, kindDate, kindDatetime),
			reading(time.DateOnly, errNotADate).giving(kindDate),
			rowByRow(makeDay, kindInt, kindInt, kindInt).giving(kindDate)).
			example("date(2024, 3, 1) - date('2024-02-01')", "29").knownAs("todate", "makedate"),
		define("datetime", "A date's midnight in UTC, or the datetime that RFC 3339 text names.",
			unchanged(kindDatetime, kindDatetime), reading(time.RFC3339, errNotADatetime)).
			example("datetime(date('2024-03-01'))", "2024-03-01T00:00:00Z").knownAs("timestamp"),
		define("time.In", "The same instant in a named zone, whose clock and calendar other functions then use.",
			rowByRow(func(in []operand, i int) (time.Time, error) {
				zone, err := findZone(in[1].view(i))
				return in[0].Time(i).In(zone), err
			}, kindDatetime, kindString).checkingZone(1)).
			example("date(time.In(datetime('2024-06-30T22:30:00Z'), 'Europe/Berlin'))", "2024-07-01").knownAs("timezone", "attimezone"),
		define("time.ParseInLocation", "As `time.Parse`, but without an offset the clock is that of a named zone.",
			rowByRow(func(in []operand, i int) (time.Time, error) {
				zone, err := findZone(in[2].view(i))
				if err != nil {
					return time.Time{}, err
				}
				return parseTimeIn(in[0].view(i), in[1].view(i), zone)
			}, kindString, kindString, kindString).checkingZone(2)).
			example("time.ParseInLocation('02.01.2006 15:04', '01.07.2024 12:00', 'Europe/Berlin')", "2024-07-01T12:00:00+02:00"),
		define("time.FromUnixMilli", "The datetime so many milliseconds after 1970.", safe(copyInts, kindDatetime, kindInt)).
			example("time.FromUnixMilli(1500)", "1970-01-01T00:00:01.5Z").knownAs("epochms", "totimestamp"),
	}
}

func reading(layout string, mismatch error) signature {
	return rowByRow(func(in []operand, i int) (time.Time, error) {
		value, err := time.ParseInLocation(layout, in[0].view(i), time.UTC)
		if err != nil {
			return value, mismatch
		}
		return value, nil
	}, kindString)
}

// farthest is the longest step, and the latest date, in milliseconds: about 30 million years.
const farthest = 1e18

func checkRange(t time.Time) error {
	if magnitude(t.Unix()) > farthest/1000 {
		return errTimeOutOfRange
	}
	return nil
}

func daysOf(out *column.Vector, arguments []operand, count int) *failure {
	in := arguments[0]
	for i := range ints(out, count) {
		t := in.Time(i)
		if err := checkRange(t); err != nil {
			return failAt(i, err)
		}
		_, offset := t.Zone()
		out.Ints[i] = column.StartOfDay(t.UnixMilli() + int64(offset)*1000)
	}
	return nil
}

func makeDay(in []operand, i int) (time.Time, error) {
	year, month, day := in[0].Ints[i], in[1].Ints[i], in[2].Ints[i]
	value := time.Date(int(year), time.Month(month), int(day), 0, 0, 0, 0, time.UTC)
	if y, m, d := value.Date(); magnitude(year) > 1e8 || [3]int64{int64(y), int64(m), int64(d)} != [3]int64{year, month, day} {
		return value, errNoSuchDay
	}
	return value, nil
}

// shiftDates adds days, with a sign, to dates. The first two say which argument is which.
func shiftDates(dates, days int, sign int64) kernel {
	return func(out *column.Vector, arguments []operand, count int) *failure {
		for i := range ints(out, count) {
			shift, shiftFits := multiply(arguments[days].Ints[i], sign*column.DayMilliseconds)
			date, fits := add(arguments[dates].Ints[i], shift)
			if out.Ints[i] = date; !fits || !shiftFits || magnitude(date) > farthest {
				return failAt(i, errTimeOutOfRange)
			}
		}
		return nil
	}
}

func daysBetweenDates(out *column.Vector, arguments []operand, count int) *failure {
	results, left, right := ints(out, count), arguments[0].Ints[:count], arguments[1].Ints[:count]
	for i := range results {
		results[i] = left[i]/column.DayMilliseconds - right[i]/column.DayMilliseconds
	}
	return nil
}
