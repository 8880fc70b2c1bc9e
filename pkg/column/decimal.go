package column

import (
	"errors"

	"github.com/shopspring/decimal"
)

// MaxDigits is how many digits a stored decimal has, before and after the point together.
const MaxDigits = 18

// MaxUnits is the largest magnitude of a stored decimal, in units of its scale.
const MaxUnits int64 = 1e18 - 1

// ErrDecimalOverflow means that a value has too many digits to store.
var ErrDecimalOverflow = errors.New("a decimal holds at most 18 digits")

// PowersOfTen holds 10^0 to 10^18.
var PowersOfTen = [MaxDigits + 1]int64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18,
}

// DivideRounded returns value/divisor, rounded half away from zero. The divisor must be positive.
func DivideRounded(value, divisor int64) int64 {
	quotient, remainder := value/divisor, value%divisor
	switch {
	case remainder > 0 && remainder >= divisor-remainder:
		quotient++
	case remainder < 0 && -remainder >= divisor+remainder:
		quotient--
	}
	return quotient
}

// Rescale converts units from one scale to another, rounding half away from
// zero. It reports false if the result has more than MaxDigits digits.
func Rescale(units int64, from, to uint8) (int64, bool) {
	if from > to {
		units = DivideRounded(units, PowersOfTen[from-to])
		return units, -MaxUnits <= units && units <= MaxUnits
	}
	limit := PowersOfTen[MaxDigits-(to-from)]
	return units * PowersOfTen[to-from], -limit < units && units < limit
}

// RoundUnits returns value in units of the scale, rounded half away from zero.
// It reports false if the result has more than MaxDigits digits.
func RoundUnits(value decimal.Decimal, scale uint8) (int64, bool) {
	// Settle extreme exponents first: rounding 1e999999999 would fill the memory.
	magnitude := value.NumDigits() + int(value.Exponent()) + int(scale)
	if value.IsZero() || magnitude < -1 {
		return 0, true
	}
	if magnitude > MaxDigits+1 {
		return 0, false
	}
	rounded := value.Round(int32(scale)).Coefficient()
	units := rounded.Int64()
	return units, rounded.IsInt64() && -MaxUnits <= units && units <= MaxUnits
}

func exactUnits(value decimal.Decimal, scale uint8) (int64, bool) {
	units, fits := RoundUnits(value, scale)
	if units == 0 {
		return 0, value.IsZero()
	}
	return units, fits && decimal.New(units, -int32(scale)).Equal(value)
}
