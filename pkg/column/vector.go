package column

import (
	"fmt"
	"math"
	"strconv"
	"time"
	"unicode/utf8"
	"unsafe"

	"github.com/shopspring/decimal"
)

// ZeroDatetime is 0001-01-01T00:00:00Z, the zero value of a datetime, in milliseconds.
const ZeroDatetime int64 = -62135596800000

// MaxVectorBytes is the most text that one vector can hold. Code that builds
// text of unbounded size must check against it.
const MaxVectorBytes = math.MaxInt32

// Vector is one column of a batch. Its values are in one of these forms:
//
//	string    Bytes[Offsets[row]:Offsets[row+1]]; Offsets[0] is 0
//	bool      Ints[row] is 0 or 1
//	int       Ints[row]
//	float     Ints[row] holds the bits; see Floats
//	decimal   Ints[row] counts units of 10^-Type.Scale, or Decimals[row]
//	datetime  Ints[row] is milliseconds since 1970 in UTC, or Times[row]
//	date      Ints[row] is milliseconds since 1970, at midnight in UTC
//
// Decimals and Times are the wide forms. They hold values on their way to a
// table that the compact form cannot: more digits, a zone, a finer time. While
// one is in use, Ints is empty. Narrow turns a vector into what a table stores.
//
// A null row is in Nulls and holds 0 or the empty string.
type Vector struct {
	Type     Type
	Ints     []int64
	Offsets  []uint32
	Bytes    []byte
	Decimals []decimal.Decimal
	Times    []time.Time
	Nulls    Bitmap
}

// NewVector returns an empty vector.
func NewVector(t Type) *Vector {
	v := &Vector{}
	v.Reset(t)
	return v
}

// Reset empties the vector, keeping its memory, and gives it a type.
func (v *Vector) Reset(t Type) {
	v.Type = t
	v.Ints, v.Offsets, v.Bytes, v.Nulls = v.Ints[:0], v.Offsets[:0], v.Bytes[:0], v.Nulls[:0]
	v.Decimals, v.Times = v.Decimals[:0], v.Times[:0]
	if t.Kind == KindString {
		v.Offsets = append(v.Offsets, 0)
	}
}

// Len returns the number of rows.
func (v *Vector) Len() int {
	if v.Type.Kind == KindString {
		return len(v.Offsets) - 1
	}
	return len(v.Ints) + len(v.Decimals) + len(v.Times)
}

// Wide reports whether the values are in Decimals or Times.
func (v *Vector) Wide() bool { return len(v.Decimals)+len(v.Times) > 0 }

// Size returns the bytes that the values take in memory.
func (v *Vector) Size() int {
	if v.Type.Kind == KindString {
		return len(v.Bytes) + 4*v.Len()
	}
	return 8 * v.Len()
}

// Floats returns a float vector's values. The slice shares the vector's memory.
func (v *Vector) Floats() []float64 {
	return unsafe.Slice((*float64)(unsafe.Pointer(unsafe.SliceData(v.Ints))), len(v.Ints))
}

// Text returns a string value. The slice shares the vector's memory.
func (v *Vector) Text(row int) []byte { return v.Bytes[v.Offsets[row]:v.Offsets[row+1]] }

// View is Text as a string, without a copy. It must not outlive the vector's next change.
func (v *Vector) View(row int) string {
	text := v.Text(row)
	return unsafe.String(unsafe.SliceData(text), len(text))
}

// Decimal returns a decimal value, from either form.
func (v *Vector) Decimal(row int) decimal.Decimal {
	if len(v.Decimals) > 0 {
		return v.Decimals[row]
	}
	return decimal.New(v.Ints[row], -int32(v.Type.Scale))
}

// Time returns a datetime value, from either form.
func (v *Vector) Time(row int) time.Time {
	if len(v.Times) > 0 {
		return v.Times[row]
	}
	return time.UnixMilli(v.Ints[row]).UTC()
}

// Value returns a row as nil, string, bool, int64, float64, decimal.Decimal or
// time.Time. It allocates, so it is for messages and tests.
func (v *Vector) Value(row int) any {
	if v.Nulls.Has(row) {
		return nil
	}
	switch v.Type.Kind {
	case KindString:
		return string(v.Text(row))
	case KindBool:
		return v.Ints[row] != 0
	case KindFloat:
		return v.Floats()[row]
	case KindDecimal:
		return v.Decimal(row)
	case KindDatetime:
		return v.Time(row)
	default:
		return v.Ints[row]
	}
}

// Describe returns a value as a message shows it, clipped if it is long.
func (v *Vector) Describe(row int) string {
	const longest = 80
	switch value := v.Value(row).(type) {
	case nil:
		return "null"
	case string:
		if utf8.RuneCountInString(value) > longest {
			return fmt.Sprintf("%.*q…", longest, value)
		}
		return strconv.Quote(value)
	case time.Time:
		if v.Type.DateOnly {
			return value.Format(time.DateOnly)
		}
		return value.Format(time.RFC3339Nano)
	default:
		return fmt.Sprint(value)
	}
}
