package column

import "time"

// DayMilliseconds is the length of a day. A date is a multiple of it.
const DayMilliseconds int64 = 24 * 60 * 60 * 1000

// StartOfDay returns the midnight, in UTC, at or before a time in milliseconds.
func StartOfDay(milliseconds int64) int64 {
	rest := milliseconds % DayMilliseconds
	return milliseconds - rest - DayMilliseconds&(rest>>63)
}

// DateOf returns the day that a time's own calendar shows, as a date holds it: at midnight in UTC.
func DateOf(value time.Time) time.Time {
	year, month, day := value.Date()
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}
