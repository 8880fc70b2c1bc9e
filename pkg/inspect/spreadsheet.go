package inspect

import (
	"bytes"
	"slices"
	"unicode"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/cell"
)

const (
	// A spreadsheet keeps 15 digits of a number, and 255 characters of a string in a formula.
	largestExactUnits = 1e15 - 1
	longestLiteral    = 255
	// Without this mark, Excel reads the file in the system's code page.
	byteOrderMark = "\uFEFF"
)

// spreadsheetEncoding is CSV in which a spreadsheet changes no value and runs none.
func spreadsheetEncoding(schema column.Schema, formatters []*cell.Formatter) (Encoding, error) {
	plain, err := cell.NewFormatter(column.String, "")
	if err != nil {
		return Encoding{}, err
	}
	names, guarded := schema.Names(), &column.Batch{}
	for i, name := range names {
		names[i] = string(appendGuarded(nil, []byte(name)))
		guarded.Columns = append(guarded.Columns, &column.Vector{})
	}
	inner := csvEncoding(names, slices.Repeat([]*cell.Formatter{plain}, len(schema)))
	var scratch column.Vector
	return Encoding{Head: append([]byte(byteOrderMark), inner.Head...), Encode: func(text []byte, batch *column.Batch) []byte {
		for i, v := range batch.Columns {
			texts, cells := formatters[i].Texts(v, &scratch), guarded.Columns[i]
			cells.Reset(column.String)
			for row := range batch.Rows {
				if needsGuard(v, row) {
					cells.Bytes = appendGuarded(cells.Bytes, texts.Text(row))
				} else {
					cells.Bytes = append(cells.Bytes, texts.Text(row)...)
				}
				cells.EndText()
			}
		}
		guarded.Rows = batch.Rows
		return inner.Encode(text, guarded)
	}}, nil
}

func needsGuard(v *column.Vector, row int) bool {
	switch v.Type.Kind {
	case column.KindInt, column.KindDecimal:
		return v.Ints[row] > largestExactUnits || v.Ints[row] < -largestExactUnits
	case column.KindFloat:
		return !finite(v.Floats()[row])
	default:
		return v.Type.Kind == column.KindString
	}
}

// appendGuarded appends text so that a spreadsheet takes it as text. What could pass
// for a number, a date or a truth value becomes the constant ="007", which shows as
// it was. What could pass for a formula, and is not that harmless, gets an apostrophe.
func appendGuarded(into, text []byte) []byte {
	trimmed := bytes.TrimSpace(text)
	if len(trimmed) == 0 {
		return append(into, text...)
	}
	signed, formula := trimmed[0] == '+' || trimmed[0] == '-', trimmed[0] == '=' || trimmed[0] == '@'
	convertible := signed || trimmed[0] == '#' || bytes.ContainsAny(text, "0123456789") ||
		bytes.EqualFold(trimmed, []byte("true")) || bytes.EqualFold(trimmed, []byte("false"))
	literal := len(text) <= longestLiteral && !bytes.ContainsFunc(text, func(r rune) bool { return r == '"' || unicode.IsControl(r) })
	switch {
	case convertible && literal && !formula:
		return append(append(append(into, `="`...), text...), '"')
	case signed || formula || convertible && len(bytes.Trim(trimmed, "0123456789")) == 0:
		return append(append(into, '\''), text...)
	default:
		return append(into, text...)
	}
}
