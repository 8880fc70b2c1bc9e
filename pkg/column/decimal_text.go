package column

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"strconv"
)

// AppendFixed appends a decimal's text with exactly scale places, as in 12.50.
// It may write to text's spare capacity.
func AppendFixed(text []byte, units int64, scale uint8) []byte {
	magnitude := uint64(units)
	if units < 0 {
		text, magnitude = append(text, '-'), -magnitude
	}
	if magnitude < 1e8 && scale < 8 {
		return appendEightDigits(text, magnitude, uint(scale))
	}
	if scale == 0 {
		return strconv.AppendUint(text, magnitude, 10)
	}
	one := uint64(PowersOfTen[scale])
	text = strconv.AppendUint(text, magnitude/one, 10)
	point := len(text)
	// The leading 1 keeps the fraction's zeros, and then gives way to the point.
	text = strconv.AppendUint(text, one+magnitude%one, 10)
	text[point] = '.'
	return text
}

// appendEightDigits works out all the digits at once, a byte of one word each, and so needs no branch on their number.
func appendEightDigits(text []byte, magnitude uint64, scale uint) []byte {
	digits := magnitude/1e4 | magnitude%1e4<<32
	hundreds := digits * 10486 >> 20 & 0x0000007f_0000007f
	digits = hundreds | (digits-100*hundreds)<<16
	tens := digits * 103 >> 10 & 0x000f_000f_000f_000f
	digits = tens | (digits-10*tens)<<8
	zeros := min(uint(bits.TrailingZeros64(digits))/8, 7-scale)
	digits |= 0x30303030_30303030

	const room = 16
	start, whole := len(text), 8-scale-zeros
	text = slices.Grow(text, room)[:start+room]
	into := (*[room]byte)(text[start:])
	binary.LittleEndian.PutUint64(into[:], digits>>(8*zeros))
	if scale == 0 {
		return text[:start+int(whole)]
	}
	into[whole] = '.'
	binary.LittleEndian.PutUint64(into[whole+1:], digits>>(64-8*scale))
	return text[:start+int(whole+1+scale)]
}

// AppendShort appends a decimal's text without trailing zeros, as in 12.5 or 12.
func AppendShort(text []byte, units int64, scale uint8) []byte {
	for scale > 0 && units%10 == 0 {
		units, scale = units/10, scale-1
	}
	return AppendFixed(text, units, scale)
}
