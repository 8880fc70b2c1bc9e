package expression

import (
	"errors"
	"fmt"
	"strings"

	"github.com/runnel-etl/runnel/pkg/column"
)

// state is what an aggregate remembers about each group.
type state interface {
	// resize keeps the first groups, and adds empty ones up to a total. It keeps all of them or none.
	resize(kept, total int)
	// add takes in one value, never null, for each of groups. A failure names a position.
	add(groups []int32, values operand) *failure
	// result appends a group's result, or returns errNoResult.
	result(group int32, out *column.Vector) error
}

var errNoResult = errors.New("the group has no result")

// resized is state.resize for one slice.
func resized[T any](values []T, kept, total int) []T {
	values = column.Grow(values[:kept], total-kept)[:total]
	clear(values[kept:])
	return values
}

// NewAccumulator returns an accumulator with no groups. The aggregate's type must be valid.
func (a *Aggregate) NewAccumulator() *Accumulator {
	return &Accumulator{aggregate: a, state: a.function.newState(a)}
}

// Accumulator works out an aggregate for groups numbered from 0, for one
// goroutine. It skips nulls. Its errors are *column.RowError.
type Accumulator struct {
	aggregate *Aggregate
	machine   machine
	state     state
	groups    int
}

// Reset forgets everything and makes that many empty groups.
func (a *Accumulator) Reset(groups int) {
	a.state.resize(0, groups)
	a.groups = groups
}

// Grow adds empty groups until there are that many in all.
func (a *Accumulator) Grow(groups int) {
	if groups > a.groups {
		a.state.resize(a.groups, groups)
		a.groups = groups
	}
}

// Add puts row i of the inputs into group groups[i]. The inputs are as for an Evaluator.
func (a *Accumulator) Add(groups []int32, inputs ...*column.Batch) error {
	m := &a.machine
	m.start(inputs)
	rows, values, failed := a.evaluate(m.allRows(len(groups)))
	if failed != nil {
		return failed
	}
	if len(rows) < len(groups) {
		groups = m.pickRows(groups, rows)
	}
	if values, failed = a.asStored(values); failed == nil {
		failed = a.state.add(groups, values)
	}
	if failed != nil {
		return a.explain(int(rows[failed.Row]), failed.Err)
	}
	return nil
}

// evaluate returns those of rows that count, and their values.
func (a *Accumulator) evaluate(rows []int32) (_ []int32, values operand, failed *failure) {
	m := &a.machine
	if a.aggregate.condition != nil {
		if rows, failed = m.filter(a.aggregate.condition, rows); failed != nil {
			return nil, values, failed
		}
	}
	if a.aggregate.value == nil {
		return rows, values, nil
	}
	if values, failed = m.run(a.aggregate.value, rows); failed != nil || len(values.Nulls) == 0 {
		return rows, values, failed
	}
	present := m.present(len(rows), values)
	return m.pickRows(rows, present), m.pick(values, present), nil
}

// asStored narrows values for a state that holds each in one word.
func (a *Accumulator) asStored(values operand) (operand, *failure) {
	t := a.aggregate.valueType
	if t.Kind != column.KindDatetime && (t.Kind != column.KindDecimal || !a.aggregate.function.stored) {
		return values, nil
	}
	narrowed, err := column.Narrow(values.Vector, t, a.machine.vector(t))
	failed, _ := errors.AsType[*failure](err)
	return operand{Vector: narrowed}, failed
}

// Results replaces into's contents with the result of each listed group. An
// error's row is a position in groups. Decimals may have any scale, or be wide.
//
// Group -1 gives row 0 of fallback, or without one what a group of no rows gives:
// null if the aggregate's type allows it, and otherwise zero. There a fallback
// also stands for a min, a max or their like that saw no number.
func (a *Accumulator) Results(groups []int32, fallback, into *column.Vector) error {
	t := a.aggregate.result
	t.Nullable = t.Nullable || fallback != nil && fallback.Type.Nullable
	into.Reset(t)
	for i, group := range groups {
		err := errNoResult
		if group >= 0 {
			err = a.state.result(group, into)
		}
		if err != nil && errors.Is(err, errNoResult) {
			err = a.appendNoResult(group, fallback, into)
		}
		if err != nil {
			return a.explain(i, err)
		}
	}
	return nil
}

func (a *Accumulator) appendNoResult(group int32, fallback, into *column.Vector) error {
	t := a.aggregate.result
	takesDefault := a.aggregate.function.takesDefault && !t.Nullable && t.Kind != column.KindString
	switch {
	case fallback != nil && (group < 0 || takesDefault):
		return appendFrom(into, operand{Vector: fallback}, 0)
	case t.Nullable:
		into.AppendNull()
	default:
		into.AppendZero()
	}
	return nil
}

func (a *Accumulator) explain(row int, err error) error {
	return failAt(row, fmt.Errorf("%s: %w", clip(strings.TrimSpace(a.aggregate.source)), err))
}
