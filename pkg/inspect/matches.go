package inspect

import (
	"context"
	"errors"
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/table"
)

// quietChunks is how many chunks without a match pass before a search reads only the filter's
// columns. Each change of columns drops what was read ahead, so it must be rare.
const quietChunks = 16

// errOtherColumns ends a scan that is to go on with other columns.
var errOtherColumns = errors.New("other columns are needed")

// matches visits the batches between two positions that have rows which pass the filter, each
// with those rows and the position of its row 0, until visit returns an error or errEnough.
func (s *Selection) matches(ctx context.Context, start, end int64, visit func(*column.Batch, []int32, int64) error) error {
	var tested []int
	if s.where != nil {
		tested = s.where.Uses(0)
	}
	passing := s.newFilter()
	chosen := &column.Batch{Columns: make([]*column.Vector, len(s.columns))}
	patience := quietChunks * s.Total() / int64(max(len(s.chunks), 1))
	var quiet int64 // The rows since the last match.
	for searching := false; ; searching, quiet = !searching, 0 {
		columns := tested
		if !searching {
			columns = slices.Concat(s.columns, tested)
		}
		err := s.source.Storage.Scan(ctx, s.source.Table.Schema, columns, between(s.chunks, start, end), func(batch *column.Batch) error {
			first := start
			rows, err := passing(batch, first)
			if err != nil {
				return err
			}
			if searching && len(rows) > 0 {
				return errOtherColumns
			}
			if start += int64(batch.Rows); len(rows) == 0 {
				if quiet += int64(batch.Rows); !searching && quiet > patience {
					return errOtherColumns
				}
				return nil
			}
			for i, position := range s.columns {
				chosen.Columns[i] = batch.Columns[position]
			}
			chosen.Rows, quiet = batch.Rows, 0
			return visit(chosen, rows, first)
		})
		if errors.Is(err, errEnough) {
			return nil
		}
		if !errors.Is(err, errOtherColumns) {
			return err
		}
	}
}

// newFilter returns what finds the passing rows of a batch that starts at a position.
func (s *Selection) newFilter() func(batch *column.Batch, first int64) ([]int32, error) {
	var filter *expression.Evaluator
	if s.where != nil {
		filter = s.where.NewEvaluator()
	}
	var all []int32
	return func(batch *column.Batch, first int64) ([]int32, error) {
		if filter == nil {
			for len(all) < batch.Rows {
				all = append(all, int32(len(all)))
			}
			return all[:batch.Rows], nil
		}
		rows, err := filter.Select(batch.Rows, batch)
		if failure, is := errors.AsType[*column.RowError](err); is {
			return nil, invalidf("the filter fails on row %d: %w", first+int64(failure.Row)+1, failure.Err)
		}
		return rows, err
	}
}

// between returns the rows from start up to end.
func between(chunks table.Chunks, start, end int64) table.Slice {
	if start == end {
		return table.Slice{}
	}
	for chunks[0].Rows <= start {
		start, end, chunks = start-chunks[0].Rows, end-chunks[0].Rows, chunks[1:]
	}
	slice := chunks.Head(end)
	slice.Skip = start
	return slice
}
