// Package decode turns the bytes of a Parquet page into vectors, a few values at
// a time, so that a page that packs millions of values costs only its own size.
//
// Values come out raw, in one of two forms. BOOLEAN, INT32, INT64, FLOAT and
// DOUBLE give 64-bit words, sign-extended from 32 bits where need be. The other
// physical types give byte strings. Every count, length and index is checked.
package decode

import (
	"errors"
	"fmt"
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"github.com/runnel-etl/runnel/pkg/column"
)

var errShort = errors.New("a page ends before its last value")

// Values is what remains of a page's values, nulls left out.
type Values interface {
	// Append adds the next count values to a vector of the raw type.
	Append(into *column.Vector, count int) error
	// Widest returns a bound on the bytes of any one value.
	Widest() int
}

// Physical is how a column's values are stored.
type Physical struct {
	Type format.Type
	// Length is the size of a FIXED_LEN_BYTE_ARRAY.
	Length int
}

// Raw returns the type of vector that the values are decoded into.
func (p Physical) Raw() column.Type {
	if p.Type == format.Int96 || p.Type == format.ByteArray || p.Type == format.FixedLenByteArray {
		return column.String
	}
	return column.Int
}

// width returns the bytes that each plain value takes, or 0 if that is not a fixed, whole number.
func (p Physical) width() int {
	switch p.Type {
	case format.Int32, format.Float:
		return 4
	case format.Int64, format.Double:
		return 8
	case format.Int96:
		return 12
	case format.FixedLenByteArray:
		return p.Length
	default:
		return 0
	}
}

// Page starts on the values of a data page, which has at most count of them.
// The result refers to data and to the dictionary.
func (p Physical) Page(encoding format.Encoding, data []byte, count int, dictionary *Dictionary) (Values, error) {
	switch {
	case encoding == format.Plain || len(data) == 0: // A page of nulls may have nothing to decode.
		return p.plain(data), nil
	case encoding == format.RLEDictionary || encoding == format.PlainDictionary: //nolint:staticcheck // Spark still writes it.
		return dictionary.page(data)
	case encoding == format.RLE && p.Type == format.Boolean:
		runs, _, err := CutSized(data)
		return &booleans{runs: NewRuns(runs, 1)}, err
	case encoding == format.ByteStreamSplit && p.width() > 0:
		joined, err := joinStreams(data, p.width())
		return p.plain(joined), err
	case encoding == format.DeltaBinaryPacked && (p.Type == format.Int32 || p.Type == format.Int64):
		return newDeltas(data, count, p.Type == format.Int32)
	case encoding == format.DeltaLengthByteArray && p.Type == format.ByteArray:
		return newDeltaLengths(data, count)
	case encoding == format.DeltaByteArray && (p.Type == format.ByteArray || p.Type == format.FixedLenByteArray):
		return newDeltaStrings(data, count, p.width())
	default:
		return nil, fmt.Errorf("%w: decoding %s from %s", errors.ErrUnsupported, p.Type, encoding)
	}
}

// words is embedded by the decoders of 64-bit words.
type words struct{}

func (words) Widest() int { return 8 }

// extend lengthens a slice by count and returns the new part, whose contents are undefined.
func extend[T any](slice *[]T, count int) []T {
	before := len(*slice)
	*slice = slices.Grow(*slice, count)[:before+count]
	return (*slice)[before:]
}
