package files

import (
	"context"
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/table"
)

// mergeAndWriteStage writes files too large to sort in one batch.
const mergeAndWriteStage = "merge and write"

// order sorts the rows of a file.
//
// It sorts input rows, with the computed columns of the key added at their end.
// The other columns are computed afterwards, so that they reach the file with a
// zone or digits that a stored table could not hold.
type order struct {
	projection *node.Projection
	schema     column.Schema
	columns    []int
	key        column.Key
	// added lists the fields of the projection that follow the input's columns.
	added []int
}

func newOrder(projection *node.Projection, key column.Key) *order {
	o := &order{projection: projection, schema: slices.Clone(projection.Inputs[0].Schema), key: slices.Clone(key)}
	for i, component := range key {
		_, position, bare := projection.Fields[component.Column].Column()
		if !bare {
			position = len(o.schema)
			o.schema, o.added = append(o.schema, projection.Schema[component.Column]), append(o.added, component.Column)
		}
		o.key[i].Column = position
	}
	o.columns = node.Union(projection.Uses(0), o.key.Columns())
	return o
}

func (o *order) shape() table.Shape {
	return table.Shape{Schema: o.schema, Columns: o.columns, Layout: table.Layout{SortedBy: o.key}}
}

func (o *order) needsStages(planner *node.Planner, files []share) bool {
	var most int64
	for _, file := range files {
		most = max(most, file.rows())
	}
	chunks := planner.Inputs[0].Chunks()
	cost := node.SortCost(most, most*(chunks.Bytes()/max(chunks.Rows(), 1)))
	return cost > planner.Sizing.BatchSize(cost)
}

// rows passes on the first rows of the attempt's batch, in order.
func (o *order) rows(ctx context.Context, attempt *node.Attempt, limit int64, write func(*column.Batch) error) error {
	if name := attempt.Stage.Name; name == node.MergeStage || name == mergeAndWriteStage {
		limited := limiter{left: limit, counts: &attempt.Result.Counts, write: write}
		return untilLimit(attempt.Merge(ctx, o.shape(), limited.add))
	}
	held, err := o.load(ctx, attempt)
	if err != nil {
		return err
	}
	count := int(min(int64(held.Rows), limit))
	attempt.Result.Counts.Filtered += int64(held.Rows - count)
	return node.SortRows(held, o.key, count, write)
}

// load returns the batch's rows that pass the file's condition, with their keys.
func (o *order) load(ctx context.Context, attempt *node.Attempt) (*column.Batch, error) {
	held, projector := column.NewBatch(o.schema, o.columns), o.projection.NewProjector()
	var kept, keyed column.Batch
	err := readInputs(ctx, attempt, o.projection.Inputs[0].Schema, o.projection.Uses(0), func(input *column.Batch) error {
		computed, err := projector.Compute(input.Rows, input)
		if err != nil {
			return err
		}
		computed, rows, err := projector.Filter(computed)
		if err != nil {
			return err
		}
		if computed.Rows < input.Rows {
			attempt.Result.Counts.Filtered += int64(input.Rows - computed.Rows)
			kept.Gather(input, rows)
			input = &kept
		}
		keyed.Rows, keyed.Columns = input.Rows, append(keyed.Columns[:0], input.Columns...)
		for _, field := range o.added {
			values, err := projector.NarrowField(field, computed)
			if err != nil {
				return err
			}
			keyed.Columns = append(keyed.Columns, values)
		}
		if held.Rows == 0 && o.projection.Having == nil {
			held.Reserve(&keyed, int(attempt.Batch.Inputs[0].Rows()))
		}
		held.AppendRange(&keyed, 0, keyed.Rows)
		return nil
	})
	return held, err
}
