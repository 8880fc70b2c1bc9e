package database

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strconv"
	"unicode/utf8"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/runnel-etl/runnel/pkg/column"
)

// Values travel in PostgreSQL's binary forms, straight from and to vectors.

// epoch is 2000-01-01, from which PostgreSQL counts, in milliseconds since 1970.
const epoch = 946684800000

var (
	bigEndian = binary.BigEndian

	errNotFinite = errors.New("the value is infinite or not a number")
	errTooLong   = fmt.Errorf("the number has more than %d digits with its places; cast it in a query to fewer places, to float8 or to text", column.MaxDigits)
)

// declaredScale returns the places of a numeric column, unless it may have any.
func declaredScale(field pgconn.FieldDescription) (scale int, declared bool) {
	// The scale is the low 11 bits, signed.
	return (int(field.TypeModifier-4)&0x7ff ^ 1024) - 1024, field.TypeModifier >= 4
}

// typeOf returns the type that holds a column, but for a decimal's scale. Any other than these is read as its text.
func typeOf(oid uint32) column.Type {
	switch oid {
	case pgtype.BoolOID:
		return column.Bool
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID:
		return column.Int
	case pgtype.Float4OID, pgtype.Float8OID:
		return column.Float
	case pgtype.NumericOID:
		return column.Decimal(0)
	case pgtype.DateOID:
		return column.Date
	case pgtype.TimestampOID, pgtype.TimestamptzOID:
		return column.Datetime
	}
	return column.String
}

// decodeValue adds a value that is not null, and reports whether a time lost its microseconds.
func decodeValue(v *column.Vector, data []byte) (cut bool, err error) {
	switch t := v.Type; {
	case t.Kind == column.KindString:
		v.AppendText(data)
	case t.Kind == column.KindDecimal:
		units, err := decodeNumeric(data, int(t.Scale))
		v.AppendInt(units)
		return false, err
	case t.Kind == column.KindFloat && len(data) == 4:
		// By its digits, so that 0.1 does not become 0.10000000149.
		value, err := strconv.ParseFloat(strconv.FormatFloat(float64(math.Float32frombits(bigEndian.Uint32(data))), 'g', -1, 32), 64)
		v.AppendFloat(value)
		return false, err
	case t.DateOnly:
		days := decodeInt(data)
		if v.AppendInt(epoch + days*column.DayMilliseconds); days == math.MaxInt32 || days == math.MinInt32 {
			return false, errNotFinite
		}
	case t.Kind == column.KindDatetime:
		microseconds := decodeInt(data)
		if microseconds == math.MaxInt64 || microseconds == math.MinInt64 {
			return false, errNotFinite
		}
		rest := (microseconds%1000 + 1000) % 1000
		v.AppendInt(epoch + (microseconds-rest)/1000)
		return rest != 0, nil
	default: // A vector holds a float as its bits.
		v.AppendInt(decodeInt(data))
	}
	return false, nil
}

func decodeInt(data []byte) int64 {
	switch len(data) {
	case 1:
		return int64(data[0])
	case 2:
		return int64(int16(bigEndian.Uint16(data)))
	case 4:
		return int64(int32(bigEndian.Uint32(data)))
	}
	return int64(bigEndian.Uint64(data))
}

// A numeric is a count of digits, the weight of the first, a sign, a scale, and digits in base 10000.
const (
	numericBase     = 10000
	numericNegative = 0x4000
)

var powersOfTen = [...]int64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18}

// decodeNumeric returns a number in units of a scale, or an error if those cannot hold it exactly.
func decodeNumeric(data []byte, scale int) (units int64, err error) {
	weight, sign := int(int16(bigEndian.Uint16(data[2:]))), bigEndian.Uint16(data[4:])
	if sign&^numericNegative != 0 {
		return 0, errNotFinite
	}
	for digits, power := data[8:], 4*weight+scale; len(digits) > 0; digits, power = digits[2:], power-4 {
		switch digit := int64(bigEndian.Uint16(digits)); {
		case digit == 0:
		case power <= -4 || power < 0 && digit%powersOfTen[-power] != 0:
			return 0, fmt.Errorf("the number has more than the %d places that the column had when the run started", scale)
		case power < 0:
			units += digit / powersOfTen[-power]
		case power >= column.MaxDigits || power > column.MaxDigits-4 && digit >= powersOfTen[column.MaxDigits-power]:
			return 0, errTooLong
		default:
			units += digit * powersOfTen[power]
		}
	}
	if sign == numericNegative {
		units = -units
	}
	return units, nil
}

func appendNumeric(out []byte, units int64, scale int) []byte {
	magnitude, sign := uint64(units), uint16(0)
	if units < 0 {
		magnitude, sign = -magnitude, numericNegative
	}
	var digits [7]uint16 // The least first.
	count := 0
	if odd := scale % 4; odd > 0 {
		unit := uint64(powersOfTen[odd])
		digits[0], count, magnitude = uint16(magnitude%unit*(numericBase/unit)), 1, magnitude/unit
	}
	for ; magnitude > 0; magnitude, count = magnitude/numericBase, count+1 {
		digits[count] = uint16(magnitude % numericBase)
	}
	for _, word := range [...]uint16{uint16(count), uint16(count - 1 - (scale+3)/4), sign, uint16(scale)} {
		out = bigEndian.AppendUint16(out, word)
	}
	for count--; count >= 0; count-- {
		out = bigEndian.AppendUint16(out, digits[count])
	}
	return out
}

// postgresType is the type of a column that a writer creates.
func postgresType(t column.Type) string {
	switch {
	case t.Kind == column.KindDecimal:
		return fmt.Sprintf("numeric(%d, %d)", column.MaxDigits, t.Scale)
	case t.DateOnly:
		return "date"
	}
	return map[column.Kind]string{
		column.KindString: "text", column.KindBool: "boolean", column.KindInt: "bigint", column.KindFloat: "double precision", column.KindDatetime: "timestamptz",
	}[t.Kind]
}

// encoder adds a row of a vector that is not null, or refuses a value that the column would change.
type encoder func(out []byte, v *column.Vector, row int) ([]byte, error)

var errDoesNotFit = errors.New("the column cannot hold it exactly")

// encoderFor returns nil if a column is not meant for values of a type.
func encoderFor(t column.Type, field pgconn.FieldDescription, isEnum bool) encoder {
	oid := field.DataTypeOID
	switch {
	case t.Kind == column.KindString:
		return textEncoder(field, isEnum)
	case oid == pgtype.NumericOID && (t.Kind == column.KindDecimal || t.Kind == column.KindInt):
		return numericEncoder(int(t.Scale), field)
	case typeOf(oid).Kind != t.Kind || oid == pgtype.Float4OID:
		return nil
	case oid == pgtype.DateOID:
		return intEncoder(4, epoch, column.DayMilliseconds)
	case t.Kind == column.KindDatetime:
		return timeEncoder(field.TypeModifier)
	case t.Kind == column.KindBool:
		return intEncoder(1, 0, 1)
	}
	return intEncoder(int(field.DataTypeSize), 0, 1)
}

// intEncoder writes, in so many bytes, how many units a value is from an origin.
func intEncoder(size int, origin, unit int64) encoder {
	spare := 64 - 8*size
	return func(out []byte, v *column.Vector, row int) ([]byte, error) {
		value := v.Ints[row] - origin
		if unit > 1 {
			if value%unit != 0 {
				return nil, errDoesNotFit
			}
			value /= unit
		}
		if value<<spare>>spare != value {
			return nil, errDoesNotFit
		}
		return bigEndian.AppendUint64(out, uint64(value<<spare))[:len(out)+size], nil
	}
}

func timeEncoder(places int32) encoder {
	step := int64(1)
	if 0 <= places && places < 3 {
		step = powersOfTen[3-places]
	}
	return func(out []byte, v *column.Vector, row int) ([]byte, error) {
		value := v.Ints[row] - epoch
		if step > 1 && value%step != 0 || value > math.MaxInt64/1000 || value < math.MinInt64/1000 {
			return nil, errDoesNotFit
		}
		return bigEndian.AppendUint64(out, uint64(value*1000)), nil
	}
}

// numericEncoder refuses what the server would round. The server itself refuses what is too large.
func numericEncoder(scale int, field pgconn.FieldDescription) encoder {
	step := int64(1)
	if kept, declared := declaredScale(field); declared && kept < scale {
		step = powersOfTen[min(scale-kept, column.MaxDigits)]
	}
	return func(out []byte, v *column.Vector, row int) ([]byte, error) {
		if step > 1 && v.Ints[row]%step != 0 {
			return nil, errDoesNotFit
		}
		return appendNumeric(out, v.Ints[row], scale), nil
	}
}

func textEncoder(field pgconn.FieldDescription, isEnum bool) encoder {
	switch oid, longest := field.DataTypeOID, int(field.TypeModifier-4); {
	case oid == pgtype.VarcharOID && longest > 0:
		// The server would cut off trailing spaces and say nothing.
		return func(out []byte, v *column.Vector, row int) ([]byte, error) {
			text := v.Text(row)
			if len(text) > longest && text[len(text)-1] == ' ' && utf8.RuneCount(text) > longest {
				return nil, errDoesNotFit
			}
			return append(out, text...), nil
		}
	case isEnum, oid == pgtype.TextOID, oid == pgtype.VarcharOID, oid == pgtype.BPCharOID, oid == pgtype.JSONOID:
		return func(out []byte, v *column.Vector, row int) ([]byte, error) { return append(out, v.Text(row)...), nil }
	case oid == pgtype.JSONBOID:
		const version = 1
		return func(out []byte, v *column.Vector, row int) ([]byte, error) {
			return append(append(out, version), v.Text(row)...), nil
		}
	case oid == pgtype.UUIDOID:
		return func(out []byte, v *column.Vector, row int) ([]byte, error) {
			id, err := uuid.ParseBytes(v.Text(row))
			return append(out, id[:]...), err
		}
	}
	return nil
}
