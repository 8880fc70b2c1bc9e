package infer

import (
	"bytes"
	"math"
	"strconv"

	"github.com/runnel-etl/runnel/pkg/column"
)

// sureFloatDigits is the most digits that every float gives back.
const sureFloatDigits = 15

// Literals is what some values say that their file marks as numbers, and spells as JSON does.
// Unlike a cell, none can be a code or an id. The zero Literals has seen none.
type Literals struct {
	// These are the most digits before the point and after it.
	whole, places int
	// These say that some value is not exactly one of that type.
	beyondInt, beyondFloat bool
}

// Add weighs a number.
func (l *Literals) Add(number []byte) {
	mantissa, whole, exponent := bytes.TrimPrefix(number, []byte{'-'}), -1, []byte(nil)
	for i, b := range mantissa {
		if b == '.' {
			whole = i
		} else if b > '9' {
			mantissa, exponent = mantissa[:i], mantissa[i+1:]
			break
		}
	}
	if whole < 0 {
		whole = len(mantissa)
	}
	places := max(len(mantissa)-whole-1, 0)
	if exponent != nil {
		// Some programs write ten million as 1.0E7, which is no reason for money to be a float. Too large a shift is clamped.
		shift, _ := strconv.ParseInt(string(exponent), 10, 16)
		whole, places = whole+int(shift), max(places-int(shift), 1)
	}
	l.whole, l.places = max(l.whole, whole), max(l.places, places)
	if whole > column.MaxDigits && !l.beyondInt {
		_, err := strconv.ParseInt(string(number), 10, 64)
		l.beyondInt = err != nil
	}
	if (exponent != nil || len(mantissa) > sureFloatDigits) && !l.beyondFloat {
		l.beyondFloat = !isFloat(number, mantissa)
	}
}

// isFloat reports whether the nearest float gives back a number's digits.
func isFloat(number, mantissa []byte) bool {
	var ours, theirs [2 * floatDigits]byte
	digits := appendSignificant(ours[:0], mantissa)
	value, err := strconv.ParseFloat(string(number), 64)
	if err != nil || len(digits) > floatDigits || len(digits) == 0 {
		return err == nil && len(digits) == 0
	}
	// Some programs write the fewest digits that tell a float apart, and some a fixed number.
	for _, places := range []int{-1, len(digits) - 1} {
		back, _, _ := bytes.Cut(strconv.AppendFloat(theirs[:0], math.Abs(value), 'e', places, 64), []byte{'e'})
		if bytes.Equal(digits, appendSignificant(back[:0], back)) {
			return true
		}
	}
	return false
}

// appendSignificant adds the digits from the first to the last that is not 0.
func appendSignificant(digits, mantissa []byte) []byte {
	whole, fraction, _ := bytes.Cut(bytes.Trim(mantissa, "0."), []byte{'.'})
	return append(append(digits, whole...), fraction...)
}

// Merge adds what later values say.
func (l *Literals) Merge(later *Literals) {
	l.whole, l.places = max(l.whole, later.whole), max(l.places, later.places)
	l.beyondInt, l.beyondFloat = l.beyondInt || later.beyondInt, l.beyondFloat || later.beyondFloat
}

// Type returns the type that holds every value exactly, which is a string if no other does.
func (l *Literals) Type() column.Type {
	t := (&Column{whole: l.whole, places: l.places}).numberType('.')
	if t == column.Int && l.beyondInt || t == column.Float && l.beyondFloat {
		return column.String
	}
	return t
}
