package encoding

import (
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

func appendBytes(data, value []byte, level int) []byte {
	const worthTrying = 64
	start := len(data)
	if len(value) >= worthTrying {
		for scheme := bytesLowerHex; scheme <= bytesUpperHex; scheme++ {
			var isHex bool
			if data, isHex = appendHex(append(data[:start], byte(scheme)), value, &alphabets[scheme]); isHex {
				return data
			}
		}
		data = appendCompressed(append(data[:start], bytesCompressed), value, level)
		if len(data)-start < len(value)-len(value)/8 {
			return data
		}
	}
	return append(append(data[:start], bytesRaw), value...)
}

func appendCompressed(data, value []byte, level int) []byte {
	for span := range slices.Chunk(value, compressedSpan) {
		data = appendSized(data, func(data []byte) []byte {
			data = slices.Grow(data, minlz.MaxEncodedLen(len(span)))
			// Encode fails only on a span over 8 MiB or an unknown level.
			compressed, _ := minlz.Encode(data[len(data):cap(data)], span, level)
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
		readHex(in, into, &alphabets[scheme])
	}
}
