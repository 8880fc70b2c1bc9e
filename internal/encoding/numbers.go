package encoding

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/minio/minlz"
	"github.com/parquet-go/bitpack"

	"github.com/runnel-etl/runnel/pkg/column"
)

// The schemes for numbers. The last two transform the values and then use one of the first three.
const (
	numbersWhole      = iota // the words, as bytes; see bytes.go
	numbersPacked            // least value, bit width, each value's excess
	numbersDelta             // first value, then the packed steps
	numbersThousands         // datetimes that are whole seconds
	numbersHundredths        // floats that are whole hundredths, as prices are
)

const (
	// maxPackedBits is the width past which packing gains too little.
	maxPackedBits = 56
	// blockPadding ends each block, since unpacking reads that far ahead.
	blockPadding = bitpack.PaddingInt64
)

func (e *Encoder) appendNumbers(data []byte, values []int64, kind column.Kind) []byte {
	e.numbers = column.Resize(e.numbers, len(values))
	switch {
	case kind == column.KindDatetime && toThousands(e.numbers, values):
		data = append(data, numbersThousands)
	case kind == column.KindFloat && toHundredths(e.numbers, values):
		data = append(data, numbersHundredths)
	default:
		return appendIntegers(data, values, e.numbers)
	}
	return appendIntegers(data, e.numbers, e.numbers)
}

func toThousands(into, values []int64) bool {
	for i, value := range values {
		if into[i] = value / 1000; into[i]*1000 != value {
			return false
		}
	}
	return true
}

func toHundredths(into, values []int64) bool {
	for i, value := range values {
		scaled := math.RoundToEven(math.Float64frombits(uint64(value)) * 100)
		if into[i] = int64(scaled); !(math.Abs(scaled) < 1e15) || fromHundredths(into[i]) != value {
			return false
		}
	}
	return true
}

func fromHundredths(hundredths int64) int64 {
	return int64(math.Float64bits(float64(hundredths) / 100))
}

// appendIntegers works in scratch, which is as long as values and may be the same.
// Differences wrap around, and so do the sums that undo them.
func appendIntegers(data []byte, values, scratch []int64) []byte {
	if len(values) == 0 {
		return append(data, numbersPacked, 0, 0)
	}
	least, width := spread(values)
	// A few steps are enough to show that most columns do not run in order.
	const sampled = 16
	leastStep, stepWidth := stepSpread(values[:min(len(values), sampled)])
	if stepWidth < width {
		leastStep, stepWidth = stepSpread(values)
	}
	switch {
	case min(width, stepWidth) > maxPackedBits:
		return appendBytes(append(data, numbersWhole), Bytes(values), minlz.LevelFastest)
	case width <= stepWidth:
		return appendPacked(append(data, numbersPacked), values, scratch, least, width)
	}
	data = binary.AppendVarint(append(data, numbersDelta), values[0])
	for i := len(values) - 1; i > 0; i-- {
		scratch[i] = values[i] - values[i-1]
	}
	return appendPacked(data, scratch[1:], scratch[1:], leastStep, stepWidth)
}

// stepSpread is spread for the steps from each value to the next.
func stepSpread(values []int64) (least int64, width int) {
	least, most := int64(math.MaxInt64), int64(math.MinInt64)
	for i, value := range values[1:] {
		least, most = min(least, value-values[i]), max(most, value-values[i])
	}
	return least, bits.Len64(uint64(most - least))
}

func packedSize(count, width int) int { return bitpack.ByteCount(uint(count * width)) }

func appendPacked(data []byte, values, scratch []int64, least int64, width int) []byte {
	data = append(binary.AppendVarint(data, least), byte(width))
	if width == 0 {
		return data
	}
	shift(scratch, values, -least)
	start, end := len(data), len(data)+packedSize(len(values), width)
	data = slices.Grow(data, end-start+blockPadding)[:end]
	bitpack.Pack(data[start:], scratch, uint(width))
	return data
}

func readNumbers(in *cursor, into []int64) {
	switch scheme := in.count(numbersHundredths); scheme {
	case numbersThousands:
		readIntegers(in, into)
		for i := range into {
			into[i] *= 1000
		}
	case numbersHundredths:
		readIntegers(in, into)
		for i, value := range into {
			into[i] = fromHundredths(value)
		}
	default:
		readScheme(in, scheme, into)
	}
}

func readIntegers(in *cursor, into []int64) { readScheme(in, in.count(numbersDelta), into) }

func readScheme(in *cursor, scheme int, into []int64) {
	switch {
	case scheme == numbersWhole:
		readBytes(in, Bytes(into))
	case scheme == numbersPacked:
		readPacked(in, into)
	case len(into) > 0:
		sum := in.signed()
		into[0] = 0
		readPacked(in, into[1:])
		for i, step := range into {
			sum += step
			into[i] = sum
		}
	}
}

func readPacked(in *cursor, into []int64) {
	least, width := in.signed(), uint(in.count(maxPackedBits))
	if width == 0 {
		for i := range into {
			into[i] = least
		}
		return
	}
	packed := in.take(packedSize(len(into), int(width)))
	if in.failed || cap(packed)-len(packed) < blockPadding {
		in.fail()
		return
	}
	bitpack.Unpack(into, packed[:len(packed)+blockPadding], width)
	shift(into, into, least)
}
