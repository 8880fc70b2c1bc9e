package column

import (
	"fmt"
	"time"
)

// storableTime reports whether a time's milliseconds fit an int64.
func storableTime(value time.Time) bool {
	const limit = 9e15
	return -limit < value.Unix() && value.Unix() < limit
}

// Narrow returns v as a table stores a column of type t: decimals rounded half
// away from zero to t's scale, datetimes in UTC and floored to milliseconds,
// and dates as the day that each value's own calendar shows.
// The result is v itself if nothing changes, and otherwise scratch.
// A value that does not fit gives a *RowError.
func Narrow(v *Vector, t Type, scratch *Vector) (*Vector, error) {
	if !t.Nullable && len(v.Nulls) > 0 {
		for row := range v.Len() {
			if v.Nulls.Has(row) {
				return nil, &RowError{Row: row, Err: fmt.Errorf("a %s cannot be null", t)}
			}
		}
	}
	if isStored(v, t) {
		return v, nil
	}
	scratch.Reset(t)
	scratch.Nulls = append(scratch.Nulls, v.Nulls...)
	scratch.Ints = Resize(scratch.Ints, v.Len())
	for row := range scratch.Ints {
		var fits bool
		switch {
		case len(v.Times) > 0:
			if !storableTime(v.Times[row]) {
				return nil, &RowError{Row: row, Err: fmt.Errorf("the year %d is out of range", v.Times[row].Year())}
			}
			value := v.Times[row]
			if t.DateOnly {
				value = DateOf(value)
			}
			scratch.Ints[row], fits = value.UnixMilli(), true
		case t.DateOnly:
			scratch.Ints[row], fits = StartOfDay(v.Ints[row]), true
		case t.Kind == KindDatetime:
			scratch.Ints[row], fits = v.Ints[row], true
		case len(v.Decimals) > 0:
			scratch.Ints[row], fits = RoundUnits(v.Decimals[row], t.Scale)
		default:
			scratch.Ints[row], fits = Rescale(v.Ints[row], v.Type.Scale, t.Scale)
		}
		if !fits {
			return nil, &RowError{Row: row, Err: fmt.Errorf("%.40s is too large: %w", v.Decimal(row), ErrDecimalOverflow)}
		}
	}
	return scratch, nil
}

func isStored(v *Vector, t Type) bool {
	if t.Kind == KindDecimal {
		return !v.Wide() && v.Type.Scale == t.Scale && allStorable(v.Ints)
	}
	return !v.Wide() && v.Type.DateOnly == t.DateOnly
}

func allStorable(units []int64) bool {
	for _, value := range units {
		if uint64(value+MaxUnits) > uint64(2*MaxUnits) {
			return false
		}
	}
	return true
}
