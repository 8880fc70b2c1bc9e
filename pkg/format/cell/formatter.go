package cell

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/runnel-etl/runnel/pkg/column"
)

const naturalTimeLayout = "2006-01-02T15:04:05.000Z07:00"

// Formatter writes the values of one column as text. It is immutable and safe for concurrent use.
type Formatter struct {
	valueType column.Type
	format    string
	// natural is whether no format was given.
	natural bool
	directive
	// usual is whether the directive is one that is done here, without fmt.
	usual bool
	// bare is whether, besides, it adds neither padding nor fixed text.
	bare  bool
	fixed *fixedLayout
}

// NewFormatter returns a formatter of values of type t. The format is a Go time
// layout for a datetime, and otherwise as in fmt.Sprintf, which gets a decimal as
// a string with exactly t's places. An empty format gives the value's natural text:
// RFC 3339 with milliseconds for a datetime, 2006-01-02 for a date, and for a float
// the shortest digits that read back the same, with an exponent only if it is extreme.
func NewFormatter(t column.Type, format string) (*Formatter, error) {
	f := &Formatter{valueType: t, format: format, natural: format == ""}
	switch {
	case !t.Valid():
		return nil, errors.New("the column has no type")
	case t.Kind == column.KindDatetime:
		if f.natural && t.DateOnly {
			f.format = time.DateOnly
		} else if f.natural {
			f.format = naturalTimeLayout
		}
		if err := checkLayout(f.format); err != nil {
			return nil, err
		}
		f.fixed = compileFixedLayout(f.format)
		return f, nil
	case f.natural:
		f.format = "%v"
	}
	if err := f.check(); err != nil {
		return nil, err
	}
	f.directive, f.usual = parseDirective(f.format)
	f.usual = f.usual && f.isUsual(t.Kind)
	f.bare = f.usual && f.width == 0 && f.prefix == "" && f.suffix == ""
	return f, nil
}

// check refuses a format under which fmt would print a complaint in place of the value, or cut a decimal short.
func (f *Formatter) check() error {
	const longestDecimal = "-0.123456789012345678"
	var sample any = "text"
	advice := "%s"
	switch f.valueType.Kind {
	case column.KindBool:
		sample, advice = true, "%t"
	case column.KindInt:
		sample, advice = int64(1), "%d"
	case column.KindFloat:
		sample, advice = 1.5, "%f or %.2f"
	case column.KindDecimal:
		sample, advice = longestDecimal, fmt.Sprintf("%%s, which gives exactly %d places", f.valueType.Scale)
	}
	text := fmt.Sprintf(strings.ReplaceAll(f.format, "%%", " "), sample)
	// A decimal is a string to fmt, so %.2s would write 1234.50 as 12.
	if strings.Contains(text, "%!") || f.valueType.Kind == column.KindDecimal && !strings.Contains(text, longestDecimal) {
		return fmt.Errorf("the format %q cannot write a value of type %s; use %s", f.format, f.valueType, advice)
	}
	return nil
}

func (d *directive) isUsual(kind column.Kind) bool {
	if d.flags != "" && d.flags != "-" && (d.flags != "0" || kind != column.KindInt) {
		return false
	}
	if kind == column.KindFloat && d.verb == 'f' {
		return true
	}
	return d.precision < 0 && strings.IndexByte("vsdt", d.verb) >= 0
}

// Natural reports whether the formatter was made without a format.
func (f *Formatter) Natural() bool { return f.natural }

// Append adds one row of v to text. A null adds nothing.
func (f *Formatter) Append(text []byte, v *column.Vector, row int) []byte {
	switch {
	case v.Nulls.Has(row):
		return text
	case f.bare:
		return f.appendBare(text, v, row)
	case f.valueType.Kind == column.KindDatetime:
		if f.fixed != nil && !v.Wide() && startOfYear0 <= v.Ints[row] && v.Ints[row] < startOfYear10000 {
			return f.fixed.append(text, v.Ints[row])
		}
		return v.Time(row).AppendFormat(text, f.format)
	case f.usual:
		text = append(text, f.prefix...)
		text = f.pad(f.appendBare(text, v, row), len(text))
		return append(text, f.suffix...)
	case f.valueType.Kind == column.KindDecimal:
		return fmt.Appendf(text, f.format, string(f.appendDecimal(nil, v, row)))
	default:
		return fmt.Appendf(text, f.format, v.Value(row))
	}
}

// Texts returns the text of every row of v, as a string vector: v itself if
// nothing changes, and otherwise scratch.
func (f *Formatter) Texts(v, scratch *column.Vector) *column.Vector {
	if f.bare && f.valueType.Kind == column.KindString {
		return v
	}
	scratch.Reset(column.String)
	text, offsets := scratch.Bytes, column.Resize(scratch.Offsets, v.Len()+1)
	offsets[0] = 0
	kind, scale := f.valueType.Kind, f.valueType.Scale
	if f.bare && (kind == column.KindInt || kind == column.KindDecimal) && len(v.Nulls) == 0 && !v.Wide() && v.Type.Scale == scale {
		for row, units := range v.Ints {
			text = column.AppendFixed(text, units, scale)
			offsets[row+1] = uint32(len(text))
		}
	} else {
		for row := range offsets[1:] {
			text = f.Append(text, v, row)
			offsets[row+1] = uint32(len(text))
		}
	}
	scratch.Bytes, scratch.Offsets = text, offsets
	return scratch
}

func (f *Formatter) appendBare(text []byte, v *column.Vector, row int) []byte {
	switch f.valueType.Kind {
	case column.KindString:
		return append(text, v.Text(row)...)
	case column.KindBool:
		return strconv.AppendBool(text, v.Ints[row] != 0)
	case column.KindInt:
		return column.AppendFixed(text, v.Ints[row], 0)
	case column.KindDecimal:
		return f.appendDecimal(text, v, row)
	}
	value := v.Floats()[row]
	switch {
	case f.natural && 1e-6 <= math.Abs(value) && math.Abs(value) < 1e21:
		return strconv.AppendFloat(text, value, 'f', -1, 64)
	case f.verb == 'v':
		return strconv.AppendFloat(text, value, 'g', -1, 64)
	case f.precision < 0:
		return appendPlaces(text, value, 6)
	default:
		return appendPlaces(text, value, f.precision)
	}
}

// pad widens the value that text has from start on.
func (f *Formatter) pad(text []byte, start int) []byte {
	missing := f.width - utf8.RuneCount(text[start:])
	if missing <= 0 {
		return text
	}
	filler := byte(' ')
	switch f.flags {
	case "-":
		start = len(text)
	case "0":
		filler = '0'
		if text[start] == '-' {
			start++
		}
	}
	text = slices.Grow(text, missing)[:len(text)+missing]
	copy(text[start+missing:], text[start:])
	for i := range missing {
		text[start+i] = filler
	}
	return text
}

func (f *Formatter) appendDecimal(text []byte, v *column.Vector, row int) []byte {
	scale := f.valueType.Scale
	if !v.Wide() {
		if v.Type.Scale == scale {
			return column.AppendFixed(text, v.Ints[row], scale)
		}
		if units, fits := column.Rescale(v.Ints[row], v.Type.Scale, scale); fits {
			return column.AppendFixed(text, units, scale)
		}
	}
	if units, fits := column.RoundUnits(v.Decimal(row), scale); fits {
		return column.AppendFixed(text, units, scale)
	}
	return append(text, v.Decimal(row).StringFixed(int32(scale))...)
}

// appendPlaces is strconv.AppendFloat in the format 'f'. Where it can, it scales
// the mantissa exactly in 128 bits and rounds half to even, as strconv does.
func appendPlaces(text []byte, value float64, places int) []byte {
	word := math.Float64bits(value)
	shift := 1075 - int(word>>52&0x7ff) // The magnitude is the mantissa over 2^shift.
	if shift < 1 || shift > 63 || places > column.MaxDigits {
		return strconv.AppendFloat(text, value, 'f', places, 64)
	}
	high, low := bits.Mul64(word&(1<<52-1)|1<<52, uint64(column.PowersOfTen[places]))
	units, dropped := high<<(64-shift)|low>>shift, low<<(64-shift)
	if high>>shift != 0 || units > uint64(column.MaxUnits) {
		return strconv.AppendFloat(text, value, 'f', places, 64)
	}
	if dropped|units&1 > 1<<63 {
		units++
	}
	if value < 0 {
		text = append(text, '-')
	}
	return column.AppendFixed(text, int64(units), uint8(places))
}
