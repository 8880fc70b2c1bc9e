package statistics

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/internal/figures"
	"github.com/runnel-etl/runnel/pkg/nodes/internal/ordered"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/pkg/table"
	"github.com/shopspring/decimal"
)

// Summary is the node kind that describes each column. The figures are the
// aggregates of the same names, and the quantiles come from sorting a column.
var Summary = node.Define("summary", "Writes a row for each column, with its count, nulls, mean, deviation, extremes and quantiles.", buildSummary)

const (
	totalStage    = "total"
	quantileStage = "find quantiles"
	describeStage = "describe"
	// exactSide has every figure in the type that suits its own column.
	exactSide = "exact"
)

type summarySettings struct {
	Summary struct {
		Columns   []script.Text   `key:"columns" holds:"column" single:"true" short:"true" doc:"The fields to describe; by default all of them."`
		Quantiles []*script.Value `key:"quantiles" single:"true" doc:"Shares from 0 to 1; by default 0.25, 0.5 and 0.75, which give the fields p25, p50 and p75."`
	} `key:"summary" required:"true"`
}

type summary struct {
	input     column.Schema
	described []described
	quantiles []decimal.Decimal
	totals    figures.Totals
	// exact is the side table's schema, and common that of a row for each column.
	exact, common column.Schema
	writer        *node.TableWriter
}

// described is one column, and where its figures are.
type described struct {
	position int
	// total is the place of its first aggregate, which is its count, among the totals.
	total int
	// aggregates names the others.
	aggregates []string
	// middle is the type of its mean and quantiles. It is invalid unless the column holds numbers.
	middle column.Type
}

var (
	numberAggregates = []string{"mean", "stddev", "min", "max"}
	otherAggregates  = []string{"min", "max"}
	aggregateSources = map[string]string{"mean": "avg(r.x)", "stddev": "stddev(r.x)", "min": "min(r.x)", "max": "max(r.x)"}
)

func buildSummary(builder *node.Builder, settings *node.ProcessorSettings[summarySettings]) node.Node {
	given := &settings.Processor.Summary
	n := &summary{input: builder.Input(0, "r").Schema, quantiles: quantilesOf(builder, given.Quantiles)}
	positions := listedColumns(builder, given.Columns, n.input, figures.Column)
	if builder.Failed() || !figures.Known(n.input) {
		return nil
	}
	if len(positions) == 0 {
		positions = n.input.All()
	}
	for _, position := range positions {
		n.addColumn(position)
	}
	n.setCommon()
	builder.DeclareSide(exactSide, n.exact)
	n.writer = builder.TableWriter(&settings.Writer, expression.Input{Alias: "p", Schema: n.common})
	return n
}

func (n *summary) addColumn(position int) {
	d := described{position: position, total: len(n.totals), aggregates: otherAggregates}
	addFigure := func(name string, t column.Type) {
		n.exact = append(n.exact, column.Field{Name: n.input[position].Name + "_" + name, Type: t})
	}
	n.totals = append(n.totals, figures.Aggregate("count(r.x)", n.input, position))
	addFigure("count", column.Int)
	addFigure("nulls", column.Int)
	if n.input[position].Type.Numeric() {
		d.aggregates, d.middle = numberAggregates, figures.Aggregate(aggregateSources["mean"], n.input, position).Type()
	}
	for _, name := range d.aggregates {
		aggregate := figures.Aggregate(aggregateSources[name], n.input, position)
		n.totals = append(n.totals, aggregate)
		addFigure(name, aggregate.Type())
	}
	for _, share := range n.quantilesFor(d) {
		addFigure(quantileName(share), d.middle)
	}
	n.described = append(n.described, d)
}

func (n *summary) quantilesFor(d described) []decimal.Decimal {
	if !d.middle.Valid() {
		return nil
	}
	return n.quantiles
}

// setCommon gives the figures the type of the numbers if that is one type of decimal, and otherwise float.
func (n *summary) setCommon() {
	var types []column.Type
	for _, d := range n.described {
		if d.middle.Valid() {
			types = append(types, d.middle.OrNull(), n.input[d.position].Type.OrNull())
		}
	}
	figure := column.Float.OrNull()
	if types = slices.Compact(types); len(types) == 1 {
		figure = types[0]
	}
	n.common = column.Schema{
		{Name: "column", Type: column.String}, {Name: "count", Type: column.Int}, {Name: "nulls", Type: column.Int},
		{Name: "mean", Type: figure}, {Name: "stddev", Type: column.Float.OrNull()}, {Name: "min", Type: figure}, {Name: "max", Type: figure},
	}
	for _, share := range n.quantiles {
		n.common = append(n.common, column.Field{Name: quantileName(share), Type: figure})
	}
}

// findings is what the last batch needs beside the totals.
type findings struct {
	Rows int64 `json:"rows"`
	// Quantiles has, by position in the input, what findQuantiles gave.
	Quantiles map[int][]int64 `json:"quantiles"`
}

func (n *summary) Plan(_ context.Context, planner *node.Planner) (*node.Output, error) {
	found := findings{Rows: planner.Inputs[0].Rows()}
	totalled, err := planner.RunStage(&node.Stage{Name: totalStage, Batches: planner.RowWiseBatches(1), Rows: &found.Rows})
	if err != nil {
		return nil, err
	}
	partials := figures.Written(totalled)
	if found.Quantiles, err = n.planQuantiles(planner, partials); err != nil {
		return nil, err
	}
	batch := node.Batch{Label: "all columns", Inputs: []table.Slice{partials}, Detail: node.Detail(found)}
	written, err := planner.RunStage(&node.Stage{Name: describeStage, Batches: []node.Batch{batch}, Auxiliary: true})
	if err != nil {
		return nil, err
	}
	output, err := figures.Finish(planner, n.writer, totalled, written)
	if err != nil {
		return nil, err
	}
	output.Sides = map[string]*table.Table{exactSide: written.SideTable(n.exact)}
	err = json.Unmarshal(written.Results[0].Detail, &output.Notes)
	return output, err
}

func (n *summary) Execute(ctx context.Context, attempt *node.Attempt) error {
	switch attempt.Stage.Name {
	case totalStage:
		return n.total(ctx, attempt)
	case quantileStage:
		return n.findQuantiles(ctx, attempt)
	case describeStage:
		return n.describe(ctx, attempt)
	default:
		return ordered.Execute(ctx, attempt)
	}
}

func (n *summary) total(ctx context.Context, attempt *node.Attempt) error {
	var columns []int
	for _, d := range n.described {
		columns = append(columns, d.position)
	}
	tally := n.totals.NewTally()
	if err := attempt.Read(ctx, n.input, node.Union(columns), tally.Add); err != nil {
		return err
	}
	return tally.Write(ctx, attempt)
}

func (n *summary) describe(ctx context.Context, attempt *node.Attempt) error {
	var found findings
	if err := json.Unmarshal(attempt.Batch.Detail, &found); err != nil {
		return err
	}
	tally, err := n.totals.Merge(ctx, attempt, attempt.Batch.Inputs[0])
	if err != nil {
		return err
	}
	exact, common := &column.Batch{Rows: 1}, figures.NewBatch(n.common)
	var notes []string
	for _, d := range n.described {
		name := n.input[d.position].Name
		own, err := n.figuresOf(d, tally, found)
		if err != nil {
			return fmt.Errorf("field %q: %w", name, err)
		}
		exact.Columns = append(exact.Columns, own...)
		if !n.addCommonRow(common, d, own) {
			notes = append(notes, fmt.Sprintf("some figures of %q have more digits than a float holds; the side table %s has them all", name, exactSide))
		}
	}
	attempt.Result.Detail = node.Detail(notes)
	if err := figures.WriteSide(ctx, attempt, n.exact, exact); err != nil {
		return err
	}
	return figures.WriteResult(ctx, attempt, n.writer, common)
}

// figuresOf returns a column's share of the exact row.
func (n *summary) figuresOf(d described, tally *figures.Tally, found findings) ([]*column.Vector, error) {
	var own []*column.Vector
	for i := range 1 + len(d.aggregates) {
		figure, err := tally.Result(d.total + i)
		if err != nil {
			return nil, err
		}
		own = append(own, figure)
	}
	count := own[0].Ints[0]
	own = slices.Insert(own, 1, column.Of(column.Int, found.Rows-count))
	for i := range n.quantilesFor(d) {
		if count == 0 {
			own = append(own, column.Of(d.middle, nil))
		} else {
			own = append(own, &column.Vector{Type: d.middle, Ints: []int64{found.Quantiles[d.position][i]}})
		}
	}
	return own, nil
}

// addCommonRow adds a column's figures as a row, and reports whether they all kept their digits.
func (n *summary) addCommonRow(common *column.Batch, d described, own []*column.Vector) (whole bool) {
	const counts = 2
	values := make([]any, len(n.common))
	if values[0], whole = n.input[d.position].Name, true; !d.middle.Valid() {
		own = own[:counts]
	}
	for i, figure := range own {
		values[1+i] = figure.Value(0)
		if values[1+i] != nil && figure.Type.Kind != n.common[1+i].Type.Kind {
			exact := decimal.New(figure.Ints[0], -int32(figure.Type.Scale))
			values[1+i] = exact.InexactFloat64()
			whole = whole && decimal.NewFromFloat(exact.InexactFloat64()).Equal(exact)
		}
	}
	figures.AppendRow(common, values...)
	return whole
}
