package column

import (
	"bytes"
	"math/bits"
)

// KeyTable numbers distinct encoded keys from 0, in order of first appearance.
// The zero KeyTable needs a Reset. Find is safe for concurrent use.
//
// It is an open-addressed table whose slots hold a hash's low half above the
// key's number plus one. The high half is left to choose a table's partitions.
type KeyTable struct {
	slots []uint64
	keys  Vector
}

// Reset empties the table and makes room for about that many keys.
func (t *KeyTable) Reset(expected int) {
	t.slots = Resize(t.slots, 1<<bits.Len(uint(max(2*expected, 16)-1)))
	clear(t.slots)
	t.keys.Reset(String)
}

// Len returns the number of distinct keys.
func (t *KeyTable) Len() int { return len(t.keys.Offsets) - 1 }

// Size returns the bytes that the table takes in memory.
func (t *KeyTable) Size() int { return 8*len(t.slots) + t.keys.Size() }

// Add returns each key's number, reusing into. A new key gets the number Len.
func (t *KeyTable) Add(keys *Vector, hashes []uint64, into []int32) []int32 {
	for 2*(t.Len()+len(hashes)) > len(t.slots) {
		t.grow()
	}
	into = t.guess(hashes, into)
	for row, hash := range hashes {
		key := keys.Text(row)
		if into[row] >= 0 && bytes.Equal(key, t.keys.Text(int(into[row]))) {
			continue
		}
		number, slot := t.search(key, hash)
		if number < 0 {
			number = int32(t.Len())
			t.slots[slot] = hash<<32 | uint64(number+1)
			t.keys.AppendText(key)
		}
		into[row] = number
	}
	return into
}

// Find returns each key's number, or -1, reusing into.
func (t *KeyTable) Find(keys *Vector, hashes []uint64, into []int32) []int32 {
	into = t.guess(hashes, into)
	for row, number := range into {
		if key := keys.Text(row); number < 0 || !bytes.Equal(key, t.keys.Text(int(number))) {
			into[row], _ = t.search(key, hashes[row])
		}
	}
	return into
}

// guess looks at each hash's first slot. Its loads do not depend on each other,
// so the processor overlaps their cache misses.
func (t *KeyTable) guess(hashes []uint64, into []int32) []int32 {
	into = Resize(into, len(hashes))
	mask := uint64(len(t.slots) - 1)
	for row, hash := range hashes {
		entry := t.slots[hash&mask]
		number := int32(entry) - 1
		if uint32(entry>>32) != uint32(hash) {
			number = -1
		}
		into[row] = number
	}
	return into
}

// search returns the key's number, or -1 and the free slot where it belongs.
func (t *KeyTable) search(key []byte, hash uint64) (number int32, slot uint64) {
	mask := uint64(len(t.slots) - 1)
	for slot = hash & mask; ; slot = (slot + 1) & mask {
		entry := t.slots[slot]
		number = int32(entry) - 1
		if entry == 0 || uint32(entry>>32) == uint32(hash) && bytes.Equal(key, t.keys.Text(int(number))) {
			return number, slot
		}
	}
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
