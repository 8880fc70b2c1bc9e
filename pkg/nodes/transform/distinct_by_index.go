package transform

import (
	"context"
	"slices"
	"strings"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/table"
)

// The first stage computes the rows and lays them out by key. It drops the
// repeats that it notices, and the second drops the rest, a range of keys at a time.
const (
	computeStage = "compute"
	dropStage    = "drop repeats"
)

// distinctByIndex keeps the first computed row for each key of the table's unique index.
type distinctByIndex struct {
	writer *node.TableWriter
	key    column.Key
}

func newDistinctByIndex(builder *node.Builder, writer *node.TableWriterSettings) node.Node {
	n := &distinctByIndex{writer: builder.TableWriter(writer, builder.Input(0, "r"))}
	if having := writer.Having; strings.TrimSpace(having.Value) != "" {
		builder.Errorf(having.Span, "a distinct_table cannot have a having").Hint = "filter in the node before or after it"
	}
	unique := slices.DeleteFunc(slices.Clone(n.writer.Indexes), func(index node.Index) bool { return !index.Unique })
	if len(unique) == 1 {
		n.key = unique[0].Key
	} else if !builder.Failed() {
		builder.Errorf(writer.Span, "a distinct_table needs exactly one unique index, and this has %d", len(unique))
	}
	return n
}

func (n *distinctByIndex) Plan(_ context.Context, planner *node.Planner) (*node.Output, error) {
	schema, layout := n.writer.Schema, table.Layout{HashedBy: n.key}
	computed, err := planner.Run(func() (*node.Stage, error) {
		return &node.Stage{
			Name: computeStage, Batches: planner.JoinSmall(planner.RowWiseBatches(1)), Rows: new(planner.Inputs[0].Rows()),
			RangeBits: planner.RangeBits(planner.RowBytes(n.writer.Uses(0))),
		}, nil
	})
	if err != nil {
		return nil, err
	}
	rows := computed.Table(schema, layout)
	if len(rows.Parts) == 1 && computed.Results[0].Detail == nil {
		return &node.Output{Table: rows, Counts: computed.Counts()}, nil
	}
	batches, err := planner.KeyRanges(node.NewKeyed(rows, n.key, schema.All()...))
	if err != nil {
		return nil, err
	}
	kept, err := planner.Run(func() (*node.Stage, error) {
		return &node.Stage{Name: dropStage, Batches: batches, Rows: new(rows.Rows()), Auxiliary: true}, nil
	})
	if err != nil {
		return nil, err
	}
	return &node.Output{Table: kept.Table(schema, layout), Counts: computed.Counts().Then(kept.Counts())}, nil
}

func (n *distinctByIndex) Execute(ctx context.Context, attempt *node.Attempt) error {
	schema := n.writer.Schema
	shape := table.Shape{Schema: schema, Columns: schema.All(), Layout: table.Layout{HashedBy: n.key}, Within: attempt.Batch.Inputs[0].Range}
	return attempt.WritePart(ctx, shape, func(write func(*column.Batch) error) error {
		firsts := firstRows{attempt: attempt, write: write}
		if attempt.Stage.Name != dropStage {
			return n.compute(ctx, attempt, firsts)
		}
		return attempt.InPieces(0, func() error {
			firsts.seen = node.NewKeySet(n.key, attempt.Batch.Inputs[0].Rows(), attempt.Storage.Sizing)
			return attempt.Read(ctx, schema, schema.All(), firsts.add)
		})
	})
}

// rememberedKeys is how many keys the first stage holds. Past that, repeats are
// too rare to be worth finding before the rows are laid out by key.
const rememberedKeys = 1 << 16

func (n *distinctByIndex) compute(ctx context.Context, attempt *node.Attempt, firsts firstRows) error {
	projector := n.writer.NewProjector()
	firsts.seen = node.NewKeySet(n.key, column.BatchRows, attempt.Storage.Sizing)
	return attempt.Read(ctx, n.writer.Inputs[0].Schema, n.writer.Uses(0), func(input *column.Batch) error {
		rows, err := projector.Compute(input.Rows, input)
		if err == nil {
			rows, err = projector.Narrow(rows)
		}
		if err != nil {
			return err
		}
		if firsts.seen.Len() > rememberedKeys {
			attempt.Result.Detail = node.Detail("repeats may remain")
			return firsts.write(rows)
		}
		return firsts.add(rows)
	})
}

// firstRows passes on the first row of each key.
type firstRows struct {
	attempt *node.Attempt
	write   func(*column.Batch) error
	seen    *node.KeySet
	kept    column.Batch
}

func (f *firstRows) add(batch *column.Batch) error {
	fresh := f.seen.Add(batch)
	if len(fresh) == batch.Rows {
		return f.write(batch)
	}
	f.attempt.Result.Counts.Filtered += int64(batch.Rows - len(fresh))
	f.kept.Gather(batch, fresh)
	return f.write(&f.kept)
}
