// Package figures holds what the kinds that boil a table down to figures have
// in common: settings that name columns or give numbers, values as floats,
// aggregates over a whole table, and the accounting of rows.
//
// Its arithmetic rounds the same on every processor, and merges in batch order.
package figures

import (
	"context"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/table"
)

// Complete returns the rows that have no null in some columns, reusing into.
func Complete(rows *column.Batch, columns []int, into []int32) []int32 {
	var nulls column.Bitmap
	for _, position := range columns {
		nulls.AddAll(rows.Columns[position].Nulls)
	}
	into = into[:0]
	for row := range rows.Rows {
		if !nulls.Has(row) {
			into = append(into, int32(row))
		}
	}
	return into
}

// NewBatch returns an empty batch with every column of a schema.
func NewBatch(schema column.Schema) *column.Batch { return column.NewBatch(schema, schema.All()) }

// AppendRow adds a row of values, as column.Vector.AppendValue takes them.
func AppendRow(batch *column.Batch, values ...any) {
	for i, value := range values {
		batch.Columns[i].AppendValue(value)
	}
	batch.Rows++
}

// Shape returns the plain shape of every column of a schema.
func Shape(schema column.Schema) table.Shape {
	return table.Shape{Schema: schema, Columns: schema.All()}
}

// Written returns all that a stage's batches wrote with WritePart, as one slice.
func Written(sealed *node.Sealed) table.Slice { return sealed.Table(nil, table.Layout{}).Whole() }

// WriteRows stores some new rows, which stand for all those that the attempt has read, as its part.
func WriteRows(ctx context.Context, attempt *node.Attempt, schema column.Schema, rows *column.Batch) error {
	counts := &attempt.Result.Counts
	counts.Merged, counts.Added = counts.Read-counts.Filtered, int64(rows.Rows)
	return attempt.WritePart(ctx, Shape(schema), func(write func(*column.Batch) error) error { return write(rows) })
}

// WriteResult is WriteRows through the node's table writer, which sees the rows as its one input.
func WriteResult(ctx context.Context, attempt *node.Attempt, writer *node.TableWriter, rows *column.Batch) error {
	counts := &attempt.Result.Counts
	counts.Merged, counts.Added = counts.Read-counts.Filtered, int64(rows.Rows)
	return writer.Write(ctx, attempt, func(sink *node.Sink) error { return sink.Add(rows.Rows, rows) })
}

// WriteSide stores some rows as the attempt's part of a side table.
func WriteSide(ctx context.Context, attempt *node.Attempt, schema column.Schema, rows *column.Batch) error {
	return attempt.WriteSide(ctx, schema, func(write func(*column.Batch) error) error { return write(rows) })
}

// Finish returns the output of a node whose first stage read its input, and whose last wrote new rows in their place.
func Finish(planner *node.Planner, writer *node.TableWriter, first, last *node.Sealed) (*node.Output, error) {
	output, err := writer.Finish(planner, last)
	if err != nil {
		return nil, err
	}
	read, written := first.Counts(), output.Counts
	output.Counts = node.Counts{
		Read: read.Read, Merged: read.Read - read.Filtered, Filtered: read.Filtered + written.Filtered,
		Added: written.Added, Written: written.Written,
	}
	return output, nil
}

// Equal reports whether a row of one stored vector equals a row of another of its type. Neither may be null.
func Equal(a *column.Vector, aRow int, b *column.Vector, bRow int) bool {
	switch a.Type.Kind {
	case column.KindString:
		return a.View(aRow) == b.View(bRow)
	case column.KindFloat:
		return a.Floats()[aRow] == b.Floats()[bRow]
	default:
		return a.Ints[aRow] == b.Ints[bRow]
	}
}
