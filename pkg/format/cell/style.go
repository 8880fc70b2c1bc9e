package cell

import (
	"bytes"
	"errors"
	"strings"
	"time"

	"github.com/runnel-etl/runnel/pkg/column"
)

// ErrUnsettled is the verdict on a cell that is spelled in another known way,
// until the whole column has been weighed and its Style is Settled.
var ErrUnsettled = errors.New("the cell is spelled in a way that the rest of its column must settle")

var errTwoMarks = errors.New(`other numbers in the file have a decimal comma, so this point could be grouping digits; set csv.decimal to "," or "."`)

// Order says which comes first in a date such as 01/02/2024. Zero is unknown.
type Order uint8

// The orders.
const (
	DayFirst Order = 1 << iota
	MonthFirst
)

// dateSeparators are what can stand between the numbers of a date. Each has an order of its own.
const dateSeparators = "/.-"

// Style is how a column spells the values that its type and format do not read.
type Style struct {
	// Settled means that Evidence from the whole column gave this style.
	Settled bool `json:"settled,omitempty"`
	// Mark is the decimal mark, or 0 if that is unknown.
	Mark   byte                       `json:"mark,omitempty"`
	Orders [len(dateSeparators)]Order `json:"orders,omitzero"`
	// Cautious refuses a number, such as 1.250, that the column's format reads as another than a decimal comma makes it.
	Cautious bool `json:"cautious,omitempty"`
}

// With returns a parser that also reads the cells that this one refuses, if the
// style leaves no doubt about them. Only a decimal comma changes a value that
// this one reads: it makes 1.234 a whole number.
func (p *Parser) With(style Style) *Parser {
	styled := *p
	if styled.style = &style; style.Mark == ',' && p.readsNumbers() {
		styled.mark = ','
	}
	return &styled
}

func (p *Parser) readsNumbers() bool {
	kind := p.valueType.Kind
	return (kind == column.KindInt || kind == column.KindFloat || kind == column.KindDecimal) && (p.number.format == "" || p.number.baseTen)
}

// appendStyled is appendValue for a parser that has a style.
func (p *Parser) appendStyled(v *column.Vector, text []byte) error {
	var strict error
	if p.mark != ',' {
		if strict = p.appendValue(v, text); strict == nil {
			return nil
		}
	} else if p.style.Cautious && bytes.IndexByte(text, '.') >= 0 {
		if _, err := p.number.read(p.valueType, view(text)); err == nil {
			return errTwoMarks
		}
	}
	trimmed := strings.TrimSpace(view(text))
	switch {
	case p.valueType.Kind == column.KindBool:
		return p.appendOtherBool(v, trimmed, strict)
	case p.valueType.Kind == column.KindDatetime:
		return p.appendOtherTime(v, trimmed, strict)
	case p.readsNumbers():
		return p.appendOtherNumber(v, trimmed, strict)
	}
	return strict
}

var otherBools = map[string]bool{
	"true": true, "t": true, "yes": true, "y": true, "1": true, "false": false, "f": false, "no": false, "n": false, "0": false,
}

func (p *Parser) appendOtherBool(v *column.Vector, text string, strict error) error {
	value, known := otherBools[strings.ToLower(text)]
	switch {
	case !known:
		return strict
	case !p.style.Settled:
		return ErrUnsettled
	}
	v.AppendBool(value)
	return nil
}

// Evidence is what the cells of a column say about its style. Their order makes no difference to the verdict.
type Evidence struct {
	// Point and Comma are whether some number can only have that decimal mark.
	Point, Comma bool
	// DoubtfulNumber is the first number that is another with each mark.
	DoubtfulNumber string

	orders        [len(dateSeparators)]Order
	doubtfulDates [len(dateSeparators)]string
}

// Weigh adds a cell of the parser's column to the evidence. It reports whether
// the cell is surely spelled as the column's type and format say.
func (p *Parser) Weigh(evidence *Evidence, text []byte) (usual bool) {
	if p.saysNothing(evidence, text) {
		return true
	}
	switch trimmed := strings.TrimSpace(view(text)); {
	case len(text) > maxValueBytes:
	case p.valueType.Kind == column.KindDatetime:
		evidence.AddTime(trimmed)
	case p.readsNumbers():
		evidence.AddNumber(nil, p.number.bare(trimmed))
	}
	return false
}

// saysNothing reports whether a fast path reads a cell that cannot change the evidence.
func (p *Parser) saysNothing(evidence *Evidence, text []byte) (ok bool) {
	switch fixed := p.time.fixed; {
	case len(text) == 0:
		return true
	case p.valueType.Kind == column.KindDatetime:
		if p.time.iso {
			fixed = isoLayoutFor(view(text))
		}
		if fixed != nil {
			_, ok = fixed.parse(text)
		}
	case p.readsNumbers() && (evidence.Point && p.mark == '.' || bytes.IndexByte(text, p.mark) < 0):
		_, ok = p.readNumber(text)
	}
	return ok
}

// Merge adds the evidence of later cells.
func (e *Evidence) Merge(later *Evidence) {
	e.Point, e.Comma = e.Point || later.Point, e.Comma || later.Comma
	keepFirst(&e.DoubtfulNumber, later.DoubtfulNumber)
	for i := range e.orders {
		e.orders[i] |= later.orders[i]
		keepFirst(&e.doubtfulDates[i], later.doubtfulDates[i])
	}
}

func keepFirst(kept *string, text string) {
	if *kept == "" {
		*kept = strings.Clone(text)
	}
}

// Style returns the verdict. The mark stands in if no number of the column shows one.
func (e *Evidence) Style(mark byte) Style {
	style := Style{Settled: true, Mark: mark}
	switch {
	case e.Point && e.Comma:
		style.Mark = 0
	case e.Point:
		style.Mark = '.'
	case e.Comma:
		style.Mark = ','
	}
	for i, order := range e.orders {
		if order != DayFirst|MonthFirst {
			style.Orders[i] = order
		}
	}
	return style
}

// DoubtfulDate returns a date whose day and month nothing tells apart, if there is one.
func (e *Evidence) DoubtfulDate() string {
	for i, order := range e.Style(0).Orders {
		if order == 0 && e.doubtfulDates[i] != "" {
			return e.doubtfulDates[i]
		}
	}
	return ""
}

// Layout returns a format that states the style's order of day and month, or nothing if it has none.
func (s Style) Layout() string {
	for i, order := range s.Orders {
		if order != 0 {
			return orderLayout(order, i)
		}
	}
	return ""
}

func orderLayout(order Order, separator int) string {
	layout := "02/01/2006"
	if order == MonthFirst {
		layout = "01/02/2006"
	}
	return strings.ReplaceAll(layout, "/", dateSeparators[separator:separator+1])
}

func (p *Parser) appendTime(v *column.Vector, value time.Time) {
	if p.valueType.DateOnly {
		value = column.DateOf(value)
	}
	v.AppendTime(value)
}
