package json

import (
	"math"
	"slices"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/cell"
)

// Encoder writes rows as objects. It is immutable and safe for concurrent use.
//
// Numbers are bare, with all their digits. Dates, times, floats that are not
// finite, and the values of a column with a format of its own are strings.
type Encoder struct {
	// keys has what comes before each value.
	keys       [][]byte
	formatters []*cell.Formatter
}

// NewEncoder returns an encoder of at least one column.
func NewEncoder(names []string, formatters []*cell.Formatter) *Encoder {
	e, before := &Encoder{formatters: formatters}, byte('{')
	for _, name := range names {
		e.keys, before = append(e.keys, append(AppendQuoted([]byte{before}, []byte(name)), ':')), ','
	}
	return e
}

// AppendLines adds a line for each row.
func (e *Encoder) AppendLines(text []byte, batch *column.Batch) []byte {
	for row := range batch.Rows {
		text = append(e.appendObject(text, batch, row), '\n')
	}
	return text
}

// AppendElements adds each row on a new line, after a comma.
func (e *Encoder) AppendElements(text []byte, batch *column.Batch) []byte {
	for row := range batch.Rows {
		text = e.appendObject(append(text, ',', '\n'), batch, row)
	}
	return text
}

func (e *Encoder) appendObject(text []byte, batch *column.Batch, row int) []byte {
	for i, v := range batch.Columns {
		text = AppendValue(append(text, e.keys[i]...), e.formatters[i], v, row)
	}
	return append(text, '}')
}

// AppendValue adds one row of v, as an Encoder spells it.
func AppendValue(text []byte, formatter *cell.Formatter, v *column.Vector, row int) []byte {
	switch kind := v.Type.Kind; {
	case v.Nulls.Has(row):
		text = append(text, "null"...)
	case !formatter.Natural():
		start := len(text)
		if text = formatter.Append(append(text, '"'), v, row); isPlain(text[start+1:]) {
			return append(text, '"')
		}
		text = AppendQuoted(text[:start], slices.Clone(text[start+1:]))
	case kind == column.KindString:
		text = AppendQuoted(text, v.Text(row))
	case kind == column.KindDatetime || kind == column.KindFloat && !(math.Abs(v.Floats()[row]) <= math.MaxFloat64):
		text = append(formatter.Append(append(text, '"'), v, row), '"')
	default:
		text = formatter.Append(text, v, row)
	}
	return text
}

// AppendQuoted adds a string.
func AppendQuoted(text, value []byte) []byte {
	if isPlain(value) {
		return append(append(append(text, '"'), value...), '"')
	}
	// Bytes that are not UTF-8 become U+FFFD, which is all that the error says.
	text, _ = jsontext.AppendQuote(text, value)
	return text
}

func isPlain(value []byte) bool { return plainEnd(value, 0) == len(value) && utf8.Valid(value) }
