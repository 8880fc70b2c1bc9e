package lookup

import (
	"context"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/table"
)

const (
	// broadcastStage gives each batch a part of the left side and all of the right.
	broadcastStage = "look up"
	// hashedStage gives each batch the same range of keys from both sides.
	hashedStage = "join by key"
)

func (n *lookup) Plan(_ context.Context, planner *node.Planner) (*node.Output, error) {
	var sides [2]node.Keyed
	for input, s := range n.sides {
		sides[input] = node.NewKeyed(planner.Inputs[input], s.key, s.columns...)
	}
	stage := &node.Stage{Rows: new(planner.Inputs[left].Rows())}
	var err error
	if worthBroadcasting(sides, planner.Sizing) {
		stage.Name, stage.Batches = broadcastStage, n.broadcastBatches(planner, sides)
	} else {
		stage.Name = hashedStage
		stage.Batches, err = n.hashedBatches(planner, sides)
	}
	if err != nil {
		return nil, err
	}
	written, err := planner.Run(func() (*node.Stage, error) { return stage, nil })
	if err != nil {
		return nil, err
	}
	return n.writer.Finish(planner, written)
}

// worthBroadcasting reports whether the right side fits in memory, and its list of chunks in every batch.
func worthBroadcasting(sides [2]node.Keyed, sizing table.Sizing) bool {
	const mostChunks = 4096
	return sides[right].Footprint() <= sizing.BroadcastBytes && len(sides[right].Table.Chunks()) <= mostChunks
}

func (n *lookup) broadcastBatches(planner *node.Planner, sides [2]node.Keyed) []node.Batch {
	batches := planner.RowWiseBatches(1)
	if n.grouped {
		batches = node.PartBatches(sides[left].Table, planner.Sizing.BatchBytes, sides[left].Cost())
	}
	whole := table.Slice{Chunks: sides[right].Table.Chunks()}
	for i := range batches {
		batches[i].Inputs = append(batches[i].Inputs, whole)
	}
	return batches
}

func (n *lookup) hashedBatches(planner *node.Planner, sides [2]node.Keyed) (batches []node.Batch, err error) {
	sizing := planner.Sizing
	held, streamed := sides[left].Footprint(), sides[right].Table.ColumnBytes(sides[right].Columns)
	bits := max(table.BitsFor(held, sizing.BatchBytes), table.BitsFor(streamed, n.streamedBatches()*sizing.BatchBytes))
	if sides[right], err = planner.Spread(sides[right], bits); err != nil {
		return nil, err
	}
	// More ranges use more cores and fit the cache, if the right side has them for free.
	bits = max(bits, min(table.BitsFor(held+streamed, sizing.BatchSize(held+streamed)), sides[right].Depth()))
	if sides[left], err = planner.Spread(sides[left], bits); err != nil {
		return nil, err
	}
	rights := sides[right].Ranges(bits)
	for i, keys := range sides[left].Ranges(bits) {
		if len(keys.Chunks) == 0 {
			continue
		}
		// Only a crowded key overfills a range by this much.
		for _, share := range keys.Split(sizing.BatchBytes+sizing.BatchBytes/4, sides[left].Cost()) {
			batches = append(batches, node.Batch{Label: node.RangeLabel(keys.Range), Inputs: []table.Slice{share, rights[i]}})
		}
	}
	return batches, nil
}

// streamedBatches returns how many batches' worth of the right side one batch
// may stream. That needs no memory, unless an aggregate keeps the text.
func (n *lookup) streamedBatches() int64 {
	for _, aggregate := range n.writer.Aggregates {
		if aggregate != nil && aggregate.Type().Kind == column.KindString {
			return 1
		}
	}
	return 4
}
