package expression

import (
	"errors"

	"github.com/runnel-etl/runnel/pkg/column"
)

// operand holds a node's value for each selected row, by position in the selection.
//
// Text is not copied to get there: if rows is set, position i is row rows[i] of
// the vector. Every other kind is dense, so that kernels loop over plain slices.
type operand struct {
	*column.Vector
	rows []int32
}

func (o operand) row(position int) int {
	if o.rows != nil {
		return int(o.rows[position])
	}
	return position
}

func (o operand) text(position int) []byte { return o.Text(o.row(position)) }
func (o operand) view(position int) string { return o.View(o.row(position)) }
func (o operand) null(position int) bool   { return len(o.Nulls) > 0 && o.Nulls.Has(o.row(position)) }

// stack lends values that keep their memory from one batch to the next.
type stack[T any] struct {
	items []*T
	used  int
}

func (s *stack[T]) push() *T {
	if s.used == len(s.items) {
		s.items = append(s.items, new(T))
	}
	s.used++
	return s.items[s.used-1]
}

// machine is the scratch memory of one goroutine's evaluations. Nodes have no
// state: each takes its result from the machine, and hands back the rest.
type machine struct {
	inputs   []*column.Batch
	vectors  stack[column.Vector]
	lists    stack[[]int32]
	operands stack[[]operand]
	identity []int32
	zeros    []int32
}

// mark is how much of a machine's memory is in use.
type mark struct{ vectors, lists, operands int }

func (m *machine) mark() mark { return mark{m.vectors.used, m.lists.used, m.operands.used} }

func (m *machine) release(to mark) {
	m.vectors.used, m.lists.used, m.operands.used = to.vectors, to.lists, to.operands
}

func (m *machine) start(inputs []*column.Batch) {
	m.inputs = append(m.inputs[:0], inputs...)
	m.release(mark{})
}

func (m *machine) vector(t column.Type) *column.Vector {
	v := m.vectors.push()
	v.Reset(t)
	return v
}

func (m *machine) list(length int) []int32 {
	list := m.lists.push()
	*list = column.Resize(*list, max(length, 1))
	return (*list)[:length]
}

// allRows returns 0 to count-1.
func (m *machine) allRows(count int) []int32 {
	m.identity = column.Grow(m.identity, max(count+1-len(m.identity), 0))
	for len(m.identity) <= count {
		m.identity = append(m.identity, int32(len(m.identity)))
	}
	return m.identity[:count]
}

// firstRow returns count zeros.
func (m *machine) firstRow(count int) []int32 {
	if len(m.zeros) <= count {
		m.zeros = make([]int32, 2*count+1)
	}
	return m.zeros[:count]
}

// pick returns the given positions of an operand.
func (m *machine) pick(from operand, positions []int32) operand {
	if from.Type.Kind != column.KindString {
		picked := m.vector(from.Type)
		picked.AppendRows(from.Vector, positions)
		return operand{Vector: picked}
	}
	if from.rows != nil {
		positions = m.pickRows(from.rows, positions)
	}
	return operand{Vector: from.Vector, rows: positions}
}

func (m *machine) pickRows(rows, positions []int32) []int32 {
	picked := m.list(len(positions))
	for i, position := range positions {
		picked[i] = rows[position]
	}
	return picked
}

// evaluateAll evaluates each of nodes on the same rows.
func (m *machine) evaluateAll(rows []int32, nodes ...node) ([]operand, *failure) {
	held := m.operands.push()
	*held = column.Resize(*held, len(nodes))
	for i, n := range nodes {
		var failed *failure
		if (*held)[i], failed = n.evaluate(m, rows); failed != nil {
			return nil, failed
		}
	}
	return *held, nil
}

// compare applies a comparison to count values of each operand. Nulls compare as the zeros that they hold.
func (m *machine) compare(comparison kernel, left, right operand, count int) operand {
	truth, held := m.vector(column.Bool), m.operands.push()
	*held = append((*held)[:0], left, right)
	_ = comparison(truth, *held, count) // A comparison never fails.
	return operand{Vector: truth}
}

// flatten copies text into a vector of its own.
func (m *machine) flatten(text operand) (operand, *failure) {
	if failed := checkTextSize(len(text.rows), text); failed != nil {
		return operand{}, failed
	}
	flat := m.vector(text.Type)
	flat.AppendRows(text.Vector, text.rows)
	return operand{Vector: flat}, nil
}

// run evaluates a whole tree. A column at a time, the first failure met need
// not be that of the first failing row, so it tries the earlier rows again.
func (m *machine) run(root node, rows []int32) (operand, *failure) {
	start := m.mark()
	result, failed := root.evaluate(m, rows)
	for failed != nil && !errors.Is(failed, errTextTooLong) {
		for len(rows) > 0 && int(rows[len(rows)-1]) >= failed.Row {
			rows = rows[:len(rows)-1]
		}
		m.release(start)
		_, earlier := root.evaluate(m, rows)
		if earlier == nil {
			break
		}
		failed = earlier
	}
	return result, failed
}

// filter returns those of rows for which condition is true.
func (m *machine) filter(condition node, rows []int32) ([]int32, *failure) {
	truth, failed := m.run(condition, rows)
	if failed != nil {
		return nil, failed
	}
	return m.where(truth, 1, rows), nil
}

// where returns those of items at whose position a bool operand holds want. A null holds 0.
func (m *machine) where(truth operand, want int64, items []int32) []int32 {
	kept, count := m.list(len(items)), 0
	for i, value := range truth.Ints[:len(items)] {
		kept[count] = items[i]
		count += int(value ^ want ^ 1)
	}
	return kept[:count]
}

// present returns the positions, of count, at which no operand is null.
func (m *machine) present(count int, operands ...operand) []int32 {
	positions := m.list(count)
	copy(positions, m.allRows(count))
	for _, o := range operands {
		if len(o.Nulls) == 0 {
			continue
		}
		// Nulls are hard to predict, so this takes no branch on them.
		kept := 0
		for _, position := range positions {
			positions[kept] = position
			kept += int(1 - o.Nulls.Bit(o.row(int(position))))
		}
		positions = positions[:kept]
	}
	return positions
}

// ints gives a vector count values to be filled in.
func ints(out *column.Vector, count int) []int64 {
	out.Ints = column.Resize(out.Ints, count)
	return out.Ints
}

func floats(out *column.Vector, count int) []float64 {
	ints(out, count)
	return out.Floats()
}

func bit(truth bool) int64 {
	if truth {
		return 1
	}
	return 0
}

// appendFrom adds one value of an operand to out.
func appendFrom(out *column.Vector, from operand, position int) error {
	switch {
	case from.null(position):
		out.AppendNull()
	case out.Type.Kind == column.KindString:
		return appendString(out, from.view(position))
	case from.Wide():
		out.AppendRow(from.Vector, position)
	default:
		appendScaled(out, from.Ints[position], from.Type.Scale)
	}
	return nil
}
