package parquet

import (
	"bytes"
	"math/bits"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/runnel-etl/runnel/pkg/column"
)

// A dictionary pays if values occur minRepeats times on average, and readers can keep it in their cache.
const (
	minRepeats         = 4
	maxDictionaryBytes = 1 << 20
)

// slotTables holds open-addressed hash tables. A slot is an index into the dictionary, plus one.
var slotTables = sync.Pool{New: func() any { return new([]int32) }}

// buildDictionary puts the distinct values in dictionary and returns each
// value's index there, reusing indexes. It returns none if that would not pay.
func buildDictionary(values, dictionary *column.Vector, indexes []int32) []int32 {
	most := values.Len() / minRepeats
	if most == 0 || values.Type.Kind == column.KindBool {
		return indexes[:0]
	}
	slots := slotTables.Get().(*[]int32)
	defer slotTables.Put(slots)
	*slots = column.Resize(*slots, 1<<bits.Len(uint(4*most-1)))
	clear(*slots)
	dictionary.Reset(values.Type)
	indexes = column.Resize(indexes, values.Len())
	index := indexWords
	if values.Type.Kind == column.KindString {
		index = indexText
	}
	if !index(values, dictionary, indexes, *slots, most) {
		return indexes[:0]
	}
	return indexes
}

// indexWords compares floats by their bits, which keeps -0 and NaN as they are.
func indexWords(values, dictionary *column.Vector, indexes, slots []int32, most int) bool {
	mask := uint64(len(slots) - 1)
	for row, value := range values.Ints {
		high, low := bits.Mul64(uint64(value)^0x2d358dccaa6c78a5, 0x9e3779b97f4a7c15)
		slot := (high ^ low) & mask
		for slots[slot] != 0 && dictionary.Ints[slots[slot]-1] != value {
			slot = (slot + 1) & mask
		}
		if slots[slot] == 0 {
			if len(dictionary.Ints) == most {
				return false
			}
			dictionary.Ints = append(dictionary.Ints, value)
			slots[slot] = int32(len(dictionary.Ints))
		}
		indexes[row] = slots[slot] - 1
	}
	return true
}

func indexText(values, dictionary *column.Vector, indexes, slots []int32, most int) bool {
	mask := uint64(len(slots) - 1)
	for row := range indexes {
		value := values.Text(row)
		slot := xxh3.Hash(value) & mask
		for slots[slot] != 0 && !bytes.Equal(dictionary.Text(int(slots[slot]-1)), value) {
			slot = (slot + 1) & mask
		}
		if slots[slot] == 0 {
			if dictionary.Len() == most || dictionary.Size()+len(value) > maxDictionaryBytes {
				return false
			}
			dictionary.AppendText(value)
			slots[slot] = int32(dictionary.Len())
		}
		indexes[row] = slots[slot] - 1
	}
	return true
}
