package cell

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"

	"github.com/runnel-etl/runnel/pkg/column"
)

// eachByte, times a byte, repeats it through a word.
const eachByte = 0x0101010101010101

// exactFloatDigits is how many digits a float holds exactly.
const exactFloatDigits = 15

// overNine returns the top bit of each byte of word that is over 9. A byte
// over 137 may also mark its higher neighbour.
func overNine(word uint64) uint64 { return (word + 0x76*eachByte | word) & (0x80 * eachByte) }

// readNumber reads the usual shapes of number, as a vector's Ints hold it. It may read text's spare capacity.
func (p *Parser) readNumber(text []byte) (value int64, ok bool) {
	if p.number.decorated {
		text = p.number.strip(text)
	} else if text[0] == ' ' && p.number.format != "" {
		text = bytes.TrimLeft(text, " ")
	}
	if len(text) == 0 {
		return 0, false
	}
	var negative int64
	if text[0] == '-' {
		negative = 1
	}
	var digits int64
	var places uint8
	switch unsigned := text[negative:]; {
	case uint(len(unsigned)-1) < 8 && cap(unsigned) >= 8:
		digits, places, ok = readFewDigits(binary.LittleEndian.Uint64(unsigned[:8]), len(unsigned), p.mark)
	case uint(len(unsigned)-9) < exactFloatDigits-8 && overNine(binary.LittleEndian.Uint64(unsigned)^'0'*eachByte)<<(uint(16-len(unsigned))*8&63) == 0:
		// The last eight characters may hold the mark, and those before are digits.
		high, _, _ := readFewDigits(binary.LittleEndian.Uint64(unsigned), len(unsigned)-8, p.mark)
		digits, places, ok = readFewDigits(binary.LittleEndian.Uint64(unsigned[len(unsigned)-8:]), 8, p.mark)
		digits += high * column.PowersOfTen[8-min(places, 1)]
	case p.valueType.Kind != column.KindFloat || len(unsigned) <= exactFloatDigits:
		digits, places, ok = readManyDigits(unsigned, p.mark)
	}
	switch scale := p.valueType.Scale; {
	case p.valueType.Kind == column.KindFloat:
		if !ok {
			return p.readAnyFloat(text)
		}
		// Both operands are exact, so the quotient is correctly rounded.
		return int64(math.Float64bits(float64(digits)/float64(column.PowersOfTen[places]))) | negative<<63, true
	case places == scale:
	case ok && p.valueType.Kind == column.KindDecimal:
		digits, ok = column.Rescale(digits, places, scale)
	default:
		return 0, false
	}
	return (digits ^ -negative) + negative, ok
}

// readAnyFloat reads a float that ends in a digit, which leaves out the names that fmt and strconv spell differently.
func (p *Parser) readAnyFloat(text []byte) (word int64, ok bool) {
	if p.mark != '.' || len(text) > maxValueBytes || text[len(text)-1]-'0' > 9 {
		return 0, false
	}
	value, err := strconv.ParseFloat(view(text), 64)
	return int64(math.Float64bits(value)), err == nil
}

// readFewDigits is readManyDigits for the first bytes of a word. It handles
// all eight at once, so that no branch depends on the length.
func readFewDigits(word uint64, length int, mark byte) (digits int64, places uint8, ok bool) {
	// The shift drops what follows the text and puts zeros before it.
	word = (word ^ '0'*eachByte) << (uint(8-length) * 8 & 63)
	if others := overNine(word); others != 0 {
		point := uint(bits.TrailingZeros64(others)) & 56
		if others&(others-1) != 0 || byte(word>>point) != mark^'0' || point == 56 {
			return 0, 0, false
		}
		word = word&(1<<point-1)<<8 | word>>point>>8<<8<<point
		places = uint8(7 - point/8)
	}
	word = (word * (10<<8 + 1) >> 8) & 0x00ff00ff00ff00ff
	word = (word * (100<<16 + 1) >> 16) & 0x0000ffff0000ffff
	return int64(word * (10000<<32 + 1) >> 32), places, true
}

// readManyDigits reads up to 18 digits, with at most one mark before the last
// of them, as an integer and a count of places.
func readManyDigits(text []byte, mark byte) (digits int64, places uint8, ok bool) {
	if len(text) > column.MaxDigits+1 {
		return 0, 0, false
	}
	count := 0
	for i, b := range text {
		switch {
		case b-'0' <= 9:
			digits = digits*10 + int64(b-'0')
			count++
		case b == mark && places == 0 && i < len(text)-1:
			places = uint8(len(text) - 1 - i)
		default:
			return 0, 0, false
		}
	}
	return digits, places, 0 < count && count <= column.MaxDigits
}
