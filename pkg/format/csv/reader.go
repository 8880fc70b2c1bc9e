package csv

import (
	"errors"
	"io"
	"os"
	"sync"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/cell"
)

const (
	// batchBytes is the size at which a batch is full, however few its rows.
	batchBytes = 1 << 20
	// pooledBytes is the largest window worth keeping for another reader.
	pooledBytes = 8 << 20
)

// Span is a range of a file's bytes. It stands for the records that begin in it.
type Span struct {
	Start, End int64
	// Exact means that a record is known to begin at Start, so there is nothing to guess.
	Exact bool
}

// workspace is the memory that one reader hands on to the next.
type workspace struct {
	scanner
	vectors []*column.Vector
	// starts holds where each record of the block begins, and lines the line of each row of the batch.
	starts []place
	lines  []int64
	// records holds the text of each row of the batch, if the layout keeps it.
	records column.Vector
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

func (w *workspace) release() {
	w.file = nil
	if cap(w.text) <= pooledBytes {
		workspaces.Put(w)
	}
}

// Reader reads the records of one span as batches. It serves one goroutine.
type Reader struct {
	*workspace
	columns []Column
	head    Head
	// used says which fields some column reads.
	used []bool
	// limit is the span's End.
	limit int64

	batch column.Batch
	cells cell.Cells
	// blockRows bounds the next block. It shrinks at a bad record, so that a file full of them is not read many times over.
	blockRows int
	// fault is what Next returns once the rows before it are delivered.
	fault error

	filler       filler
	keepsRecords bool
	// last is the text of the last row so far, and lastLine its line.
	last     []byte
	lastLine int64

	start, end, lineFeeds, defaulted, skipped int64
}

// NewReader returns a reader of the records that begin in span. It reads past
// the span's end to finish the last one. The head must be ReadHead's for the same file and layout.
func NewReader(file io.ReaderAt, size int64, layout Layout, head Head, span Span) *Reader {
	return newReader(file, size, layout, head, span, usualReadSizes)
}

func newReader(file io.ReaderAt, size int64, layout Layout, head Head, span Span, sizes readSizes) *Reader {
	r := &Reader{
		workspace: workspaces.Get().(*workspace),
		columns:   layout.Columns,
		head:      head,
		used:      make([]bool, head.Fields),
		limit:     span.End,
		blockRows: column.BatchRows,
	}
	r.keepsRecords = layout.KeepsRecords
	r.filler.init(layout, head)
	for _, field := range head.Positions {
		r.used[field] = true
	}
	for i, c := range layout.Columns {
		if i == len(r.vectors) {
			r.vectors = append(r.vectors, new(column.Vector))
		}
		r.vectors[i].Reset(c.Parser.Type())
	}
	r.batch.Columns = r.vectors[:len(layout.Columns):len(layout.Columns)]

	start := min(max(span.Start, head.DataStart), size)
	if span.Exact || start == head.DataStart || start == size {
		r.open(file, size, layout.Separator, start, span.End, sizes)
	} else {
		r.open(file, size, layout.Separator, start-1, span.End, sizes)
		r.fault = r.guessStart(head.Fields)
		r.line, start = 0, max(start, r.offset())
	}
	r.start, r.end = start, start
	return r
}

// Next returns the next rows, with a vector for each of the layout's columns,
// or io.EOF. The batch is lent until the next call or Close.
//
// A fault in the file is an *Error, returned after all the rows before it.
// Unless it is Final, calling Next again goes on from the following record.
func (r *Reader) Next() (*column.Batch, error) {
	r.batch.Reset()
	if r.fault == nil {
		r.lines = r.lines[:0]
		r.records.Reset(column.String)
		for r.fault == nil && r.batch.Rows < column.BatchRows && r.batch.Size() < batchBytes && len(r.records.Bytes) < pooledBytes {
			r.fault = r.readBlock()
		}
		r.end, r.lineFeeds = r.offset(), r.feeds()
	}
	if r.batch.Rows > 0 {
		return &r.batch, nil
	}
	err := r.fault
	if fault, ok := errors.AsType[*Error](err); ok && !fault.Final {
		r.fault = nil
	}
	return nil, err
}

// Start returns the offset at which the reader began.
func (r *Reader) Start() int64 { return r.start }

// End returns, after io.EOF, the offset at which the next span must begin: that
// of the first record at or after this span's end, or else the file's size.
func (r *Reader) End() int64 { return r.end }

// Lines returns the number of line feeds from Start up to End.
func (r *Reader) Lines() int64 { return r.lineFeeds }

// Line returns the line on which a row of the last batch begins. Start is on line 0.
func (r *Reader) Line(row int) int64 { return r.lines[row] }

// Record returns the text of a row of the last batch as an Error would, if the layout KeepsRecords.
func (r *Reader) Record(row int) string { return cell.Clip(r.records.Text(row), keptRecordBytes) }

// Last returns the cells and the line of the last row so far, or no cells if there is none.
func (r *Reader) Last() (cells []string, line int64) {
	return Cells(r.last, r.filler.separator), r.lastLine
}

// Skipped returns how many records so far were blank, repeated the header or had a label to skip.
func (r *Reader) Skipped() int64 { return r.skipped }

// Defaulted returns how many blank cells took a default or a zero so far.
// A null does not count, nor does a string that stays empty.
func (r *Reader) Defaulted() int64 { return r.defaulted }

// Close gives the reader's memory, the last batch included, to other readers. It leaves the file open.
func (r *Reader) Close() {
	if r.workspace != nil {
		r.release()
		r.workspace, r.batch, r.fault = nil, column.Batch{}, os.ErrClosed
	}
}
