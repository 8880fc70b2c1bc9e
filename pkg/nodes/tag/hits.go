package tag

import (
	"context"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/internal/figures"
)

// hitsSide is the side table with a row for each rule, numbered from 1.
const hitsSide = "hits"

var (
	hitsSchema = column.Schema{
		{Name: "rule", Type: column.Int}, {Name: "tag", Type: column.String},
		{Name: "pattern", Type: column.String}, {Name: "hits", Type: column.Int},
	}
	batchHitsSchema = column.Schema{{Name: "index", Type: column.Int}, {Name: "hits", Type: column.Int}}
)

func writeBatchHits(ctx context.Context, attempt *node.Attempt, hits []int64) error {
	rows := column.NewBatch(batchHitsSchema, batchHitsSchema.All())
	for index, count := range hits {
		if count > 0 {
			rows.Columns[0].AppendInt(int64(index))
			rows.Columns[1].AppendInt(count)
			rows.Rows++
		}
	}
	return figures.WriteSide(ctx, attempt, batchHitsSchema, rows)
}

func (n *firstMatch) addUpHits(ctx context.Context, attempt *node.Attempt) error {
	numbers, hits := column.NewVector(column.Int), column.NewVector(column.Int)
	for index := range n.tags.Len() {
		numbers.AppendInt(int64(index + 1))
		hits.AppendInt(0)
	}
	err := attempt.Scan(ctx, batchHitsSchema, batchHitsSchema.All(), attempt.Batch.Inputs[0], func(rows *column.Batch) error {
		for row, index := range rows.Columns[0].Ints {
			hits.Ints[index] += rows.Columns[1].Ints[row]
		}
		return nil
	})
	if err != nil {
		return err
	}
	return figures.WriteSide(ctx, attempt, hitsSchema, &column.Batch{Rows: hits.Len(), Columns: []*column.Vector{numbers, n.tags, n.tests, hits}})
}
