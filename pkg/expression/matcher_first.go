package expression

import "github.com/runnel-etl/runnel/pkg/column"

// NoCriterion is what MatchFirst gives for a row that meets none.
const NoCriterion = -1

// MatchFirst returns the first criterion that is true for each row, lent until
// the next call. A criterion never sees a row that an earlier one took, and so
// cannot fail on it. Errors are as for Match.
func (e *MatchEvaluator) MatchFirst(batch *column.Batch) ([]int32, error) {
	m := &e.machine
	m.start([]*column.Batch{batch})
	e.criteria = column.Resize(e.criteria, batch.Rows)
	for row := range e.criteria {
		e.criteria[row] = NoCriterion
	}
	untaken := batch.Rows
	for index, candidates := range e.sifter.Sift(batch) {
		if e.matcher.needs[index] == nil {
			candidates = m.allRows(batch.Rows)
		}
		e.rows = e.rows[:0]
		for _, row := range candidates {
			if e.criteria[row] == NoCriterion {
				e.rows = append(e.rows, row)
			}
		}
		if len(e.rows) == 0 {
			continue
		}
		m.release(mark{})
		selected, failed := m.filter(e.matcher.criteria[index].root, e.rows)
		if failed != nil {
			return nil, failAt(failed.Row, &CriterionError{Index: index, Err: failed.Err})
		}
		for _, row := range selected {
			e.criteria[row] = int32(index)
		}
		if untaken -= len(selected); untaken == 0 {
			break
		}
	}
	return e.criteria, nil
}
