package expression

import "github.com/runnel-etl/runnel/pkg/column"

// shiftDates adds days, with a sign, to dates. The first two say which argument is which.
func shiftDates(dates, days int, sign int64) kernel {
	return func(out *column.Vector, arguments []operand, count int) *failure {
		for i := range ints(out, count) {
			shift, shiftFits := multiply(arguments[days].Ints[i], sign*column.DayMilliseconds)
			date, fits := add(arguments[dates].Ints[i], shift)
			if out.Ints[i] = date; !fits || !shiftFits {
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
