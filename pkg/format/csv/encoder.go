package csv

import (
	"bytes"
	"cmp"
	"slices"
	"sync"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/cell"
)

// Encoder writes batches as CSV. It is immutable and safe for concurrent use.
//
// A cell is quoted, with its quotes doubled, if it has a comma, a quote, a line
// break or the separator, or if it is empty and would leave its line empty.
type Encoder struct {
	separator  []byte
	headers    []string
	formatters []*cell.Formatter
	// suspects are the bytes without which a cell needs no quotes.
	suspects  []byte
	isSuspect [256]bool
	exact     bool
	// decimalComma is whether fractions are written with a comma.
	decimalComma bool
}

// encoderScratch is the memory that one call of Append works in.
type encoderScratch struct {
	formatted, quoted []column.Vector
	cells             []*column.Vector
}

var encoderScratches = sync.Pool{New: func() any { return new(encoderScratch) }}

// NewEncoder returns an encoder of batches that have a column for each header
// and formatter. An empty separator means a comma.
func NewEncoder(separator string, headers []string, formatters []*cell.Formatter) *Encoder {
	e := &Encoder{
		separator:  []byte(cmp.Or(separator, ",")),
		headers:    slices.Clone(headers),
		formatters: slices.Clone(formatters),
	}
	for _, b := range []byte{',', '"', '\n', '\r', e.separator[0]} {
		if !e.isSuspect[b] {
			e.isSuspect[b], e.suspects = true, append(e.suspects, b)
		}
	}
	return e
}

// Exact returns an encoder that writes the empty string as "", to tell it from null, and ends the header as any other line.
func (e Encoder) Exact() *Encoder {
	e.exact = true
	return &e
}

// WithDecimalComma returns an encoder that writes fractions with a comma, and quotes a comma only if it starts the separator.
func (e Encoder) WithDecimalComma() *Encoder {
	if e.decimalComma = true; e.separator[0] != ',' {
		e.isSuspect[','], e.suspects = false, bytes.ReplaceAll(e.suspects, []byte{','}, nil)
	}
	return &e
}

// pointsToCommas changes the points that stand between two digits of a cell, and so not those of a format's own text.
func pointsToCommas(texts *column.Vector) {
	isDigit := func(b byte) bool { return '0' <= b && b <= '9' }
	for row := range texts.Len() {
		text := texts.Text(row)
		for at := 1; at+1 < len(text); at++ {
			if text[at] == '.' && isDigit(text[at-1]) && isDigit(text[at+1]) {
				text[at] = ','
			}
		}
	}
}

// AppendHeader adds the header line, which alone ends in CRLF unless the encoder is Exact.
func (e *Encoder) AppendHeader(text []byte) []byte {
	for i, header := range e.headers {
		if i > 0 {
			text = append(text, e.separator...)
		}
		text = e.appendCell(text, []byte(header))
	}
	if e.exact {
		return append(text, '\n')
	}
	return append(text, "\r\n"...)
}

// Append adds a line for each row of batch.
func (e *Encoder) Append(text []byte, batch *column.Batch) []byte {
	if batch.Rows == 0 {
		return text
	}
	scratch := encoderScratches.Get().(*encoderScratch)
	defer encoderScratches.Put(scratch)
	count := len(e.formatters)
	scratch.formatted, scratch.quoted = column.Resize(scratch.formatted, count), column.Resize(scratch.quoted, count)
	scratch.cells = column.Resize(scratch.cells, count)
	defer clear(scratch.cells) // Some are the batch's own vectors.

	size := 0
	for i, formatter := range e.formatters {
		texts := formatter.Texts(batch.Columns[i], &scratch.formatted[i])
		if kind := batch.Columns[i].Type.Kind; e.decimalComma && (kind == column.KindDecimal || kind == column.KindFloat) {
			pointsToCommas(texts)
		}
		scratch.cells[i] = e.quote(texts, batch.Columns[i], &scratch.quoted[i])
		size += len(scratch.cells[i].Bytes) + batch.Rows*len(e.separator)
	}
	return e.join(slices.Grow(text, size), scratch.cells, batch.Rows)
}

// quote returns a column's cells as the file has them: texts itself if none needs quotes, and otherwise scratch.
func (e *Encoder) quote(texts, values, scratch *column.Vector) *column.Vector {
	// Most columns are cleared by a few searches through all their text at once.
	clean := !slices.ContainsFunc(e.suspects, func(b byte) bool { return bytes.IndexByte(texts.Bytes, b) >= 0 })
	isEmpty := func(row int) bool { return texts.Offsets[row] == texts.Offsets[row+1] && !values.Nulls.Has(row) }
	quotesEmpty := e.exact && values.Type.Kind == column.KindString
	for row := 0; quotesEmpty && clean && row < texts.Len(); row++ {
		clean = !isEmpty(row)
	}
	if clean && len(e.formatters) > 1 {
		return texts
	}
	scratch.Reset(column.String)
	for row := range texts.Len() {
		if quotesEmpty && isEmpty(row) {
			scratch.Bytes = append(scratch.Bytes, `""`...)
		} else {
			scratch.Bytes = e.appendCell(scratch.Bytes, texts.Text(row))
		}
		scratch.EndText()
	}
	return scratch
}

func (e *Encoder) join(text []byte, columns []*column.Vector, rows int) []byte {
	first, others := e.separator[0], e.separator[1:]
	for row := range rows {
		for _, cells := range columns {
			text = append(cell.AppendShort(text, cells.Text(row)), first)
			if len(others) > 0 {
				text = append(text, others...)
			}
		}
		text = append(text[:len(text)-len(e.separator)], '\n')
	}
	return text
}

func (e *Encoder) appendCell(text, value []byte) []byte {
	if !e.needsQuotes(value) {
		return append(text, value...)
	}
	text = append(text, '"')
	for {
		quote := bytes.IndexByte(value, '"')
		if quote < 0 {
			return append(append(text, value...), '"')
		}
		text, value = append(append(text, value[:quote+1]...), '"'), value[quote+1:]
	}
}

func (e *Encoder) needsQuotes(value []byte) bool {
	for i, b := range value {
		if e.isSuspect[b] && (b == ',' || b == '"' || b == '\n' || b == '\r' || e.startsSeparator(value[i:])) {
			return true
		}
	}
	// A reader would skip a line that is empty or, if it is exact, only spaces.
	return len(e.formatters) == 1 && (len(value) == 0 || e.exact && len(bytes.Trim(value, " \t")) == 0)
}

// startsSeparator reports whether a reader would see the separator at the start
// of a cell's tail, counting the real one after it: a| before || reads as a, then |.
func (e *Encoder) startsSeparator(tail []byte) bool {
	if len(tail) >= len(e.separator) {
		return bytes.HasPrefix(tail, e.separator)
	}
	return bytes.HasPrefix(e.separator, tail) && bytes.HasPrefix(e.separator, e.separator[len(tail):])
}
