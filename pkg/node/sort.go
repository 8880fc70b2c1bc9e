package node

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/table"
)

// Few rows are sorted by the batch that uses them. Many are sorted in parts,
// which that batch merges, and which are merged beforehand too if they are many.
// The node executes these stages, writing what SortRows and Attempt.Merge give.
const (
	SortStage  = "sort"
	MergeStage = "merge"
)

// SortCost is the table.Cost of sorting rows in memory.
func SortCost(rows, bytes int64) int64 {
	const sortedRowBytes = 40
	return bytes + sortedRowBytes*rows
}

// SortInStages sorts each of some slices of the main input on its own, and
// returns for each few enough sorted slices to merge at once. The noun names
// such a slice for people, and rows, if known, is what they hold together.
func (p *Planner) SortInStages(noun string, unsorted []table.Slice, rows *int64) ([][]table.Slice, Counts, error) {
	return p.sortInStages(noun, &Stage{Name: SortStage, Rows: rows}, unsorted)
}

// Overfull returns those batches from KeyRanges that are too large to hold or sort
// in memory, which takes a crowded key, and the slice that each of them reads.
func (p *Planner) Overfull(batches []Batch) (overfull []*Batch, inputs []table.Slice) {
	for i, batch := range batches {
		if len(batch.Inputs[0].Split(2*p.Sizing.BatchBytes, SortCost)) > 1 {
			overfull, inputs = append(overfull, &batches[i]), append(inputs, batch.Inputs[0])
		}
	}
	return overfull, inputs
}

// SortRanges is SortInStages for what Overfull gave. Its stages are auxiliary, and have that Detail.
func (p *Planner) SortRanges(unsorted []table.Slice, detail json.RawMessage) ([][]table.Slice, error) {
	sorted, _, err := p.sortInStages("range", &Stage{Name: SortStage, Detail: detail, Auxiliary: true}, unsorted)
	return sorted, err
}

func (p *Planner) sortInStages(noun string, first *Stage, unsorted []table.Slice) ([][]table.Slice, Counts, error) {
	chunks := p.Inputs[0].Chunks()
	size := p.Sizing.BatchSize(SortCost(chunks.Rows(), chunks.Bytes()))
	sorted, counts, err := p.runSortStage(noun, first, slices.Collect(slices.Chunk(unsorted, 1)),
		func(whole []table.Slice) [][]table.Slice {
			return slices.Collect(slices.Chunk(whole[0].Split(size, SortCost), 1))
		})
	width := p.Sizing.MergeWidth
	for err == nil && slices.ContainsFunc(sorted, func(parts []table.Slice) bool { return len(parts) > width }) {
		var merged Counts
		sorted, merged, err = p.runSortStage(noun, &Stage{Name: MergeStage, Detail: first.Detail, Auxiliary: true}, sorted,
			func(parts []table.Slice) [][]table.Slice {
				// The narrowest merges that suffice give the most batches to run side by side.
				return slices.Collect(slices.Chunk(parts, min((len(parts)+width-1)/width, width)))
			})
		counts = counts.Then(merged)
	}
	return sorted, counts, err
}

// runSortStage runs a batch for each group of each owner's slices, and returns what they wrote, by owner.
func (p *Planner) runSortStage(noun string, stage *Stage, inputs [][]table.Slice, group func([]table.Slice) [][]table.Slice) ([][]table.Slice, Counts, error) {
	var owners []int
	for owner, own := range inputs {
		for i, together := range group(own) {
			stage.Batches = append(stage.Batches, Batch{Label: fmt.Sprintf("%s %d, part %d", noun, owner+1, i+1), Inputs: together})
			owners = append(owners, owner)
		}
	}
	sealed, err := p.RunStage(stage)
	if err != nil {
		return nil, Counts{}, err
	}
	outputs := make([][]table.Slice, len(inputs))
	for i, owner := range owners {
		outputs[owner] = append(outputs[owner], table.Slice{Chunks: sealed.Results[i].Part.Chunks})
	}
	return outputs, sealed.Counts(), nil
}

// SortRows visits that many of the held rows, the first in the key's order. Equal keys keep their order.
func SortRows(held *column.Batch, key column.Key, count int, visit func(*column.Batch) error) error {
	var sorted column.Batch
	for rows := range slices.Chunk(new(column.Sorter).Sort(key.NewEncoder().Encode(held))[:count], column.BatchRows) {
		sorted.Gather(held, rows)
		if err := visit(&sorted); err != nil {
			return err
		}
	}
	return nil
}

// Merge is Read for a batch whose inputs all have a sorted shape. It visits their rows in one order.
func (a *Attempt) Merge(ctx context.Context, shape table.Shape, visit func(*column.Batch) error) error {
	merger := a.Storage.NewMerger(ctx, shape.Schema, shape.Columns, shape.Layout.SortedBy, a.Batch.Inputs)
	defer merger.Close()
	return table.Each(merger, func(batch *column.Batch) error {
		a.CountRead(batch.Rows)
		return visit(batch)
	})
}
