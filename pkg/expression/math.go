package expression

import (
	"errors"
	"math"

	"github.com/shopspring/decimal"

	"github.com/runnel-etl/runnel/pkg/column"
)

// powerPlaces is how many places a power of a decimal keeps, before any rounding to its scale.
const powerPlaces = 2 * column.MaxDigits

var (
	errTooManyPlaces = errors.New("the places must be from -18 to 18")
	errPowerTooLarge = errors.New("the exponent is too large for an exact result; use float(…)")
)

func mathFunctions() []Function {
	onFloats := func(f func(float64) float64) signature { return safe(mapFloats(f), kindFloat, asFloat) }
	return []Function{
		define("math.Abs", "The value without its sign.",
			mapNumbers(kindInt, absoluteUnits, nil), mapNumbers(kindDecimal, absoluteUnits, decimal.Decimal.Abs), onFloats(math.Abs)).
			example("math.Abs(decimal2(-1.5))", "1.5"),
		define("math.Sign", "-1, 0 or 1. NaN gives 0.", counting(sign, kindInt, asDecimal), counting(sign, kindInt, kindFloat)).
			example("math.Sign(-7)", "-1"),
		define("math.Floor", "The nearest whole number that is not greater.",
			unchanged(kindInt, kindInt), mapNumbers(kindDecimal, floorUnits, decimal.Decimal.Floor), onFloats(math.Floor)).
			example("math.Floor(decimal2(-1.5))", "-2"),
		define("math.Ceil", "The nearest whole number that is not less.",
			unchanged(kindInt, kindInt), mapNumbers(kindDecimal, ceilUnits, decimal.Decimal.Ceil), onFloats(math.Ceil)).
			example("math.Ceil(1.2)", "2").knownAs("ceiling"),
		define("math.Round", "The nearest whole number, with halves away from zero. Given places, it rounds to that many and keeps the type; -2 rounds to hundreds.",
			onFloats(math.Round), checked(roundNumbers, kindInt, kindInt, kindInt),
			checked(roundNumbers, kindDecimal, kindDecimal, kindInt), checked(roundNumbers, kindFloat, kindFloat, kindInt)).
			example("math.Round(decimal4(2.675), 2)", "2.68"),
		define("math.Pow", "The first argument to the power of the second. For a decimal it is rounded once, as a product would be.",
			custom(buildDecimalPower, kindDecimal, kindDecimal, kindInt), safe(floatPowers, kindFloat, asFloat, asFloat)).
			example("math.Pow(decimal4(1.05), 2)", "1.1025").knownAs("power"),
		define("math.Sqrt", "The square root; NaN for a negative number.", onFloats(math.Sqrt)).example("math.Sqrt(9)", "3"),
		define("math.Exp", "e to that power.", onFloats(math.Exp)).example("math.Exp(0)", "1"),
		define("math.Log", "The natural logarithm; NaN for a negative number.", onFloats(math.Log)).example("math.Log(1)", "0").knownAs("ln"),
		define("math.Log10", "The logarithm to base 10.", onFloats(math.Log10)).example("math.Log10(100)", "2"),
		define("least", "The smallest argument. Nulls are skipped.", extremes(less)...).
			example("least(3, null, 2)", "2").summarized("least(T, T…) T"),
		define("greatest", "The largest argument. Nulls are skipped.", extremes(greater)...).
			example("greatest('a', 'b')", `"b"`).summarized("greatest(T, T…) T"),
	}
}

// mapNumbers is a signature that keeps an int's or a decimal's type. compact gets
// units and how many make 1. Where it reports false, wide gives the result, if there is one.
func mapNumbers(k kind, compact func(units, one int64) (int64, bool), wide func(decimal.Decimal) decimal.Decimal) signature {
	return checked(func(out *column.Vector, arguments []operand, count int) *failure {
		in := arguments[0]
		out.Type.Scale = in.Type.Scale
		for i := range count {
			if !in.Wide() {
				if units, fits := compact(in.Ints[i], column.PowersOfTen[in.Type.Scale]); fits {
					out.AppendInt(units)
					continue
				}
			}
			if wide == nil {
				return failAt(i, errIntOverflow)
			}
			out.AppendDecimal(wide(in.Decimal(i)))
		}
		return nil
	}, k, k)
}

func absoluteUnits(units, _ int64) (int64, bool) {
	return withSign(units, units), units != math.MinInt64
}

func floorUnits(units, one int64) (int64, bool) { return multiply(units/one-bit(units%one < 0), one) }

func ceilUnits(units, one int64) (int64, bool) { return multiply(units/one+bit(units%one > 0), one) }

func sign(in []operand, i int) int64 {
	switch value := in[0]; {
	case value.Type.Kind == column.KindFloat:
		return bit(value.Floats()[i] > 0) - bit(value.Floats()[i] < 0)
	case value.Wide():
		return int64(value.Decimals[i].Sign())
	default:
		return bit(value.Ints[i] > 0) - bit(value.Ints[i] < 0)
	}
}

func roundNumbers(out *column.Vector, arguments []operand, count int) *failure {
	in := arguments[0]
	out.Type.Scale = in.Type.Scale
	for i, places := range arguments[1].Ints[:count] {
		if magnitude(places) > column.MaxDigits {
			return failAt(i, errTooManyPlaces)
		}
		if in.Type.Kind == column.KindFloat {
			out.AppendFloat(roundFloat(in.Floats()[i], places))
			continue
		}
		if dropped := max(int64(in.Type.Scale)-places, 0); !in.Wide() && dropped <= column.MaxDigits {
			step := column.PowersOfTen[dropped]
			if units, fits := multiply(column.DivideRounded(in.Ints[i], step), step); fits {
				out.AppendInt(units)
				continue
			}
		}
		if in.Type.Kind == column.KindInt {
			return failAt(i, errIntOverflow)
		}
		out.AppendDecimal(in.Decimal(i).Round(int32(places)))
	}
	return nil
}

func roundFloat(value float64, places int64) float64 {
	factor := float64(column.PowersOfTen[magnitude(places)])
	switch {
	case places < 0:
		return math.Round(value/factor) * factor
	case math.Abs(value*factor) >= 1<<53: // It has no digits that fine.
		return value
	}
	return math.Round(value*factor) / factor
}

func floatPowers(out *column.Vector, arguments []operand, count int) *failure {
	results, bases, exponents := floats(out, count), arguments[0].Floats(), arguments[1].Floats()
	for i := range results {
		results[i] = math.Pow(bases[i], exponents[i])
	}
	return nil
}

func buildDecimalPower(s *site) node {
	places := int32(powerPlaces)
	if s.checker.scope.RoundDecimals {
		places = int32(s.result.Scale)
	}
	return rowByRow(func(in []operand, i int) (decimal.Decimal, error) {
		return decimalPower(in[0].Decimal(i), in[1].Ints[i], places)
	}).build(s)
}

func decimalPower(base decimal.Decimal, exponent int64, places int32) (decimal.Decimal, error) {
	const mostDigits = 100_000
	one, digits := decimal.NewFromInt(1), uint64(base.NumDigits())+magnitude(int64(base.Exponent()))
	switch {
	case magnitude(exponent) > mostDigits/digits:
		return one, errPowerTooLarge
	case exponent == 0:
		return one, nil
	case exponent < 0 && base.IsZero():
		return one, errDivisionByZero
	}
	power, err := base.PowInt32(int32(magnitude(exponent)))
	if exponent < 0 {
		return one.DivRound(power, places), err
	}
	return power.Round(min(places, -power.Exponent())), err
}

func extremes(better outcomes) []signature {
	return alike(func(result, parameter kind) signature {
		s := custom(func(s *site) node {
			return &extreme{arguments: nodesOf(s.arguments), better: better.kernelFor(result), result: s.result}
		}, result, parameter, parameter, parameter).repeating()
		s.nullable = allNullable
		return s
	})
}

// extreme is least or greatest. As in min and max, a NaN wins.
type extreme struct {
	arguments []node
	better    kernel
	result    column.Type
}

func (e *extreme) evaluate(m *machine, rows []int32) (operand, *failure) {
	values, failed := m.evaluateAll(rows, e.arguments...)
	if failed != nil {
		return operand{}, failed
	}
	best, all := values[0], m.allRows(len(rows))
	for _, next := range values[1:] {
		wins := m.compare(e.better, next, best, len(rows))
		for i := range wins.Ints {
			isNaN := next.Type.Kind == column.KindFloat && math.IsNaN(next.Floats()[i])
			wins.Ints[i] = bit(!next.null(i) && (wins.Ints[i] == 1 || best.null(i) || isNaN))
		}
		sides := [2]operand{m.pick(best, m.where(wins, 0, all)), m.pick(next, m.where(wins, 1, all))}
		best = operand{Vector: m.vector(e.result)}
		if failed := m.interleave(best.Vector, wins.Ints, sides, rows); failed != nil {
			return operand{}, failed
		}
	}
	return best, nil
}
