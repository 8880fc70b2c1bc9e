package encoding

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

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

// maxPackedBits keeps a packed value within one unaligned eight-byte load.
const maxPackedBits = 56

func (e *Encoder) appendNumbers(data []byte, values []int64, kind column.Kind) []byte {
	e.numbers = column.Resize(e.numbers, len(values))
	switch {
	case kind == column.KindDatetime && toThousands(e.numbers, values):
		data = append(data, numbersThousands)
	case kind == column.KindFloat && toHundredths(e.numbers, values):
		data = append(data, numbersHundredths)
	default:
		copy(e.numbers, values)
	}
	return appendIntegers(data, e.numbers)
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

// appendIntegers may overwrite values. Differences wrap around, and so do the sums that undo them.
func appendIntegers(data []byte, values []int64) []byte {
	if len(values) == 0 {
		return append(data, numbersPacked, 0, 0)
	}
	least, most := values[0], values[0]
	var leastStep, mostStep int64 = math.MaxInt64, math.MinInt64
	for i, value := range values[1:] {
		step := value - values[i]
		least, most = min(least, value), max(most, value)
		leastStep, mostStep = min(leastStep, step), max(mostStep, step)
	}
	width, stepWidth := bits.Len64(uint64(most-least)), bits.Len64(uint64(mostStep-leastStep))
	switch {
	case min(width, stepWidth) > maxPackedBits:
		return appendBytes(append(data, numbersWhole), Bytes(values))
	case width <= stepWidth:
		return appendPacked(append(data, numbersPacked), values, least, width)
	}
	data = binary.AppendVarint(append(data, numbersDelta), values[0])
	for i := len(values) - 1; i > 0; i-- {
		values[i] -= values[i-1]
	}
	return appendPacked(data, values[1:], leastStep, stepWidth)
}

// packedSize includes room for a full load at the last value.
func packedSize(count, width int) int { return count*width/8 + 8 }

func appendPacked(data []byte, values []int64, least int64, width int) []byte {
	data = append(binary.AppendVarint(data, least), byte(width))
	if width == 0 {
		return data
	}
	start, size := len(data), packedSize(len(values), width)
	data = slices.Grow(data, size)[:start+size]
	packed := data[start:]
	var pending uint64
	var filled, at uint
	for _, value := range values {
		pending |= uint64(value-least) << (filled & 63)
		filled += uint(width)
		binary.LittleEndian.PutUint64(packed[at:], pending)
		at += filled >> 3
		pending >>= filled & 56
		filled &= 7
	}
	binary.LittleEndian.PutUint64(packed[at:], pending)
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
	if in.failed {
		return
	}
	mask, at := uint64(1)<<width-1, uint(0)
	for i := range into {
		into[i] = least + int64(binary.LittleEndian.Uint64(packed[at>>3:])>>(at&7)&mask)
		at += width
	}
}
