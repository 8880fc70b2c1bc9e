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

// KeySet numbers the keys that it is shown from 0, in order of first appearance.
// Nulls are equal, and so are all rows under a key with no components.
type KeySet struct {
	key     column.Key
	encoder *column.KeyEncoder
	table   column.KeyTable
	count   int
	hashes  []uint64
	numbers []int32
	fresh   []int32
}

// NewKeySet returns an empty set, with room for the keys of about that many rows.
func NewKeySet(key column.Key, rows int64, sizing table.Sizing) *KeySet {
	set := &KeySet{key: key, encoder: key.NewEncoder()}
	// A range with more rows than this has a crowded key, not more keys.
	set.table.Reset(int(min(rows, sizing.BatchBytes/keyedRowBytes)))
	return set
}

// Len returns the number of keys.
func (s *KeySet) Len() int { return s.count }

// Add returns the rows whose key is new, lent until the next call.
func (s *KeySet) Add(batch *column.Batch) []int32 {
	if len(s.key) == 0 {
		s.numbers = column.Resize(s.numbers, batch.Rows)
		clear(s.numbers)
	} else {
		keys := s.encoder.Encode(batch)
		s.hashes = column.HashKeys(keys, s.hashes)
		s.numbers = s.table.Add(keys, s.hashes, s.numbers)
	}
	s.fresh = s.fresh[:0]
	for row, number := range s.numbers {
		if int(number) == s.count {
			s.fresh = append(s.fresh, int32(row))
			s.count++
		}
	}
	return s.fresh
}

// Numbers returns the number of each row's key in the batch last added, lent until the next Add.
func (s *KeySet) Numbers() []int32 { return s.numbers }
