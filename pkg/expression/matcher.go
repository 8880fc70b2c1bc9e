package expression

import (
	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression/internal/pattern"
)

// fewCriteria is the most criteria for which a search of each, which skips
// most of the text, beats one search for all, which reads every byte.
const fewCriteria = 8

// CriterionError says which of a Matcher's criteria failed.
type CriterionError struct {
	Index int
	Err   error
}

func (e *CriterionError) Error() string { return e.Err.Error() }
func (e *CriterionError) Unwrap() error { return e.Err }

// Matcher tests rows against many criteria together, with the same results and
// errors as testing each in turn. It never changes, so goroutines can share it.
type Matcher struct {
	criteria []*Expression
}

// NewMatcher returns a matcher for bool expressions over the same single input.
func NewMatcher(criteria []*Expression) *Matcher {
	m := &Matcher{criteria: criteria}
	return m
}

// NewEvaluator returns an evaluator.
func (m *Matcher) NewEvaluator() *MatchEvaluator {
	e := &MatchEvaluator{matcher: m}
	return e
}

// MatchEvaluator applies a Matcher, for one goroutine.
type MatchEvaluator struct {
	matcher *Matcher
	machine machine
	// found holds the true rows of one criterion after another, and ends where each stops.
	found          []int32
	ends           []int
	next           []int
	rows, criteria []int32
}

// Match returns each pair of a row and a criterion that is true for it, ordered
// by row and then by criterion, and lent until the next call. An error is a
// *column.RowError that wraps a *CriterionError.
func (e *MatchEvaluator) Match(batch *column.Batch) (rows, criteria []int32, err error) {
	m := &e.machine
	m.start([]*column.Batch{batch})
	e.found, e.ends = e.found[:0], e.ends[:0]
	for index, criterion := range e.matcher.criteria {
		candidates := m.allRows(batch.Rows)
		if len(candidates) > 0 {
			m.release(mark{})
			selected, failed := m.filter(criterion.root, candidates)
			if failed != nil {
				return nil, nil, failAt(failed.Row, &CriterionError{Index: index, Err: failed.Err})
			}
			e.found = append(e.found, selected...)
		}
		e.ends = append(e.ends, len(e.found))
	}
	e.sortByRow(batch.Rows)
	return e.rows, e.criteria, nil
}

// sortByRow is a counting sort, which keeps each row's criteria in order.
func (e *MatchEvaluator) sortByRow(rows int) {
	e.next = resized(e.next, 0, rows+1)
	for _, row := range e.found {
		e.next[row+1]++
	}
	for row := range rows {
		e.next[row+1] += e.next[row]
	}
	e.rows, e.criteria = column.Resize(e.rows, len(e.found)), column.Resize(e.criteria, len(e.found))
	start := 0
	for criterion, end := range e.ends {
		for _, row := range e.found[start:end] {
			e.rows[e.next[row]], e.criteria[e.next[row]] = row, int32(criterion)
			e.next[row]++
		}
		start = end
	}
}

type textNeed = pattern.Need

func needOf(term, *pattern.Need) *textNeed { return nil }
