package expression

import (
	"cmp"
	"fmt"
	"math/big"
	"math/bits"

	"github.com/runnel-etl/runnel/pkg/column"
)

// counts is the state of count, and part of the state of avg.
type counts struct{ rows []int64 }

func newCounts(*Aggregate) state { return &counts{} }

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

func (c *counts) partialTypes() []column.Type { return []column.Type{column.Int} }

func (c *counts) export(groups []int32, into []*column.Vector) *failure {
	rows := ints(into[0], len(groups))
	for i, group := range groups {
		rows[i] = c.rows[group]
	}
	return nil
}

func (c *counts) merge(groups []int32, partials []*column.Vector) *failure {
	for i, group := range groups {
		c.rows[group] += partials[0].Ints[i]
	}
	return nil
}

// totals is the state of a sum in which no rows give zero. It can also divide its result.
type totals interface {
	state
	mergeable
	average(group int32, rows int64, out *column.Vector) error
}

func newTotals(a *Aggregate) totals {
	switch a.valueType.Kind {
	case column.KindInt:
		return &intTotals{}
	case column.KindFloat:
		return &floatTotals{}
	default:
		return &decimalTotals{scale: a.valueType.Scale, meanPlaces: a.meanPlaces}
	}
}

func newSums(a *Aggregate) state {
	if !a.result.Nullable {
		return newTotals(a)
	}
	return &countedTotals{totals: newTotals(a)}
}

func newAverages(a *Aggregate) state {
	return &countedTotals{totals: newTotals(a), averages: true}
}

// countedTotals is the state of avg, and of a sum that must tell no rows from zero.
type countedTotals struct {
	totals   totals
	counts   counts
	averages bool
}

func (c *countedTotals) resize(kept, total int) {
	c.totals.resize(kept, total)
	c.counts.resize(kept, total)
}

func (c *countedTotals) add(groups []int32, values operand) *failure {
	return cmp.Or(c.counts.add(groups, values), c.totals.add(groups, values))
}

func (c *countedTotals) result(group int32, out *column.Vector) error {
	switch rows := c.counts.rows[group]; {
	case rows == 0:
		return errNoResult
	case c.averages:
		return c.totals.average(group, rows, out)
	}
	return c.totals.result(group, out)
}

func (c *countedTotals) partialTypes() []column.Type {
	return append(c.counts.partialTypes(), c.totals.partialTypes()...)
}

func (c *countedTotals) export(groups []int32, into []*column.Vector) *failure {
	return cmp.Or(c.counts.export(groups, into), c.totals.export(groups, into[1:]))
}

func (c *countedTotals) merge(groups []int32, partials []*column.Vector) *failure {
	return cmp.Or(c.counts.merge(groups, partials), c.totals.merge(groups, partials[1:]))
}

type floatTotals struct{ sums []float64 }

func (t *floatTotals) resize(kept, total int) { t.sums = resized(t.sums, kept, total) }

func (t *floatTotals) add(groups []int32, values operand) *failure {
	for i, value := range values.Floats() {
		t.sums[groups[i]] += value
	}
	return nil
}

func (t *floatTotals) result(group int32, out *column.Vector) error { return t.average(group, 1, out) }

func (t *floatTotals) average(group int32, rows int64, out *column.Vector) error {
	out.AppendFloat(t.sums[group] / float64(rows))
	return nil
}

func (t *floatTotals) partialTypes() []column.Type { return []column.Type{column.Float} }

func (t *floatTotals) export(groups []int32, into []*column.Vector) *failure {
	for _, group := range groups {
		into[0].AppendFloat(t.sums[group])
	}
	return nil
}

func (t *floatTotals) merge(groups []int32, partials []*column.Vector) *failure {
	return t.add(groups, operand{Vector: partials[0]})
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

func (n int128) float() float64 {
	if value, fits := n.narrow(); fits {
		return float64(value)
	}
	value, _ := n.big().Float64()
	return value
}

type intTotals struct{ sums []int128 }

func (t *intTotals) resize(kept, total int) { t.sums = resized(t.sums, kept, total) }

func (t *intTotals) add(groups []int32, values operand) *failure {
	for i, value := range values.Ints {
		t.sums[groups[i]].add(value)
	}
	return nil
}

func (t *intTotals) result(group int32, out *column.Vector) error {
	sum, fits := t.sums[group].narrow()
	if !fits {
		return fmt.Errorf("the sum is %s: %w", t.sums[group].big(), errIntOverflow)
	}
	out.AppendInt(sum)
	return nil
}

// average gives a float if out holds floats, and otherwise floors, as big.Int.Div does.
func (t *intTotals) average(group int32, rows int64, out *column.Vector) error {
	switch sum, fits := t.sums[group].narrow(); {
	case out.Type.Kind == column.KindFloat:
		out.AppendFloat(t.sums[group].float() / float64(rows))
	case fits:
		out.AppendInt(sum/rows - bit(sum%rows < 0))
	default:
		out.AppendInt(new(big.Int).Div(t.sums[group].big(), big.NewInt(rows)).Int64())
	}
	return nil
}

// The columns are a signed low word and the multiples of 2^64 beyond it, which are nearly always 0.
func (t *intTotals) partialTypes() []column.Type { return []column.Type{column.Int, column.Int} }

func (t *intTotals) export(groups []int32, into []*column.Vector) *failure {
	lows, highs := ints(into[0], len(groups)), ints(into[1], len(groups))
	for i, group := range groups {
		sum := t.sums[group]
		lows[i], highs[i] = int64(sum.low), sum.high-int64(sum.low)>>63
	}
	return nil
}

func (t *intTotals) merge(groups []int32, partials []*column.Vector) *failure {
	for i, group := range groups {
		t.sums[group].add(partials[0].Ints[i])
		t.sums[group].high += partials[1].Ints[i]
	}
	return nil
}
