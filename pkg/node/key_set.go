package node

import (
	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/table"
)

// KeySet numbers the keys that it is shown from 0, in order of first appearance.
// Nulls are equal, and so are all rows under a key with no components.
type KeySet struct {
	key     column.Key
	encoder *column.KeyEncoder
	table   column.KeyTable
	count   int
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
		s.numbers = s.table.AddUnhashed(s.encoder.Encode(batch), s.numbers)
	}
	s.fresh = column.Resize(s.fresh, len(s.numbers))
	fresh, next, found := s.fresh, int32(s.count), int32(0)
	for row, number := range s.numbers {
		// No number is past the next new one. A branch on that would often be mispredicted.
		fresh[found] = int32(row)
		found += 1 + (number-next-found)>>31
	}
	s.count += int(found)
	return fresh[:found]
}

// Numbers returns the number of each row's key in the batch last added, lent until the next Add.
func (s *KeySet) Numbers() []int32 { return s.numbers }
