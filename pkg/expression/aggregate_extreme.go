package expression

import (
	"bytes"
	"math"

	"github.com/shopspring/decimal"

	"github.com/runnel-etl/runnel/pkg/column"
)

// newExtremes returns the state of min for direction -1, or of max for 1.
func newExtremes(a *Aggregate, direction int) state {
	kept := keptWords{valueType: a.valueType}
	switch a.valueType.Kind {
	case column.KindString:
		return &chosenTexts{replaces: func(value, old []byte) bool { return bytes.Compare(value, old) == direction }}
	case column.KindFloat:
		return &extremeFloats{keptWords: kept, direction: direction}
	default:
		return &extremeNumbers{keptWords: kept, direction: direction}
	}
}

// newEnds returns the state of first or last.
func newEnds(a *Aggregate, last bool) state {
	if a.valueType.Kind == column.KindString {
		return &chosenTexts{replaces: func(_, _ []byte) bool { return last }}
	}
	return &endWords{keptWords: keptWords{valueType: a.valueType}, last: last}
}

// A group's form is one of these, or the scale of its units plus formCompact.
const (
	formEmpty uint8 = iota
	formWide
	formCompact
)

// keptWords keeps one value, of any type but string, for each group.
type keptWords struct {
	valueType column.Type
	units     []int64
	forms     []uint8
	wide      map[int32]decimal.Decimal
	machine   machine
}

func (k *keptWords) resize(kept, total int) {
	k.units, k.forms = resized(k.units, kept, total), resized(k.forms, kept, total)
	if kept == 0 {
		k.wide = map[int32]decimal.Decimal{}
	}
}

func (k *keptWords) result(group int32, out *column.Vector) error {
	switch form := k.forms[group]; form {
	case formEmpty:
		return errNoResult
	case formWide:
		return appendDecimal(out, k.wide[group])
	default:
		appendScaled(out, k.units[group], form-formCompact)
		return nil
	}
}

// A decimal that a table would round or refuse goes in a second column, as text.
func (k *keptWords) partialTypes() []column.Type {
	if k.valueType.Kind == column.KindDecimal {
		return []column.Type{k.valueType.OrNull(), column.String}
	}
	return []column.Type{k.valueType.OrNull()}
}

func (k *keptWords) export(groups []int32, into []*column.Vector) *failure { //nolint:unparam // It is part of mergeable.
	words, stored := ints(into[0], len(groups)), formCompact+k.valueType.Scale
	isDecimal := k.valueType.Kind == column.KindDecimal
	for i, group := range groups {
		form, units := k.forms[group], k.units[group]
		if form == formEmpty {
			units = 0
			into[0].Nulls.Add(i)
		} else if isDecimal && (form != stored || magnitude(units) > uint64(column.MaxUnits)) {
			var text string
			if units, text = k.storedDecimal(group); text != "" {
				into[0].Nulls.Add(i)
				into[1].AppendEmptyTexts(i - into[1].Len())
				into[1].AppendString(text)
			}
		}
		words[i] = units
	}
	if isDecimal {
		into[1].AppendEmptyTexts(len(groups) - into[1].Len())
	}
	return nil
}

// storedDecimal returns a group's decimal in the units that a table stores or, if they cannot hold it, as text.
func (k *keptWords) storedDecimal(group int32) (units int64, text string) {
	if k.forms[group] == formWide {
		return 0, k.wide[group].String()
	}
	units, scale := k.units[group], k.forms[group]-formCompact
	stored, fits := column.Rescale(units, scale, k.valueType.Scale)
	if !fits || compareScaled(units, scale, stored, k.valueType.Scale) != 0 {
		return 0, string(column.AppendShort(nil, units, scale))
	}
	return stored, ""
}

// endWords keeps each group's first or last value.
type endWords struct {
	keptWords
	last bool
}

func (e *endWords) add(groups []int32, values operand) *failure {
	for i, word := range values.Ints {
		if group := groups[i]; e.last || e.forms[group] == formEmpty {
			e.units[group], e.forms[group] = word, formCompact+values.Type.Scale
		}
	}
	return nil
}

func (e *endWords) merge(groups []int32, partials []*column.Vector) *failure {
	return mergeResults(e, &e.machine, groups, partials[0])
}

// extremeNumbers keeps each group's best int, decimal, bool or time.
type extremeNumbers struct {
	keptWords
	direction int
}

func (e *extremeNumbers) merge(groups []int32, partials []*column.Vector) *failure {
	if failed := mergeResults(e, &e.machine, groups, partials[0]); failed != nil || e.valueType.Kind != column.KindDecimal {
		return failed
	}
	return eachDecimalText(partials[1], func(i int, value decimal.Decimal) {
		e.addWide(groups[i:], operand{Vector: &column.Vector{Type: e.valueType, Decimals: []decimal.Decimal{value}}})
	})
}

func (e *extremeNumbers) add(groups []int32, values operand) *failure {
	form := formCompact + values.Type.Scale
	flip := int64(e.direction) >> 1 // Flipping all bits turns the least into the greatest.
	for i, units := range values.Ints {
		group := groups[i]
		// Whether a group is empty is hard to predict, so that takes no branch.
		if held := e.forms[group]; min(held^form, held) == formEmpty {
			best := e.units[group]
			if held == formEmpty {
				best = units
			}
			e.units[group], e.forms[group] = max(best^flip, units^flip)^flip, form
		} else if e.beatenBy(group, values, i) {
			e.units[group], e.forms[group] = units, form
		}
	}
	e.addWide(groups, values)
	return nil
}

func (e *extremeNumbers) addWide(groups []int32, values operand) {
	for i, value := range values.Decimals {
		if group := groups[i]; e.forms[group] == formEmpty || e.beatenBy(group, values, i) {
			e.wide[group], e.forms[group] = value, formWide
		}
	}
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

// extremeFloats keeps the bits of each group's best float. As in Go, a NaN wins.
type extremeFloats struct {
	keptWords
	direction int
}

func (e *extremeFloats) merge(groups []int32, partials []*column.Vector) *failure {
	return mergeResults(e, &e.machine, groups, partials[0])
}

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
