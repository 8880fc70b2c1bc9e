package expression

import (
	"fmt"
	"math"
	"math/bits"

	"github.com/shopspring/decimal"

	"github.com/runnel-etl/runnel/pkg/column"
)

// QuotientPlaces is how many places a division keeps, at least, before any rounding to its scale.
const QuotientPlaces = 16

// maxWideDigits limits the digits of a value on its way to a table, on each side of the point.
const maxWideDigits = 1000

var errDecimalTooWide = fmt.Errorf("a decimal cannot have more than %d digits before or after the point", maxWideDigits)

// scales holds the places of an operation's operands and of its result.
type scales struct{ left, right, result uint8 }

// decimalOperation is one of + - * / on decimals.
type decimalOperation struct {
	// places gives the scale of an unrounded result.
	places func(left, right uint8) uint8
	// compact works on units. Where it reports false, wide gives that row's result.
	compact func(a, b int64, s scales) (int64, bool)
	wide    func(a, b decimal.Decimal) decimal.Decimal
	divides bool
}

var (
	decimalAddition    = decimalOperation{places: finer, compact: addUnits, wide: decimal.Decimal.Add}
	decimalSubtraction = decimalOperation{places: finer, compact: subtractUnits, wide: decimal.Decimal.Sub}

	decimalMultiplication = decimalOperation{
		places:  func(left, right uint8) uint8 { return left + right },
		compact: multiplyUnits,
		wide:    decimal.Decimal.Mul,
	}
	decimalDivision = decimalOperation{
		places:  func(_, _ uint8) uint8 { return QuotientPlaces },
		compact: divideUnits,
		divides: true,
	}
)

func finer(left, right uint8) uint8 { return max(left, right) }

func divideWide(a, b decimal.Decimal, scale uint8) decimal.Decimal {
	return a.DivRound(b, int32(max(QuotientPlaces, scale)))
}

func (o decimalOperation) kernel(round bool, scale uint8) kernel {
	return func(out *column.Vector, arguments []operand, count int) *failure {
		left, right := arguments[0], arguments[1]
		s := scales{left.Type.Scale, right.Type.Scale, scale}
		if !round {
			s.result = max(o.places(s.left, s.right), uint8(bit(o.divides))*scale)
		}
		compact := !left.Wide() && !right.Wide() && s.result <= column.MaxDigits
		if compact {
			out.Type.Scale = s.result
		}
		for i := range count {
			if compact {
				if units, fits := o.compact(left.Ints[i], right.Ints[i], s); fits {
					out.AppendInt(units)
					continue
				}
			}
			result, err := o.applyWide(left.Decimal(i), right.Decimal(i), round, scale)
			if err != nil {
				return failAt(i, err)
			}
			out.AppendDecimal(result)
		}
		return nil
	}
}

func (o decimalOperation) applyWide(a, b decimal.Decimal, round bool, scale uint8) (result decimal.Decimal, err error) {
	switch {
	case tooWide(a) || tooWide(b):
		return result, errDecimalTooWide
	case o.divides && b.IsZero():
		return result, errDivisionByZero
	}
	if o.divides {
		result = divideWide(a, b, scale)
	} else {
		result = o.wide(a, b)
	}
	if round {
		result = result.Round(int32(scale))
	}
	if tooWide(result) {
		return result, errDecimalTooWide
	}
	return result, nil
}

func tooWide(value decimal.Decimal) bool {
	exponent := int(value.Exponent())
	return exponent < -maxWideDigits || value.NumDigits()+exponent > maxWideDigits
}

func addUnits(a, b int64, s scales) (int64, bool) {
	if s.left == s.result && s.right == s.result {
		return add(a, b)
	}
	scale := max(s.left, s.right, s.result)
	a, aFits := multiply(a, column.PowersOfTen[scale-s.left])
	b, bFits := multiply(b, column.PowersOfTen[scale-s.right])
	sum, fits := add(a, b)
	if scale > s.result {
		sum = column.DivideRounded(sum, column.PowersOfTen[scale-s.result])
	}
	return sum, aFits && bFits && fits
}

func subtractUnits(a, b int64, s scales) (int64, bool) {
	difference, fits := addUnits(a, -b, s)
	return difference, fits && b != math.MinInt64
}

func multiplyUnits(a, b int64, s scales) (int64, bool) {
	excess := int(s.left) + int(s.right) - int(s.result)
	switch {
	case excess <= 0:
		product, fits := multiply(a, b)
		product, stillFits := multiply(product, column.PowersOfTen[-excess])
		return product, fits && stillFits
	case excess > column.MaxDigits:
		return 0, false
	}
	divisor := uint64(column.PowersOfTen[excess])
	quotient, remainder, fits := multiplyDivide(magnitude(a), magnitude(b), divisor)
	return withSign(quotient+bit(remainder >= divisor-remainder), a^b), fits
}

func divideUnits(a, b int64, s scales) (int64, bool) {
	shift := int(s.result) + int(s.right) - int(s.left)
	divisor, fits := multiply(b, column.PowersOfTen[max(-shift, 0)])
	if !fits || shift > column.MaxDigits {
		return 0, false
	}
	d := magnitude(divisor)
	quotient, remainder, fits := multiplyDivide(magnitude(a), uint64(column.PowersOfTen[max(shift, 0)]), d)
	up := remainder >= d-remainder
	// Rounding to 16 places first lifts a fraction to one half if it is within half of the 16th place.
	if gap := d - 2*remainder; s.result < QuotientPlaces && !up {
		high, low := bits.Mul64(gap, uint64(column.PowersOfTen[QuotientPlaces-s.result]))
		up = high == 0 && low <= d
	}
	return withSign(quotient+bit(up), a^b), fits
}

// multiplyDivide works out a*b/divisor in 128 bits. It reports false for a
// divisor of 0, or a quotient that could not be rounded up within an int64.
func multiplyDivide(a, b, divisor uint64) (quotient int64, remainder uint64, fits bool) {
	high, low := bits.Mul64(a, b)
	if high >= divisor {
		return 0, 0, false
	}
	whole, remainder := bits.Div64(high, low, divisor)
	return int64(whole), remainder, whole < math.MaxInt64
}

func magnitude(value int64) uint64 { return uint64(withSign(value, value)) }

// withSign negates value if sign is negative.
func withSign(value, sign int64) int64 { return (value ^ sign>>63) - sign>>63 }

func negateDecimals(out *column.Vector, arguments []operand, count int) *failure {
	in := arguments[0]
	out.Type.Scale = in.Type.Scale
	for i := range count {
		if in.Wide() || in.Ints[i] == math.MinInt64 {
			out.AppendDecimal(in.Decimal(i).Neg())
		} else {
			out.AppendInt(-in.Ints[i])
		}
	}
	return nil
}

// appendScaled adds a decimal of any scale exactly. It makes the vector's scale
// finer where that is enough, and turns the vector wide only where it is not.
func appendScaled(out *column.Vector, units int64, scale uint8) {
	if scale == out.Type.Scale {
		out.AppendInt(units)
		return
	}
	if !out.Wide() && (scale < out.Type.Scale || refine(out, scale)) {
		if aligned, fits := multiply(units, column.PowersOfTen[out.Type.Scale-scale]); fits {
			out.Ints = append(out.Ints, aligned)
			return
		}
	}
	widen(out, decimal.New(units, -int32(scale)))
}

// widen adds a value in the wide form. Unlike AppendDecimal it does not try the
// compact form, so that a vector which cannot be refined is examined only once.
func widen(out *column.Vector, value decimal.Decimal) {
	for _, units := range out.Ints {
		out.Decimals = append(out.Decimals, decimal.New(units, -int32(out.Type.Scale)))
	}
	out.Ints, out.Decimals = out.Ints[:0], append(out.Decimals, value)
}

// refine moves a compact vector to a finer scale, if all its values fit.
func refine(v *column.Vector, scale uint8) bool {
	if scale > column.MaxDigits {
		return false
	}
	factor := column.PowersOfTen[scale-v.Type.Scale]
	for _, units := range v.Ints {
		if _, fits := multiply(units, factor); !fits {
			return false
		}
	}
	for i := range v.Ints {
		v.Ints[i] *= factor
	}
	v.Type.Scale = scale
	return true
}

// appendDecimal is appendScaled for a value in the wide form.
func appendDecimal(out *column.Vector, value decimal.Decimal) error {
	switch scale := -value.Exponent(); {
	case tooWide(value):
		return errDecimalTooWide
	case 0 <= scale && scale <= column.MaxDigits && value.NumDigits() <= column.MaxDigits:
		appendScaled(out, value.CoefficientInt64(), uint8(scale))
	default:
		out.AppendDecimal(value)
	}
	return nil
}
