package group

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
)

func (n *groupBy) merge(ctx context.Context, attempt *node.Attempt) error {
	return n.writer.Write(ctx, attempt, func(sink *node.Sink) error {
		return attempt.InPieces(0, func() error { return n.mergePiece(ctx, attempt, sink) })
	})
}

func (n *groupBy) mergePiece(ctx context.Context, attempt *node.Attempt, sink *node.Sink) error {
	counts := &attempt.Result.Counts
	before := counts.Read
	held, err := n.readGroups(ctx, attempt)
	if err != nil {
		return err
	}
	counts.Merged += counts.Read - before - int64(held.keys.Rows)
	if len(n.key) == 0 && counts.Read == 0 { // The total of no rows is still a row.
		held.number(&column.Batch{Rows: 1})
		counts.Added++
	}
	return held.each(func(numbers []int32, keys *column.Batch) error { return n.writeGroups(sink, held, numbers, keys) })
}

func (n *groupBy) readGroups(ctx context.Context, attempt *node.Attempt) (*groups, error) {
	var sorted []sortedValues
	if detail := attempt.Batch.Detail; detail != nil {
		if err := json.Unmarshal(detail, &sorted); err != nil {
			return nil, err
		}
	}
	held := n.newGroups(attempt.Batch.Inputs[0].Rows(), attempt.Storage.Sizing)
	for _, values := range sorted {
		held.Accumulators[values.Aggregate].ExpectSorted()
	}
	err := attempt.Read(ctx, n.between, n.between.All(), func(between *column.Batch) error { return n.takeIn(held, between) })
	for i := 0; i < len(sorted) && err == nil; i++ {
		err = n.addSorted(ctx, attempt, held, sorted[i])
	}
	return held, err
}

// rowsOf returns the input's columns that the first stage passed on, in their own positions.
func (n *groupBy) rowsOf(between *column.Batch) *column.Batch {
	rows := column.NewBatch(n.keys.Inputs[0].Schema, nil)
	rows.Rows = between.Rows
	for i, position := range n.aggregated {
		rows.Columns[position] = between.Columns[len(n.key)+i]
	}
	return rows
}

// takeIn adds some of what the first stage wrote to the groups.
func (n *groupBy) takeIn(held *groups, between *column.Batch) error {
	numbers := held.number(between)
	if !n.mergeable {
		return held.Add(numbers, n.rowsOf(between), between)
	}
	for i, partials := range n.partialsOf(between) {
		if err := held.Accumulators[i].Merge(numbers, partials); err != nil {
			return n.explain(err, between)
		}
	}
	return nil
}

func (n *groupBy) writeGroups(sink *node.Sink, held *groups, numbers []int32, keys *column.Batch) (err error) {
	rows, computed := column.NewBatch(n.keys.Inputs[0].Schema, nil), column.NewBatch(n.writer.Schema, nil)
	rows.Rows, computed.Rows = keys.Rows, keys.Rows
	for _, position := range n.writer.Uses(rowsInput) {
		rows.Columns[position] = keys.Columns[n.keys.Holding(rowsInput, position)]
	}
	for i, field := range n.writer.Fields {
		if field != nil {
			computed.Columns[i], err = sink.Field(i, keys.Rows, rows, keys)
		} else if computed.Columns[i], err = held.Field(i, numbers, rows, keys); err != nil {
			err = n.explain(err, keys)
		}
		if err != nil {
			return err
		}
	}
	return n.explain(sink.AddComputed(computed), keys)
}

// explain adds to an error the key of the row that caused it, if one did.
func (n *groupBy) explain(err error, keys *column.Batch) error {
	if rowError, is := errors.AsType[*column.RowError](err); is && len(n.key) > 0 {
		return fmt.Errorf("%w (where %s)", err, n.key.Describe(n.keys.Schema, keys, rowError.Row))
	}
	return err
}
