package statistics

import (
	"context"
	"encoding/json"

	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/internal/figures"
	"github.com/runnel-etl/runnel/pkg/nodes/internal/ordered"
	"github.com/runnel-etl/runnel/pkg/table"
)

// nullCounts counts one field's nulls before and after filling.
type nullCounts struct {
	Before int64 `json:"before"`
	After  int64 `json:"after"`
}

func (n *fill) Plan(_ context.Context, planner *node.Planner) (*node.Output, error) {
	batches, sides := planner.RowWiseBatches(1), map[string]*table.Table{}
	if len(n.estimated) > 0 {
		found, err := n.planFinding(planner)
		if err != nil {
			return nil, err
		}
		sides[valuesSide] = found.Table(n.values, table.Layout{})
		if batches, err = n.batchesWith(planner, found); err != nil {
			return nil, err
		}
	}
	written, err := planner.RunStage(&node.Stage{Name: fillStage, Batches: batches, Rows: new(planner.Inputs[0].Rows())})
	if err != nil {
		return nil, err
	}
	if sides[filledSide], err = n.planReport(planner, written); err != nil {
		return nil, err
	}
	output, err := n.writer.Finish(planner, written)
	if err != nil {
		return nil, err
	}
	output.Sides = sides
	return output, nil
}

// planFinding runs the stage that finds the values. A batch's Detail has the sorted parts of each estimated field.
func (n *fill) planFinding(planner *node.Planner) (*node.Sealed, error) {
	batches, err := planner.KeyRanges(node.NewKeyed(planner.Inputs[0], n.partition, n.estimatedColumns()...))
	if err != nil {
		return nil, err
	}
	details := make([][]ordered.Parts, len(batches))
	for _, e := range n.estimated {
		parts := make([]ordered.Parts, len(batches))
		if e.method != byMean {
			if parts, err = ordered.Prepare(planner, n.sortedShape(e), batches); err != nil {
				return nil, err
			}
		}
		for i := range batches {
			details[i] = append(details[i], parts[i])
		}
	}
	for i := range batches {
		batches[i].Detail = node.Detail(details[i])
	}
	return planner.RunStage(&node.Stage{Name: findStage, Batches: batches, Rows: new(planner.Inputs[0].Rows()), Auxiliary: true})
}

// batchesWith returns batches whose second input has the values for the rows of their first.
func (n *fill) batchesWith(planner *node.Planner, found *node.Sealed) (batches []node.Batch, err error) {
	values := node.NewKeyed(found.Table(n.values, table.Layout{}), n.valuesKey, n.values.All()...)
	if len(n.partition) == 0 || values.Footprint() <= planner.Sizing.BroadcastBytes {
		return node.WithInputs(planner.RowWiseBatches(1), values.Table.Whole()), nil
	}
	bits := table.BitsFor(int64(len(found.Results)), 1)
	rows, err := planner.Spread(node.NewKeyed(planner.Inputs[0], n.partition, n.reads()...), bits)
	if err != nil {
		return nil, err
	}
	for i, keys := range rows.Ranges(bits) {
		for _, share := range keys.Split(2*planner.Sizing.BatchBytes, table.ValueBytes) {
			batches = append(batches, node.Batch{Label: node.RangeLabel(keys.Range), Inputs: []table.Slice{share, {Chunks: values.Table.Parts[i].Chunks}}})
		}
	}
	return batches, nil
}

// planReport returns the side table that counts what was filled.
func (n *fill) planReport(planner *node.Planner, written *node.Sealed) (*table.Table, error) {
	byBatch, err := node.Details[[]nullCounts](written)
	if err != nil {
		return nil, err
	}
	totals := make([]nullCounts, len(n.filled))
	for _, counts := range byBatch {
		for i, count := range counts {
			totals[i] = nullCounts{totals[i].Before + count.Before, totals[i].After + count.After}
		}
	}
	reported, err := planner.RunStage(&node.Stage{Name: reportStage, Batches: []node.Batch{{Label: "all columns", Detail: node.Detail(totals)}}, Auxiliary: true})
	if err != nil {
		return nil, err
	}
	return reported.Table(filledSchema, table.Layout{}), nil
}

func (n *fill) Execute(ctx context.Context, attempt *node.Attempt) error {
	switch attempt.Stage.Name {
	case findStage:
		return n.find(ctx, attempt)
	case fillStage:
		return n.fill(ctx, attempt)
	case reportStage:
		return n.report(ctx, attempt)
	default:
		return ordered.Execute(ctx, attempt)
	}
}

func (n *fill) report(ctx context.Context, attempt *node.Attempt) error {
	var totals []nullCounts
	if err := json.Unmarshal(attempt.Batch.Detail, &totals); err != nil {
		return err
	}
	rows := figures.NewBatch(filledSchema)
	for i, total := range totals {
		figures.AppendRow(rows, n.input[n.filled[i]].Name, total.Before-total.After, total.After)
	}
	return figures.WriteRows(ctx, attempt, filledSchema, rows)
}
