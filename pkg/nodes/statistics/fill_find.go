package statistics

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/internal/figures"
	"github.com/runnel-etl/runnel/pkg/nodes/internal/ordered"
	"github.com/runnel-etl/runnel/pkg/table"
)

func (n *fill) estimatedColumns() (positions []int) {
	for _, e := range n.estimated {
		positions = append(positions, e.position)
	}
	return positions
}

func (n *fill) sortedShape(e estimated) table.Shape {
	return ordered.By(n.input, slices.Concat(n.partition, node.KeyOf(n.input, []int{e.position})))
}

// finder is the state of one attempt at finding the values of a range of partitions.
type finder struct {
	*fill
	attempt    *node.Attempt
	partitions *node.KeySet
	// accumulators is by estimated field, and nil where that has no aggregate.
	accumulators []*expression.Accumulator
}

func (n *fill) find(ctx context.Context, attempt *node.Attempt) error {
	var parts []ordered.Parts
	if err := json.Unmarshal(attempt.Batch.Detail, &parts); err != nil {
		return err
	}
	f, values := n.newFinder(attempt), figures.NewBatch(n.values)
	err := attempt.Read(ctx, n.input, node.Union(n.partition.Columns(), n.estimatedColumns()), func(rows *column.Batch) error {
		first := f.partitions.Add(rows)
		for i, component := range n.partition {
			values.Columns[i].AppendRows(rows.Columns[component.Column], first)
		}
		return f.accumulate(rows)
	})
	if err != nil {
		return err
	}
	values.Rows = f.partitions.Len()
	for i, e := range n.estimated {
		if values.Columns[len(n.partition)+i], err = f.valuesOf(ctx, i, parts[i]); err != nil {
			return fmt.Errorf("the %s of field %q: %w", e.method, n.input[e.position].Name, err)
		}
	}
	return figures.WriteRows(ctx, attempt, n.values, values)
}

func (n *fill) newFinder(attempt *node.Attempt) *finder {
	f := &finder{fill: n, attempt: attempt, partitions: node.NewKeySet(n.partition, 0, attempt.Storage.Sizing)}
	f.accumulators = make([]*expression.Accumulator, len(n.estimated))
	for i, e := range n.estimated {
		if e.aggregate != nil {
			f.accumulators[i] = e.aggregate.NewAccumulator()
		}
		if e.method == byMedian {
			f.accumulators[i].ExpectSorted()
		}
	}
	return f
}

func (f *finder) accumulate(rows *column.Batch) error {
	for i, accumulator := range f.accumulators {
		position := f.estimated[i].position
		if err := figures.CheckFinite(f.input[position].Name, rows.Columns[position]); err != nil {
			return err
		}
		if accumulator == nil {
			continue
		}
		accumulator.Grow(f.partitions.Len())
		if err := accumulator.Add(f.partitions.Numbers(), rows); err != nil {
			return err
		}
	}
	return nil
}

// valuesOf returns one estimated field's value for each partition.
func (f *finder) valuesOf(ctx context.Context, field int, parts ordered.Parts) (*column.Vector, error) {
	e, accumulator := f.estimated[field], f.accumulators[field]
	t := f.input[e.position].Type.OrNull()
	switch e.method {
	case byMostFrequent:
		m := newModes(t, f.partitions.Len())
		err := f.eachSorted(ctx, e, parts, m.add)
		return m.finish(), err
	case byMedian:
		if err := f.eachSorted(ctx, e, parts, accumulator.AddSorted); err != nil {
			return nil, err
		}
	}
	groups, results := make([]int32, f.partitions.Len()), column.NewVector(e.aggregate.Type())
	for i := range groups {
		groups[i] = int32(i)
	}
	if err := accumulator.Results(groups, nil, results); err != nil {
		return nil, err
	}
	if t.Kind == column.KindInt {
		return nearestInts(results)
	}
	return column.Narrow(results, t, &column.Vector{})
}

// eachSorted visits a field's values and their partitions, in the order of both and without nulls.
func (f *finder) eachSorted(ctx context.Context, e estimated, parts ordered.Parts, visit func(partitions []int32, values *column.Vector)) error {
	var present []int32
	var kept column.Batch
	return ordered.Visit(ctx, f.attempt, f.sortedShape(e), parts, func(rows *column.Batch) error {
		present = figures.Complete(rows, []int{e.position}, present)
		kept.Gather(rows, present)
		f.partitions.Add(&kept)
		visit(f.partitions.Numbers(), kept.Columns[e.position])
		return nil
	})
}

// nearestInts rounds half away from zero.
func nearestInts(floats *column.Vector) (*column.Vector, error) {
	const leastInexact = 1 << 52
	ints := &column.Vector{Type: column.Int.OrNull(), Nulls: floats.Nulls}
	for _, value := range floats.Floats() {
		if math.Abs(value) >= leastInexact {
			return nil, fmt.Errorf("it is about %g, which is too large to work out exactly", value)
		}
		ints.AppendInt(int64(math.Round(value)))
	}
	return ints, nil
}

// modes finds each partition's longest run of equal values. Of two as long, the first stands.
type modes struct {
	// found has a row for each partition that has ended, and rows says which, or -1.
	found *column.Vector
	rows  []int32
	// current and best each hold one value of the open partition, with the length of its run.
	partition          int32
	current, best      *column.Vector
	length, bestLength int64
}

func newModes(t column.Type, partitions int) *modes {
	return &modes{found: column.NewVector(t), rows: slices.Repeat([]int32{-1}, partitions), current: column.NewVector(t), best: column.NewVector(t)}
}

func (m *modes) add(partitions []int32, values *column.Vector) {
	for row, partition := range partitions {
		if partition != m.partition {
			m.endPartition()
			m.partition = partition
		}
		if m.length == 0 || !figures.Equal(m.current, 0, values, row) {
			m.endRun()
			m.current.Reset(m.current.Type)
			m.current.AppendRow(values, row)
		}
		m.length++
	}
}

func (m *modes) endRun() {
	if m.length > m.bestLength {
		m.best, m.current, m.bestLength = m.current, m.best, m.length
	}
	m.length = 0
}

func (m *modes) endPartition() {
	if m.endRun(); m.bestLength > 0 {
		m.rows[m.partition], m.bestLength = int32(m.found.Len()), 0
		m.found.AppendRow(m.best, 0)
	}
}

func (m *modes) finish() *column.Vector {
	m.endPartition()
	values := column.NewVector(m.found.Type)
	values.GatherOrNull(m.found, m.rows)
	return values
}
