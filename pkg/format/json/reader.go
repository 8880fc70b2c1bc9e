package json

import (
	"bytes"
	"errors"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/cell"
)

const (
	// blockCells bounds the values that are found before any is converted.
	blockCells = 128 << 10
	// pooledBytes is the largest window worth keeping for another reader.
	pooledBytes = 8 << 20
)

var windows = sync.Pool{New: func() any { return new([]byte) }}

// Reader reads the records of one span as batches. It serves one goroutine.
//
// It scans a block of records, noting where their values are, and then converts those a column at a time.
type Reader struct {
	records
	columns []Column
	// slots has each column's place among a record's spans.
	slots []int
	// fallbacks pairs the slot of each nested path with that of the path as one key.
	fallbacks [][2]int
	stride    int
	start     int64

	// found says which slots some record has had a key for.
	found []bool

	block []record
	spans []cell.Span
	// obstacle is what Next returns once the block is delivered.
	obstacle error
	// The last batch began at first in the block, and rest is what follows it.
	first, rest int
	// batchRows bounds the next batch. It shrinks at a bad value, so that a block full of them is not converted many times over.
	batchRows int
	batch     column.Batch
}

// NewReader returns a reader of the records that begin in span, which must be empty or Whole if the file is Sequential.
func (f *File) NewReader(columns []Column, span Span) *Reader {
	r := &Reader{columns: columns, batchRows: column.BatchRows}
	r.open(f, span, *windows.Get().(*[]byte))
	for _, c := range columns {
		path := splitPath(c.Path)
		slot := r.slotOf(path)
		if len(path) > 1 {
			r.fallbacks = append(r.fallbacks, [2]int{slot, r.slotOf([]string{c.Path})})
		}
		r.slots, r.batch.Columns = append(r.slots, slot), append(r.batch.Columns, column.NewVector(c.Parser.Type()))
	}
	if span.Start > 0 {
		r.origin--
		r.obstacle = r.skipLine()
	}
	r.start = r.offset()
	return r
}

// RefuseUnknownKeys makes a fault of each record with a key of its own that no column reads.
func (r *Reader) RefuseUnknownKeys() { r.closed = true }

func (r *Reader) slotOf(path []string) int {
	k := r.root.descend(path)
	if k.slot < 0 {
		k.slot, r.stride, r.found = r.stride, r.stride+1, append(r.found, false)
	}
	return k.slot
}

// Next returns the next rows, with a vector for each column, or io.EOF. The batch is lent until the next call.
//
// A fault in the file is an *Error, returned after all the rows before it.
// Unless it is Final, calling Next again goes on from the following record.
func (r *Reader) Next() (*column.Batch, error) {
	if r.rest == len(r.block) && r.obstacle == nil {
		r.obstacle = r.scanBlock()
	}
	if r.first = r.rest; r.rest == len(r.block) {
		err := r.obstacle
		if fault, is := errors.AsType[*Error](err); is && !fault.Final {
			r.obstacle = nil
		}
		return nil, err
	}
	bad, cause := r.convert(min(len(r.block)-r.first, r.batchRows))
	switch r.batchRows = min(2*r.batchRows, column.BatchRows); {
	case cause == nil:
	case r.batch.Rows > 0:
		_, _ = r.convert(r.batch.Rows) // These rows were all good.
		r.batchRows = 1
	default:
		span := r.spans[r.first*r.stride+r.slots[bad]]
		r.rest, r.batchRows = r.rest+1, 1
		return nil, &Error{
			Line: r.Line(0), Column: r.columns[bad].Name, Value: cell.Clip(r.window[span.Start:span.End], shownValueBytes), Record: r.Record(0), Cause: cause,
		}
	}
	r.rest += r.batch.Rows
	return &r.batch, nil
}

// scanBlock finds the values of the next records, and returns whatever stops those after them.
func (r *Reader) scanBlock() error {
	r.block, r.spans, r.rest = r.block[:0], r.spans[:0], 0
	for len(r.block) < column.BatchRows && len(r.spans) < blockCells {
		found, err := r.next()
		switch {
		case err == nil:
			r.block = append(r.block, found)
			r.keepMembers()
		case !errors.Is(err, errShort):
			return err
		case len(r.block) > 0:
			return nil
		default:
			if err := r.slide(); err != nil {
				return err
			}
		}
	}
	return nil
}

// keepMembers adds the spans of the record that was just scanned.
func (r *Reader) keepMembers() {
	r.spans = slices.Grow(r.spans, r.stride)[:len(r.spans)+r.stride]
	spans := r.spans[len(r.spans)-r.stride:]
	clear(spans)
	for i := range r.members {
		m := &r.members[i]
		start, end := m.start, m.end
		r.found[m.key.slot] = true
		switch first := r.window[start]; {
		case first == '"' && !m.escaped:
			start, end = start+1, end-1
		case first == 'n':
			continue
		case first == '"' || (first == '{' || first == '[') && bytes.ContainsAny(r.window[start:end], " \t\r\n\\"):
			start, end = r.respell(r.window[start:end])
		}
		spans[m.key.slot] = cell.Span{Start: uint32(start), End: uint32(end)}
	}
	for _, slots := range r.fallbacks {
		if spans[slots[0]].End == 0 {
			spans[slots[0]] = spans[slots[1]]
		}
	}
}

// respell adds to the window a string's text, or another value in the one spelling that does not depend on who wrote it.
func (r *Reader) respell(value []byte) (start, end int) {
	if start = len(r.window); value[0] == '"' {
		r.window = appendUnquoted(r.window, value)
	} else {
		r.window, _ = jsontext.AppendFormat(r.window, value) // It is known to be valid.
	}
	return start, len(r.window)
}

// convert makes the batch of some records, from first. If a value is bad, the batch's Rows is that of the first such.
func (r *Reader) convert(rows int) (bad int, cause error) {
	r.batch.Reset()
	cells := cell.Cells{Text: r.window, Stride: r.stride, Rows: rows, QuotedEmpty: true}
	for i, c := range r.columns {
		cells.Spans = r.spans[r.first*r.stride+r.slots[i]:]
		if added, _, err := c.Parser.AppendCells(r.batch.Columns[i], &cells); err != nil {
			bad, cause, cells.Rows = i, err, added
		}
	}
	r.batch.Rows = cells.Rows
	return bad, cause
}

// Start returns the offset at which the reader began.
func (r *Reader) Start() int64 { return r.start }

// End returns, after io.EOF, the Start of the next span's reader.
func (r *Reader) End() int64 { return r.offset() }

// Lines returns the number of lines from Start up to End.
func (r *Reader) Lines() int64 { return r.line }

// Line returns the line on which a row of the last batch begins. Start is on line 0.
func (r *Reader) Line(row int) int64 { return r.block[r.first+row].line }

// Record returns the text of a row of the last batch, as an Error would.
func (r *Reader) Record(row int) string { return r.clipped(r.block[r.first+row]) }

// Absent returns the names of the columns whose paths no record so far has had, not even as null.
func (r *Reader) Absent() (names []string) {
	for i, slot := range r.slots {
		if !r.found[slot] && !slices.ContainsFunc(r.fallbacks, func(slots [2]int) bool { return slots[0] == slot && r.found[slots[1]] }) {
			names = append(names, r.columns[i].Name)
		}
	}
	return names
}

// Close gives the reader's memory to other readers. It leaves the file open.
func (r *Reader) Close() {
	if window := r.window; window != nil && cap(window) <= pooledBytes {
		windows.Put(&window)
	}
	r.window = nil
}
