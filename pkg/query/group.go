package query

import (
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/table"
)

// grouper is the last stage of a query with group_by. Groups come out in order of first appearance.
type grouper struct {
	x          *execution
	projector  *node.Projector
	seen       *node.KeySet
	aggregates *node.Groups
	// keys has a row for each group.
	keys *column.Batch
	// inputs is what the writer sees: the plan's inputs, and then the key.
	inputs batches
}

func newGrouper(x *execution) *grouper {
	grouping := x.plan.grouping
	return &grouper{
		x: x, projector: grouping.NewProjector(), aggregates: x.plan.writer.NewGroups(0),
		keys: column.NewBatch(grouping.Schema, grouping.Schema.All()),
	}
}

func (g *grouper) begin() {
	g.seen = node.NewKeySet(g.x.plan.grouping.Key, 0, table.DefaultSizing())
	g.keys.Reset()
	g.aggregates.Reset(0)
}

func (g *grouper) add(inputs batches) error {
	keys, err := g.projector.Compute(inputs.rows(), inputs...)
	if err == nil {
		keys, err = g.projector.Narrow(keys)
	}
	if err != nil {
		return onRow(err)
	}
	g.keys.AppendRows(keys, g.seen.Add(keys))
	g.aggregates.Grow(g.keys.Rows)
	g.inputs = append(append(g.inputs[:0], inputs...), keys)
	if err := g.aggregates.Add(g.seen.Numbers(), g.inputs...); err != nil {
		return onRow(err)
	}
	return checkSize("groups", g.size())
}

func (g *grouper) size() int {
	size := g.keys.Size()
	for _, accumulator := range g.aggregates.Accumulators {
		size += accumulator.TextBytes()
	}
	return size
}

func (g *grouper) finish() error {
	if len(g.keys.Columns) == 0 { // The total of no rows is still a row.
		g.keys.Rows = 1
		g.aggregates.Grow(1)
	}
	numbers := make([]int32, g.keys.Rows)
	for i := range numbers {
		numbers[i] = int32(i)
	}
	for some := range slices.Chunk(numbers, column.RowsPerBatch(g.keys.WidestRow()+g.aggregates.Widest()+g.x.arguments.Size())) {
		if err := g.write(some); err != nil {
			return err
		}
	}
	return nil
}

func (g *grouper) write(numbers []int32) (err error) {
	writer, inputs := g.x.plan.writer, g.inputsOf(numbers)
	computed := column.NewBatch(writer.Schema, nil)
	computed.Rows = len(numbers)
	for i, field := range writer.Fields {
		if field != nil {
			computed.Columns[i], err = g.x.projector.Field(i, len(numbers), inputs...)
		} else {
			computed.Columns[i], err = g.aggregates.Field(i, numbers, inputs...)
		}
		if err != nil {
			return onRow(err)
		}
	}
	return g.x.keep(computed)
}

// inputsOf returns what fields see outside aggregates: the parameters, and the columns that are in the key.
func (g *grouper) inputsOf(numbers []int32) batches {
	p, keys, arguments := g.x.plan, &column.Batch{}, &column.Batch{}
	keys.Gather(g.keys, numbers)
	arguments.Gather(g.x.arguments, make([]int32, len(numbers)))
	inputs := batches{arguments}
	for input := rowsInput; input < len(p.inputs); input++ {
		rows := column.NewBatch(p.inputs[input].Schema, nil)
		for _, position := range p.writer.Uses(input) {
			rows.Columns[position] = keys.Columns[p.grouping.Holding(input, position)]
		}
		inputs = append(inputs, rows)
	}
	return append(inputs, keys)
}
