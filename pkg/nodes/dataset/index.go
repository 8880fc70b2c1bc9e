package dataset

import (
	"context"
	"encoding/json"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/dataset"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/internal/ordered"
	"github.com/runnel-etl/runnel/pkg/table"
)

// indexStage writes each index of each part: it sorts rows that fit in memory, and merges the sorted shares of others.
const indexStage = "index"

// ordering is the detail of a batch in indexStage, or of a stage that sorts for one.
type ordering struct {
	Schema column.Schema `json:"schema"`
	Key    column.Key    `json:"key"`
	// Merges is set if the batch's inputs are sorted.
	Merges bool `json:"merges,omitempty"`
}

// buildIndexes gives the part of each change a sorted copy for every index of the shape.
func buildIndexes(planner *node.Planner, shape dataset.Shape, changes []dataset.Change) error {
	stage := &node.Stage{Name: indexStage, Rows: new(int64(0)), Auxiliary: true}
	var owners []*dataset.Part
	for i := range changes {
		part := &changes[i].Part
		for _, index := range shape.Indexes {
			if len(part.Chunks) == 0 {
				break
			}
			batch, err := prepareIndex(planner, part.Chunks, ordering{Schema: shape.Schema, Key: index.Key})
			if err != nil {
				return err
			}
			batch.Label, part.Sorted = index.Name, map[string]table.Chunks{}
			stage.Batches, owners = append(stage.Batches, batch), append(owners, part)
			*stage.Rows += part.Chunks.Rows()
		}
	}
	if len(stage.Batches) == 0 {
		return nil
	}
	sealed, err := planner.RunStage(stage)
	if err != nil {
		return err
	}
	for i, result := range sealed.Results {
		owners[i].Sorted[stage.Batches[i].Label] = result.Part.Chunks
	}
	return nil
}

func prepareIndex(planner *node.Planner, rows table.Chunks, order ordering) (node.Batch, error) {
	inputs := []table.Slice{{Chunks: rows}}
	if node.SortCost(rows.Rows(), rows.Bytes()) > planner.Sizing.BatchBytes {
		// The sort sizes its batches by the main input.
		defer func(usual []*table.Table) { planner.Inputs = usual }(planner.Inputs)
		planner.Inputs = []*table.Table{{Parts: []table.Part{{Chunks: rows}}}}
		sorted, err := planner.SortRanges(inputs, node.Detail(order))
		if err != nil {
			return node.Batch{}, err
		}
		inputs, order.Merges = sorted[0], true
	}
	return node.Batch{Inputs: inputs, Detail: node.Detail(order)}, nil
}

func executeIndex(ctx context.Context, attempt *node.Attempt) error {
	detail := attempt.Stage.Detail
	if attempt.Stage.Name == indexStage {
		detail = attempt.Batch.Detail
	}
	var order ordering
	if err := json.Unmarshal(detail, &order); err != nil {
		return err
	}
	storage, shape := dataset.IndexShape(attempt.Storage, order.Schema, order.Key)
	if attempt.Stage.Name == indexStage {
		attempt.Storage = storage
	}
	return attempt.WritePart(ctx, shape, func(write func(*column.Batch) error) error {
		return ordered.Read(ctx, attempt, shape, order.Merges || attempt.Stage.Name == node.MergeStage, write)
	})
}
