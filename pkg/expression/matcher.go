package expression

import (
	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression/internal/pattern"
)

// fewCriteria is the most criteria for which a search of each, which skips
// most of the text, beats one search for all, which reads every byte.
const fewCriteria = 4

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
	// needs holds what a row must contain for each criterion to be worth evaluating.
	needs []*pattern.Need
	sieve *pattern.Sieve
}

// NewMatcher returns a matcher for bool expressions over the same single input.
func NewMatcher(criteria []*Expression) *Matcher {
	needs := make([]*pattern.Need, len(criteria))
	if len(criteria) > fewCriteria {
		for i, criterion := range criteria {
			needs[i], _ = analyze(criterion.root)
		}
	}
	return &Matcher{criteria: criteria, needs: needs, sieve: pattern.NewSieve(needs)}
}

// NewEvaluator returns an evaluator.
func (m *Matcher) NewEvaluator() *MatchEvaluator {
	return &MatchEvaluator{matcher: m, sifter: m.sieve.NewSifter()}
}

// MatchEvaluator applies a Matcher, for one goroutine.
type MatchEvaluator struct {
	matcher *Matcher
	sifter  *pattern.Sifter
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
	for index, candidates := range e.sifter.Sift(batch) {
		if e.matcher.needs[index] == nil {
			candidates = m.allRows(batch.Rows)
		}
		if len(candidates) > 0 {
			m.release(mark{})
			selected, failed := m.filter(e.matcher.criteria[index].root, candidates)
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

// needOf places a need in the column that subject reads, if it is a bare field.
func needOf(subject term, need *pattern.Need) *pattern.Need {
	if bare, ok := subject.node.(*field); ok {
		return need.In(bare.position)
	}
	return nil
}

// analyze returns a need without which a row neither makes n true nor makes it
// fail, and reports whether n never fails at all.
func analyze(n node) (need *pattern.Need, neverFails bool) {
	switch n := n.(type) {
	case *field, *constant:
		return nil, true
	case *call:
		for _, argument := range n.arguments {
			if _, neverFails := analyze(argument); !neverFails {
				return nil, false
			}
		}
		return n.needs, n.safe
	case *logical:
		left, leftSafe := analyze(n.left)
		right, rightSafe := analyze(n.right)
		switch {
		case n.decisive == 1:
			need = pattern.Any(left, right)
		case n.leftNullable && !rightSafe: // A null does not guard the right side.
		case leftSafe:
			need = pattern.All(left, right)
		default:
			need = left
		}
		return need, leftSafe && rightSafe
	default:
		return nil, false
	}
}
