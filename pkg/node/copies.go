package node

import "github.com/runnel-etl/runnel/pkg/table"

// Passage is one part of a table that is put together from others.
type Passage struct {
	// Batch names the part and, unless it is Kept, copies its rows.
	Batch Batch
	// Kept is set for rows that need no change. The new table lists their chunks.
	Kept *table.Part
}

// RunCopies runs a stage with a batch for each passage that is not kept, if any,
// and returns what one stage would have given had it copied them all.
func (p *Planner) RunCopies(stage *Stage, passages []Passage) (*Sealed, error) {
	stage.Rows = new(int64(0))
	for _, passage := range passages {
		if passage.Kept == nil {
			stage.Batches = append(stage.Batches, passage.Batch)
			*stage.Rows += passage.Batch.Inputs[0].Rows()
		}
	}
	var copies []*Result
	if len(stage.Batches) > 0 {
		copied, err := p.RunStage(stage)
		if err != nil {
			return nil, err
		}
		copies = copied.Results
	}
	all := &Sealed{Stage: &Stage{}, Results: make([]*Result, len(passages))}
	for i, passage := range passages {
		all.Stage.Batches = append(all.Stage.Batches, passage.Batch)
		if passage.Kept == nil {
			all.Results[i], copies = copies[0], copies[1:]
		} else {
			rows := passage.Kept.Chunks.Rows()
			all.Results[i] = &Result{Part: passage.Kept, Counts: Counts{Read: rows, Written: rows}}
		}
	}
	return all, nil
}
