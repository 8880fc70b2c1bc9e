package csv

import "encoding/binary"

// markPortably is mark, eight bytes at a time in ordinary registers.
func markPortably(text []byte, separator byte, plainStops, quotedStops []uint64) {
	const eachByte = 0x0101010101010101
	separators := uint64(separator) * eachByte
	for i := range plainStops {
		var plain, quoted uint64
		chunk := (*[64]byte)(text[64*i:])
		for at := 0; at < 64; at += 8 {
			word := binary.LittleEndian.Uint64(chunk[at:])
			feeds := zeroBytes(word ^ '\n'*eachByte)
			plain |= gatherTopBits(feeds|zeroBytes(word^separators)) << at
			quoted |= gatherTopBits(feeds|zeroBytes(word^'"'*eachByte)) << at
		}
		plainStops[i], quotedStops[i] = plain, quoted
	}
}

// zeroBytes returns the top bit of each byte of word that is 0.
func zeroBytes(word uint64) uint64 {
	const low = 0x7f7f7f7f7f7f7f7f
	return ^(word&low + low | word | low)
}

func gatherTopBits(word uint64) uint64 { return word * 0x0002040810204081 >> 56 }
