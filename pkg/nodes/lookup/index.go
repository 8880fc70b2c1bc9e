package lookup

import (
	"slices"
	"sync"
	"weak"

	"github.com/runnel-etl/runnel/pkg/column"
)

// index is one side's rows in memory, findable by key. Once loaded it is only read.
type index struct {
	rows *column.Batch
	keys column.KeyTable
	// keyOf holds the number of each row's key, or noMatch if that has a null.
	keyOf []int32
	// byKey lists the rows key by key, those of key k from starts[k] to starts[k+1].
	// Both are nil if each row has a key of its own with no null, since a key's number is then its row.
	byKey, starts []int32
	widestRow     int
}

func newIndex(schema column.Schema, columns []int) *index {
	return &index{rows: column.NewBatch(schema, columns)}
}

// load replaces the rows with those that scan visits, reusing their memory.
func (x *index) load(key column.Key, expectedRows int64, scan func(visit func(*column.Batch) error) error) error {
	x.rows.Reset()
	x.keyOf, x.byKey, x.starts = column.Grow(x.keyOf[:0], int(expectedRows)), nil, nil
	x.keys.Reset(int(expectedRows))
	keys := newKeyFinder(key)
	err := scan(func(batch *column.Batch) error {
		if x.rows.Rows == 0 {
			// The estimate of a range's rows is good to a few percent.
			x.rows.Reserve(batch, int(expectedRows+expectedRows/16))
		}
		x.rows.AppendRange(batch, 0, batch.Rows)
		x.keyOf = append(x.keyOf, keys.each(batch, x.keys.Add)...)
		return nil
	})
	if err != nil {
		return err
	}
	x.widestRow = x.rows.WidestRow()
	// A key with a null has a number too, which a 0 or an empty string would find.
	if x.keys.Len() < x.rows.Rows || slices.Contains(x.keyOf, noMatch) {
		x.listByKey()
	}
	return nil
}

func (x *index) listByKey() {
	// Counting two places up lets the second pass leave each start one place up from there.
	next := make([]int32, x.keys.Len()+2)
	for _, key := range x.keyOf {
		next[key+2]++
	}
	for key := 2; key < len(next); key++ {
		next[key] += next[key-1]
	}
	x.byKey = make([]int32, len(x.keyOf))
	for row, key := range x.keyOf {
		x.byKey[next[key+1]] = int32(row)
		next[key+1]++
	}
	x.starts = next
}

// span is a key's places in byKey or, if that is nil, its row.
type span struct{ start, end int32 }

// spanOf returns the span of a key, which is empty for noMatch.
func (x *index) spanOf(key int32) span {
	if x.byKey == nil {
		return span{max(key, 0), key + 1}
	}
	return span{x.starts[max(key, 0)], x.starts[key+1]}
}

func (s span) rows() int { return int(s.end - s.start) }

// eachPair visits every pair of a streamed row and a held row with the same key,
// in streamed order and at most limit at a time.
//
// It works in passes whose loads do not depend on each other, so the processor overlaps their cache misses.
func (x *index) eachPair(keys []int32, limit int, pairs *pairs, streamed int, visit func() error) error {
	probing, held := &pairs[streamed], &pairs[1-streamed]
	if x.byKey == nil && len(keys) <= limit {
		if *probing, *held = listFound(keys, *probing, *held); len(*held) == 0 {
			return nil
		}
		return visit()
	}
	// A visit may shorten or change the pairs, but leaves them their memory.
	const atOnce = 4
	rows, places := column.Resize(*probing, limit+atOnce), column.Resize(*held, limit+atOnce)
	flush := func(count int) error {
		if *probing, *held = rows[:count], places[:count]; x.byKey != nil {
			for i, place := range places[:count] {
				places[i] = x.byKey[place]
			}
		}
		return visit()
	}
	var spans [256]span
	count := 0
	for first := 0; first < len(keys); first += len(spans) {
		some := keys[first:min(first+len(spans), len(keys))]
		for i, key := range some {
			spans[i] = x.spanOf(key)
		}
		for i, rest := range spans[:len(some)] {
			for row, more := int32(first+i), true; more; more = rest.rows() > 0 {
				// Listing too many, to be overwritten, costs less than a mispredicted loop.
				*(*[atOnce]int32)(rows[count:]) = [atOnce]int32{row, row, row, row}
				*(*[atOnce]int32)(places[count:]) = [atOnce]int32{rest.start, rest.start + 1, rest.start + 2, rest.start + 3}
				taken := min(rest.rows(), atOnce, limit-count)
				if rest.start, count = rest.start+int32(taken), count+taken; count < limit {
					continue
				}
				if err := flush(count); err != nil {
					return err
				}
				count = 0
			}
		}
	}
	if count == 0 {
		return nil
	}
	return flush(count)
}

// listFound returns the rows whose key is not noMatch, and those keys, reusing rows and found.
func listFound(keys, rows, found []int32) (_, _ []int32) {
	rows, found = column.Resize(rows, len(keys)), column.Resize(found, len(keys))
	count := 0
	for row, key := range keys {
		rows[count], found[count] = int32(row), key
		count += int(uint32(^key) >> 31) // A branch would often be mispredicted.
	}
	return rows[:count], found[:count]
}

// pairs is matching rows: pairs[left][i] goes with pairs[right][i].
type pairs [2][]int32

func (p *pairs) reset() { p[left], p[right] = p[left][:0], p[right][:0] }

// keep drops all but the listed pairs, which must be in ascending order.
func (p *pairs) keep(kept []int32) {
	for side, rows := range p {
		for i, pair := range kept {
			rows[i] = rows[pair]
		}
		p[side] = rows[:len(kept)]
	}
}

// keyFinder holds the scratch memory for passing batches' keys to a key table.
type keyFinder struct {
	key     column.Key
	encoder *column.KeyEncoder
	nulls   column.Bitmap
	hashes  []uint64
	numbers []int32
}

func newKeyFinder(key column.Key) *keyFinder { return &keyFinder{key: key, encoder: key.NewEncoder()} }

// each returns what Add or Find gives for each row's key, or noMatch for a key
// with a null, lent until the next call.
func (f *keyFinder) each(batch *column.Batch, operation func(*column.Vector, []uint64, []int32) []int32) []int32 {
	keys := f.encoder.Encode(batch)
	f.hashes = column.HashKeys(keys, f.hashes)
	f.numbers = operation(keys, f.hashes, f.numbers)
	f.nulls = f.key.NullRows(batch, f.nulls)
	for row := range min(batch.Rows, 64*len(f.nulls)) {
		if f.nulls.Has(row) {
			f.numbers[row] = noMatch
		}
	}
	return f.numbers
}

// sharedIndex lets a process's batches share one copy of a broadcast side. The
// pointer is weak, so the memory goes once they have all finished.
type sharedIndex struct {
	mutex   sync.Mutex
	content string
	index   weak.Pointer[index]
}

func (s *sharedIndex) get(content string, build func() (*index, error)) (*index, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if x := s.index.Value(); x != nil && s.content == content {
		return x, nil
	}
	x, err := build()
	if err != nil {
		return nil, err
	}
	s.content, s.index = content, weak.Make(x)
	return x, nil
}
