package encoding

import (
	"encoding/binary"
	"slices"
)

// alphabets holds the sixteen digits, by scheme.
var alphabets = [...][16]byte{
	bytesLowerHex: [16]byte([]byte("0123456789abcdef")),
	bytesUpperHex: [16]byte([]byte("0123456789ABCDEF")),
}

// eachByte repeats a byte through a word, for working on eight characters at once.
const eachByte = 0x0101010101010101

func hexDigits(characters uint64) uint64 {
	return (characters&(0x0f*eachByte) + 9*(characters>>6&eachByte)) & (0x0f * eachByte)
}

func hexCharacters(digits uint64, alphabet *[16]byte) uint64 {
	letterGap := uint64(alphabet[10] - '9' - 1)
	return digits + '0'*eachByte + (digits+6*eachByte)>>4&eachByte*letterGap
}

// appendHex packs each 16 characters as one word, the first eight in the low
// halves of its bytes. Any last few stay as they are.
func appendHex(data, text []byte, alphabet *[16]byte) ([]byte, bool) {
	start, size := len(data), len(text)/16*8
	data = slices.Grow(data, size)[:start+size]
	done := packMostHex(data[start:], text, alphabet)
	text = text[done:]
	for packed := data[start+done/2:]; len(text) >= 16 && len(packed) >= 8; text, packed = text[16:], packed[8:] {
		first, second := binary.LittleEndian.Uint64(text), binary.LittleEndian.Uint64(text[8:])
		low, high := hexDigits(first), hexDigits(second)
		if (hexCharacters(low, alphabet)^first)|(hexCharacters(high, alphabet)^second) != 0 {
			return data, false
		}
		binary.LittleEndian.PutUint64(packed, low|high<<4)
	}
	return append(data, text...), true
}

func readHex(in *cursor, into []byte, alphabet *[16]byte) {
	packed := in.take(len(into) / 16 * 8)
	done := unpackMostHex(into, packed, alphabet)
	for packed, into = packed[done/2:], into[done:]; len(packed) >= 8 && len(into) >= 16; packed, into = packed[8:], into[16:] {
		word := binary.LittleEndian.Uint64(packed)
		binary.LittleEndian.PutUint64(into, hexCharacters(word&(0x0f*eachByte), alphabet))
		binary.LittleEndian.PutUint64(into[8:], hexCharacters(word>>4&(0x0f*eachByte), alphabet))
	}
	copy(into, in.take(len(into)))
}
