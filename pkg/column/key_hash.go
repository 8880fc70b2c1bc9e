package column

import (
	"encoding/binary"
	"math/bits"

	"github.com/zeebo/xxh3"
)

// shortKey holds a key of up to shortKeyBytes, padded with zeros, and its length in the last byte.
// Most keys are that short, and so are hashed and compared with no branch on their length.
type shortKey struct{ low, high uint64 }

const shortKeyBytes = 15

// shortKeyMasks keeps the bytes of a key of each length.
var shortKeyMasks = func() (masks [shortKeyBytes + 1]shortKey) {
	for length := range masks {
		masks[length] = shortKey{1<<(8*length) - 1, 1<<(8*max(length-8, 0)) - 1}
	}
	return masks
}()

// shortKeyOf takes a key from the start of a window, whatever follows it there.
func shortKeyOf(window *[16]byte, length uint32) shortKey {
	mask := &shortKeyMasks[length&shortKeyBytes]
	return shortKey{binary.LittleEndian.Uint64(window[:]) & mask.low, binary.LittleEndian.Uint64(window[8:])&mask.high | uint64(length)<<56}
}

// windowAt returns 16 bytes from start on, using spare where text has fewer.
func windowAt(text []byte, start uint32, spare *[16]byte) *[16]byte {
	if text = text[start:]; len(text) >= len(spare) {
		return (*[16]byte)(text)
	}
	copy(spare[:], text)
	return spare
}

func (k shortKey) hash() uint64 {
	high, low := bits.Mul64(k.low^0x2d358dccaa6c78a5, k.high^0x8bb84b93962eacc9)
	high, low = bits.Mul64(low^0x4b33a62ed433d4a3, high^k.high^0x4d5a2da51de1aa47)
	return high ^ low
}

// HashKeys returns the hash of each encoded key, reusing into. Stored layouts depend on these values.
func HashKeys(keys *Vector, into []uint64) []uint64 {
	into = Resize(into, keys.Len())
	text := keys.Bytes
	var spare [16]byte
	first := 0
	for ; first < len(into); first++ {
		start, end := keys.Offsets[first], keys.Offsets[first+1]
		if end-start > shortKeyBytes {
			break
		}
		into[first] = shortKeyOf(windowAt(text, start, &spare), end-start).hash()
	}
	var short, long [256]uint8
	// From the first long key on, rows are sorted by length, since keys of both kinds would defeat a branch.
	for ; first < len(into); first += len(short) {
		hashes, offsets := into[first:min(first+len(short), len(into))], keys.Offsets[first:]
		shorts := listShort(offsets[:len(hashes)+1], &short, &long)
		for _, row := range short[:shorts] {
			start := offsets[row]
			hashes[row] = shortKeyOf(windowAt(text, start, &spare), offsets[int(row)+1]-start).hash()
		}
		for _, row := range long[:len(hashes)-shorts] {
			hashes[row] = xxh3.Hash(text[offsets[row]:offsets[int(row)+1]])
		}
	}
	return into
}

// listShort lists the short keys and the others, and returns how many are short.
func listShort(offsets []uint32, short, long *[256]uint8) (shorts int) {
	start := offsets[0]
	for row, end := range offsets[1:] {
		short[uint8(shorts)], long[uint8(row-shorts)] = uint8(row), uint8(row)
		shorts, start = shorts+int((uint64(end-start)-shortKeyBytes-1)>>63), end
	}
	return shorts
}
