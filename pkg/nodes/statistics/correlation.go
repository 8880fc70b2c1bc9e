package statistics

import (
	"context"
	"fmt"
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/internal/figures"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/pkg/table"
)

// Correlation is the node kind that works out Pearson's coefficient of each pair
// of columns, over the rows in which both have a value.
var Correlation = node.Define("correlation", "Writes a row for each pair of columns, with their Pearson correlation.", buildCorrelation)

const (
	multiplyStage  = "multiply"
	correlateStage = "correlate"
	// mostCorrelated bounds the pairs, all of which each batch holds.
	mostCorrelated = 500
)

var correlationSchema = column.Schema{
	{Name: "x", Type: column.String}, {Name: "y", Type: column.String},
	{Name: "count", Type: column.Int}, {Name: "correlation", Type: column.Float.OrNull()},
}

type correlationSettings struct {
	Correlation struct {
		Span    script.Span
		Columns []script.Text `key:"columns" holds:"column" single:"true" short:"true" doc:"The fields to pair; by default all that hold numbers."`
	} `key:"correlation" required:"true"`
}

type correlation struct {
	input   column.Schema
	columns []int
	// pairs has places in columns.
	pairs  [][2]int
	writer *node.TableWriter
}

func buildCorrelation(builder *node.Builder, settings *node.ProcessorSettings[correlationSettings]) node.Node {
	given := &settings.Processor.Correlation
	n := &correlation{input: builder.Input(0, "r").Schema}
	if n.columns = listedColumns(builder, given.Columns, n.input, numberOrBoolColumn); len(given.Columns) == 0 {
		n.columns = slices.DeleteFunc(n.input.All(), func(position int) bool { return !n.input[position].Type.Numeric() })
	}
	n.writer = builder.TableWriter(&settings.Writer, expression.Input{Alias: "p", Schema: correlationSchema})
	if count := len(n.columns); (count < 2 || count > mostCorrelated) && figures.Known(n.input) && !builder.Failed() {
		builder.Errorf(given.Span, "a correlation takes 2 to %d fields of numbers, and here has %d", mostCorrelated, count)
		return nil
	}
	for x := range n.columns {
		for y := x + 1; y < len(n.columns); y++ {
			n.pairs = append(n.pairs, [2]int{x, y})
		}
	}
	return n
}

func numberOrBoolColumn(builder *node.Builder, name script.Text, schema column.Schema) int {
	if position := schema.Index(name.Value); position >= 0 && schema[position].Type.Kind == column.KindBool {
		return position
	}
	return figures.NumberColumn(builder, name, schema)
}

func (n *correlation) Plan(_ context.Context, planner *node.Planner) (*node.Output, error) {
	const columnsPerExpression = 16
	batches := planner.RowWiseBatches(int64(1 + len(n.columns)/columnsPerExpression))
	multiplied, err := planner.RunStage(&node.Stage{Name: multiplyStage, Batches: batches, Rows: new(planner.Inputs[0].Rows())})
	if err != nil {
		return nil, err
	}
	batch := node.Batch{Label: "all pairs", Inputs: []table.Slice{figures.Written(multiplied)}}
	written, err := planner.RunStage(&node.Stage{Name: correlateStage, Batches: []node.Batch{batch}, Auxiliary: true})
	if err != nil {
		return nil, err
	}
	return figures.Finish(planner, n.writer, multiplied, written)
}

func (n *correlation) Execute(ctx context.Context, attempt *node.Attempt) error {
	if attempt.Stage.Name == multiplyStage {
		return n.multiply(ctx, attempt)
	}
	return n.correlate(ctx, attempt)
}

// multiply writes a row of moments for each pair.
func (n *correlation) multiply(ctx context.Context, attempt *node.Attempt) error {
	totals, blocks := make([]moments, len(n.pairs)), make([]block, len(n.columns))
	var sharedX, sharedY block
	var shared []int32
	err := attempt.Read(ctx, n.input, node.Union(n.columns), func(rows *column.Batch) error {
		for i, position := range n.columns {
			if err := figures.CheckFinite(n.input[position].Name, rows.Columns[position]); err != nil {
				return err
			}
			blocks[i].load(rows.Columns[position])
		}
		for i, pair := range n.pairs {
			x, y := &blocks[pair[0]], &blocks[pair[1]]
			if x.hasNulls || y.hasNulls {
				shared = figures.Complete(rows, []int{n.columns[pair[0]], n.columns[pair[1]]}, shared)
				x, y = sharedX.pick(x, shared), sharedY.pick(y, shared)
			}
			totals[i].absorb(momentsOf(x, y))
		}
		return nil
	})
	if err != nil {
		return err
	}
	partials := figures.NewBatch(momentsSchema)
	for i := range totals {
		totals[i].appendTo(partials)
	}
	return figures.WriteRows(ctx, attempt, momentsSchema, partials)
}

func (n *correlation) correlate(ctx context.Context, attempt *node.Attempt) error {
	totals, next := make([]moments, len(n.pairs)), 0
	err := attempt.Read(ctx, momentsSchema, momentsSchema.All(), func(partials *column.Batch) error {
		for row := range partials.Rows {
			totals[next].absorb(momentsAt(partials, row))
			next = (next + 1) % len(totals)
		}
		return nil
	})
	if err != nil {
		return err
	}
	rows := figures.NewBatch(correlationSchema)
	for i, pair := range n.pairs {
		x, y := n.input[n.columns[pair[0]]].Name, n.input[n.columns[pair[1]]].Name
		if !figures.Finite(totals[i].x.Squares) || !figures.Finite(totals[i].y.Squares) {
			return fmt.Errorf("the values of %q or %q are too large for their squares to fit a float", x, y)
		}
		figures.AppendRow(rows, x, y, int64(totals[i].x.Count), totals[i].pearson())
	}
	return figures.WriteResult(ctx, attempt, n.writer, rows)
}
