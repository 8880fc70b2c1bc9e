// Package figures holds what the kinds that boil a table down to figures have
// in common: settings that name columns or give numbers, values as floats,
// aggregates over a whole table, and the accounting of rows.
package figures

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/pkg/table"
)

// Known reports whether no mistake elsewhere has left a schema, or a type in it, unknown.
func Known(schema column.Schema) bool {
	return schema != nil && !slices.ContainsFunc(schema, func(field column.Field) bool { return !field.Type.Valid() })
}

// Column returns the position of a named column, or -1 if the name is absent or a mistake.
func Column(builder *node.Builder, name script.Text, schema column.Schema) int {
	if !name.Present() || !Known(schema) {
		return -1
	}
	position := schema.Index(name.Value)
	if position < 0 {
		builder.Errorf(name.Span, "unknown field %q", name.Value).Hint = node.Choices(name.Value, "The fields are", schema.Names())
	}
	return position
}

// NumberColumn is Column for one that must hold numbers.
func NumberColumn(builder *node.Builder, name script.Text, schema column.Schema) int {
	position := Column(builder, name, schema)
	if position >= 0 && !Numeric(schema[position].Type) {
		builder.Errorf(name.Span, "field %q is %s, but a number is needed", name.Value, schema[position].Type)
		return -1
	}
	return position
}

// Numeric reports whether a type is an int, a float or a decimal.
func Numeric(t column.Type) bool {
	return t.Kind == column.KindInt || t.Kind == column.KindFloat || t.Kind == column.KindDecimal
}

// Number reads a setting that is a number. It gives fallback for one that is absent or a mistake.
func Number(builder *node.Builder, given *script.Value, fallback float64) float64 {
	if given == nil {
		return fallback
	}
	number, err := strconv.ParseFloat(given.Text, 64)
	if err != nil || !Finite(number) {
		builder.Errorf(given.Span, "a number is needed here")
		return fallback
	}
	return number
}

// Finite reports whether a value is neither NaN nor an infinity.
func Finite(value float64) bool { return math.Abs(value) <= math.MaxFloat64 }

// SetFloats replaces the contents of a float vector with a stored vector of numbers or bools. A null gives 0.
func SetFloats(into, values *column.Vector) {
	if into.Ints = append(into.Ints[:0], values.Ints...); values.Type.Kind == column.KindFloat {
		return
	}
	floats, one := into.Floats(), float64(column.PowersOfTen[values.Type.Scale])
	for row, units := range values.Ints {
		floats[row] = float64(units) / one
	}
}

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

// Whole returns all the rows of a table as one slice.
func Whole(t *table.Table) table.Slice { return table.Slice{Chunks: t.Chunks()} }

// Written returns all that a stage's batches wrote with WritePart, as one slice.
func Written(sealed *node.Sealed) table.Slice { return Whole(sealed.Table(nil, table.Layout{})) }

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

// CheckFinite returns an error if the vector of the named field holds a NaN or an infinity.
func CheckFinite(name string, values *column.Vector) error {
	if values.Type.Kind != column.KindFloat {
		return nil
	}
	for _, value := range values.Floats() {
		if !Finite(value) {
			return fmt.Errorf("field %q holds %v: leave out such rows first, or make the value null", name, value)
		}
	}
	return nil
}

// Dot returns the sum of the products of two lists. Unlike gonum's, it rounds the same on every processor.
func Dot(a, b []float64) float64 {
	var even, odd float64
	b = b[:len(a)]
	for i := 1; i < len(a); i += 2 {
		even += float64(a[i-1] * b[i-1])
		odd += float64(a[i] * b[i])
	}
	if last := len(a) - 1; last%2 == 0 {
		even += float64(a[last] * b[last])
	}
	return even + odd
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
