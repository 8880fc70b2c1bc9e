package column

import (
	"bytes"
	"math"
	"math/bits"
)

// KeyTable numbers distinct encoded keys from 0, in order of first appearance.
// The zero KeyTable needs a Reset. Find is safe for concurrent use.
//
// It is an open-addressed table whose slots hold a hash's low half above the
// key's number plus one. The high half is left to choose a table's partitions.
type KeyTable struct {
	slots []uint64
	// keys holds each short key itself, and for a long one its start in long, and its length marked by longKey.
	keys []shortKey
	long []byte
	// hashes is AddUnhashed's own memory.
	hashes []uint64
}

const longKey = 0xff << 56

// Reset empties the table and makes room for about that many keys.
func (t *KeyTable) Reset(expected int) {
	// Collisions cost mispredicted branches, so a table that fits the cache is kept sparse.
	const cachedSlots = 1 << 13
	t.slots = Resize(t.slots, 1<<bits.Len(uint(max(2*expected, min(8*expected, cachedSlots), 16)-1)))
	clear(t.slots)
	t.keys, t.long = t.keys[:0], t.long[:0]
}

// Len returns the number of distinct keys.
func (t *KeyTable) Len() int { return len(t.keys) }

// Size returns the bytes that the table takes in memory.
func (t *KeyTable) Size() int { return 8*len(t.slots) + 16*len(t.keys) + len(t.long) }

// Add returns each key's number, reusing into. A new key gets the number Len.
func (t *KeyTable) Add(keys *Vector, hashes []uint64, into []int32) []int32 {
	t.reserve(len(hashes))
	return t.number(keys, hashes, into, true)
}

func (t *KeyTable) reserve(keys int) {
	for 2*(t.Len()+keys) > len(t.slots) {
		t.grow()
	}
	t.keys = Grow(t.keys, keys)
}

// AddUnhashed is Add with the hashes of HashKeys, for a caller that has no other use for them.
func (t *KeyTable) AddUnhashed(keys *Vector, into []int32) []int32 {
	into = Resize(into, keys.Len())
	t.reserve(len(into))
	if done := t.addFew(keys, into); done < len(into) {
		rest := &Vector{Type: keys.Type, Bytes: keys.Bytes, Offsets: keys.Offsets[done:]}
		t.hashes = HashKeys(rest, t.hashes)
		t.number(rest, t.hashes, into[done:], true)
	}
	return into
}

// addFew numbers rows in one pass for as long as the keys are short and few, and returns how many.
// Such keys are in the cache and nearly always in their first slot, so number's passes would gain nothing.
func (t *KeyTable) addFew(keys *Vector, into []int32) int {
	const few = 512
	if t.Len() > few || len(into) == 0 {
		return 0
	}
	var spare [16]byte
	slots, mask, text, start := t.slots, uint64(len(t.slots)-1), keys.Bytes, keys.Offsets[0]
	for row, end := range keys.Offsets[1:][:len(into)] {
		if end-start > shortKeyBytes {
			return row
		}
		key := shortKeyOf(windowAt(text, start, &spare), end-start)
		hash := key.hash()
		number := int32(slots[hash&mask]) - 1
		if uint(number) >= uint(len(t.keys)) || t.keys[number] != key {
			if t.Len() > few {
				return row
			}
			number = t.searchShort(key, hash, true)
		}
		into[row], start = number, end
	}
	return len(into)
}

// Find returns each key's number, or -1, reusing into.
func (t *KeyTable) Find(keys *Vector, hashes []uint64, into []int32) []int32 {
	return t.number(keys, hashes, into, false)
}

// The outcomes of a guess, beside a key's number.
const (
	absent = -1
	unsure = -2
)

// number works in passes over a few rows, each with only the rows that need it. No pass
// branches on luck, and its loads do not depend on each other, so the processor overlaps their cache misses.
func (t *KeyTable) number(keys *Vector, hashes []uint64, into []int32, adds bool) []int32 {
	into = Resize(into, len(hashes))
	settled := int32(absent)
	if adds {
		settled = 0
	}
	var listed [256]uint8
	var spare [16]byte
	text := keys.Bytes
	for first := 0; first < len(into); first += len(listed) {
		numbers := into[first:min(first+len(listed), len(into))]
		hashes, offsets := hashes[first:], keys.Offsets[first:]
		guessed := t.guess(hashes, numbers, &listed)
		if len(t.long) > cachedLongBytes {
			t.touchLong(guessed, numbers)
		}
		for _, row := range guessed {
			start, end, number := offsets[row], offsets[int(row)+1], numbers[row]
			if end-start > shortKeyBytes {
				if !t.holdsLong(number, text[start:end]) {
					numbers[row] = unsure
				}
			} else if t.keys[number] != shortKeyOf(windowAt(text, start, &spare), end-start) {
				numbers[row] = unsure
			}
		}
		count := 0
		for row, number := range numbers {
			listed[uint8(count)] = uint8(row)
			count += int(uint32(number-settled) >> 31)
		}
		for _, row := range listed[:count] {
			if start, end := offsets[row], offsets[int(row)+1]; end-start > shortKeyBytes {
				numbers[row] = t.searchLong(text[start:end], hashes[row], adds)
			} else {
				numbers[row] = t.searchShort(shortKeyOf(windowAt(text, start, &spare), end-start), hashes[row], adds)
			}
		}
	}
	return into
}

// guess looks at each hash's first two slots, and lists the rows for which one has that hash.
func (t *KeyTable) guess(hashes []uint64, numbers []int32, listed *[256]uint8) []uint8 {
	slots, mask, count := t.slots, uint64(len(t.slots)-1), 0
	for row := range numbers {
		hash := hashes[row]
		first, second := slots[hash&mask], slots[(hash+1)&mask]
		number := int32(unsure)
		if min(first, second) == 0 {
			number = absent
		}
		// The same hash leaves just the key's number plus one.
		if same := min((first^hash<<32)-1, (second^hash<<32)-1); same < math.MaxInt32 {
			number = int32(same)
		}
		numbers[row], listed[uint8(count)] = number, uint8(row)
		count += int(uint32(^number) >> 31)
	}
	return listed[:count]
}

const cachedLongBytes = 256 << 10

// touchLong draws the long keys of some rows into the cache together. Comparing them would wait for each in turn.
//
//go:noinline
func (t *KeyTable) touchLong(rows []uint8, numbers []int32) (sum byte) {
	for _, row := range rows {
		if held := t.keys[numbers[row]]; held.high > longKey {
			sum += t.long[held.low] + t.long[held.low+held.high-longKey-1]
		}
	}
	return sum
}

func (t *KeyTable) holdsLong(number int32, key []byte) bool {
	held := t.keys[number]
	return held.high == longKey|uint64(len(key)) && bytes.Equal(key, t.long[held.low:][:len(key)])
}

func (t *KeyTable) searchShort(key shortKey, hash uint64, adds bool) int32 {
	mask := uint64(len(t.slots) - 1)
	slot := hash & mask
	for ; t.slots[slot] != 0; slot = (slot + 1) & mask {
		if entry := t.slots[slot]; uint32(entry>>32) == uint32(hash) && t.keys[int32(entry)-1] == key {
			return int32(entry) - 1
		}
	}
	if !adds {
		return absent
	}
	return t.insert(slot, hash, key)
}

func (t *KeyTable) searchLong(key []byte, hash uint64, adds bool) int32 {
	mask := uint64(len(t.slots) - 1)
	slot := hash & mask
	for ; t.slots[slot] != 0; slot = (slot + 1) & mask {
		if entry := t.slots[slot]; uint32(entry>>32) == uint32(hash) && t.holdsLong(int32(entry)-1, key) {
			return int32(entry) - 1
		}
	}
	if !adds {
		return absent
	}
	place := shortKey{uint64(len(t.long)), longKey | uint64(len(key))}
	t.long = append(Grow(t.long, len(key)), key...)
	return t.insert(slot, hash, place)
}

func (t *KeyTable) insert(slot, hash uint64, key shortKey) int32 {
	t.keys = append(t.keys, key)
	t.slots[slot] = hash<<32 | uint64(len(t.keys))
	return int32(len(t.keys) - 1)
}

func (t *KeyTable) grow() {
	old := t.slots
	t.slots = make([]uint64, 2*len(old))
	mask := uint64(len(t.slots) - 1)
	for _, entry := range old {
		if entry == 0 {
			continue
		}
		slot := entry >> 32 & mask
		for t.slots[slot] != 0 {
			slot = (slot + 1) & mask
		}
		t.slots[slot] = entry
	}
}
