package column

import (
	"fmt"
)

// BatchRows is how many rows a producer should put in a batch: enough to spread
// the cost of a call, few enough to stay in the processor's cache.
const BatchRows = 4096

// Batch is some rows of a table. Columns follows the table's schema, and is nil
// where a column was not asked for.
//
// A batch passed to a function is lent: the callee neither changes nor keeps it.
type Batch struct {
	Rows    int
	Columns []*Vector
}

// NewBatch returns an empty batch that has the given columns of schema.
func NewBatch(schema Schema, columns []int) *Batch {
	b := &Batch{Columns: make([]*Vector, len(schema))}
	for _, position := range columns {
		b.Columns[position] = NewVector(schema[position].Type)
	}
	return b
}

// Reset removes all rows, keeping the columns and their memory.
func (b *Batch) Reset() {
	b.Rows = 0
	for _, v := range b.Columns {
		if v != nil {
			v.Reset(v.Type)
		}
	}
}

// Check returns an error unless every column has Rows values.
func (b *Batch) Check() error {
	for i, v := range b.Columns {
		if v != nil && v.Len() != b.Rows {
			return fmt.Errorf("column %d has %d values for %d rows", i, v.Len(), b.Rows)
		}
	}
	return nil
}

// Size returns the bytes that the values take in memory.
func (b *Batch) Size() int {
	size := 0
	for _, v := range b.Columns {
		if v != nil {
			size += v.Size()
		}
	}
	return size
}

// WidestRow returns a bound on the bytes that any one row takes in memory.
func (b *Batch) WidestRow() int {
	size := 0
	for _, v := range b.Columns {
		if v == nil {
			continue
		}
		var lengths, start uint32 // Their union is under twice the longest, and quicker to find.
		for _, end := range v.Offsets {
			lengths, start = lengths|(end-start), end
		}
		size += 8 + int(lengths)
	}
	return size
}

// RowsPerBatch returns how many rows of that width to gather at a time, so that
// repeating a very long row cannot fill the memory.
func RowsPerBatch(width int) int {
	const batchBytes = 16 << 20
	return min(max(batchBytes/max(width, 1), 1), BatchRows)
}

// RangeSize returns the bytes that the rows from start up to end take in memory.
func (b *Batch) RangeSize(start, end int) int {
	size := 0
	for _, v := range b.Columns {
		switch {
		case v == nil:
		case v.Type.Kind == KindString:
			size += int(v.Offsets[end]-v.Offsets[start]) + 4*(end-start)
		default:
			size += 8 * (end - start)
		}
	}
	return size
}

// Reserve makes room for that many more rows like those of sample, which spares
// the copies of growing step by step.
func (b *Batch) Reserve(sample *Batch, rows int) {
	// A sample of a few long values says little about the rest.
	const mostTextBytes = 32 << 20
	for i, v := range b.Columns {
		switch {
		case v == nil:
		case v.Type.Kind == KindString:
			v.Offsets = Grow(v.Offsets, rows)
			v.Bytes = Grow(v.Bytes, min(len(sample.Columns[i].Bytes)*rows/max(sample.Rows, 1), mostTextBytes))
		default:
			v.Ints = Grow(v.Ints, rows)
		}
	}
}

// AppendRange adds source's rows from start up to end, for the columns that b has.
func (b *Batch) AppendRange(source *Batch, start, end int) {
	for i, v := range b.Columns {
		if v != nil {
			v.AppendRange(source.Columns[i], start, end)
		}
	}
	b.Rows += end - start
}

// AppendRows adds the given rows of source, for the columns that b has.
func (b *Batch) AppendRows(source *Batch, rows []int32) {
	for i, v := range b.Columns {
		if v != nil {
			v.AppendRows(source.Columns[i], rows)
		}
	}
	b.Rows += len(rows)
}

// Gather replaces b's contents with the given rows of every column that source has.
// The zero Batch is ready for it.
func (b *Batch) Gather(source *Batch, rows []int32) {
	b.resetLike(source)
	b.AppendRows(source, rows)
}

// Copy is Gather for that many rows from the start.
func (b *Batch) Copy(source *Batch, rows int) {
	b.resetLike(source)
	b.AppendRange(source, 0, rows)
}

func (b *Batch) resetLike(source *Batch) {
	if b.Rows = 0; len(b.Columns) != len(source.Columns) {
		b.Columns = make([]*Vector, len(source.Columns))
	}
	for i, from := range source.Columns {
		switch {
		case from == nil:
			b.Columns[i] = nil
		case b.Columns[i] == nil:
			b.Columns[i] = NewVector(from.Type)
		default:
			b.Columns[i].Reset(from.Type)
		}
	}
}

// RowError is a failure caused by one row of a batch. Whoever knows where the
// batch came from turns Row into a place that a user can find.
type RowError struct {
	Row int
	Err error
}

func (e *RowError) Error() string { return e.Err.Error() }
func (e *RowError) Unwrap() error { return e.Err }
