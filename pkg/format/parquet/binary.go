package parquet

import (
	"encoding/binary"
	"encoding/hex"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/runnel-etl/runnel/pkg/column"
)

// respelled returns the conversion that replaces each byte string, other than a null, with its text.
func respelled(appendText func(text, value []byte) []byte) conversion {
	return func(v *column.Vector) error {
		raw, start := slices.Clone(v.Bytes), uint32(0)
		v.Bytes = v.Bytes[:0]
		for row, end := range v.Offsets[1:] {
			if !v.Nulls.Has(row) {
				v.Bytes = appendText(v.Bytes, raw[start:end])
			}
			v.Offsets[row+1], start = uint32(len(v.Bytes)), end
		}
		return nil
	}
}

// appendHex spells bytes as PostgreSQL does.
func appendHex(text, value []byte) []byte { return hex.AppendEncode(append(text, `\x`...), value) }

func appendTextOrHex(text, value []byte) []byte {
	if utf8.Valid(value) {
		return append(text, value...)
	}
	return appendHex(text, value)
}

// toTextOrHex reads bytes that may well be text, though the file does not say so.
func toTextOrHex(v *column.Vector) error {
	if toText(v) == nil {
		return nil
	}
	return respelled(appendTextOrHex)(v)
}

func appendUUID(text, value []byte) []byte {
	for _, length := range [...]int{4, 2, 2, 2} {
		text, value = append(hex.AppendEncode(text, value[:length]), '-'), value[length:]
	}
	return hex.AppendEncode(text, value)
}

// fromFloat16 reads a sign, 5 bits of exponent and 10 of fraction.
func fromFloat16(v *column.Vector) error {
	v.Ints = column.Resize(v.Ints, len(v.Offsets)-1)
	for row := range v.Ints {
		var bits uint16
		if raw := v.Text(row); len(raw) > 0 {
			bits = binary.LittleEndian.Uint16(raw)
		}
		exponent, fraction := int(bits>>10&0x1f), float64(bits&0x3ff)
		value := math.Ldexp(1024+fraction, exponent-25)
		switch {
		case exponent == 0:
			value = math.Ldexp(fraction, -24)
		case exponent == 0x1f && fraction == 0:
			value = math.Inf(1)
		case exponent == 0x1f:
			value = math.NaN()
		}
		v.Ints[row] = int64(math.Float64bits(value) | uint64(bits>>15)<<63)
	}
	v.Offsets, v.Bytes = v.Offsets[:0], v.Bytes[:0]
	return nil
}
