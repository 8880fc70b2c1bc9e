package encoding

import (
	"encoding/binary"
	"slices"

	"github.com/minio/minlz"
)

// The schemes for a run of bytes whose length the reader knows.
const (
	bytesRaw        = iota
	bytesCompressed // MinLZ blocks, each after its length
	bytesLowerHex   // two characters in a byte, which suits digits, hashes and ids
	bytesUpperHex
)

// compressedSpan is the input to one MinLZ block.
const compressedSpan = 1 << 20

// The distance from '9'+1 to the first letter, by scheme.
var letterGaps = [...]uint64{bytesLowerHex: 'a' - '9' - 1, bytesUpperHex: 'A' - '9' - 1}

func appendBytes(data, value []byte) []byte {
	const worthTrying = 64
	start := len(data)
	if len(value) >= worthTrying {
		for scheme := bytesLowerHex; scheme <= bytesUpperHex; scheme++ {
			var isHex bool
			if data, isHex = appendHex(append(data[:start], byte(scheme)), value, letterGaps[scheme]); isHex {
				return data
			}
		}
		data = appendCompressed(append(data[:start], bytesCompressed), value)
		if len(data)-start < len(value)-len(value)/8 {
			return data
		}
	}
	return append(append(data[:start], bytesRaw), value...)
}

func appendCompressed(data, value []byte) []byte {
	for span := range slices.Chunk(value, compressedSpan) {
		data = appendSized(data, func(data []byte) []byte {
			data = slices.Grow(data, minlz.MaxEncodedLen(len(span)))
			// Encode fails only on a span over 8 MiB or an unknown level.
			compressed, _ := minlz.Encode(data[len(data):cap(data)], span, minlz.LevelFastest)
			return data[:len(data)+len(compressed)]
		})
	}
	return data
}

// couldHold reports whether what is left might expand to that length, so that
// a few damaged bytes cannot claim a huge buffer.
func couldHold(in *cursor, length uint64) bool {
	const leastPerSpan = 8
	return length <= uint64(len(in.data)/leastPerSpan+1)*compressedSpan
}

func readBytes(in *cursor, into []byte) {
	switch scheme := in.count(bytesUpperHex); scheme {
	case bytesRaw:
		copy(into, in.take(len(into)))
	case bytesCompressed:
		for span := range slices.Chunk(into, compressedSpan) {
			compressed := in.sized()
			if length, err := minlz.DecodedLen(compressed); err != nil || length != len(span) {
				in.fail()
			} else if _, err := minlz.Decode(span, compressed); err != nil {
				in.fail()
			}
		}
	default:
		readHex(in, into, letterGaps[scheme])
	}
}

// eachByte repeats a byte through a word, for working on eight characters at once.
const eachByte = 0x0101010101010101

func hexDigits(characters uint64) uint64 {
	return (characters&(0x0f*eachByte) + 9*(characters>>6&eachByte)) & (0x0f * eachByte)
}

func hexCharacters(digits, letterGap uint64) uint64 {
	return digits + '0'*eachByte + (digits+6*eachByte)>>4&eachByte*letterGap
}

// appendHex packs each 16 characters as one word, the first eight in the low
// halves of its bytes. Any last few stay as they are.
func appendHex(data, text []byte, letterGap uint64) ([]byte, bool) {
	start, size := len(data), len(text)/16*8
	data = slices.Grow(data, size)[:start+size]
	for packed := data[start:]; len(text) >= 16 && len(packed) >= 8; text, packed = text[16:], packed[8:] {
		first, second := binary.LittleEndian.Uint64(text), binary.LittleEndian.Uint64(text[8:])
		low, high := hexDigits(first), hexDigits(second)
		if (hexCharacters(low, letterGap)^first)|(hexCharacters(high, letterGap)^second) != 0 {
			return data, false
		}
		binary.LittleEndian.PutUint64(packed, low|high<<4)
	}
	return append(data, text...), true
}

func readHex(in *cursor, into []byte, letterGap uint64) {
	for packed := in.take(len(into) / 16 * 8); len(packed) >= 8 && len(into) >= 16; packed, into = packed[8:], into[16:] {
		word := binary.LittleEndian.Uint64(packed)
		binary.LittleEndian.PutUint64(into, hexCharacters(word&(0x0f*eachByte), letterGap))
		binary.LittleEndian.PutUint64(into[8:], hexCharacters(word>>4&(0x0f*eachByte), letterGap))
	}
	copy(into, in.take(len(into)))
}
