package parquet

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go/format"

	"github.com/runnel-etl/runnel/pkg/column"
)

// maxBoundBytes is the longest text that goes into the footer whole.
const maxBoundBytes = 1024

// newStatistics returns the bounds of values, by which other readers skip row groups.
func newStatistics(values *column.Vector, nulls int) format.Statistics {
	statistics := format.Statistics{NullCount: int64(nulls)}
	if values.Len() == 0 {
		return statistics
	}
	exactMin, exactMax := true, true
	switch values.Type.Kind {
	case column.KindString:
		least, greatest := textBounds(values)
		statistics.MinValue, exactMin = lowerBound(least), len(least) <= maxBoundBytes
		statistics.MaxValue, exactMax = upperBound(greatest), len(greatest) <= maxBoundBytes
		if statistics.MaxValue == nil {
			return format.Statistics{NullCount: int64(nulls)}
		}
	case column.KindFloat:
		least, greatest := floatBounds(values.Floats())
		if math.IsNaN(least) {
			// Bounds that leave NaN out make DuckDB's filters return wrong rows, so there are none.
			return statistics
		}
		statistics.MinValue, statistics.MaxValue = wordBytes(math.Float64bits(least)), wordBytes(math.Float64bits(greatest))
	case column.KindBool:
		statistics.MinValue, statistics.MaxValue = []byte{byte(slices.Min(values.Ints))}, []byte{byte(slices.Max(values.Ints))}
	default:
		if values.Type.DateOnly {
			statistics.MinValue, statistics.MaxValue = appendDay(nil, slices.Min(values.Ints)), appendDay(nil, slices.Max(values.Ints))
			break
		}
		statistics.MinValue, statistics.MaxValue = wordBytes(uint64(slices.Min(values.Ints))), wordBytes(uint64(slices.Max(values.Ints)))
	}
	statistics.IsMinValueExact.Set(exactMin)
	statistics.IsMaxValueExact.Set(exactMax)
	return statistics
}

func wordBytes(word uint64) []byte { return binary.LittleEndian.AppendUint64(nil, word) }

// floatBounds widens a zero bound to cover both zeros, as the format asks. Any NaN makes both NaN.
func floatBounds(values []float64) (least, greatest float64) {
	least, greatest = slices.Min(values), slices.Max(values)
	if least == 0 {
		least = math.Copysign(0, -1)
	}
	if greatest == 0 {
		greatest = 0
	}
	return least, greatest
}

func textBounds(values *column.Vector) (least, greatest []byte) {
	least, greatest = values.Text(0), values.Text(0)
	for row := range values.Len() {
		if value := values.Text(row); bytes.Compare(value, greatest) > 0 {
			greatest = value
		} else if bytes.Compare(value, least) < 0 {
			least = value
		}
	}
	return least, greatest
}

// lowerBound returns a copy of text, cut between characters if it is long. It is never nil.
func lowerBound(text []byte) []byte {
	end := min(len(text), maxBoundBytes)
	for end < len(text) && !utf8.RuneStart(text[end]) {
		end--
	}
	return append([]byte{}, text[:end]...)
}

// upperBound returns a copy of text, or a short text that sorts after it, or nil if there is none.
func upperBound(text []byte) []byte {
	bound := lowerBound(text)
	if len(bound) == len(text) {
		return bound
	}
	for len(bound) > 0 {
		last, size := utf8.DecodeLastRune(bound)
		bound = bound[:len(bound)-size]
		if utf8.ValidRune(last + 1) {
			return utf8.AppendRune(bound, last+1)
		}
	}
	return nil
}
