package csv

import (
	"bytes"
	"io"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/cell"
)

// A block is converted a column at a time, so its text and spans should stay in the processor's cache.
const (
	blockBytes = 64 << 10
	blockCells = 16 << 10
)

// readBlock adds some rows to the batch, and returns whatever stops the rows after them.
func (r *Reader) readBlock() error {
	found, err := r.seekRecord()
	switch {
	case err != nil:
		return err
	case !found || r.offset() >= r.limit:
		return io.EOF
	case r.head.LateHeader > 0 && r.offset() == r.head.LateHeader:
		_, _, err := r.splitWhole(0)
		return err
	}
	if r.splitBlock(); len(r.starts) == 0 {
		// The record is cut off by the window, holds no data, or has something wrong with it.
		fields, start, err := r.splitWhole(r.head.Fields)
		if err != nil {
			return err
		}
		switch {
		case r.filler.holds(r.text[start.position:r.position]):
			r.skipped++
			return nil
		case fields != r.head.Fields || r.usesSpare(fields):
			return r.misfit(start, fields, r.head.Fields-r.head.Spare)
		}
		r.starts = append(r.starts, start)
	}
	return r.convertBlock()
}

// splitBlock finds the cells of the next records, as long as they are in the window and sound.
func (r *Reader) splitBlock() {
	s, fields := &r.scanner, r.head.Fields
	stop := min(r.limit, s.offset()+blockBytes)
	if s.offset() < r.head.LateHeader {
		stop = min(stop, r.head.LateHeader)
	}
	rows := min(r.blockRows, column.BatchRows-r.batch.Rows, blockCells/fields, len(s.pending())/fields)
	s.begin(rows * fields)
	stopPosition := int(stop - s.origin)
	starts := r.takePlain(rows, stopPosition)
	for len(starts) < rows && s.atRecord() && s.position < stopPosition {
		start, escaped, first := s.here(), len(s.escaped), len(starts)*fields
		if s.split(first, fields) != fields || s.position-start.position > MaxRecordBytes ||
			r.filler.starts[s.text[start.position]] && r.filler.holds(s.text[start.position:s.position]) || r.usesSpare(first+fields) {
			s.moveTo(start)
			s.escaped = s.escaped[:escaped]
			r.blockRows = len(starts) + 1 // The rest was listed in vain, and may be again.
			break
		}
		starts = append(starts, start)
	}
	r.starts = starts
}

// badCell is a cell of a block that its column's parser refused.
type badCell struct {
	row, column int
	cause       error
}

// convertBlock adds the block's rows to the batch, up to the first with a bad
// cell. In that case it leaves the scanner just after the bad record.
func (r *Reader) convertBlock() error {
	for _, span := range r.escaped {
		if r.used[span%r.head.Fields] {
			r.unescape(&r.spans[span])
		}
	}
	rows := len(r.starts)
	defaulted, bad := r.convert(rows)
	if bad.cause != nil {
		for _, v := range r.batch.Columns {
			truncate(v, r.batch.Rows)
		}
		rows = bad.row
		defaulted, _ = r.convert(rows)
	}
	r.batch.Rows += rows
	r.defaulted += int64(defaulted)
	for _, start := range r.starts[:rows] {
		r.lines = append(r.lines, start.line)
	}
	if r.keepsRecords {
		r.keepRecords(rows)
	}
	if rows > 0 {
		text := r.recordOf(rows - 1)
		r.last, r.lastLine = append(r.last[:0], text[:min(len(text), keptRecordBytes)]...), r.starts[rows-1].line
	}
	if bad.cause != nil {
		r.blockRows = rows + 1
		return r.reject(bad)
	}
	r.blockRows = min(2*r.blockRows, column.BatchRows)
	return nil
}

// keepRecords copies the text of the block's first rows.
func (r *Reader) keepRecords(rows int) {
	for row := range rows {
		r.records.AppendText(r.recordOf(row))
	}
}

// recordOf returns the text of a row of the block, without its line end.
func (r *Reader) recordOf(row int) []byte {
	start, end := r.starts[row].position, r.position
	if row+1 < len(r.starts) {
		end = r.starts[row+1].position
	}
	for end > start && (r.text[end-1] == '\n' || r.text[end-1] == '\r') {
		end--
	}
	return r.text[start:end]
}

// convert parses the block's first rows into the batch's vectors, and finds the first bad cell in file order.
func (r *Reader) convert(rows int) (defaulted int, bad badCell) {
	cells := &r.cells
	cells.Text, cells.Stride, cells.Rows, cells.QuotedEmpty = r.text, r.head.Fields, rows, r.head.QuotedEmpty
	for i, field := range r.head.Positions {
		cells.Spans = r.spans[field:]
		added, blanks, err := r.columns[i].Parser.AppendCells(r.batch.Columns[i], cells)
		defaulted += blanks
		if err != nil && (bad.cause == nil || added < bad.row || field < r.head.Positions[bad.column]) {
			bad, cells.Rows = badCell{row: added, column: i, cause: err}, added+1
		}
	}
	return defaulted, bad
}

// reject describes a bad cell, and moves to the end of its record.
func (r *Reader) reject(bad badCell) *Error {
	field, start := r.head.Positions[bad.column], r.starts[bad.row]
	span := r.spans[bad.row*r.head.Fields+field]
	fault := &Error{
		Line:   start.line,
		Column: r.columns[bad.column].Name,
		Field:  field,
		Value:  cell.Clip(r.text[span.Start:span.End], shownValueBytes),
		Cause:  bad.cause,
	}
	// Quoted cells before it may have put it on a later line than its record's first.
	r.moveTo(start)
	r.split(0, field+1)
	fault.Line += int64(bytes.Count(r.text[start.position:r.spans[field].Start], []byte{'\n'}))
	fault.Record = cell.Clip(r.record(start), keptRecordBytes)
	return fault
}

// truncate drops v's values from a row on. The vector has at least that many.
func truncate(v *column.Vector, rows int) {
	if v.Type.Kind == column.KindString {
		v.Offsets, v.Bytes = v.Offsets[:rows+1], v.Bytes[:v.Offsets[rows]]
	}
	v.Ints, v.Times = v.Ints[:min(rows, len(v.Ints))], v.Times[:min(rows, len(v.Times))]
	if word := rows >> 6; word < len(v.Nulls) {
		v.Nulls = v.Nulls[:word+1]
		v.Nulls[word] &= 1<<(rows&63) - 1
	}
}
