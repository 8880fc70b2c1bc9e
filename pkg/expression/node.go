package expression

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression/internal/pattern"
)

// node is one step of a compiled expression.
type node interface {
	// evaluate returns a value for each of rows, which ascend. A failure names one of rows.
	evaluate(m *machine, rows []int32) (operand, *failure)
}

// field reads a column of an input.
type field struct {
	input, position int
	result          column.Type
}

func (f *field) evaluate(m *machine, rows []int32) (operand, *failure) {
	if len(rows) == 0 {
		return operand{Vector: m.vector(f.result)}, nil
	}
	whole := operand{Vector: m.inputs[f.input].Columns[f.position]}
	if len(rows) == whole.Len() {
		return whole, nil
	}
	return m.pick(whole, rows), nil
}

// constant is a vector of one value.
type constant struct{ value *column.Vector }

func (c *constant) evaluate(m *machine, rows []int32) (operand, *failure) {
	if c.value.Type.Kind == column.KindString {
		return operand{Vector: c.value, rows: m.firstRow(len(rows))}, nil
	}
	out := m.vector(c.value.Type)
	out.Ints = repeat(out.Ints, c.value.Ints, len(rows))
	out.Decimals = repeat(out.Decimals, c.value.Decimals, len(rows))
	out.Times = repeat(out.Times, c.value.Times, len(rows))
	return operand{Vector: out}, nil
}

// repeat fills into with count copies of value, which has one element or none.
func repeat[T any](into, value []T, count int) []T {
	into = column.Resize(into, count*len(value))
	for filled := copy(into, value); filled < len(into); {
		filled += copy(into[filled:], into[:filled])
	}
	return into
}

// kernel appends count results to out. Its arguments have no nulls, and a failure names a position.
type kernel func(out *column.Vector, arguments []operand, count int) *failure

// call applies a kernel to the rows where no argument is null.
type call struct {
	name      string // of the function or operator
	source    string
	arguments []node
	result    column.Type
	kernel    kernel
	// safe means that the kernel never fails.
	safe bool
	// needs, if set, is what the rows for which a bool kernel gives true have in common.
	needs *pattern.Need
}

func (c *call) evaluate(m *machine, rows []int32) (operand, *failure) {
	out := m.vector(c.result)
	if len(rows) == 0 {
		return operand{Vector: out}, nil
	}
	defer m.release(m.mark())
	arguments, failed := m.evaluateAll(rows, c.arguments...)
	if failed != nil {
		return operand{}, failed
	}
	if slices.ContainsFunc(arguments, func(o operand) bool { return len(o.Nulls) > 0 }) {
		if c.applyThroughNulls(out, arguments, len(rows)) {
			return operand{Vector: out}, nil
		}
		return operand{Vector: out}, c.applyAroundNulls(m, out, arguments, rows)
	}
	return operand{Vector: out}, c.apply(out, arguments, rows)
}

func (c *call) apply(out *column.Vector, arguments []operand, rows []int32) *failure {
	failed := c.kernel(out, arguments, len(rows))
	if failed == nil {
		return nil
	}
	return failAt(int(rows[failed.Row]), fmt.Errorf("%s: %w", c.describe(arguments, failed.Row), failed.Err))
}

// applyThroughNulls tries a cheap kernel on every row, since a null holds a zero,
// and then blanks the null rows. It reports false if that did not work out.
func (c *call) applyThroughNulls(out *column.Vector, arguments []operand, count int) bool {
	cheap := c.safe || spellings[c.name] != ""
	if !cheap || c.result.Kind == column.KindString || c.kernel(out, arguments, count) != nil || out.Wide() {
		return false
	}
	for _, argument := range arguments {
		if argument.rows == nil {
			out.Nulls.AddAll(argument.Nulls)
			continue
		}
		for i := 0; i < count && len(argument.Nulls) > 0; i++ {
			if argument.null(i) {
				out.Nulls.Add(i)
			}
		}
	}
	for i, word := range out.Nulls {
		for ; word != 0; word &= word - 1 {
			out.Ints[64*i+bits.TrailingZeros64(word)] = 0
		}
	}
	return true
}

func (c *call) applyAroundNulls(m *machine, out *column.Vector, arguments []operand, rows []int32) *failure {
	present := m.present(len(rows), arguments...)
	for i, argument := range arguments {
		arguments[i] = m.pick(argument, present)
	}
	dense := m.vector(c.result)
	if failed := c.apply(dense, arguments, m.pickRows(rows, present)); failed != nil {
		return failed
	}
	dense.AppendNull()
	sources := m.list(len(rows))
	for position := range sources {
		sources[position] = int32(len(present))
	}
	for i, position := range present {
		sources[position] = int32(i)
	}
	out.Gather(dense, sources)
	return nil
}

// describe shows the call as it was written, and with one row's values.
func (c *call) describe(arguments []operand, position int) string {
	values := make([]string, len(arguments))
	for i, argument := range arguments {
		values[i] = argument.Describe(argument.row(position))
	}
	filled := c.name + "(" + strings.Join(values, ", ") + ")"
	if len(values) == 2 && spellings[c.name] != "" {
		filled = values[0] + " " + c.name + " " + values[1]
	}
	if strings.ReplaceAll(filled, " ", "") == strings.ReplaceAll(c.source, " ", "") {
		return filled
	}
	return clip(c.source) + " is " + filled
}

// logical is && or ||. Only rows that the left side leaves open reach the right.
type logical struct {
	left, right  node
	leftNullable bool
	result       column.Type
	// decisive is the value that settles the result: 0 for && and 1 for ||.
	decisive int64
}

func (l *logical) evaluate(m *machine, rows []int32) (operand, *failure) {
	out := m.vector(l.result)
	defer m.release(m.mark())
	left, failed := l.left.evaluate(m, rows)
	if failed != nil {
		return operand{}, failed
	}
	out.Ints = append(out.Ints, left.Ints...)
	if len(left.Nulls) > 0 {
		for position := range rows {
			if left.null(position) {
				out.Ints[position] = 1 - l.decisive
			}
		}
	}
	open := m.where(operand{Vector: out}, 1-l.decisive, m.allRows(len(rows)))
	right, failed := l.right.evaluate(m, m.pickRows(rows, open))
	if failed != nil {
		return operand{}, failed
	}
	for i, position := range open {
		out.Ints[position] = right.Ints[i]
	}
	if len(left.Nulls)+len(right.Nulls) > 0 {
		for i, position := range open {
			if right.null(i) || left.null(int(position)) && right.Ints[i] != l.decisive {
				out.Ints[position] = 0
				out.Nulls.Add(int(position))
			}
		}
	}
	return operand{Vector: out}, nil
}
