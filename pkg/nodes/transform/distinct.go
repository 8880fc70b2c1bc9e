package transform

import (
	"context"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/pkg/table"
)

// Distinct is the node kind that keeps one row of each key.
var Distinct = node.Define("distinct_table", "Keeps one row for each key: that of p.distinct, or else of the table's unique index.", newDistinct)

// droppedSide is the side table of the input rows that were not kept.
const droppedSide = "dropped"

type distinctSettings struct {
	settings
	Processor *struct {
		Key       []script.Text `key:"distinct" holds:"column" required:"true" single:"true" doc:"The fields that make the key, or [] for all. Nulls are equal."`
		Keep      script.Text   `key:"keep" default:"first" doc:"Which row of a key to keep: first, last, or the first in an order such as updated(desc)."`
		MustAgree []script.Text `key:"must_agree" holds:"column" single:"true" doc:"Fails the node if rows of one key differ in any of these fields."`
	} `key:"p"`
}

// distinct chooses among input rows, a range of keys at a time, and keeps their order within it.
type distinct struct {
	schema    column.Schema
	key       column.Key
	mustAgree column.Key
	// With neither keepLast nor order, the first row is kept.
	keepLast bool
	order    column.Key
	writer   *node.TableWriter
}

func newDistinct(builder *node.Builder, settings *distinctSettings) node.Node {
	given := settings.Processor
	if given == nil {
		return newDistinctByIndex(builder, &settings.Writer)
	}
	input := builder.Input(0, "r")
	n := &distinct{schema: input.Schema, keepLast: given.Keep.Value == "last", writer: builder.TableWriter(&settings.Writer, input)}
	if n.key = builder.KeyList(given.Key, n.schema).Unordered(); len(given.Key) == 0 {
		n.key = node.KeyOf(n.schema, n.schema.All())
	}
	if !n.keepLast && given.Keep.Value != "first" {
		n.order = builder.KeyList([]script.Text{given.Keep}, n.schema)
	}
	n.mustAgree = builder.KeyList(given.MustAgree, n.schema)
	builder.DeclareSide(droppedSide, n.schema)
	return n
}

func (n *distinct) Plan(_ context.Context, planner *node.Planner) (*node.Output, error) {
	batches, err := planner.KeyRanges(node.NewKeyed(planner.Inputs[0], n.key, n.schema.All()...))
	if err != nil {
		return nil, err
	}
	kept, err := planner.RunStage(&node.Stage{Name: dropStage, Batches: batches, Rows: new(planner.Inputs[0].Rows())})
	if err != nil {
		return nil, err
	}
	output, err := n.writer.Finish(planner, kept)
	if err != nil {
		return nil, err
	}
	output.Sides = map[string]*table.Table{droppedSide: kept.SideTable(n.schema)}
	return output, nil
}

func (n *distinct) Execute(ctx context.Context, attempt *node.Attempt) error {
	return n.writer.Write(ctx, attempt, func(sink *node.Sink) error {
		return attempt.WriteSide(ctx, n.schema, func(drop func(*column.Batch) error) error {
			return attempt.InPieces(0, func() error { return n.divide(ctx, attempt, sink, drop) })
		})
	})
}

// divide passes each row to either sink or drop.
func (n *distinct) divide(ctx context.Context, attempt *node.Attempt, sink *node.Sink, drop func(*column.Batch) error) error {
	choose, err := n.newChooser(ctx, attempt)
	if err != nil {
		return err
	}
	kept, dropped := column.NewBatch(n.schema, n.writer.Uses(0)), new(column.Batch)
	var others []int32
	return attempt.Read(ctx, n.schema, n.schema.All(), func(rows *column.Batch) error {
		chosen, err := choose(rows)
		if err != nil {
			return err
		}
		if len(chosen) == rows.Rows {
			return sink.Add(rows.Rows, rows)
		}
		others = node.Complement(chosen, rows.Rows, others[:0])
		attempt.Result.Counts.Filtered += int64(len(others))
		dropped.Gather(rows, others)
		if err := drop(dropped); err != nil || len(chosen) == 0 {
			return err
		}
		kept.Reset()
		kept.AppendRows(rows, chosen)
		return sink.Add(kept.Rows, kept)
	})
}
