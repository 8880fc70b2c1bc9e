package cell

import (
	"encoding/binary"
	"math/bits"

	"github.com/runnel-etl/runnel/pkg/column"
)

// eachByte, times a byte, repeats it through a word.
const eachByte = 0x0101010101010101

// overNine returns the top bit of each byte of word that is over 9. A byte
// over 137 may also mark its higher neighbour.
func overNine(word uint64) uint64 { return (word + 0x76*eachByte | word) & (0x80 * eachByte) }

// readDigits reads up to 18 digits, with at most one point before the last of
// them, as an integer and a count of places. It may read text's spare capacity.
func readDigits(text []byte) (digits int64, places uint8, ok bool) {
	if uint(len(text)-1) >= 8 || cap(text) < 8 {
		return readManyDigits(text)
	}
	// All eight bytes are handled at once, so that no branch depends on the length.
	// The shift drops what follows the text and puts zeros before it.
	word := (binary.LittleEndian.Uint64(text[:8]) ^ '0'*eachByte) << (uint(8-len(text)) * 8 & 63)
	if others := overNine(word); others != 0 {
		point := uint(bits.TrailingZeros64(others)) & 56
		if others&(others-1) != 0 || byte(word>>point) != '.'^'0' || point == 56 {
			return 0, 0, false
		}
		word = word&(1<<point-1)<<8 | word>>point>>8<<8<<point
		places = uint8(7 - point/8)
	}
	word = (word * (10<<8 + 1) >> 8) & 0x00ff00ff00ff00ff
	word = (word * (100<<16 + 1) >> 16) & 0x0000ffff0000ffff
	return int64(word * (10000<<32 + 1) >> 32), places, true
}

func readManyDigits(text []byte) (digits int64, places uint8, ok bool) {
	if len(text) > column.MaxDigits+1 {
		return 0, 0, false
	}
	count := 0
	for i, b := range text {
		switch {
		case b-'0' <= 9:
			digits = digits*10 + int64(b-'0')
			count++
		case b == '.' && places == 0 && i < len(text)-1:
			places = uint8(len(text) - 1 - i)
		default:
			return 0, 0, false
		}
	}
	return digits, places, 0 < count && count <= column.MaxDigits
}
