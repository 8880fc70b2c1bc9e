package group

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/internal/ordered"
	"github.com/runnel-etl/runnel/pkg/table"
)

// A range with a crowded key has more values than a median or a distinct count
// can hold. Each such aggregate's values are then sorted in stages, and streamed.

// sortedValues is where a batch of the last stage finds one aggregate's values, among its inputs.
type sortedValues struct {
	Aggregate int `json:"aggregate"`
	ordered.Parts
}

// sortCrowded adds sorted inputs to the batches that could not hold their values.
func (n *groupBy) sortCrowded(planner *node.Planner, batches []node.Batch) error {
	crowded, unsorted := planner.Overfull(batches)
	if crowded == nil {
		return nil
	}
	details := make([][]sortedValues, len(crowded))
	for index, aggregate := range n.writer.Aggregates() {
		if aggregate.Mergeable() {
			continue
		}
		sorted, err := planner.SortRanges(unsorted, node.Detail(index))
		if err != nil {
			return err
		}
		for i, batch := range crowded {
			details[i] = append(details[i], sortedValues{index, ordered.Parts{Start: len(batch.Inputs), End: len(batch.Inputs) + len(sorted[i])}})
			batch.Inputs, batch.Detail = append(batch.Inputs, sorted[i]...), node.Detail(details[i])
		}
	}
	return nil
}

// valuesShape returns the keys and then an aggregate's value, sorted by both.
func (n *groupBy) valuesShape(aggregate int) table.Shape {
	schema := append(slices.Clip(n.keys.Schema), column.Field{Name: "value", Type: n.writer.Aggregates()[aggregate].ValueType()})
	key := slices.Concat(n.key, node.KeyOf(schema, []int{len(n.key)}))
	return table.Shape{Schema: schema, Columns: schema.All(), Layout: table.Layout{SortedBy: key}}
}

// sortValues does a batch of a sort or merge stage.
func (n *groupBy) sortValues(ctx context.Context, attempt *node.Attempt) error {
	var aggregate int
	if err := json.Unmarshal(attempt.Stage.Detail, &aggregate); err != nil {
		return err
	}
	shape := n.valuesShape(aggregate)
	return attempt.WritePart(ctx, shape, func(write func(*column.Batch) error) error {
		if attempt.Stage.Name == node.MergeStage {
			return attempt.Merge(ctx, shape, write)
		}
		held, source := column.NewBatch(shape.Schema, shape.Columns), n.writer.Aggregates()[aggregate].NewAccumulator()
		err := attempt.Read(ctx, n.between, n.between.All(), func(between *column.Batch) error {
			rows, values, err := source.Values(between.Rows, n.rowsOf(between), between)
			if err != nil {
				return n.explain(err, between)
			}
			for key := range n.key {
				held.Columns[key].AppendRows(between.Columns[key], rows)
			}
			held.Columns[len(n.key)].AppendRange(values, 0, len(rows))
			held.Rows += len(rows)
			attempt.Result.Counts.Filtered += int64(between.Rows - len(rows))
			return nil
		})
		if err != nil {
			return err
		}
		return node.SortRows(held, shape.Layout.SortedBy, held.Rows, write)
	})
}

// addSorted streams an aggregate's values to groups that have seen all their rows.
func (n *groupBy) addSorted(ctx context.Context, attempt *node.Attempt, held *groups, at sortedValues) error {
	return ordered.Visit(ctx, attempt, n.valuesShape(at.Aggregate), at.Parts, func(sorted *column.Batch) error {
		held.Accumulators[at.Aggregate].AddSorted(held.number(sorted), sorted.Columns[len(n.key)])
		return nil
	})
}
