package cell

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/runnel-etl/runnel/pkg/column"
)

// The spellings of a date, each followed by whatever is left for the clock.
var (
	yearFirstPattern = regexp.MustCompile(`^(\d{4})[-/.](\d\d?)[-/.](\d\d?)(\D.*|)$`)
	compactPattern   = regexp.MustCompile(`^(\d{4})(\d\d)(\d\d)(\D.*|)$`)
	yearLastPattern  = regexp.MustCompile(`^(\d\d?)([-/.]) ?(\d\d?)([-/.]) ?(\d{4})(\D.*|)$`)
	dayNamePattern   = regexp.MustCompile(`^(\d\d?)(?:st|nd|rd|th|\.)?[-/ ]?([A-Za-z]{3,9})\.?,?[-/ ]?(\d{4})(\D.*|)$`)
	nameDayPattern   = regexp.MustCompile(`^([A-Za-z]{3,9})\.?[-/ ](\d\d?)(?:st|nd|rd|th)?(?:, ?|[-/ ])(\d{4})(\D.*|)$`)
	weekdayPattern   = regexp.MustCompile(`^(?i:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?i:day)?,? `)
	shortYearPattern = regexp.MustCompile(`^\d\d?[-/. ](\d\d?|[A-Za-z]{3})[-/. ]\d\d(\D|$)`)
	serialPattern    = regexp.MustCompile(`^\d{5}([.,]\d+)?$`)
	clockPattern     = regexp.MustCompile(
		`^(?i)(?:T|,? +)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)?[ \x{202f}]?([AP]M)? ?(Z|UTC|GMT|([-+])(\d\d):?([0-5]\d)?)?$`)
)

// spelledTime is a date and time taken apart.
type spelledTime struct {
	year, month, day int
	// separator is its place in dateSeparators if month and day may be the other way round, and otherwise -1.
	separator int
	clock     time.Duration
	hasClock  bool
	// zone is nil if the text has none.
	zone *time.Location
}

// number reads digits that a pattern matched, or none as 0.
func number(digits string) int {
	value, _ := strconv.Atoi(digits)
	return value
}

func monthNamed(name string) int {
	for month := time.January; month <= time.December; month++ {
		if full := month.String(); len(name) <= len(full) && strings.EqualFold(full[:len(name)], name) {
			return int(month)
		}
	}
	return 0
}

func spellTime(text string) (s spelledTime, ok bool) {
	s.separator = -1
	if text != "" && text[0] > '9' {
		text = text[len(weekdayPattern.FindString(text)):]
	}
	var match []string
	matches := func(pattern *regexp.Regexp) bool {
		match = pattern.FindStringSubmatch(text)
		return match != nil
	}
	switch {
	case matches(yearFirstPattern) || matches(compactPattern):
		s.year, s.month, s.day = number(match[1]), number(match[2]), number(match[3])
	case matches(yearLastPattern) && match[2] == match[4]:
		s.year, s.month, s.day = number(match[5]), number(match[3]), number(match[1])
		s.separator = strings.Index(dateSeparators, match[2])
	case matches(dayNamePattern):
		s.year, s.month, s.day = number(match[3]), monthNamed(match[2]), number(match[1])
	case matches(nameDayPattern):
		s.year, s.month, s.day = number(match[3]), monthNamed(match[1]), number(match[2])
	default:
		return s, false
	}
	ok = s.readClock(match[len(match)-1]) && s.orders() != 0
	return s, ok
}

func (s *spelledTime) readClock(text string) bool {
	match := clockPattern.FindStringSubmatch(text)
	if match == nil {
		return text == ""
	}
	hour, minute, second := number(match[1]), number(match[2]), number(match[3])
	if half := strings.ToUpper(match[5]); half != "" {
		if hour < 1 || hour > 12 {
			return false
		}
		if hour %= 12; half == "PM" {
			hour += 12
		}
	}
	nanoseconds := number((match[4] + "000000000")[:9])
	s.clock, s.hasClock = time.Duration((hour*60+minute)*60+second)*time.Second+time.Duration(nanoseconds), true
	if offset := number(match[7]+"1") * (number(match[8])*3600 + number(match[9])*60); offset != 0 {
		s.zone = time.FixedZone("", offset)
	} else if match[6] != "" {
		s.zone = time.UTC
	}
	return hour < 24 && minute < 60 && second < 60 && number(match[8]) < 24
}

// orders returns those in which the date exists. One that cannot be turned round counts as day first.
func (s *spelledTime) orders() (orders Order) {
	exists := func(month, day int) bool {
		return 1 <= month && month <= 12 && time.Date(s.year, time.Month(month), day, 0, 0, 0, 0, time.UTC).Day() == day
	}
	if exists(s.month, s.day) {
		orders = DayFirst
	}
	if s.separator >= 0 && exists(s.day, s.month) {
		orders |= MonthFirst
	}
	return orders
}

func (s *spelledTime) doubtful() bool { return s.orders() == DayFirst|MonthFirst && s.day != s.month }

func (s spelledTime) in(order Order) time.Time {
	if order == MonthFirst {
		s.month, s.day = s.day, s.month
	}
	if s.zone == nil {
		s.zone = time.UTC
	}
	return time.Date(s.year, time.Month(s.month), s.day, 0, 0, 0, 0, s.zone).Add(s.clock)
}

// AddTime weighs a text. If it is a date or a datetime, it returns that type and, for the latter, whether a table can hold all its digits.
func (e *Evidence) AddTime(text string) (t column.Type, exact bool) {
	if fixed := isoLayoutFor(text); fixed != nil {
		if _, ok := fixed.parse([]byte(text)); ok && len(text) == len(time.DateOnly) {
			return column.Date, true
		} else if ok {
			return column.Datetime, true
		}
	}
	s, ok := spellTime(text)
	switch {
	case !ok:
		return column.Type{}, false
	case s.doubtful():
		keepFirst(&e.doubtfulDates[s.separator], text)
	case s.separator >= 0 && s.day != s.month:
		e.orders[s.separator] |= s.orders()
	}
	if !s.hasClock {
		return column.Date, true
	}
	return column.Datetime, s.clock%time.Millisecond == 0
}

// DoubtfulDate is the verdict on a date whose day and month nothing tells apart.
func DoubtfulDate(text string) error {
	s, _ := spellTime(text)
	separator := max(s.separator, 0)
	return fmt.Errorf("the day or the month could come first; give the column a format, such as %q (day first) or %q",
		orderLayout(DayFirst, separator), orderLayout(MonthFirst, separator))
}

func (p *Parser) appendOtherTime(v *column.Vector, text string, strict error) error {
	s, ok := spellTime(text)
	if !ok && shortYearPattern.MatchString(text) {
		return fmt.Errorf("%w; a year of two digits is read only with a format, such as \"02/01/06\"", strict)
	}
	if serialPattern.MatchString(text) {
		return fmt.Errorf("%w; if this is a spreadsheet's count of days, format its cells as dates and save the file again", strict)
	}
	// The format has the last word on dates of its own shape, and on whether a zone is needed.
	own, shaped := spellTime(probeTime.Format(p.time.layout))
	order := s.orders()
	switch {
	case !ok, !shaped && strings.HasPrefix(p.time.layout, "2006"), p.time.hasOffset && !p.time.iso && s.zone == nil:
		return strict
	case p.valueType.DateOnly && s.clock != 0:
		return errors.New("a date has no time of day; read the column as datetime")
	case shaped && s.separator >= 0 && s.separator == own.separator:
		if order &= own.orders(); order == 0 {
			return strict
		}
	case s.doubtful():
		order = p.style.Orders[s.separator]
	}
	switch {
	case !p.style.Settled:
		return ErrUnsettled
	case order == 0:
		return DoubtfulDate(text)
	}
	p.appendTime(v, s.in(order))
	return nil
}
