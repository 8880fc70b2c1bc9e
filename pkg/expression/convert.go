package expression

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"
	"unsafe"

	"github.com/shopspring/decimal"

	"github.com/runnel-etl/runnel/pkg/column"
)

var (
	errNotAnInt      = errors.New("not a whole number in base 10")
	errNotABool      = errors.New("not true, false, t, f, 1 or 0")
	errNotANumber    = errors.New("not a number")
	errFloatOverflow = errors.New("too large for a float")
	errNotFinite     = errors.New("not a finite number")
)

func conversions() []Function {
	return []Function{
		define("int", "Reads base 10 text, gives 0 or 1 for a bool, and cuts a fraction toward zero.",
			rowByRow(func(in []operand, i int) (int64, error) { return parseInt(in[0].view(i)) }, kindString),
			safe(copyInts, kindInt, kindBool),
			unchanged(kindInt, kindInt),
			checked(floatsToInts, kindInt, kindFloat),
			checked(decimalsToInts, kindInt, kindDecimal)).
			example("int(-2.7)", "-2"),
		define("float", "The nearest float.",
			rowByRow(func(in []operand, i int) (float64, error) { return parseFloat(in[0].view(i)) }, kindString),
			safe(intsToFloats, kindFloat, kindBool),
			unchanged(kindFloat, asFloat)).
			example("float('1e3')", "1000"),
		decimalConversion(cents).example("decimal2('1.005')", "1.005").knownAs("decimal"),
		define("bool", "Reads true, false, t, f, 1 or 0.", unchanged(kindBool, kindBool), rowByRow(parseBool, kindString)).
			example("bool('t')", "true"),
		define("string", "The value as Go's `%v` prints it. A decimal has no trailing zeros.",
			checked(valuesToTexts, kindString, anyValue)).
			example("string(decimal2(1.50))", `"1.5"`),
	}
}

// decimalConversion returns decimal2, decimal4 and so on.
func decimalConversion(scale uint8) Function {
	return define(column.Decimal(scale).String(), "The exact value, not rounded. A float is read from its shortest text. `decimal0` to `decimal18` are alike.",
		checked(textsToDecimals, kindDecimal, kindString).withScale(scale),
		safe(intsToDecimals, kindDecimal, kindBool).withScale(scale),
		checked(floatsToDecimals, kindDecimal, kindFloat).withScale(scale),
		custom(buildRescaling, kindDecimal, asDecimal).withScale(scale))
}

// buildRescaling changes only the declared scale. A field whose type changes is no longer a bare column.
func buildRescaling(s *site) node {
	if bare, ok := s.arguments[0].node.(*field); ok && bare.result.Scale != s.result.Scale {
		return s.safeCall(copyDecimals)
	}
	return s.arguments[0].node
}

func copyDecimals(out *column.Vector, arguments []operand, count int) *failure {
	out.Type.Scale = arguments[0].Type.Scale
	out.AppendRange(arguments[0].Vector, 0, count)
	return nil
}

func parseBool(in []operand, i int) (bool, error) {
	value, err := strconv.ParseBool(in[0].view(i))
	if err != nil {
		return false, errNotABool
	}
	return value, nil
}

func parseInt(text string) (int64, error) {
	value, err := strconv.ParseInt(text, 10, 64)
	return value, explainNumber(err, errIntOverflow, errNotAnInt)
}

func parseFloat(text string) (float64, error) {
	value, err := strconv.ParseFloat(text, 64)
	return value, explainNumber(err, errFloatOverflow, errNotANumber)
}

func explainNumber(err, outOfRange, malformed error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, strconv.ErrRange):
		return outOfRange
	}
	return malformed
}

func parseDecimal(text string) (decimal.Decimal, error) {
	if len(text) > 2*maxWideDigits+2 {
		return decimal.Zero, errDecimalTooWide
	}
	// The library alone would read ".-5" as a number.
	_, floatErr := strconv.ParseFloat(text, 64)
	value, err := decimal.NewFromString(text)
	switch {
	case err == nil && tooWide(value), err != nil && errors.Is(floatErr, strconv.ErrRange):
		return decimal.Zero, errDecimalTooWide
	case err != nil, errors.Is(floatErr, strconv.ErrSyntax):
		return decimal.Zero, errNotANumber
	}
	return value, nil
}

func copyInts(out *column.Vector, arguments []operand, _ int) *failure {
	out.Ints = append(out.Ints, arguments[0].Ints...)
	return nil
}

func intsToDecimals(out *column.Vector, arguments []operand, count int) *failure {
	out.Type.Scale = 0
	return copyInts(out, arguments, count)
}

func intsToFloats(out *column.Vector, arguments []operand, count int) *failure {
	results := floats(out, count)
	for i, value := range arguments[0].Ints {
		results[i] = float64(value)
	}
	return nil
}

func floatsToInts(out *column.Vector, arguments []operand, count int) *failure {
	results := ints(out, count)
	for i, value := range arguments[0].Floats() {
		switch {
		case math.IsNaN(value):
			return failAt(i, errNotANumber)
		case value < -0x1p63 || value >= 0x1p63:
			return failAt(i, errIntOverflow)
		}
		results[i] = int64(value)
	}
	return nil
}

func decimalsToInts(out *column.Vector, arguments []operand, count int) *failure {
	results, in := ints(out, count), arguments[0]
	for i, units := range in.Ints {
		results[i] = units / column.PowersOfTen[in.Type.Scale]
	}
	for i, value := range in.Decimals {
		if tooWide(value) || !value.BigInt().IsInt64() {
			return failAt(i, errIntOverflow)
		}
		results[i] = value.IntPart()
	}
	return nil
}

func decimalsToFloats(out *column.Vector, arguments []operand, count int) *failure {
	results, in := floats(out, count), arguments[0]
	one := float64(column.PowersOfTen[in.Type.Scale])
	for i := range results {
		if !in.Wide() && magnitude(in.Ints[i]) <= 1<<53 {
			results[i] = float64(in.Ints[i]) / one // Both are exact, so this rounds once.
			continue
		}
		// A float vector has no other use for Bytes.
		text := appendValue(out.Bytes, in, i)
		out.Bytes = text[:0]
		results[i], _ = strconv.ParseFloat(viewOf(text), 64) // Past the largest float, the nearest is Inf.
	}
	return nil
}

func viewOf(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }

func floatsToDecimals(out *column.Vector, arguments []operand, _ int) *failure {
	for i, value := range arguments[0].Floats() {
		// A decimal of up to 15 digits that reads back as the float is its shortest text.
		one := float64(column.PowersOfTen[out.Type.Scale])
		if units := math.RoundToEven(value * one); math.Abs(units) < 1e15 && units/one == value {
			out.AppendInt(int64(units))
			continue
		}
		if math.IsNaN(value) || math.IsInf(value, 0) {
			return failAt(i, errNotFinite)
		}
		text := strconv.AppendFloat(out.Bytes, value, 'f', -1, 64)
		out.Bytes = text[:0]
		if err := appendDecimalText(out, viewOf(text)); err != nil {
			return failAt(i, err)
		}
	}
	return nil
}

func textsToDecimals(out *column.Vector, arguments []operand, count int) *failure {
	for i := range count {
		if err := appendDecimalText(out, arguments[0].view(i)); err != nil {
			return failAt(i, err)
		}
	}
	return nil
}

func appendDecimalText(out *column.Vector, text string) error {
	if units, scale, plain := readPlainDecimal(text); plain {
		appendScaled(out, units, scale)
		return nil
	}
	value, err := parseDecimal(text)
	if err != nil {
		return err
	}
	return appendDecimal(out, value)
}

// readPlainDecimal reads text such as -12.50 without allocating, if it is short enough for the compact form.
func readPlainDecimal(text string) (units int64, scale uint8, plain bool) {
	var sign int64
	if len(text) > 0 && text[0] == '-' {
		sign, text = -1, text[1:]
	}
	point := false
	for i := range len(text) {
		switch digit := text[i] - '0'; {
		case digit <= 9 && units <= column.MaxUnits/10 && scale < column.MaxDigits:
			units, scale, plain = units*10+int64(digit), scale+uint8(bit(point)), true
		case text[i] == '.' && !point:
			point = true
		default:
			return 0, 0, false
		}
	}
	return withSign(units, sign), scale, plain
}

func valuesToTexts(out *column.Vector, arguments []operand, count int) *failure {
	for i := range count {
		out.Bytes = appendValue(out.Bytes, arguments[0], i)
		if err := endText(out); err != nil {
			return failAt(i, err)
		}
	}
	return nil
}

// appendValue appends a value as %v prints it.
func appendValue(text []byte, from operand, position int) []byte {
	switch k := kind(from.Type.Kind); {
	case k == kindString:
		return append(text, from.text(position)...)
	case k == kindBool:
		return strconv.AppendBool(text, from.Ints[position] != 0)
	case k == kindFloat:
		return strconv.AppendFloat(text, from.Floats()[position], 'g', -1, 64)
	case from.Type.DateOnly:
		return from.Time(position).AppendFormat(text, time.DateOnly)
	case k == kindDatetime:
		return from.Time(position).AppendFormat(text, "2006-01-02 15:04:05.999999999 -0700 MST")
	case from.Wide():
		return fmt.Append(text, from.Decimals[position])
	default:
		return column.AppendShort(text, from.Ints[position], from.Type.Scale)
	}
}
