package column

import (
	"fmt"
	"math"
	"time"

	"github.com/shopspring/decimal"
)

// AppendText adds a string value.
func (v *Vector) AppendText(text []byte) {
	v.Bytes = append(v.Bytes, text...)
	v.EndText()
}

// AppendString adds a string value.
func (v *Vector) AppendString(text string) {
	v.Bytes = append(v.Bytes, text...)
	v.EndText()
}

// EndText adds, as a string value, whatever was appended to Bytes since the last one.
func (v *Vector) EndText() { v.Offsets = append(v.Offsets, uint32(len(v.Bytes))) }

// AppendEmptyTexts adds that many empty strings.
func (v *Vector) AppendEmptyTexts(count int) {
	var ends []uint32
	v.Offsets, ends = extend(v.Offsets, count)
	for i := range ends {
		ends[i] = uint32(len(v.Bytes))
	}
}

// AppendInt adds an int, or a decimal or datetime in its compact form.
func (v *Vector) AppendInt(value int64) {
	if v.Wide() {
		v.appendToWide(value)
		return
	}
	v.Ints = append(v.Ints, value)
}

func (v *Vector) appendToWide(compact int64) {
	if v.Type.Kind == KindDecimal {
		v.Decimals = append(v.Decimals, decimal.New(compact, -int32(v.Type.Scale)))
	} else {
		v.Times = append(v.Times, time.UnixMilli(compact).UTC())
	}
}

// AppendFloat adds a float value.
func (v *Vector) AppendFloat(value float64) {
	v.Ints = append(v.Ints, int64(math.Float64bits(value)))
}

// AppendBool adds a bool value.
func (v *Vector) AppendBool(value bool) {
	var bit int64
	if value {
		bit = 1
	}
	v.Ints = append(v.Ints, bit)
}

// AppendDecimal adds a decimal exactly, turning the vector wide if it must.
func (v *Vector) AppendDecimal(value decimal.Decimal) {
	if !v.Wide() {
		if units, exact := exactUnits(value, v.Type.Scale); exact {
			v.Ints = append(v.Ints, units)
			return
		}
		for _, units := range v.Ints {
			v.appendToWide(units)
		}
		v.Ints = v.Ints[:0]
	}
	v.Decimals = append(v.Decimals, value)
}

// AppendTime adds a datetime with its zone and precision, turning the vector wide if it must.
func (v *Vector) AppendTime(value time.Time) {
	if !v.Wide() {
		if value.Location() == time.UTC && value.Nanosecond()%1e6 == 0 && storableTime(value) {
			v.Ints = append(v.Ints, value.UnixMilli())
			return
		}
		for _, milliseconds := range v.Ints {
			v.appendToWide(milliseconds)
		}
		v.Ints = v.Ints[:0]
	}
	v.Times = append(v.Times, value)
}

// AppendZero adds the type's zero value.
func (v *Vector) AppendZero() {
	switch v.Type.Kind {
	case KindString:
		v.EndText()
	case KindDatetime:
		v.AppendInt(ZeroDatetime)
	default:
		v.AppendInt(0)
	}
}

// AppendNull adds a null.
func (v *Vector) AppendNull() {
	v.Nulls.Add(v.Len())
	if v.Type.Kind == KindString {
		v.EndText()
	} else {
		v.AppendInt(0)
	}
}

// AppendValue adds a value in the form that Value returns. It panics on any other.
func (v *Vector) AppendValue(value any) {
	switch value := value.(type) {
	case nil:
		v.AppendNull()
	case string:
		v.AppendString(value)
	case bool:
		v.AppendBool(value)
	case int64:
		v.AppendInt(value)
	case float64:
		v.AppendFloat(value)
	case decimal.Decimal:
		v.AppendDecimal(value)
	case time.Time:
		v.AppendTime(value)
	default:
		panic(fmt.Sprintf("column: a %T is not a value", value))
	}
}

// Of returns a vector of the given values, as AppendValue takes them.
func Of(t Type, values ...any) *Vector {
	v := NewVector(t)
	for _, value := range values {
		v.AppendValue(value)
	}
	return v
}
