package node

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
)

const (
	// FailingSide names the side table of the rows that failed a check.
	FailingSide = "failing"
	// MaxFailingRows is the most rows that it keeps for each check.
	MaxFailingRows = 10_000
)

// failingSchema puts the check's name before the table's columns.
func failingSchema(schema column.Schema) column.Schema {
	name := "check"
	for schema.Index(name) >= 0 {
		name += "_"
	}
	return append(column.Schema{{Name: name, Type: column.String}}, schema...)
}

// findFailing appends the rows of a batch that fail, in order. It serves one goroutine.
type findFailing func(batch *column.Batch, failing []int32) ([]int32, error)

// rowTest is a check that each row passes or fails on its own.
type rowTest struct {
	check *check
	// text says what it does, for fingerprints.
	text    string
	columns []int
	start   func() findFailing
}

// addRowTest makes a check of a test. The fault completes "3 of 10 rows".
func (c *checks) addRowTest(one *check, fault string, test *rowTest) {
	subject := c.survey.subject
	index := len(subject.tests)
	test.check, subject.tests, one.keepsRows = one, append(subject.tests, test), true
	one.judge = func(j *judging, result *CheckResult) error {
		var failing int64
		for _, batch := range j.findings[subject].results {
			failing += batch.Failing[index]
		}
		result.setFailing(failing, j.subject.Rows(), fault)
		return nil
	}
}

func (r *CheckResult) setFailing(failing, rows int64, fault string) {
	r.Passed, r.FailingRows, r.Message = failing == 0, failing, fmt.Sprintf("%d of %d rows %s", failing, rows, fault)
	if failing > 0 {
		r.Side = FailingSide
	}
	if failing > MaxFailingRows {
		r.Message += fmt.Sprintf("; %d of them are kept", MaxFailingRows)
	}
}

// conditionTest fails the rows for which a condition is false or null.
func conditionTest(condition *expression.Expression, s *survey) *rowTest {
	return &rowTest{text: condition.Source(), columns: s.columnsOf(condition), start: func() findFailing {
		evaluator := condition.NewEvaluator()
		return func(batch *column.Batch, failing []int32) ([]int32, error) {
			passed, err := evaluator.Select(batch.Rows, s.asInputs(batch)...)
			if err != nil || len(passed) == batch.Rows {
				return failing, err
			}
			return Complement(passed, batch.Rows, failing), nil
		}
	}}
}

func nullTest(columns []int) *rowTest {
	find := func(batch *column.Batch, failing []int32) ([]int32, error) {
		if !slices.ContainsFunc(columns, func(position int) bool { return len(batch.Columns[position].Nulls) > 0 }) {
			return failing, nil
		}
		for row := range batch.Rows {
			if anyNull(batch, columns, row) {
				failing = append(failing, int32(row))
			}
		}
		return failing, nil
	}
	return &rowTest{text: fmt.Sprint("not null ", columns), columns: columns, start: func() findFailing { return find }}
}

func anyNull(batch *column.Batch, columns []int, row int) bool {
	return slices.ContainsFunc(columns, func(position int) bool { return batch.Columns[position].Nulls.Has(row) })
}

// rowTester applies some tests, for one goroutine.
type rowTester struct {
	tests   []*rowTest
	finders []findFailing
	failing []int32
}

func newRowTester(tests []*rowTest) *rowTester {
	t := &rowTester{tests: tests}
	for _, test := range tests {
		t.finders = append(t.finders, test.start())
	}
	return t
}

func (t *rowTester) columns() (columns []int) {
	for _, test := range t.tests {
		columns = Union(columns, test.columns)
	}
	return columns
}

func (t *rowTester) test(batch *column.Batch, visit func(test int, failing []int32) error) (err error) {
	for i, find := range t.finders {
		if t.failing, err = find(batch, t.failing[:0]); err != nil {
			return fmt.Errorf("check %q: %w", t.tests[i].check.name, err)
		}
		if err := visit(i, t.failing); err != nil {
			return err
		}
	}
	return nil
}

// keepFailing reads again, this time whole, just the batches that hold the first
// failing rows of each test. Checks that pass therefore decode only their own columns.
func (j *judging) keepFailing() error {
	subject := j.survey.subject
	found := j.findings[subject]
	detail := j.survey.detail(subject)
	for _, test := range subject.tests {
		detail.Texts = append(detail.Texts, test.check.name)
	}
	return j.keep(keepFailingStage, detail, found.batches, found.results)
}

// keep runs a stage that stores failing rows, if there are any. Each batch's
// Detail says how many to keep for each check.
func (j *judging) keep(name string, detail any, batches []Batch, results []passResult) error {
	stage := &Stage{Name: name, Detail: Detail(detail), Auxiliary: true}
	kept := map[int]int64{}
	for i, result := range results {
		quotas := make([]int64, len(result.Failing))
		for test, failing := range result.Failing {
			quotas[test] = min(failing, MaxFailingRows-kept[test])
			kept[test] += quotas[test]
		}
		if slices.ContainsFunc(quotas, func(quota int64) bool { return quota > 0 }) {
			stage.Batches = append(stage.Batches, Batch{Label: batches[i].Label, Inputs: batches[i].Inputs, Detail: Detail(quotas)})
		}
	}
	if len(stage.Batches) == 0 {
		return nil
	}
	sealed, err := j.planner.RunStage(stage)
	if err == nil {
		j.kept.Parts = append(j.kept.Parts, sealed.SideTable(j.failing).Parts...)
	}
	return err
}

// keepRows stores some failing rows of a batch under their check's number.
type keepRows func(check int, batch *column.Batch, failing []int32) error

// writeFailing stores, up to the batch's quotas, the rows of a table that produce passes on.
func writeFailing(ctx context.Context, attempt *Attempt, schema column.Schema, names []string, produce func(keepRows) error) error {
	var quotas []int
	if err := json.Unmarshal(attempt.Batch.Detail, &quotas); err != nil {
		return err
	}
	return attempt.WriteSide(ctx, failingSchema(schema), func(write func(*column.Batch) error) error {
		var rows column.Batch
		var labels column.Vector
		return produce(func(check int, batch *column.Batch, failing []int32) error {
			if failing = failing[:min(len(failing), quotas[check])]; len(failing) == 0 {
				return nil
			}
			quotas[check] -= len(failing)
			rows.Gather(batch, failing)
			labels.Reset(column.String)
			for range failing {
				labels.AppendString(names[check])
			}
			return write(&column.Batch{Rows: rows.Rows, Columns: append([]*column.Vector{&labels}, rows.Columns...)})
		})
	})
}

func (c *checks) executeKeepFailing(ctx context.Context, attempt *Attempt) error {
	subject := c.survey.subject
	var names []string
	for _, test := range subject.tests {
		names = append(names, test.check.name)
	}
	tester := newRowTester(subject.tests)
	return writeFailing(ctx, attempt, subject.schema, names, func(keep keepRows) error {
		return attempt.Read(ctx, subject.schema, subject.schema.All(), func(batch *column.Batch) error {
			return tester.test(batch, func(test int, failing []int32) error { return keep(test, batch, failing) })
		})
	})
}
