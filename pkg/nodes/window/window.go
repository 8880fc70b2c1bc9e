// Package window holds the node kind that computes fields from each row's
// neighbours, within its partition and in an order.
//
// Partitions are spread over ranges of keys, and each range is sorted: by the
// batch that computes it or, if too large for that, in stages beforehand. The
// functions then stream, so a partition may be of any size.
//
// Nulls form one partition, and sort last in either direction. Ties keep the input's order.
package window

import (
	"context"
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/internal/ordered"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/pkg/table"
)

// Kind is the node kind of window functions.
var Kind = node.Define("window", "Adds row numbers, ranks, neighbouring values and running sums.", build)

type settings struct {
	Functions   script.Map[script.Text] `key:"window" holds:"expression" required:"true" min:"1" doc:"The fields to add, each one of row_number(), rank(), dense_rank(), lag(value, rows), lead(value, rows) and running_sum(value)."`
	PartitionBy []script.Text           `key:"partition_by" holds:"column" single:"true" doc:"The fields whose rows are taken together; by default the whole table is."`
	OrderBy     []script.Text           `key:"order_by" holds:"column" single:"true" doc:"The order within a partition, as in day,amount(desc); by default the input's."`
}

type window struct {
	partition, order column.Key
	functions        []function
	// arguments computes what the functions take.
	arguments node.Projection
	added     column.Schema
	// sorted is the input's columns that are needed, by partition and then order.
	sorted table.Shape
	writer *node.TableWriter
}

func build(builder *node.Builder, settings *node.ProcessorSettings[settings]) node.Node {
	given, input := &settings.Processor, builder.Input(0, "r")
	n := &window{
		partition: builder.KeyList(given.PartitionBy, input.Schema).Unordered(),
		order:     builder.KeyList(given.OrderBy, input.Schema),
		arguments: node.Projection{Inputs: []expression.Input{input}},
	}
	for _, entry := range given.Functions {
		n.addFunction(builder, entry.Name.Value, entry.Value, len(given.OrderBy) > 0)
	}
	n.writer = builder.TableWriter(&settings.Writer, input, expression.Input{Alias: "p", Schema: n.added})
	n.sorted = ordered.By(input.Schema, slices.Concat(n.partition, n.order), node.Union(n.arguments.Uses(0), n.writer.Uses(0))...)
	return n
}

// presorted is the Detail of a batch whose inputs are sorted already.
var presorted = node.Detail("sorted")

func (n *window) Plan(_ context.Context, planner *node.Planner) (*node.Output, error) {
	keyed := node.NewKeyed(planner.Inputs[0], n.partition, n.sorted.Columns...)
	batches, err := planner.KeyRanges(keyed)
	if err != nil {
		return nil, err
	}
	if err := n.sortLargeRanges(planner, batches); err != nil {
		return nil, err
	}
	written, err := planner.RunStage(&node.Stage{Name: "window", Batches: batches, Rows: new(keyed.Table.Rows())})
	if err != nil {
		return nil, err
	}
	return n.writer.Finish(planner, written)
}

// sortLargeRanges gives sorted inputs to the batches that could not hold their rows.
func (n *window) sortLargeRanges(planner *node.Planner, batches []node.Batch) error {
	large, unsorted := planner.Overfull(batches)
	if large == nil || len(n.sorted.Layout.SortedBy) == 0 {
		return nil
	}
	sorted, err := planner.SortRanges(unsorted, nil)
	if err != nil {
		return err
	}
	for i, batch := range large {
		batch.Inputs, batch.Detail = sorted[i], presorted
	}
	return nil
}

func (n *window) Execute(ctx context.Context, attempt *node.Attempt) error {
	if name := attempt.Stage.Name; name == node.SortStage || name == node.MergeStage {
		return attempt.WritePart(ctx, n.sorted, func(write func(*column.Batch) error) error { return n.inOrder(ctx, attempt, write) })
	}
	return n.writer.Write(ctx, attempt, func(sink *node.Sink) error {
		frame := n.newFrame(sink)
		if err := n.inOrder(ctx, attempt, frame.add); err != nil {
			return err
		}
		return frame.finish()
	})
}

// inOrder visits the batch's rows by partition and then order.
func (n *window) inOrder(ctx context.Context, attempt *node.Attempt, visit func(*column.Batch) error) error {
	if len(n.sorted.Layout.SortedBy) == 0 {
		return attempt.Read(ctx, n.sorted.Schema, n.sorted.Columns, visit)
	}
	return ordered.Read(ctx, attempt, n.sorted, attempt.Stage.Name == node.MergeStage || attempt.Batch.Detail != nil, visit)
}
