package expression

import (
	"math"

	"github.com/shopspring/decimal"

	"github.com/runnel-etl/runnel/pkg/column"
)

// newExtremes returns the state of min for direction -1, or of max for 1.
func newExtremes(k kind, direction int) state {
	switch k {
	case kindString:
		return &extremeTexts{direction: direction}
	case kindFloat:
		return &extremeFloats{extremeNumbers{direction: direction}}
	default:
		return &extremeNumbers{direction: direction}
	}
}

// A group's form is one of these, or the scale of its units plus formCompact.
const (
	formEmpty uint8 = iota
	formWide
	formCompact
)

// extremeNumbers keeps each group's best int or decimal.
type extremeNumbers struct {
	direction int
	units     []int64
	forms     []uint8
	wide      map[int32]decimal.Decimal
}

func (e *extremeNumbers) resize(kept, total int) {
	e.units, e.forms = resized(e.units, kept, total), resized(e.forms, kept, total)
	if kept == 0 {
		e.wide = map[int32]decimal.Decimal{}
	}
}

func (e *extremeNumbers) add(groups []int32, values operand) *failure {
	form := formCompact + values.Type.Scale
	for i, units := range values.Ints {
		switch group := groups[i]; {
		case e.forms[group] == form && e.direction < 0:
			e.units[group] = min(e.units[group], units)
		case e.forms[group] == form:
			e.units[group] = max(e.units[group], units)
		case e.forms[group] == formEmpty || e.beatenBy(group, values, i):
			e.units[group], e.forms[group] = units, form
		}
	}
	for i, value := range values.Decimals {
		if group := groups[i]; e.forms[group] == formEmpty || e.beatenBy(group, values, i) {
			e.wide[group], e.forms[group] = value, formWide
		}
	}
	return nil
}

func (e *extremeNumbers) beatenBy(group int32, values operand, i int) bool {
	scale := e.forms[group] - formCompact
	switch {
	case e.forms[group] == formWide:
		return values.Decimal(i).Cmp(e.wide[group]) == e.direction
	case values.Wide():
		return values.Decimal(i).Cmp(decimal.New(e.units[group], -int32(scale))) == e.direction
	default:
		return compareScaled(values.Ints[i], values.Type.Scale, e.units[group], scale) == e.direction
	}
}

func (e *extremeNumbers) result(group int32, out *column.Vector) error {
	switch form := e.forms[group]; form {
	case formEmpty:
		return errNoResult
	case formWide:
		return appendDecimal(out, e.wide[group])
	default:
		appendScaled(out, e.units[group], form-formCompact)
		return nil
	}
}

// extremeFloats keeps the bits of each group's best float. As in Go, a NaN wins.
type extremeFloats struct{ extremeNumbers }

func (e *extremeFloats) add(groups []int32, values operand) *failure {
	for i, value := range values.Floats() {
		group := groups[i]
		switch best := math.Float64frombits(uint64(e.units[group])); {
		case e.forms[group] == formEmpty:
			e.forms[group] = formCompact
		case e.direction < 0:
			value = min(best, value)
		default:
			value = max(best, value)
		}
		e.units[group] = int64(math.Float64bits(value))
	}
	return nil
}
