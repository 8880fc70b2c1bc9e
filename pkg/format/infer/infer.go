// Package infer finds the names and types of columns from the text of their cells, whatever the file's format.
//
// A type is chosen only if it holds every cell that was shown exactly, except
// that a float may round a fraction's 16th and 17th digits. The verdict does not
// depend on the order of the cells. Where cells could be read in two ways, it is
// an error that names the setting.
package infer

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/cell"
)

const (
	// A whole number with more digits is an id, which a spreadsheet could not hold either.
	longestInt = 15
	// floatDigits is the most that the shortest text of a float has.
	floatDigits = 17
	// A decimal has the places of money at least, and with more than mostPlaces is a measurement.
	leastPlaces, mostPlaces = 2, 9
	longestValue            = 128
	mostOdd                 = 100
)

// kinds is a set of the kinds of cell.
type kinds uint8

const (
	truth kinds = 1 << iota
	number
	date
	datetime
	text
)

// Column is what some cells say about their column. The zero Column has seen none.
type Column struct {
	Evidence cell.Evidence

	seen             kinds
	blanks, exponent bool
	// odd counts the cells of text, and values the others. While the former are many and prevail, only plain numbers are told from them.
	odd, values int
	// formatted counts the cells of text that a format would read, and weighed all that were tried.
	formatted, weighed int
	firstOdd           string
	// doubtfulPoint and doubtfulComma are whether a number has three places if that is the decimal mark.
	doubtfulPoint, doubtfulComma bool
	// These are the most digits before the mark, after it, and from the first to the last that is not 0.
	whole, places, significant int
}

// Add weighs a vector of strings.
func (c *Column) Add(cells *column.Vector) {
	for row := range cells.Len() {
		switch value := cells.View(row); {
		case cells.Nulls.Has(row):
			c.blanks = true
		case c.addPlain(value):
			c.seen, c.values = c.seen|number, c.values+1
		case c.odd > max(mostOdd, c.values):
			// Cells of spaces are blank wherever they come.
			c.blanks = c.blanks || (value == "" || value[0] <= ' ' || value[0] >= utf8.RuneSelf) && strings.TrimSpace(value) == ""
			c.odd++
		default:
			c.addCounted(strings.TrimSpace(value))
		}
	}
}

// addPlain is the fast path: it takes digits with at most a minus and a point that cannot be grouping them.
func (c *Column) addPlain(value string) bool {
	value = strings.TrimPrefix(value, "-")
	whole := len(value)
	for i := range len(value) {
		if value[i]-'0' > 9 {
			if value[i] != '.' || whole < i {
				return false
			}
			whole = i
		}
	}
	places := max(len(value)-whole-1, 0)
	if whole == 0 || whole > 1 && value[0] == '0' || len(value) > longestInt || places == 3 && !c.Evidence.Point {
		return false
	}
	c.Evidence.Point = c.Evidence.Point || places > 0
	c.whole, c.places, c.significant = max(c.whole, whole), max(c.places, places), max(c.significant, whole+places)
	return true
}

func (c *Column) addCounted(value string) {
	before := c.seen
	c.seen &^= text
	if c.addOther(value); c.seen&text != 0 {
		if c.odd++; c.odd == 1 {
			c.firstOdd = strings.Clone(value[:min(len(value), longestValue)])
		}
		if c.weighed++; len(value) <= longestValue && cell.NeedsFormat(value) {
			c.formatted++
		}
	} else if value != "" {
		c.values++
	}
	c.seen |= before
}

// Odd says what makes text of a column that is mostly numbers, dates or bools, if that is so.
func (c *Column) Odd() string {
	switch {
	case 2*c.formatted > c.weighed && cell.NeedsFormat(c.firstOdd):
		return fmt.Sprintf("%q (which needs a declared format)", c.firstOdd)
	case 2*c.formatted > c.weighed, 0 < c.odd && c.odd < c.values:
		return fmt.Sprintf("%q", c.firstOdd)
	case c.seen == number && c.numberType(0) == column.String:
		return TooManyDigits
	}
	return ""
}

// TooManyDigits is why a column of nothing but numbers can be text.
const TooManyDigits = "numbers with too many digits"

func (c *Column) addOther(value string) {
	switch {
	case value == "":
		c.blanks = true
	case len(value) > longestValue:
		c.seen |= text
	case strings.EqualFold(value, "true") || strings.EqualFold(value, "false"):
		c.seen |= truth
	case c.seen&(date|datetime) == 0 && c.addNumber(value):
	default:
		switch t, exact := c.Evidence.AddTime(value); {
		case !exact || c.addPlain(value):
			c.seen |= text
		case t.DateOnly:
			c.seen |= date
		default:
			c.seen |= datetime
		}
	}
}

func (c *Column) addNumber(value string) bool {
	var room [longestValue]byte
	plain, isNumber, doubtful := c.Evidence.AddNumber(room[:0], value)
	if !isNumber {
		return false
	}
	if doubtful {
		c.doubtfulPoint, c.doubtfulComma = c.doubtfulPoint || strings.Contains(value, "."), c.doubtfulComma || strings.Contains(value, ",")
	}
	mantissa, exponent := bytes.TrimPrefix(plain, []byte{'-'}), []byte(nil)
	if at := bytes.IndexAny(mantissa, "eE"); at >= 0 {
		mantissa, exponent = mantissa[:at], mantissa[at+1:]
	}
	whole, fraction, marked := bytes.Cut(mantissa, []byte{'.'})
	// Codes such as 007, +4930123 and 12E3 would not come back as they were.
	code := len(whole) > 1 && whole[0] == '0' || !marked && (value[0] == '+' && len(whole) > 6 || len(whole) > longestInt || exponent != nil && exponent[0] >= '0')
	if c.seen |= number; code || len(bytes.TrimLeft(exponent, "+-0")) > 2 {
		c.seen |= text
	}
	digits := bytes.Trim(mantissa, "0.")
	c.whole, c.places, c.exponent = max(c.whole, len(whole)), max(c.places, len(fraction)), c.exponent || exponent != nil
	c.significant = max(c.significant, len(digits)-bytes.Count(digits, []byte{'.'}))
	// With so long a whole part, the nearest float may be off by whole units.
	if len(whole) > sureFloatDigits && !isFloat(plain, mantissa) {
		c.significant = max(c.significant, floatDigits+1)
	}
	return true
}

// Merge adds what later cells of the column say.
func (c *Column) Merge(later *Column) {
	c.Evidence.Merge(&later.Evidence)
	c.odd, c.values, c.firstOdd = c.odd+later.odd, c.values+later.values, cmp.Or(c.firstOdd, later.firstOdd)
	c.formatted, c.weighed = c.formatted+later.formatted, c.weighed+later.weighed
	c.seen, c.blanks, c.exponent = c.seen|later.seen, c.blanks || later.blanks, c.exponent || later.exponent
	c.doubtfulPoint, c.doubtfulComma = c.doubtfulPoint || later.doubtfulPoint, c.doubtfulComma || later.doubtfulComma
	c.whole, c.places, c.significant = max(c.whole, later.whole), max(c.places, later.places), max(c.significant, later.significant)
}

// Empty reports whether every cell was blank.
func (c *Column) Empty() bool { return c.seen == 0 }

// Mark returns the decimal mark that some of a file's columns show and none contradicts, or 0.
func Mark(columns []Column) byte {
	var all cell.Evidence
	for i := range columns {
		if columns[i].seen == number {
			all.Merge(&columns[i].Evidence)
		}
	}
	return all.Style(0).Mark
}

// Marks is what is known of a column's decimal mark beside its cells. A mark may be 0.
type Marks struct {
	// Stated overrides what the column shows, and Usual stands in if it shows nothing.
	Stated, Usual byte
	// PresumesPoint makes 1.234 a fraction as a last resort. It does not settle 1,234.
	PresumesPoint bool
}

// Verdict returns the column's type and style.
func (c *Column) Verdict(marks Marks) (t column.Type, style cell.Style, err error) {
	t, style = column.String, c.Evidence.Style(marks.Usual)
	if style.Mark = cmp.Or(marks.Stated, style.Mark); style.Mark == 0 && marks.PresumesPoint && !c.doubtfulComma {
		style.Mark = '.'
	}
	switch doubtful := c.Evidence.DoubtfulNumber; {
	case c.seen == truth:
		t = column.Bool
	case c.seen == number && marks.Stated == 0 && c.Evidence.Point && c.Evidence.Comma:
		err = errors.New("some numbers have a decimal point and some a decimal comma; set csv.decimal, or declare the column as a string")
	case c.seen == number && style.Mark == 0 && doubtful != "":
		err = fmt.Errorf("value %q: %w", doubtful, cell.ErrDoubtfulNumber)
	case c.seen == number:
		t = c.numberType(style.Mark)
	case c.seen != 0 && c.seen&^(date|datetime) == 0:
		if t = column.Datetime; c.seen == date {
			t = column.Date
		}
		if doubtful = c.Evidence.DoubtfulDate(); doubtful != "" {
			err = fmt.Errorf("value %q: %w", doubtful, cell.DoubtfulDate(doubtful))
		}
	}
	t.Nullable = c.blanks || c.seen == 0
	return t, style, err
}

func (c *Column) numberType(mark byte) column.Type {
	places := c.places
	if mark == '.' && c.doubtfulPoint || mark == ',' && c.doubtfulComma {
		places = max(places, 3)
	}
	switch {
	case !c.exponent && places == 0:
		return column.Int
	case !c.exponent && places <= mostPlaces && c.whole+max(places, leastPlaces) <= column.MaxDigits:
		return column.Decimal(uint8(max(places, leastPlaces)))
	case c.significant <= floatDigits:
		return column.Float
	}
	return column.String
}
