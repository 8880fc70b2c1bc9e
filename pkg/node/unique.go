package node

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/table"
)

const uniqueStage = "check unique"

// CheckUnique runs the stages that fail if two rows of a table share the index's key.
func (p *Planner) CheckUnique(output *table.Table, index Index) error {
	keyed := NewKeyed(output, index.Key)
	batches, err := p.KeyRanges(keyed)
	if err != nil {
		return err
	}
	_, err = p.Run(func() (*Stage, error) {
		return &Stage{
			Name: uniqueStage, Batches: batches, Auxiliary: true, Rows: new(output.Rows()),
			Detail: Detail(keyedDetail{Schema: output.Schema, Key: keyed.Key, Columns: keyed.Columns, Index: index.Name}),
		}, nil
	})
	return err
}

func executeUniqueCheck(ctx context.Context, attempt *Attempt) error {
	var detail keyedDetail
	if err := json.Unmarshal(attempt.Stage.Detail, &detail); err != nil {
		return err
	}
	seen := NewKeySet(detail.Key, attempt.Batch.Inputs[0].Rows(), attempt.Storage.Sizing)
	return attempt.Read(ctx, detail.Schema, detail.Columns, func(batch *column.Batch) error {
		fresh := seen.Add(batch)
		attempt.Result.Counts.Written += int64(len(fresh))
		if len(fresh) == batch.Rows {
			return nil
		}
		repeat := 0
		for repeat < len(fresh) && int(fresh[repeat]) == repeat {
			repeat++
		}
		return fmt.Errorf("index %q is unique, but more than one row has %s",
			detail.Index, detail.Key.Describe(detail.Schema, batch, repeat))
	})
}
