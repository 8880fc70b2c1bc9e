// Package sample holds the node kind that keeps a random choice of a table's rows.
//
// The seed picks a permutation of the row numbers, and a row is kept if that
// sends it among the first. So the count is exact, every row is equally likely,
// batches need nothing from each other, and a larger sample holds every smaller one.
package sample

import (
	"context"
	"encoding/json"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/internal/figures"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/shopspring/decimal"
)

// Kind is the node kind that samples a table.
var Kind = node.Define("sample", "Keeps a random choice of the rows, in their order.", build)

type settings struct {
	Sample struct {
		Span  script.Span
		Count *int64        `key:"count" min:"0" short:"true" doc:"How many rows to keep; all of them if there are fewer."`
		Share *script.Value `key:"share" doc:"In place of count: the share of the rows to keep, from 0 to 1, rounded to a whole row."`
		Seed  int64         `key:"seed" doc:"The same seed keeps the same rows of the same table."`
	} `key:"sample" required:"true"`
}

type sample struct {
	// count is nil if share is given.
	count  *int64
	share  decimal.Decimal
	seed   int64
	writer *node.TableWriter
}

func build(builder *node.Builder, settings *node.ProcessorSettings[settings]) node.Node {
	given := &settings.Processor.Sample
	n := &sample{count: given.Count, share: decimal.NewFromFloat(figures.Share(builder, given.Share, `"share"`, 0)), seed: given.Seed}
	if (given.Count == nil) == (given.Share == nil) && !builder.Failed() {
		builder.Errorf(given.Span, `give exactly one of "count" and "share"`)
	}
	n.writer = builder.TableWriter(&settings.Writer, builder.Input(0, "r"))
	return n
}

// place tells a batch where its rows stand in the table.
type place struct {
	Before int64 `json:"before"`
	Total  int64 `json:"total"`
}

func (n *sample) Plan(_ context.Context, planner *node.Planner) (*node.Output, error) {
	at := place{Total: planner.Inputs[0].Rows()}
	stage := &node.Stage{Name: "sample", Batches: planner.RowWiseBatches(1), Rows: new(at.Total)}
	for i := range stage.Batches {
		stage.Batches[i].Detail = node.Detail(at)
		at.Before += stage.Batches[i].Inputs[0].Rows()
	}
	written, err := planner.RunStage(stage)
	if err != nil {
		return nil, err
	}
	return n.writer.Finish(planner, written)
}

func (n *sample) size(total int64) int64 {
	if n.count != nil {
		return *n.count
	}
	return n.share.Mul(decimal.NewFromInt(total)).Round(0).IntPart()
}

func (n *sample) Execute(ctx context.Context, attempt *node.Attempt) error {
	var at place
	if err := json.Unmarshal(attempt.Batch.Detail, &at); err != nil {
		return err
	}
	schema, uses := n.writer.Inputs[0].Schema, n.writer.Uses(0)
	shuffled, size, kept := newPermutation(uint64(at.Total), uint64(n.seed)), uint64(n.size(at.Total)), column.NewBatch(schema, uses)
	var chosen []int32
	return n.writer.Write(ctx, attempt, func(sink *node.Sink) error {
		return attempt.Read(ctx, schema, uses, func(rows *column.Batch) error {
			chosen = chosen[:0]
			for row := range rows.Rows {
				if shuffled.of(uint64(at.Before)+uint64(row)) < size {
					chosen = append(chosen, int32(row))
				}
			}
			at.Before += int64(rows.Rows)
			attempt.Result.Counts.Filtered += int64(rows.Rows - len(chosen))
			kept.Reset()
			kept.AppendRows(rows, chosen)
			return sink.Add(kept.Rows, kept)
		})
	})
}
