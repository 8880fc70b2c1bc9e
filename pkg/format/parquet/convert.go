package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/big"
	"time"
	"unicode/utf8"

	"github.com/shopspring/decimal"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/cell"
)

// A conversion turns a vector's raw words or byte strings into its Type, in
// place. A null row comes and stays as 0 or empty. A bad value gives a *column.RowError.
type conversion func(v *column.Vector) error

var errNotUTF8 = errors.New("the text is not valid UTF-8")

// toText checks that every value is UTF-8.
func toText(v *column.Vector) error {
	if v.Len() == 0 || cell.AllValid(v.Bytes, v.Offsets) {
		return nil
	}
	for row := range v.Len() {
		if !utf8.Valid(v.Text(row)) {
			return &column.RowError{Row: row, Err: fmt.Errorf("%w: %s", errNotUTF8, v.Describe(row))}
		}
	}
	return nil
}

func toNulls(v *column.Vector) error {
	rows := max(len(v.Ints), len(v.Offsets)-1)
	v.Reset(v.Type)
	for range rows {
		v.AppendNull()
	}
	return nil
}

func fromUint32(v *column.Vector) error {
	for row, value := range v.Ints {
		v.Ints[row] = int64(uint32(value))
	}
	return nil
}

func fromUint64(v *column.Vector) error {
	for row, value := range v.Ints {
		if value < 0 {
			return &column.RowError{Row: row, Err: fmt.Errorf("%d is too large for an int", uint64(value))}
		}
	}
	return nil
}

func fromFloat32(v *column.Vector) error {
	floats := v.Floats()
	for row, bits := range v.Ints {
		floats[row] = float64(math.Float32frombits(uint32(bits)))
	}
	return nil
}

func fromDays(v *column.Vector) error {
	for row := range v.Ints {
		v.Ints[row] *= column.DayMilliseconds
	}
	return nil
}

func fromMicroseconds(v *column.Vector) error {
	floorAll(v.Ints, 1e3)
	return nil
}

func fromNanoseconds(v *column.Vector) error {
	floorAll(v.Ints, 1e6)
	return nil
}

// floorAll is small enough to be inlined, which turns the division into a multiplication.
func floorAll(values []int64, divisor int64) {
	for i, value := range values {
		values[i] = floorDivide(value, divisor)
	}
}

func floorDivide(value, divisor int64) int64 { return value/divisor + value%divisor>>63 }

// fromInt96 reads nanoseconds of the day and a Julian day. It adds them up as
// wrapping microseconds, which undoes Spark's overflow when it writes far dates.
func fromInt96(v *column.Vector) error {
	const julianDayOf1970 = 2440588
	v.Ints = column.Resize(v.Ints, len(v.Offsets)-1)
	for row := range v.Ints {
		var microseconds int64
		if value := v.Text(row); len(value) > 0 {
			days := int64(int32(binary.LittleEndian.Uint32(value[8:]))) - julianDayOf1970
			microseconds = days*(24*time.Hour).Microseconds() + floorDivide(int64(binary.LittleEndian.Uint64(value)), 1e3)
		}
		v.Ints[row] = floorDivide(microseconds, 1e3)
	}
	v.Offsets, v.Bytes = v.Offsets[:0], v.Bytes[:0]
	return nil
}

// toDecimals reads units of 10^-scale, from words or from big-endian two's complement.
func toDecimals(scale int32) conversion {
	return func(v *column.Vector) error {
		fromBytes := len(v.Offsets) > 0
		whole := !fromBytes || bytesToWords(v)
		if !whole || scale > column.MaxDigits || !withinDigits(v.Ints, column.MaxDigits) {
			for row, units := range v.Ints {
				if whole {
					v.Decimals = append(v.Decimals, decimal.New(units, -scale))
				} else {
					v.Decimals = append(v.Decimals, decimal.NewFromBigInt(signedBig(v.Text(row)), -scale))
				}
			}
			v.Ints = v.Ints[:0]
		}
		v.Offsets, v.Bytes = v.Offsets[:0], v.Bytes[:0]
		return nil
	}
}

func withinDigits(units []int64, digits int) bool {
	largest := column.PowersOfTen[digits] - 1
	for _, value := range units {
		if uint64(value+largest) > uint64(2*largest) {
			return false
		}
	}
	return true
}

// bytesToWords sizes Ints to the byte strings, and fills it if they all fit.
func bytesToWords(v *column.Vector) bool {
	v.Ints = column.Resize(v.Ints, len(v.Offsets)-1)
	v.Bytes = append(v.Bytes, make([]byte, 8)...) // Every value can now be loaded as a word.
	for row := range v.Ints {
		start, end := int(v.Offsets[row]), int(v.Offsets[row+1])
		low := max(start, end-8)
		value := int64(binary.BigEndian.Uint64(v.Bytes[low:])) >> uint(64-8*(end-low))
		if start == end {
			value = 0
		}
		for _, high := range v.Bytes[start:low] {
			if high != byte(value>>63) {
				return false
			}
		}
		v.Ints[row] = value
	}
	return true
}

func signedBig(bytes []byte) *big.Int {
	value := new(big.Int).SetBytes(bytes)
	if len(bytes) > 0 && bytes[0] >= 0x80 {
		value.Sub(value, new(big.Int).Lsh(big.NewInt(1), uint(8*len(bytes))))
	}
	return value
}
