package infer

import (
	"regexp"
	"strings"
)

// notUnitPattern matches what has a digit, is a spreadsheet's error, or stands for a missing or endless value.
var notUnitPattern = regexp.MustCompile(`\pN|^#|^(?i:n\.?/?a\.?|nan|null|nil|none|missing|unknown|\\n|[-+]?inf(inity)?|[-–—?.]+)$`)

// Unit returns a cell of a table's first row if that row seems to hold units, and otherwise nothing:
// each of its cells is blank, or the only text in a column of values. The columns have seen all the rows.
func Unit(first []string, columns []Column) (unit string) {
	for i, text := range first {
		switch text = strings.TrimSpace(text); {
		case text == "":
		case columns[i].odd != 1 || columns[i].values < 2 || columns[i].firstOdd != text || notUnitPattern.MatchString(text):
			return ""
		case unit == "":
			unit = text
		}
	}
	return unit
}
