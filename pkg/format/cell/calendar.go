package cell

// The arithmetic here starts each year in March, which puts the leap day last,
// and counts from the year -400, which keeps every number positive.
const (
	millisecondsPerDay = 86_400_000
	daysPer400Years    = 146_097
	// daysToYear0 and daysTo1970 count from 1 March -400 to 1 January.
	daysToYear0 = daysPer400Years - 60
	daysTo1970  = daysPer400Years + 719_468

	startOfYear0     = (daysToYear0 - daysTo1970) * millisecondsPerDay
	startOfYear10000 = startOfYear0 + 25*daysPer400Years*millisecondsPerDay
)

var (
	monthLengths   = [12]uint8{31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}
	daysSinceMarch = [12]uint32{306, 337, 0, 31, 61, 92, 122, 153, 184, 214, 245, 275}
)

func isLeap(year uint32) bool { return year%4 == 0 && (year%100 != 0 || year%400 == 0) }

func daysSince1970(year, month, day uint32) int64 {
	year += 400 - (month-3)>>31 // January and February end the year before.
	return int64(year*365+year/4-year/100+year/400+daysSinceMarch[month-1]+day-1) - daysTo1970
}

// dateOf returns the date that is so many days after 1 January of the year 0.
func dateOf(days uint32) (year, month, day uint32) {
	quarters := 4*(days+daysToYear0) + 3
	century, inCentury := quarters/daysPer400Years, quarters%daysPer400Years|3
	year, inYear := 100*century+inCentury/1461-400, inCentury%1461/4
	month = (5*inYear + 2) / 153
	day = inYear - (153*month+2)/5 + 1
	if month >= 10 {
		return year + 1, month - 9, day
	}
	return year, month + 3, day
}
