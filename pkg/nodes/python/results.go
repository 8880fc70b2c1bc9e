package python

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/nodes/python/internal/marshal"
	"github.com/runnel-etl/runnel/pkg/nodes/python/internal/worker"
	"github.com/shopspring/decimal"
)

// These complete "the result is …, ".
var (
	errNotBool   = errors.New("but a bool is needed")
	errNotNumber = errors.New("but a number is needed")
	errNotFinite = errors.New("but a finite number in the field's range is needed")
	errOverflow  = errors.New("which is too large for the field's type")
)

// readColumn converts the next column of a reply to the type of out.
// A value that does not convert gives a *column.RowError.
func readColumn(reply *marshal.Reader, out *column.Vector, rows int) error {
	if out.Type.Nullable {
		// A byte per row marks the nulls, whose values are then the type's zero.
		if reply.Next() != marshal.Bytes || len(reply.Text) != rows {
			return worker.ErrProtocol
		}
		for row, null := range reply.Text {
			if null != 0 {
				out.Nulls.Add(row)
			}
		}
	}
	switch form := reply.Next(); {
	case form == marshal.Bytes:
		return readJoined(reply.Text, out)
	case form != marshal.List || reply.Int != int64(rows):
		return worker.ErrProtocol
	}
	for row := range rows {
		kind := reply.Next()
		if kind == marshal.Invalid {
			return worker.ErrProtocol
		}
		if err := appendResult(out, kind, reply); err != nil {
			return refuse(row, describe(kind, reply, out.Type), err)
		}
	}
	return nil
}

func refuse(row int, value string, reason error) error {
	return &column.RowError{Row: row, Err: fmt.Errorf("the result is %s, %w", value, reason)}
}

func readJoined(joined []byte, out *column.Vector) error {
	for {
		end := bytes.IndexByte(joined, 0)
		last := end < 0
		if last {
			end = len(joined)
		}
		if err := appendText(out, joined[:end]); err != nil {
			return refuse(out.Len(), fmt.Sprintf("%.80q", joined[:end]), err)
		}
		if last {
			return nil
		}
		joined = joined[end+1:]
	}
}

func isText(t column.Type) bool { return t.Kind == column.KindString || t.Kind == column.KindDatetime }

func appendText(out *column.Vector, text []byte) error {
	if out.Type.Kind == column.KindString {
		out.AppendText(text)
		return nil
	}
	// The parser would forgive spaces around the text, and take a blank for zero.
	form := timeTextOf(out.Type)
	if len(text) != len(form.layout) || len(bytes.TrimSpace(text)) != len(text) {
		return form.misshapen
	}
	if _, err := form.parser.Append(out, text); err != nil {
		return form.misshapen
	}
	return nil
}

// appendResult adds the value that was just read. In a column of numbers, a string is a decimal's text.
func appendResult(out *column.Vector, kind marshal.Kind, value *marshal.Reader) error {
	switch {
	case out.Type.Kind == column.KindBool:
		if kind != marshal.Bool {
			return errNotBool
		}
		out.Ints = append(out.Ints, value.Int)
		return nil
	case kind == marshal.Float:
		return appendFloat(out, value.Float)
	case kind == marshal.Int:
		return appendInt(out, value.Int)
	case kind == marshal.BigInt:
		return appendExact(out, decimal.NewFromBigInt(value.Big(), 0))
	case kind != marshal.String:
		return errNotNumber
	case isText(out.Type):
		return appendText(out, value.Text)
	}
	exact, err := decimal.NewFromString(string(value.Text))
	if err != nil {
		return errNotFinite
	}
	return appendExact(out, exact)
}

func appendInt(out *column.Vector, value int64) error {
	switch out.Type.Kind {
	case column.KindFloat:
		out.AppendFloat(float64(value))
		return nil
	case column.KindDecimal:
		units, fits := column.Rescale(value, 0, out.Type.Scale)
		return appendIfFits(out, units, fits)
	default:
		return appendIfFits(out, value, true)
	}
}

func appendFloat(out *column.Vector, value float64) error {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return errNotFinite
	}
	switch out.Type.Kind {
	case column.KindFloat:
		out.AppendFloat(value)
		return nil
	case column.KindDecimal:
		units, fits := roundFloat(value, out.Type.Scale)
		return appendIfFits(out, units, fits)
	default:
		return appendIfFits(out, int64(value), -0x1p63 <= value && value < 0x1p63)
	}
}

// roundFloat rounds a float's shortest text half away from zero.
func roundFloat(value float64, scale uint8) (units int64, fits bool) {
	one, magnitude := float64(column.PowersOfTen[scale]), math.Abs(value)
	if magnitude*one >= 1e13 {
		return column.RoundUnits(decimal.NewFromFloat(value), scale)
	}
	// The halfway point has under 15 digits, so it is the shortest text of its
	// nearest float, and comparing floats orders the texts.
	units = int64(magnitude * one)
	if magnitude >= (float64(units)+0.5)/one {
		units++
	}
	if value < 0 {
		units = -units
	}
	return units, true
}

// appendExact adds a number that has come with all its digits.
func appendExact(out *column.Vector, value decimal.Decimal) error {
	// Beyond the range of a float, arithmetic on the exponent alone could fill the memory.
	const widest = 400
	switch magnitude := value.NumDigits() + int(value.Exponent()); {
	case value.IsZero() || magnitude < -widest:
		return appendInt(out, 0)
	case magnitude > widest:
		return errOverflow
	}
	switch out.Type.Kind {
	case column.KindFloat:
		nearest := value.InexactFloat64()
		return appendIfFits(out, int64(math.Float64bits(nearest)), !math.IsInf(nearest, 0))
	case column.KindDecimal:
		units, fits := column.RoundUnits(value, out.Type.Scale)
		return appendIfFits(out, units, fits)
	default:
		whole := value.BigInt()
		return appendIfFits(out, whole.Int64(), whole.IsInt64())
	}
}

func appendIfFits(out *column.Vector, word int64, fits bool) error {
	if !fits {
		return errOverflow
	}
	out.Ints = append(out.Ints, word)
	return nil
}

// describe shows the value that was just read.
func describe(kind marshal.Kind, value *marshal.Reader, field column.Type) string {
	switch {
	case kind == marshal.Bool:
		return spellings[strconv.FormatBool(value.Int != 0)]
	case kind == marshal.Int:
		return strconv.FormatInt(value.Int, 10)
	case kind == marshal.Float:
		return fmt.Sprint(value.Float)
	case kind == marshal.BigInt:
		return describeBig(value.Big())
	case isText(field):
		return fmt.Sprintf("%.80q", value.Text)
	default:
		return fmt.Sprintf("%.80s", value.Text)
	}
}

func describeBig(value *big.Int) string {
	if value.BitLen() > 256 {
		return fmt.Sprintf("an int of %d bits", value.BitLen())
	}
	return value.String()
}
