package column

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math/bits"
	"slices"
)

// Sorter orders rows by their encoded keys. The zero Sorter is ready for use, by one goroutine.
//
// It is a radix sort from the most significant end, over eight bytes of each
// key at a time, which it keeps beside the row number to spare cache misses.
type Sorter struct {
	keys             *Vector
	entries, scratch []sortEntry
	order            []int32
}

type sortEntry struct {
	word uint64
	row  int32
}

// Sort returns the rows in key order, equal keys in their first order. The
// result is lent until the next call.
func (s *Sorter) Sort(keys *Vector) []int32 {
	rows := keys.Len()
	s.keys, s.entries, s.scratch = keys, Resize(s.entries, rows), Resize(s.scratch, rows)
	for row := range s.entries {
		s.entries[row].row = int32(row)
	}
	if rows > 1 {
		s.sortFrom(s.entries, 0)
	}
	s.order = Resize(s.order, rows)
	for i, entry := range s.entries {
		s.order[i] = entry.row
	}
	return s.order
}

// sortFrom sorts entries whose keys, padded with zeros, agree before depth.
func (s *Sorter) sortFrom(entries []sortEntry, depth int) {
	for s.loadWords(entries, depth) {
		if differingBits(entries) != 0 {
			s.sortWords(entries, depth)
			return
		}
		depth += 8
	}
	// The keys have all ended, so only the padding can hide a difference.
	byLength := func(a, b sortEntry) int {
		return cmp.Compare(len(s.keys.Text(int(a.row))), len(s.keys.Text(int(b.row))))
	}
	if !slices.IsSortedFunc(entries, byLength) {
		slices.SortStableFunc(entries, byLength)
	}
}

// loadWords reads each key's eight bytes at depth, and reports whether any key reaches there.
func (s *Sorter) loadWords(entries []sortEntry, depth int) (reached bool) {
	for i := range entries {
		key := s.keys.Text(int(entries[i].row))
		var padded [8]byte
		if len(key) >= depth+8 {
			padded = [8]byte(key[depth:])
		} else if len(key) > depth {
			copy(padded[:], key[depth:])
		}
		entries[i].word = binary.BigEndian.Uint64(padded[:])
		reached = reached || len(key) > depth
	}
	return reached
}

func differingBits(entries []sortEntry) (differing uint64) {
	for _, entry := range entries {
		differing |= entry.word ^ entries[0].word
	}
	return differing
}

func (s *Sorter) sortWords(entries []sortEntry, depth int) {
	const fewEntries = 24
	if len(entries) <= fewEntries {
		s.insertionSort(entries)
		return
	}
	differing := differingBits(entries)
	if differing == 0 {
		s.sortFrom(entries, depth+8)
		return
	}
	shift := max(bits.Len64(differing)-8, 0)
	var next [257]int32
	for _, entry := range entries {
		next[int(byte(entry.word>>shift))+1]++
	}
	for digit := range 256 {
		next[digit+1] += next[digit]
	}
	for _, entry := range entries {
		digit := byte(entry.word >> shift)
		s.scratch[next[digit]] = entry
		next[digit]++
	}
	copy(entries, s.scratch)
	var start int32
	for _, end := range next[:256] {
		if end-start > 1 {
			s.sortWords(entries[start:end], depth)
		}
		start = end
	}
}

func (s *Sorter) insertionSort(entries []sortEntry) {
	for i := 1; i < len(entries); i++ {
		entry, at := entries[i], i
		for ; at > 0; at-- {
			before := entries[at-1]
			if before.word < entry.word || before.word == entry.word &&
				bytes.Compare(s.keys.Text(int(before.row)), s.keys.Text(int(entry.row))) <= 0 {
				break
			}
			entries[at] = before
		}
		entries[at] = entry
	}
}
