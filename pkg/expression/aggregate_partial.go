package expression

import (
	"strconv"

	"github.com/runnel-etl/runnel/pkg/column"
)

// mergeable is a state that can be written as columns, and added to another of its kind.
type mergeable interface {
	partialTypes() []column.Type
	// export fills empty columns with the state of each of groups, in the form that a table stores. A failure names a position.
	export(groups []int32, into []*column.Vector) *failure
	// merge takes in one exported state for each of groups. A failure names a position.
	merge(groups []int32, partials []*column.Vector) *failure
}

var _ = []mergeable{
	&counts{}, &countedTotals{}, &deviations{}, &endWords{}, &extremeNumbers{}, &extremeFloats{}, &chosenTexts{}, &joinedTexts{},
}

// Mergeable reports whether the aggregate can be worked out in two stages, with
// Partials and Merge. All can but count_distinct and median.
func (a *Aggregate) Mergeable() bool {
	_, is := a.function.newState(a).(mergeable)
	return is
}

// PartialSchema returns the columns that hold a mergeable aggregate's state, named "0", "1" and so on.
func (a *Aggregate) PartialSchema() column.Schema {
	var schema column.Schema
	for i, t := range a.function.newState(a).(mergeable).partialTypes() {
		schema = append(schema, column.Field{Name: strconv.Itoa(i), Type: t})
	}
	return schema
}

// Partials replaces the contents of into, one vector for each column of
// PartialSchema, with the state of each listed group, ready to store.
func (a *Accumulator) Partials(groups []int32, into []*column.Vector) error {
	state := a.state.(mergeable)
	for i, t := range state.partialTypes() {
		into[i].Reset(t)
	}
	if failed := state.export(groups, into); failed != nil {
		return a.explain(failed.Row, failed.Err)
	}
	return nil
}

// Merge adds row i of what Partials gave to group groups[i]. Ints and decimals
// come out the same in any order; floats, first, last and string_agg follow it.
func (a *Accumulator) Merge(groups []int32, partials []*column.Vector) error {
	if failed := a.state.(mergeable).merge(groups, partials); failed != nil {
		return a.explain(failed.Row, failed.Err)
	}
	return nil
}

// mergeResults is merge for a state that exports its result, or null if it has none.
func mergeResults(s state, m *machine, groups []int32, results *column.Vector) *failure {
	values := operand{Vector: results}
	if len(results.Nulls) == 0 {
		return s.add(groups, values)
	}
	m.start(nil)
	present := m.present(len(groups), values)
	failed := s.add(m.pickRows(groups, present), m.pick(values, present))
	if failed != nil {
		failed.Row = int(present[failed.Row])
	}
	return failed
}
