// Package marshal writes and reads plain values in version 2 of Python's marshal format.
//
// That version is frozen, and Python packs a list into it several times faster
// than into any other form that records each value's type. Only data is
// supported: never code, and no references between values.
package marshal

import (
	"encoding/binary"
	"math"
	"math/big"
)

// The byte that starts each value. Numbers and lengths after it are little-endian.
const (
	tagNone   = 'N'
	tagFalse  = 'F'
	tagTrue   = 'T'
	tagInt32  = 'i'
	tagLong   = 'l' // a signed count, then that many digits, the lowest first
	tagFloat  = 'g'
	tagBytes  = 's'
	tagString = 'u'
	tagList   = '['

	digitBits = 15
)

func appendHeader(data []byte, tag byte, number int) []byte {
	return append(data, tag, byte(number), byte(number>>8), byte(number>>16), byte(number>>24))
}

// AppendList starts a list of the next count values.
func AppendList(data []byte, count int) []byte { return appendHeader(data, tagList, count) }

// AppendString adds a str, which must be valid UTF-8.
func AppendString(data []byte, text string) []byte {
	return append(appendHeader(data, tagString, len(text)), text...)
}

// AppendBytes adds a bytes.
func AppendBytes(data, content []byte) []byte {
	return append(appendHeader(data, tagBytes, len(content)), content...)
}

// AppendBool adds a bool.
func AppendBool(data []byte, value bool) []byte {
	if value {
		return append(data, tagTrue)
	}
	return append(data, tagFalse)
}

// AppendFloat adds a float.
func AppendFloat(data []byte, value float64) []byte {
	return binary.LittleEndian.AppendUint64(append(data, tagFloat), math.Float64bits(value))
}

// AppendInt adds an int.
func AppendInt(data []byte, value int64) []byte {
	if value == int64(int32(value)) {
		return appendHeader(data, tagInt32, int(value))
	}
	magnitude, sign := uint64(value), 1
	if value < 0 {
		magnitude, sign = -magnitude, -1
	}
	start, digits := len(data), 0
	for data = appendHeader(data, tagLong, 0); magnitude != 0; magnitude >>= digitBits {
		data, digits = binary.LittleEndian.AppendUint16(data, uint16(magnitude)%(1<<digitBits)), digits+1
	}
	binary.LittleEndian.PutUint32(data[start+1:], uint32(sign*digits))
	return data
}

// AppendInts adds a list of ints.
func AppendInts(data []byte, values []int) []byte {
	data = AppendList(data, len(values))
	for _, value := range values {
		data = AppendInt(data, int64(value))
	}
	return data
}

// Kind says what a Reader has read, and so which of its fields holds it.
type Kind uint8

// The kinds of value.
const (
	Invalid Kind = iota // the data ended, or holds something unsupported
	None
	Bool   // Int is 0 or 1
	Int    // Int
	BigInt // Big(), which an int64 cannot hold
	Float  // Float
	Bytes  // Text
	String // Text
	List   // Int counts the values that follow
)

// Reader reads one value after another.
type Reader struct {
	Int   int64
	Float float64
	// Text shares the memory of the data.
	Text []byte

	data []byte
	at   int
}

// NewReader returns a reader at the start of data.
func NewReader(data []byte) *Reader { return &Reader{data: data} }

// Next reads a value.
func (r *Reader) Next() Kind {
	rest := r.data[r.at:]
	switch {
	case len(rest) == 0:
		return Invalid
	case rest[0] == tagFloat && len(rest) >= 9:
		r.Float, r.at = math.Float64frombits(binary.LittleEndian.Uint64(rest[1:])), r.at+9
		return Float
	case rest[0] == tagNone:
		r.at++
		return None
	case rest[0] == tagFalse:
		r.Int, r.at = 0, r.at+1
		return Bool
	case rest[0] == tagTrue:
		r.Int, r.at = 1, r.at+1
		return Bool
	case len(rest) < 5:
		return Invalid
	}
	r.Int, r.at = int64(int32(binary.LittleEndian.Uint32(rest[1:]))), r.at+5
	switch rest[0] {
	case tagInt32:
		return Int
	case tagList:
		return List
	case tagBytes:
		return r.take(r.Int, Bytes)
	case tagString:
		return r.take(r.Int, String)
	case tagLong:
		return r.long()
	}
	return Invalid
}

func (r *Reader) take(size int64, kind Kind) Kind {
	if size < 0 || size > int64(len(r.data)-r.at) {
		return Invalid
	}
	r.Text = r.data[r.at : r.at+int(size)]
	r.at += int(size)
	return kind
}

func (r *Reader) long() Kind {
	if r.take(2*max(r.Int, -r.Int), BigInt) == Invalid {
		return Invalid
	}
	var magnitude uint64
	for at := len(r.Text) - 2; at >= 0; at -= 2 {
		if magnitude>>(64-digitBits) != 0 {
			return BigInt
		}
		magnitude = magnitude<<digitBits | uint64(binary.LittleEndian.Uint16(r.Text[at:]))
	}
	switch {
	case r.Int < 0 && magnitude <= 1<<63:
		r.Int = -int64(magnitude)
	case magnitude < 1<<63:
		r.Int = int64(magnitude)
	default:
		return BigInt
	}
	return Int
}

// Big returns the BigInt just read.
func (r *Reader) Big() *big.Int {
	value := joinDigits(r.Text)
	if r.Int < 0 {
		value.Neg(value)
	}
	return value
}

// joinDigits works by halves, since digit by digit would take quadratic time.
func joinDigits(digits []byte) *big.Int {
	half := len(digits) / 4
	if half == 0 {
		return big.NewInt(int64(binary.LittleEndian.Uint16(digits)))
	}
	high := joinDigits(digits[2*half:])
	return high.Lsh(high, uint(half*digitBits)).Or(high, joinDigits(digits[:2*half]))
}
