package cell

import (
	"regexp"
	"strconv"
	"strings"
)

// directive is an fmt format that has one verb, taken apart.
type directive struct {
	prefix, suffix string
	flags          string
	width          int
	// precision is -1 if there is none.
	precision int
	verb      byte
}

var directivePattern = regexp.MustCompile(`^((?:[^%]|%%)*)%([-+# 0]*)(\d{0,6})(\.\d{0,6})?([a-zA-Z])((?:[^%]|%%)*)$`)

func parseDirective(format string) (directive, bool) {
	match := directivePattern.FindStringSubmatch(format)
	if match == nil {
		return directive{}, false
	}
	d := directive{
		prefix:    strings.ReplaceAll(match[1], "%%", "%"),
		flags:     match[2],
		precision: -1,
		verb:      match[5][0],
		suffix:    strings.ReplaceAll(match[6], "%%", "%"),
	}
	// The pattern lets through only digits, and no digits means 0.
	d.width, _ = strconv.Atoi(match[3])
	if match[4] != "" {
		d.precision, _ = strconv.Atoi(match[4][1:])
	}
	return d, true
}
