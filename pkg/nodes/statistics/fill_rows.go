package statistics

import (
	"context"
	"math/bits"
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/internal/figures"
)

// reads returns the input's columns that filling needs.
func (n *fill) reads() []int {
	reads := node.Union(n.partition.Columns(), n.filled, n.writer.Uses(0))
	for _, c := range n.computed {
		reads = node.Union(reads, c.projection.Uses(0))
	}
	return slices.DeleteFunc(reads, func(position int) bool { return position == len(n.input) })
}

// filler is the state of one attempt at filling rows.
type filler struct {
	*fill
	// partitions numbers keys as the rows of found.
	partitions *node.KeySet
	found      *column.Batch
	projectors []*node.Projector
	// replaced is by estimated field.
	replaced []column.Vector
}

func (n *fill) fill(ctx context.Context, attempt *node.Attempt) error {
	f, err := n.newFiller(ctx, attempt)
	if err != nil {
		return err
	}
	counts := make([]nullCounts, len(n.filled))
	err = n.writer.Write(ctx, attempt, func(sink *node.Sink) error {
		return attempt.Read(ctx, n.input, n.reads(), func(rows *column.Batch) error {
			filled, err := f.replace(rows)
			if err != nil {
				return err
			}
			for i, position := range n.filled {
				counts[i].Before += countNulls(rows.Columns[position])
				counts[i].After += countNulls(filled.Columns[position])
			}
			return sink.Add(filled.Rows, filled)
		})
	})
	for _, count := range counts {
		attempt.Result.Counts.Defaulted += count.Before - count.After
	}
	attempt.Result.Detail = node.Detail(counts)
	return err
}

func (n *fill) newFiller(ctx context.Context, attempt *node.Attempt) (*filler, error) {
	f := &filler{
		fill: n, partitions: node.NewKeySet(n.valuesKey, 0, attempt.Storage.Sizing),
		found: figures.NewBatch(n.values), replaced: make([]column.Vector, len(n.estimated)),
	}
	for i := range n.computed {
		f.projectors = append(f.projectors, n.computed[i].projection.NewProjector())
	}
	if len(n.estimated) == 0 {
		return f, nil
	}
	return f, attempt.Scan(ctx, n.values, n.values.All(), attempt.Batch.Inputs[1], func(values *column.Batch) error {
		f.found.AppendRows(values, f.partitions.Add(values))
		return nil
	})
}

// replace returns the rows once filled, lent until the next call.
func (f *filler) replace(rows *column.Batch) (*column.Batch, error) {
	filled := &column.Batch{Rows: rows.Rows, Columns: slices.Clone(rows.Columns)}
	for i, c := range f.computed {
		values, err := f.projectors[i].Compute(rows.Rows, &column.Batch{Rows: rows.Rows, Columns: append(slices.Clip(rows.Columns), rows.Columns[c.position])})
		if err == nil {
			filled.Columns[c.position], err = f.projectors[i].NarrowField(0, values)
		}
		if err != nil {
			return nil, err
		}
	}
	keys := &column.Batch{Rows: rows.Rows}
	for _, component := range f.partition {
		keys.Columns = append(keys.Columns, rows.Columns[component.Column])
	}
	f.partitions.Add(keys)
	for i, e := range f.estimated {
		replaceNulls(rows.Columns[e.position], f.found.Columns[len(f.partition)+i], f.partitions.Numbers(), &f.replaced[i])
		filled.Columns[e.position] = &f.replaced[i]
	}
	return filled, nil
}

// replaceNulls copies values into a vector, with the row of others that places names for each null.
func replaceNulls(values, others *column.Vector, places []int32, into *column.Vector) {
	into.Reset(values.Type)
	start := 0
	for row, place := range places {
		if values.Nulls.Has(row) {
			into.AppendRange(values, start, row)
			into.AppendRow(others, int(place))
			start = row + 1
		}
	}
	into.AppendRange(values, start, len(places))
}

func countNulls(values *column.Vector) (count int64) {
	for _, word := range values.Nulls {
		count += int64(bits.OnesCount64(word))
	}
	return count
}
