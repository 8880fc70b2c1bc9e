package cell

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/runnel-etl/runnel/pkg/column"
)

const exampleLayout = `"2006-01-02 15:04:05"`

// probeTime differs from Go's reference time in every part, and has no two parts alike.
var probeTime = time.Date(1987, time.November, 28, 9, 37, 46, 123e6, time.UTC)

// timeLayout is a compiled time.Parse layout.
type timeLayout struct {
	layout string
	// noun is what messages call a value.
	noun  string
	fixed *fixedLayout
	// hasName and hasOffset are what a value says about its zone.
	hasName, hasOffset bool
	// iso is whether any of isoLayouts will do.
	iso bool
}

// checkLayout refuses a layout in which Go finds nothing to fill in, such as YYYY-MM-DD.
func checkLayout(layout string) error {
	if probeTime.Format(layout) == layout {
		return fmt.Errorf("the format %q is not a Go time layout, which spells out one moment, as in %s",
			layout, exampleLayout)
	}
	return nil
}

func compileTimeLayout(layout string) (timeLayout, error) {
	if layout == "" {
		return timeLayout{}, errors.New("a datetime needs a format: a Go time layout such as " + exampleLayout)
	}
	if err := checkLayout(layout); err != nil {
		return timeLayout{}, err
	}
	return timeLayout{
		layout:    layout,
		noun:      "datetime",
		fixed:     compileFixedLayout(layout),
		hasName:   strings.Contains(layout, "MST"),
		hasOffset: strings.Contains(layout, "-07") || strings.Contains(layout, "Z07"),
	}, nil
}

// compileDateLayout keeps the fast path only for a layout that gives midnight in UTC by itself.
func compileDateLayout(layout string) (timeLayout, error) {
	compiled, err := compileTimeLayout(cmp.Or(layout, time.DateOnly))
	compiled.noun = "date"
	if compiled.hasOffset || probeTime.Format(compiled.layout) != column.DateOf(probeTime).Format(compiled.layout) {
		compiled.fixed = nil
	}
	return compiled, err
}

func (l *timeLayout) parse(text string) (time.Time, error) {
	if l.iso {
		if value, ok := parseISO(text); ok {
			return value, nil
		}
		return time.Time{}, errors.New("not a valid datetime in ISO 8601, such as 2024-03-31T17:45:00Z; give the column a format")
	}
	if l.hasName {
		text = strings.Clone(text) // It is borrowed, and the value keeps its zone's name.
	}
	// time.Parse would look offsets and abbreviations up in the host's zone.
	value, err := time.ParseInLocation(l.layout, text, time.UTC)
	if err != nil {
		if trimmed := strings.TrimSpace(text); trimmed != text {
			return l.parse(trimmed)
		}
		return value, l.explain(err)
	}
	if l.hasName && !l.hasOffset {
		// Go reads the clock as UTC whatever the abbreviation is.
		if name, _ := value.Zone(); name != "UTC" && name != "GMT" && name != "+00" {
			return value, fmt.Errorf("the zone name %q does not settle an offset; use UTC, or a numeric offset such as -0700", name)
		}
	}
	return value, nil
}

func (l *timeLayout) explain(err error) error {
	var detail string
	if failure, ok := errors.AsType[*time.ParseError](err); ok {
		detail = failure.Message
		if detail == "" {
			detail = fmt.Sprintf(": cannot read %.40q as %q", failure.ValueElem, failure.LayoutElem)
		}
	}
	return fmt.Errorf("not a valid %s in the format %q%.120s", l.noun, l.layout, detail)
}
