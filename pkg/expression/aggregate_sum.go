package expression

import (
	"fmt"
	"math/big"
	"math/bits"

	"github.com/shopspring/decimal"

	"github.com/runnel-etl/runnel/pkg/column"
)

// counts is the state of count, and part of the state of avg.
type counts struct{ rows []int64 }

func (c *counts) resize(kept, total int) { c.rows = resized(c.rows, kept, total) }

func (c *counts) add(groups []int32, _ operand) *failure {
	for _, group := range groups {
		c.rows[group]++
	}
	return nil
}

func (c *counts) result(group int32, out *column.Vector) error {
	out.AppendInt(c.rows[group])
	return nil
}

// totals is the state of sum, which can also divide its result.
type totals interface {
	resize(kept, total int)
	add(groups []int32, values operand) *failure
	sum(group int32, out *column.Vector) error
	average(group int32, rows int64, out *column.Vector) error
}

type sums struct{ totals }

func (s sums) result(group int32, out *column.Vector) error { return s.sum(group, out) }

type averages struct {
	totals totals
	counts counts
}

func newSums(k kind, average bool) state {
	var t totals
	switch k {
	case kindInt:
		t = &intTotals{}
	case kindFloat:
		t = &floatTotals{}
	default:
		t = &decimalTotals{}
	}
	if average {
		return &averages{totals: t}
	}
	return sums{t}
}

func (a *averages) resize(kept, total int) {
	a.totals.resize(kept, total)
	a.counts.resize(kept, total)
}

func (a *averages) add(groups []int32, values operand) *failure {
	if failed := a.totals.add(groups, values); failed != nil {
		return failed
	}
	return a.counts.add(groups, values)
}

// result divides an empty group's total by 1, which gives 0.
func (a *averages) result(group int32, out *column.Vector) error {
	return a.totals.average(group, max(a.counts.rows[group], 1), out)
}

type floatTotals struct{ sums []float64 }

func (t *floatTotals) resize(kept, total int) { t.sums = resized(t.sums, kept, total) }

func (t *floatTotals) add(groups []int32, values operand) *failure {
	for i, value := range values.Floats() {
		t.sums[groups[i]] += value
	}
	return nil
}

func (t *floatTotals) sum(group int32, out *column.Vector) error { return t.average(group, 1, out) }

func (t *floatTotals) average(group int32, rows int64, out *column.Vector) error {
	out.AppendFloat(t.sums[group] / float64(rows))
	return nil
}

// int128 holds any sum of int64s, so that only a final result can overflow.
type int128 struct {
	low  uint64
	high int64
}

func (n *int128) add(value int64) {
	low, carry := bits.Add64(n.low, uint64(value), 0)
	n.low, n.high = low, n.high+value>>63+int64(carry)
}

func (n int128) narrow() (int64, bool) { return int64(n.low), n.high == int64(n.low)>>63 }

func (n int128) big() *big.Int {
	value := big.NewInt(n.high)
	return value.Lsh(value, 64).Add(value, new(big.Int).SetUint64(n.low))
}

type intTotals struct{ sums []int128 }

func (t *intTotals) resize(kept, total int) { t.sums = resized(t.sums, kept, total) }

func (t *intTotals) add(groups []int32, values operand) *failure {
	for i, value := range values.Ints {
		t.sums[groups[i]].add(value)
	}
	return nil
}

func (t *intTotals) sum(group int32, out *column.Vector) error {
	sum, fits := t.sums[group].narrow()
	if !fits {
		return fmt.Errorf("the sum is %s: %w", t.sums[group].big(), errIntOverflow)
	}
	out.AppendInt(sum)
	return nil
}

// average floors, as big.Int.Div does.
func (t *intTotals) average(group int32, rows int64, out *column.Vector) error {
	if sum, fits := t.sums[group].narrow(); fits {
		out.AppendInt(sum/rows - bit(sum%rows < 0))
	} else {
		out.AppendInt(new(big.Int).Div(t.sums[group].big(), big.NewInt(rows)).Int64())
	}
	return nil
}

// decimalTotals keeps each exact sum in up to three parts. Most jobs need only the first.
type decimalTotals struct {
	cents intTotals
	// fractions sums the parts of a cent, in units of 10^-18. It grows only when there are some.
	fractions []int128
	wide      map[int32]decimal.Decimal
}

func (t *decimalTotals) resize(kept, total int) {
	t.cents.resize(kept, total)
	if kept == 0 {
		t.fractions, t.wide = t.fractions[:0], map[int32]decimal.Decimal{}
	}
}

func (t *decimalTotals) add(groups []int32, values operand) *failure {
	scale := values.Type.Scale
	switch {
	case !values.Wide() && scale == cents:
		return t.cents.add(groups, values)
	case !values.Wide() && scale > cents:
		t.fractions = resized(t.fractions, len(t.fractions), len(t.cents.sums))
		cent := column.PowersOfTen[scale-cents]
		for i, units := range values.Ints {
			t.cents.sums[groups[i]].add(units / cent)
			t.fractions[groups[i]].add(units % cent * column.PowersOfTen[column.MaxDigits-scale])
		}
		return nil
	}
	for i, group := range groups {
		if !values.Wide() {
			if units, fits := multiply(values.Ints[i], column.PowersOfTen[cents-scale]); fits {
				t.cents.sums[group].add(units)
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

// inCents returns a group's sum if it is a whole number of cents that a table can store.
func (t *decimalTotals) inCents(group int32) (int64, bool) {
	units, fits := t.cents.sums[group].narrow()
	_, wide := t.wide[group]
	return units, fits && !wide && t.fraction(group) == int128{} && magnitude(units) <= uint64(column.MaxUnits)
}

func (t *decimalTotals) fraction(group int32) int128 {
	if int(group) < len(t.fractions) {
		return t.fractions[group]
	}
	return int128{}
}

func (t *decimalTotals) exact(group int32) decimal.Decimal {
	fraction := decimal.NewFromBigInt(t.fraction(group).big(), -column.MaxDigits)
	return decimal.NewFromBigInt(t.cents.sums[group].big(), -cents).Add(fraction).Add(t.wide[group])
}

func (t *decimalTotals) sum(group int32, out *column.Vector) error {
	if units, fits := t.inCents(group); fits {
		appendScaled(out, units, cents)
		return nil
	}
	return appendStorable(out, t.exact(group))
}

func (t *decimalTotals) average(group int32, rows int64, out *column.Vector) error {
	if units, fits := t.inCents(group); fits {
		units, _ = divideUnits(units, rows, scales{left: cents, result: cents})
		appendScaled(out, units, cents)
		return nil
	}
	return appendStorable(out, divideWide(t.exact(group), decimal.NewFromInt(rows), cents).Round(cents))
}

func appendStorable(out *column.Vector, value decimal.Decimal) error {
	if _, fits := column.RoundUnits(value, cents); !fits {
		return fmt.Errorf("the result is %.40s: %w", value, column.ErrDecimalOverflow)
	}
	out.AppendDecimal(value)
	return nil
}
