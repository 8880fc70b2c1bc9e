package expression

import (
	"fmt"

	"github.com/shopspring/decimal"

	"github.com/runnel-etl/runnel/pkg/column"
)

// decimalTotals keeps each exact sum in up to three parts. Most jobs need only the first.
type decimalTotals struct {
	scale, meanPlaces uint8
	units             intTotals
	// fractions sums the parts of a unit, in units of 10^-18. It grows only when there are some.
	fractions []int128
	wide      map[int32]decimal.Decimal
}

func (t *decimalTotals) resize(kept, total int) {
	t.units.resize(kept, total)
	if kept == 0 {
		t.fractions, t.wide = t.fractions[:0], map[int32]decimal.Decimal{}
	}
}

func (t *decimalTotals) add(groups []int32, values operand) *failure {
	scale := values.Type.Scale
	switch {
	case !values.Wide() && scale == t.scale:
		return t.units.add(groups, values)
	case !values.Wide() && scale > t.scale:
		t.fractions = resized(t.fractions, len(t.fractions), len(t.units.sums))
		one := column.PowersOfTen[scale-t.scale]
		for i, units := range values.Ints {
			t.units.sums[groups[i]].add(units / one)
			t.fractions[groups[i]].add(units % one * column.PowersOfTen[column.MaxDigits-scale])
		}
		return nil
	}
	for i, group := range groups {
		if !values.Wide() {
			if units, fits := multiply(values.Ints[i], column.PowersOfTen[t.scale-scale]); fits {
				t.units.sums[group].add(units)
				continue
			}
		}
		if tooWide(values.Decimal(i)) {
			return failAt(i, errDecimalTooWide)
		}
		t.wide[group] = t.wide[group].Add(values.Decimal(i))
	}
	return nil
}

func (t *decimalTotals) fraction(group int32) int128 {
	if int(group) < len(t.fractions) {
		return t.fractions[group]
	}
	return int128{}
}

// hasRest reports whether a group's sum has more to it than whole units.
func (t *decimalTotals) hasRest(group int32) bool {
	_, wide := t.wide[group]
	return wide || t.fraction(group) != int128{}
}

func (t *decimalTotals) rest(group int32) decimal.Decimal {
	return decimal.NewFromBigInt(t.fraction(group).big(), -column.MaxDigits).Add(t.wide[group])
}

// inUnits returns a group's sum if it is a whole number of units that a table can store.
func (t *decimalTotals) inUnits(group int32) (int64, bool) {
	units, fits := t.units.sums[group].narrow()
	return units, fits && !t.hasRest(group) && magnitude(units) <= uint64(column.MaxUnits)
}

func (t *decimalTotals) exact(group int32) decimal.Decimal {
	return decimal.NewFromBigInt(t.units.sums[group].big(), -int32(t.scale)).Add(t.rest(group))
}

func (t *decimalTotals) result(group int32, out *column.Vector) error {
	if units, fits := t.inUnits(group); fits {
		appendScaled(out, units, t.scale)
		return nil
	}
	return appendStorable(out, t.exact(group), t.scale)
}

func (t *decimalTotals) average(group int32, rows int64, out *column.Vector) error {
	if units, fits := t.inUnits(group); fits {
		return appendMean(out, units, t.scale, t.meanPlaces, rows)
	}
	return appendWideMean(out, t.exact(group), t.scale, t.meanPlaces, rows)
}

// appendMean adds a sum of that scale divided by rows, rounded to some places as / rounds it.
func appendMean(out *column.Vector, units int64, scale, places uint8, rows int64) error {
	mean, fits := divideUnits(units, rows, scales{left: scale, result: places})
	if !fits {
		return appendWideMean(out, decimal.New(units, -int32(scale)), scale, places, rows)
	}
	appendScaled(out, mean, places)
	return nil
}

func appendWideMean(out *column.Vector, sum decimal.Decimal, scale, places uint8, rows int64) error {
	return appendStorable(out, divideWide(sum, decimal.NewFromInt(rows), places).Round(int32(places)), max(scale, cents))
}

func appendStorable(out *column.Vector, value decimal.Decimal, scale uint8) error {
	if _, fits := column.RoundUnits(value, scale); !fits {
		return fmt.Errorf("the result is %.40s: %w", value, column.ErrDecimalOverflow)
	}
	out.AppendDecimal(value)
	return nil
}

// The last column holds the rest as text, and is nearly always empty.
func (t *decimalTotals) partialTypes() []column.Type {
	return append(t.units.partialTypes(), column.String)
}

func (t *decimalTotals) export(groups []int32, into []*column.Vector) *failure {
	if len(t.fractions) == 0 && len(t.wide) == 0 {
		into[2].AppendEmptyTexts(len(groups))
		return t.units.export(groups, into)
	}
	for _, group := range groups {
		rest := ""
		if t.hasRest(group) {
			rest = t.rest(group).String()
		}
		into[2].AppendString(rest)
	}
	return t.units.export(groups, into)
}

func (t *decimalTotals) merge(groups []int32, partials []*column.Vector) *failure {
	if failed := t.units.merge(groups, partials); failed != nil {
		return failed
	}
	return eachDecimalText(partials[2], func(i int, rest decimal.Decimal) {
		t.wide[groups[i]] = t.wide[groups[i]].Add(rest)
	})
}

// eachDecimalText visits the rows of texts that are not empty.
func eachDecimalText(texts *column.Vector, visit func(row int, value decimal.Decimal)) *failure {
	for row := 0; len(texts.Bytes) > 0 && row < texts.Len(); row++ {
		if text := texts.View(row); text != "" {
			value, err := parseDecimal(text)
			if err != nil {
				return failAt(row, err)
			}
			visit(row, value)
		}
	}
	return nil
}
