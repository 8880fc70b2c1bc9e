package table

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
)

// Slice is the share of a table that one batch reads.
type Slice struct {
	Chunks Chunks `json:"chunks,omitempty"`
	// Range keeps only the rows whose hash of Key it holds.
	Range HashRange  `json:"range,omitzero"`
	Key   column.Key `json:"key,omitempty"`
	// Skip and Drop leave out that many rows at the start and at the end.
	Skip int64 `json:"skip,omitempty"`
	Drop int64 `json:"drop,omitempty"`
}

// Content returns a text that is equal for slices with the same rows, wherever they are stored.
func (s Slice) Content() string {
	return fmt.Sprint(s.Chunks.Content(), s.Range, s.Key, s.Skip, s.Drop)
}

// share estimates how much of an amount, spread over a chunk, falls in the slice's range.
func (s Slice) share(chunk *Chunk, amount int64) int64 {
	return amount >> (s.Range.Bits - min(chunk.Range.Bits, s.Range.Bits))
}

// Rows returns the number of rows, which is an estimate if the slice has a Range.
func (s Slice) Rows() (rows int64) {
	for i := range s.Chunks {
		rows += s.share(&s.Chunks[i], s.Chunks[i].Rows)
	}
	return rows - s.Skip - s.Drop
}

// Cost is the memory that some rows need.
type Cost func(rows, bytes int64) int64

// ValueBytes is the Cost of just holding the values.
func ValueBytes(_, bytes int64) int64 { return bytes }

// Split cuts the slice into consecutive slices that each cost at most limit, or
// are one chunk. It returns at least one.
func (s Slice) Split(limit int64, cost Cost) []Slice {
	var pieces []Slice
	var start int
	var total int64
	for i := range s.Chunks {
		chunk := &s.Chunks[i]
		amount := s.share(chunk, cost(chunk.Rows, chunk.Bytes))
		if total += amount; total > limit && i > start {
			pieces = append(pieces, Slice{Chunks: s.Chunks[start:i], Range: s.Range, Key: s.Key})
			start, total = i, amount
		}
	}
	pieces = append(pieces, Slice{Chunks: s.Chunks[start:], Range: s.Range, Key: s.Key})
	pieces[0].Skip, pieces[len(pieces)-1].Drop = s.Skip, s.Drop
	return pieces
}

// Shares cuts the chunks into that many slices of nearly equal row counts, in order.
func (c Chunks) Shares(count int) []Slice {
	total := c.Rows()
	shares := make([]Slice, count)
	var first int
	var before int64 // The rows before chunk first.
	for i := range shares {
		start, end := total*int64(i)/int64(count), total*int64(i+1)/int64(count)
		if start == end {
			continue
		}
		for before+c[first].Rows <= start {
			before += c[first].Rows
			first++
		}
		last, reached := first, before
		for ; reached < end; last++ {
			reached += c[last].Rows
		}
		shares[i] = Slice{Chunks: c[first:last], Skip: start - before, Drop: reached - end}
	}
	return shares
}

// Head returns the first rows of the chunks, which must hold at least that many.
func (c Chunks) Head(rows int64) Slice {
	var count int
	var reached int64
	for ; reached < rows; count++ {
		reached += c[count].Rows
	}
	return Slice{Chunks: c[:count], Drop: reached - rows}
}

// ChunksBy returns the table's chunks with ranges that are true of key: their
// own if the table is hashed by it, and otherwise the whole range.
func (t *Table) ChunksBy(key column.Key) Chunks {
	chunks := t.Chunks()
	if !slices.Equal(t.Layout.HashedBy, key) {
		for i := range chunks {
			chunks[i].Range = HashRange{}
		}
	}
	return chunks
}

// Ranges cuts chunks from ChunksBy into 2^rangeBits slices, so that equal keys
// share one. That is right for any layout; Depth tells when it is cheap.
func (c Chunks) Ranges(key column.Key, rangeBits uint8) []Slice {
	ranges := make([]Slice, 1<<rangeBits)
	for i := range ranges {
		ranges[i] = Slice{Range: HashRange{}.child(rangeBits, i), Key: key}
	}
	for _, chunk := range c {
		first, count := chunk.Range.overlapping(rangeBits)
		for i := first; i < first+count; i++ {
			ranges[i].Chunks = append(ranges[i].Chunks, chunk)
		}
	}
	return ranges
}

// RangeBytes returns the bytes decoded in reading all of Ranges. A chunk is
// read again for each range that it meets.
func (c Chunks) RangeBytes(rangeBits uint8) (bytes int64) {
	for i := range c {
		_, count := c[i].Range.overlapping(rangeBits)
		bytes += c[i].Bytes * int64(count)
	}
	return bytes
}

// Depth returns the most bits for which Ranges reads little twice.
func (c Chunks) Depth() (depth uint8) {
	once := c.Bytes()
	for depth < maxRangeBits && once > 0 && readsLittleTwice(c.RangeBytes(depth+1), once) {
		depth++
	}
	// A crowded key has fine ranges, but gives no reason to plan millions of empty ones.
	return min(depth, uint8(bits.Len(uint(len(c)))))
}

// readsLittleTwice compares the bytes read in narrower ranges with those of reading each chunk once.
func readsLittleTwice(bytes, once int64) bool { return bytes <= once+once/3 }

// BitsFor returns the fewest bits that cut total into ranges of at most each.
func BitsFor(total, each int64) uint8 {
	return uint8(bits.Len64(uint64(max(total-1, 0) / each)))
}
