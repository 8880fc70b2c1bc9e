// Package ordered gives a batch the rows of its main input in the order of a
// key, however many they are: few are sorted by the batch itself, and many by
// the sort stages of package node. Equal keys keep their order.
package ordered

import (
	"context"
	"encoding/json"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/table"
)

// Parts says which of a batch's inputs hold its rows in sorted parts. It is empty if the batch is to sort them.
type Parts struct {
	Start int `json:"start,omitempty"`
	End   int `json:"end,omitempty"`
}

// By returns the shape of a key's columns, and the others given, in the order of that key.
func By(schema column.Schema, key column.Key, others ...int) table.Shape {
	return table.Shape{Schema: schema, Columns: node.Union(key.Columns(), others), Layout: table.Layout{SortedBy: key}}
}

// Prepare adds sorted inputs to the batches that could not hold their rows, and returns each batch's Parts.
func Prepare(planner *node.Planner, shape table.Shape, batches []node.Batch) ([]Parts, error) {
	parts := make([]Parts, len(batches))
	large, unsorted := planner.Overfull(batches)
	if large == nil {
		return parts, nil
	}
	sorted, err := planner.SortRanges(unsorted, node.Detail(shape))
	if err != nil {
		return nil, err
	}
	for i := range batches {
		if batch := &batches[i]; len(large) > 0 && batch == large[0] {
			parts[i] = Parts{Start: len(batch.Inputs), End: len(batch.Inputs) + len(sorted[0])}
			batch.Inputs, large, sorted = append(batch.Inputs, sorted[0]...), large[1:], sorted[1:]
		}
	}
	return parts, nil
}

// Execute does a batch of one of the stages that Prepare ran.
func Execute(ctx context.Context, attempt *node.Attempt) error {
	var shape table.Shape
	if err := json.Unmarshal(attempt.Stage.Detail, &shape); err != nil {
		return err
	}
	return attempt.WritePart(ctx, shape, func(write func(*column.Batch) error) error {
		return Read(ctx, attempt, shape, attempt.Stage.Name == node.MergeStage, write)
	})
}

// Read visits and counts the rows of a batch in order. It merges all its inputs if they are sorted, and otherwise sorts the first.
func Read(ctx context.Context, attempt *node.Attempt, shape table.Shape, sorted bool, visit func(*column.Batch) error) error {
	if sorted {
		return attempt.Merge(ctx, shape, visit)
	}
	return Visit(ctx, attempt, shape, Parts{}, func(rows *column.Batch) error {
		attempt.CountRead(rows.Rows)
		return visit(rows)
	})
}

// Visit visits the batch's rows in order. It does not count them.
func Visit(ctx context.Context, attempt *node.Attempt, shape table.Shape, parts Parts, visit func(*column.Batch) error) error {
	if parts.End > 0 {
		merger := attempt.Storage.NewMerger(ctx, shape.Schema, shape.Columns, shape.Layout.SortedBy, attempt.Batch.Inputs[parts.Start:parts.End])
		defer merger.Close()
		return table.Each(merger, func(rows *column.Batch) error {
			attempt.Progress(0)
			return visit(rows)
		})
	}
	held, input := column.NewBatch(shape.Schema, shape.Columns), attempt.Batch.Inputs[0]
	err := attempt.Scan(ctx, shape.Schema, shape.Columns, input, func(rows *column.Batch) error {
		if held.Rows == 0 {
			expected := int(input.Rows())
			held.Reserve(rows, expected+expected/16) // For a range of keys it is an estimate.
		}
		held.AppendRange(rows, 0, rows.Rows)
		return nil
	})
	if err != nil {
		return err
	}
	return node.SortRows(held, shape.Layout.SortedBy, held.Rows, visit)
}
