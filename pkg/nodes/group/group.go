// Package group holds the node kind that aggregates the rows of each key.
//
// The first stage turns each batch into partial results, laid out by key, and
// the second merges them, a range of keys at a time and in batch order. An
// aggregate that has no partial form, such as a median, has the first stage pass
// on the rows themselves, and the second hold or sort the values of its range.
//
// Nulls form a group. A small table's groups come in order of first appearance.
package group

import (
	"context"
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/internal/figures"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/pkg/table"
)

// Kind is the node kind that groups rows.
var Kind = node.Define("group_by", "Writes a row for each key, with aggregates over its rows.", build)

const (
	gatherStage = "group"
	mergeStage  = "merge groups"
)

// rowsInput is the position of r among the inputs of the table's fields. p follows it.
const rowsInput = 0

type settings struct {
	Keys *script.Value `key:"group_by" holds:"column" required:"true" doc:"The key: a list of fields, in which {NAME: EXPRESSION} computes one. An empty list gives one row."`
}

type groupBy struct {
	// keys computes the key's fields, which the table's fields see as p.
	keys   *node.Grouping
	key    column.Key
	writer *node.TableWriter
	// between is what the first stage writes: the keys, and then either each
	// aggregate's partial result or, if one has none, the columns that they read.
	between   column.Schema
	mergeable bool
	// aggregated lists the input columns that aggregates read, and partialWidths the columns of each partial result.
	aggregated, partialWidths []int
}

func build(builder *node.Builder, settings *node.ProcessorSettings[settings]) node.Node {
	input := builder.Input(0, "r")
	n := &groupBy{keys: builder.Grouping(settings.Processor.Keys, rowsInput, input)}
	n.key = n.keys.Key
	keys := expression.Input{Alias: "p", Schema: n.keys.Schema}
	if builder.Failed() || input.Schema == nil {
		keys.Schema = nil
	}
	settings.Writer.Imply(node.PassThrough(keys), []node.ImpliedField{})
	n.writer = builder.GroupWriter(&settings.Writer, input, keys)
	if builder.Failed() || !figures.Known(input.Schema) {
		return n
	}
	n.keys.RefuseUngrouped(builder, n.writer, settings.Writer.Fields, rowsInput)
	n.setBetween()
	return n
}

func (n *groupBy) setBetween() {
	n.between, n.aggregated = slices.Clone(n.keys.Schema), n.writer.AggregateUses(rowsInput)
	aggregates := n.writer.Aggregates()
	if n.mergeable = !slices.ContainsFunc(aggregates, func(a *expression.Aggregate) bool { return !a.Mergeable() }); n.mergeable {
		for _, aggregate := range aggregates {
			partial := aggregate.PartialSchema()
			n.between, n.partialWidths = append(n.between, partial...), append(n.partialWidths, len(partial))
		}
		return
	}
	for _, position := range n.aggregated {
		n.between = append(n.between, n.keys.Inputs[0].Schema[position])
	}
}

func (n *groupBy) Plan(_ context.Context, planner *node.Planner) (*node.Output, error) {
	gathered, err := planner.RunStage(&node.Stage{
		Name: gatherStage, Batches: planner.JoinSmall(planner.RowWiseBatches(1)), Rows: new(planner.Inputs[0].Rows()),
		RangeBits: planner.RangeBits(planner.RowBytes(n.keys.Uses(0)) + 8*int64(len(n.between)-len(n.key))),
	})
	if err != nil {
		return nil, err
	}
	between := gathered.Table(n.between, table.Layout{HashedBy: n.key})
	batches, err := planner.KeyRanges(node.NewKeyed(between, n.key, n.between.All()...))
	if err != nil {
		return nil, err
	}
	if err := n.sortCrowded(planner, batches); err != nil {
		return nil, err
	}
	merged, err := planner.RunStage(&node.Stage{Name: mergeStage, Batches: batches, Rows: new(between.Rows()), Auxiliary: true})
	if err != nil {
		return nil, err
	}
	output, err := n.writer.Finish(planner, merged)
	if err != nil {
		return nil, err
	}
	output.Counts = gathered.Counts().Then(output.Counts)
	return output, nil
}

func (n *groupBy) Execute(ctx context.Context, attempt *node.Attempt) error {
	switch attempt.Stage.Name {
	case gatherStage:
		return n.gather(ctx, attempt)
	case mergeStage:
		return n.merge(ctx, attempt)
	default:
		return n.sortValues(ctx, attempt)
	}
}

// partialsOf returns, for each aggregate, the columns of a batch of between that hold its partial result.
func (n *groupBy) partialsOf(between *column.Batch) (partials [][]*column.Vector) {
	rest := between.Columns[len(n.key):]
	for _, width := range n.partialWidths {
		partials, rest = append(partials, rest[:width]), rest[width:]
	}
	return partials
}
