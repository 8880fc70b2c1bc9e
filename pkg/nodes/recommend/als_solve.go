package recommend

import (
	"context"
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/internal/figures"
	"github.com/runnel-etl/runnel/pkg/table"
)

// firstWindowInput follows a block's ratings and its ids.
const firstWindowInput = 2

// solve writes the best factors of a block's ids, in the order of their numbers.
func (n *als) solve(ctx context.Context, attempt *node.Attempt, regularization float64) error {
	// Only factors are read and written, so either side's schema serves.
	shape := table.Shape{Schema: n.sideSchema(users), Columns: n.factorColumns()}
	system, err := n.gatherEquations(ctx, attempt, shape)
	if err != nil {
		return err
	}
	counts := &attempt.Result.Counts
	counts.Merged = counts.Read - int64(len(system.counts))
	out := column.NewBatch(shape.Schema, shape.Columns)
	return attempt.WritePart(ctx, shape, func(write func(*column.Batch) error) error {
		for id := range system.counts {
			factors, err := system.solve(id, regularization)
			if err != nil {
				return err
			}
			appendFactors(out, factors)
			if out.Rows++; out.Rows < column.RowsPerBatch(8*n.rank) && id < len(system.counts)-1 {
				continue
			}
			if err := write(out); err != nil {
				return err
			}
			out.Reset()
		}
		return nil
	})
}

func (n *als) gatherEquations(ctx context.Context, attempt *node.Attempt, shape table.Shape) (*equations, error) {
	system, loaded := newEquations(n.rank, int(attempt.Batch.Inputs[1].Rows())), int64(-1)
	var others matrix
	load := func(window int64) error {
		slice := attempt.Batch.Inputs[firstWindowInput+window]
		others.reset(n.rank, slice)
		loaded = window
		return attempt.Scan(ctx, shape.Schema, shape.Columns, slice, func(rows *column.Batch) error {
			others.appendColumns(rows)
			return nil
		})
	}
	return system, attempt.Read(ctx, arrangedSchema, arrangedSchema.All(), func(rows *column.Batch) error {
		windows, own := rows.Columns[windowColumn].Ints, rows.Columns[ownColumn].Ints
		for start, end := 0, 0; start < rows.Rows; start = end {
			for end < rows.Rows && own[end] == own[start] && windows[end] == windows[start] {
				end++
			}
			if windows[start] != loaded {
				if err := load(windows[start]); err != nil {
					return err
				}
			}
			system.add(int(own[start]), &others, rows.Columns[otherColumn].Ints[start:end], rows.Columns[arrangedRatingColumn].Floats()[start:end])
		}
		return nil
	})
}

// writeModel puts a block's ids beside their last factors.
func (n *als) writeModel(ctx context.Context, attempt *node.Attempt) error {
	s, err := detailOf[side](attempt.Batch.Detail)
	if err != nil {
		return err
	}
	schema, described := n.sideSchema(s), []int{idColumn, ratingsColumn}
	ids, some := column.NewBatch(schema, described), column.NewBatch(schema, described)
	err = attempt.Scan(ctx, schema, described, attempt.Batch.Inputs[1], func(rows *column.Batch) error {
		ids.AppendRange(rows, 0, rows.Rows)
		return nil
	})
	if err != nil {
		return err
	}
	model, done := figures.NewBatch(n.modelSchema()), 0
	attempt.Result.Counts.Added = int64(ids.Rows)
	return n.writer.Write(ctx, attempt, func(sink *node.Sink) error {
		return attempt.Scan(ctx, schema, n.factorColumns(), attempt.Batch.Inputs[0], func(factors *column.Batch) error {
			some.Reset()
			some.AppendRange(ids, done, done+factors.Rows)
			model.Rows, done = factors.Rows, done+factors.Rows
			model.Columns[s], model.Columns[modelRatingsColumn] = some.Columns[idColumn], some.Columns[ratingsColumn]
			model.Columns[s.other()].GatherOrNull(nil, slices.Repeat([]int32{-1}, model.Rows))
			copy(model.Columns[modelRatingsColumn+1:], factors.Columns[firstFactorColumn:])
			return sink.Add(model.Rows, model)
		})
	})
}
