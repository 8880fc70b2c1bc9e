package expression

import (
	"bytes"
	"math"

	"github.com/runnel-etl/runnel/pkg/column"
)

// An aggregate that is not mergeable holds its values. Where they are too many,
// the caller can take them out with Values, sort them, and hand them back with AddSorted.

// sortable is a state that has a form which needs its values in order, and holds none.
type sortable interface{ sorted() sortedState }

type sortedState interface {
	state
	addSorted(groups []int32, values operand)
}

// ValueType returns the type of what Values gives.
func (a *Aggregate) ValueType() column.Type { return a.valueType.NotNull() }

// Values returns the rows that count towards an aggregate that is not mergeable,
// and their values in stored form. Both are lent until the next call.
func (a *Accumulator) Values(rows int, inputs ...*column.Batch) ([]int32, *column.Vector, error) {
	m := &a.machine
	m.start(inputs)
	counted, values, failed := a.evaluate(m.allRows(rows))
	if failed != nil {
		return nil, nil, failed
	}
	if values, failed = a.asStored(values); failed == nil && values.rows != nil {
		values, failed = m.flatten(values)
	}
	if failed != nil {
		return nil, nil, a.explain(int(counted[failed.Row]), failed.Err)
	}
	return counted, values.Vector, nil
}

// ExpectSorted makes a new accumulator, of an aggregate that is not mergeable,
// hold no values. It then needs every row through Add and, after that, through AddSorted.
func (a *Accumulator) ExpectSorted() { a.state = a.state.(sortable).sorted() }

// AddSorted takes what Values gave, with each group's values together and in the order of a column.Key.
func (a *Accumulator) AddSorted(groups []int32, values *column.Vector) {
	a.state.(sortedState).addSorted(groups, operand{Vector: values})
}

// sortedMedians counts each group's values, and then keeps only those that decide its median.
type sortedMedians struct {
	*medians
	all    counts
	passed []int64
}

func (m *medians) sorted() sortedState { return &sortedMedians{medians: m} }

func (s *sortedMedians) resize(kept, total int) {
	s.medians.resize(kept, total)
	s.all.resize(kept, total)
	s.passed = resized(s.passed, kept, total)
}

func (s *sortedMedians) add(groups []int32, values operand) *failure {
	return s.all.add(groups, values)
}

func (s *sortedMedians) addSorted(groups []int32, values operand) {
	for i, group := range groups {
		place, count := s.passed[group], s.all.rows[group]
		s.passed[group]++
		spoils := place == count-1 && values.Type.Kind == column.KindFloat && math.IsNaN(values.Floats()[i])
		if place == (count-1)/2 || place == count/2 || spoils {
			s.values, s.groups = append(s.values, values.Ints[i]), append(s.groups, group)
			s.counts.rows[group]++
		}
	}
}

// sortedDistinctCounts counts the changes of value within each group.
type sortedDistinctCounts struct {
	counts
	lastWord int64
	lastText []byte
}

func (*distinctCounts) sorted() sortedState { return &sortedDistinctCounts{} }

func (*sortedDistinctCounts) add([]int32, operand) *failure { return nil }

func (s *sortedDistinctCounts) addSorted(groups []int32, values operand) {
	for i, group := range groups {
		var changed bool
		if values.Type.Kind != column.KindString {
			word := canonicalWord(values, i)
			changed, s.lastWord = word != s.lastWord, word
		} else if changed = !bytes.Equal(values.Text(i), s.lastText); changed {
			s.lastText = append(s.lastText[:0], values.Text(i)...)
		}
		if changed || s.rows[group] == 0 {
			s.rows[group]++
		}
	}
}
