// Package linkage holds the node kinds that find the records of one person or thing:
//
//	link         scores pairs of records, with weights that it learns without labels
//	cluster      joins matching pairs into entities, and gives each an id
//	best_record  makes one record of each entity's
//
// No value in a result depends on the order of the rows or on the size of the
// batches: samples are drawn by a hash of the id, counts are exact, and every
// tie is broken by value. Only the order of the rows written does.
package linkage

import (
	"context"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/table"
)

// keyRanges returns a batch for each range of keys, with a slice of each input.
// There are at least that many, and enough for each to fit in memory.
func keyRanges(planner *node.Planner, least int64, inputs ...node.Keyed) ([]node.Batch, error) {
	var footprint int64
	for _, input := range inputs {
		footprint += input.Footprint()
	}
	bits := max(table.BitsFor(footprint, planner.Sizing.BatchSize(footprint)), table.BitsFor(least, 1))
	batches := make([]node.Batch, 1<<bits)
	for _, input := range inputs {
		spread, err := planner.Spread(input, bits)
		if err != nil {
			return nil, err
		}
		for i, slice := range spread.Ranges(bits) {
			batches[i].Label, batches[i].Inputs = node.RangeLabel(slice.Range), append(batches[i].Inputs, slice)
		}
	}
	return batches, nil
}

// runByKey runs a stage that only prepares rows, over the keyRanges of its inputs.
func runByKey(planner *node.Planner, name string, inputs ...node.Keyed) (*node.Sealed, error) {
	batches, err := keyRanges(planner, 1, inputs...)
	if err != nil {
		return nil, err
	}
	return planner.RunStage(&node.Stage{Name: name, Batches: batches, Auxiliary: true})
}

// addUp decodes the Detail of each of a stage's results, in order.
func addUp[T any](sealed *node.Sealed, add func(T)) error {
	details, err := node.Details[T](sealed)
	for _, detail := range details {
		add(detail)
	}
	return err
}

// total returns the sum of a stage whose results each have a number as Detail.
func total(sealed *node.Sealed) (sum int64, err error) {
	err = addUp(sealed, func(count int64) { sum += count })
	return sum, err
}

// scan visits some columns of one of a batch's inputs, and counts no rows.
func scan(ctx context.Context, attempt *node.Attempt, input int, schema column.Schema, columns []int, visit func(*column.Batch) error) error {
	return attempt.Scan(ctx, schema, columns, attempt.Batch.Inputs[input], visit)
}

// working is the schema of a table that passes from stage to stage. Its first column is its key.
type working column.Schema

func (w working) schema() column.Schema { return column.Schema(w) }

func (w working) key() column.Key { return node.KeyOf(w.schema(), []int{0}) }

// keyed returns the table that a stage wrote with write.
func (w working) keyed(sealed *node.Sealed) node.Keyed {
	return node.NewKeyed(sealed.Table(w.schema(), table.Layout{HashedBy: w.key()}), w.key(), w.schema().All()...)
}

func (w working) scan(ctx context.Context, attempt *node.Attempt, input int, visit func(*column.Batch) error) error {
	return scan(ctx, attempt, input, w.schema(), w.schema().All(), visit)
}

// write stores the attempt's part, laid out by key.
func (w working) write(ctx context.Context, attempt *node.Attempt, produce func(*rowBuffer) error) error {
	return writePart(ctx, attempt, w.schema(), table.Layout{HashedBy: w.key()}, produce)
}

// writePart stores rows that are made from those that the attempt reads, which count as merged.
func writePart(ctx context.Context, attempt *node.Attempt, schema column.Schema, layout table.Layout, produce func(*rowBuffer) error) error {
	err := attempt.WritePart(ctx, table.Shape{Schema: schema, Columns: schema.All(), Layout: layout}, buffered(schema, produce))
	counts := &attempt.Result.Counts
	counts.Added, counts.Merged = counts.Written, counts.Read
	return err
}

func writeSide(ctx context.Context, attempt *node.Attempt, schema column.Schema, produce func(*rowBuffer) error) error {
	return attempt.WriteSide(ctx, schema, buffered(schema, produce))
}

// rowBuffer gathers rows for a writer. After a failed write it drops them, and keeps the error.
type rowBuffer struct {
	*column.Batch
	write func(*column.Batch) error
	err   error
}

func buffered(schema column.Schema, produce func(*rowBuffer) error) func(func(*column.Batch) error) error {
	return func(write func(*column.Batch) error) error {
		buffer := &rowBuffer{Batch: column.NewBatch(schema, schema.All()), write: write}
		if err := produce(buffer); err != nil {
			return err
		}
		buffer.flush()
		return buffer.err
	}
}

// added says that every column has got that many more values.
func (b *rowBuffer) added(rows int) {
	if b.Rows += rows; b.Rows >= column.BatchRows {
		b.flush()
	}
}

func (b *rowBuffer) flush() {
	if b.err == nil && b.Rows > 0 {
		b.err = b.write(b.Batch)
	}
	b.Reset()
}

func (b *rowBuffer) addRows(rows *column.Batch, chosen []int32) {
	b.AppendRows(rows, chosen)
	b.added(0)
}

func (b *rowBuffer) addInts(values ...int64) {
	for i, value := range values {
		b.Columns[i].AppendInt(value)
	}
	b.added(1)
}

// addValues is for tables of few rows.
func (b *rowBuffer) addValues(values ...any) {
	for i, value := range values {
		b.Columns[i].AppendValue(value)
	}
	b.added(1)
}

// holdingLimit is the most bytes that a batch holds for keys that cannot be streamed.
func holdingLimit(attempt *node.Attempt) int {
	return int(max(4*attempt.Storage.Sizing.BatchBytes, 1<<20))
}
