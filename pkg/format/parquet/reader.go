package parquet

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"sync"

	"github.com/runnel-etl/runnel/pkg/column"
)

const (
	// batchBytes ends a batch early. It can be passed by as much again, or by one row.
	batchBytes = 2 << 20

	// The columns share readAheadBytes, within these bounds on each read.
	readAheadBytes = 32 << 20
	minReadBytes   = 256 << 10
	maxReadBytes   = 4 << 20
)

// columnReaders keeps buffers between Readers, which are often many and brief.
var columnReaders = sync.Pool{New: func() any { return new(columnReader) }}

// Reader reads some columns of a range of row groups. It is for one goroutine.
type Reader struct {
	file    *File
	columns []*columnReader
	nested  []*nestedReader
	batch   column.Batch
	// shared holds the small chunks of the current group, which are read together.
	shared []byte

	nextGroup, endGroup int
	// row is the next row's number in the file, and groupEnd that of the next group's first.
	row, groupEnd int64
	defaulted     int64
	err           error
}

// NewReader reads the row groups from firstGroup up to endGroup. The columns
// have the file's names and the wanted types.
//
// A null becomes the zero value, unless the wanted type is Nullable. Decimals
// come at the file's scale, whatever the wanted one, and in the wide form if a
// batch has one of more than 18 digits.
func (f *File) NewReader(columns column.Schema, firstGroup, endGroup int) (*Reader, error) {
	if firstGroup < 0 || endGroup < firstGroup || endGroup > len(f.groups) {
		return nil, fmt.Errorf("row groups %d up to %d were asked for, and the file has %d", firstGroup, endGroup, len(f.groups))
	}
	r := &Reader{file: f, nextGroup: firstGroup, endGroup: endGroup}
	for _, wanted := range columns {
		found, err := f.find(wanted)
		if err != nil {
			return nil, err
		}
		if found.nested != nil {
			reader, err := newNestedReader(found, wanted.Type)
			if err != nil {
				return nil, err
			}
			r.nested, r.batch.Columns = append(r.nested, reader), append(r.batch.Columns, &reader.vector)
			continue
		}
		reader := columnReaders.Get().(*columnReader)
		reader.field, reader.wanted = found, wanted.Type
		reader.pages.readAhead = min(max(readAheadBytes/len(columns), minReadBytes), maxReadBytes)
		r.columns, r.batch.Columns = append(r.columns, reader), append(r.batch.Columns, &reader.vector)
	}
	for i := range firstGroup {
		r.row += f.groups[i].NumRows
	}
	r.groupEnd = r.row
	return r, nil
}

// Next returns up to column.BatchRows rows, or io.EOF after the last. The batch
// is lent until the next call of Next or Close. An error is final.
func (r *Reader) Next() (*column.Batch, error) {
	if r.err == nil {
		r.err = r.fillBatch()
	}
	if r.err != nil {
		return nil, r.err
	}
	return &r.batch, nil
}

// Defaulted returns how many nulls have been read as zero values.
func (r *Reader) Defaulted() int64 { return r.defaulted }

// Close gives the reader's memory to later ones. It leaves the file open.
func (r *Reader) Close() {
	for _, reader := range r.columns {
		reader.field, reader.pages.file = nil, nil
		columnReaders.Put(reader)
	}
	*r = Reader{defaulted: r.defaulted, err: fs.ErrClosed}
}

func (r *Reader) fillBatch() error {
	firstRow := r.row
	r.batch.Rows = 0
	for _, reader := range r.columns {
		reader.startBatch()
	}
	for _, reader := range r.nested {
		reader.vector.Reset(reader.wanted)
	}
	for r.batch.Rows < column.BatchRows && r.batch.Size() < batchBytes && (r.row < r.groupEnd || r.nextGroup < r.endGroup) {
		step := r.readRows
		if r.row == r.groupEnd {
			step = r.startGroup
		}
		if err := step(); err != nil {
			return err
		}
	}
	if r.batch.Rows == 0 {
		return io.EOF
	}
	for _, reader := range r.columns {
		defaulted, err := reader.finishBatch()
		if err != nil {
			return placed(err, firstRow, reader.field.Name)
		}
		r.defaulted += int64(defaulted)
	}
	return nil
}

// readRows adds rows to the batch, up to where the first column's page ends.
func (r *Reader) readRows() error {
	rows, width := int(min(int64(column.BatchRows-r.batch.Rows), r.groupEnd-r.row)), 1
	for _, reader := range r.columns {
		if err := reader.findRows(); err != nil {
			return r.inColumn(reader.field, err)
		}
		rows, width = min(rows, reader.pageRows), width+reader.values.Widest()
	}
	rows, err := r.readNested(min(rows, max(batchBytes/width, 1)))
	if err != nil {
		return err
	}
	for _, reader := range r.columns {
		if err := reader.read(rows); err != nil {
			return r.inColumn(reader.field, damaged("%v", err))
		}
	}
	r.batch.Rows, r.row = r.batch.Rows+rows, r.row+int64(rows)
	return nil
}

// readNested adds at most that many rows of the nested columns, and returns how many.
func (r *Reader) readNested(most int) (rows int, err error) {
	if r.nested == nil {
		return most, nil
	}
	for size := 0; rows < most && size < batchBytes; rows++ {
		size = 0
		for _, reader := range r.nested {
			defaulted, err := reader.readRow(r.row+int64(rows)+1 == r.groupEnd)
			if err != nil {
				return 0, r.inColumn(reader.field, err)
			}
			if size += len(reader.vector.Bytes); defaulted {
				r.defaulted++
			}
		}
	}
	return rows, nil
}

func (r *Reader) inColumn(f *field, err error) error {
	return fmt.Errorf("column %q of row group %d: %w", f.Name, r.nextGroup-1, err)
}

func (r *Reader) startGroup() error {
	group := &r.file.groups[r.nextGroup]
	r.nextGroup, r.groupEnd = r.nextGroup+1, r.groupEnd+group.NumRows
	if group.NumRows == 0 {
		return nil
	}
	for _, reader := range r.nested {
		if err := reader.startChunks(r.file, group); err != nil {
			return r.inColumn(reader.field, err)
		}
	}
	var small []*pageSource
	for _, reader := range r.columns {
		if err := reader.startChunk(r.file, group); err != nil {
			return r.inColumn(reader.field, err)
		}
		if reader.pages.left() <= minReadBytes {
			small = append(small, &reader.pages)
		}
	}
	return r.readTogether(small)
}

// readTogether fetches whole chunks, with one read for each run of neighbours.
func (r *Reader) readTogether(chunks []*pageSource) error {
	slices.SortFunc(chunks, func(a, b *pageSource) int { return cmp.Compare(a.offset, b.offset) })
	var total int64
	for _, chunk := range chunks {
		total += chunk.left()
	}
	r.shared = column.Resize(r.shared, int(total))
	var runStart, at int64
	for i, chunk := range chunks {
		size := chunk.left()
		chunk.window, chunk.offset = r.shared[at:at+size], chunk.end
		at += size
		if i+1 == len(chunks) || chunks[i+1].offset != chunk.end {
			if err := readAt(r.file.source, r.shared[runStart:at], chunk.end-(at-runStart)); err != nil {
				return err
			}
			runStart = at
		}
	}
	return nil
}
