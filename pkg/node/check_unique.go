package node

import (
	"context"
	"encoding/json"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/script"
)

// uniqueCheck fails every row that shares its key with another. As in SQL, a key with a null equals none.
func (c *checks) uniqueCheck(b *Builder, components []script.Text) *check {
	key := b.KeyList(components, c.survey.subject.schema)
	return &check{name: "unique(" + joinTexts(components) + ")", keepsRows: true, judge: func(j *judging, result *CheckResult) error {
		keyed := NewKeyed(j.subject, key)
		batches, results, err := j.countRepeats(keyed)
		if err != nil {
			return err
		}
		var failing int64
		for _, batch := range results {
			failing += batch.Failing[0]
		}
		if result.setFailing(failing, j.subject.Rows(), "share their key with another"); failing == 0 {
			if j.unique == nil {
				j.unique = keyed.Key
			}
			return nil
		}
		// Only a check that fails pays for moving whole rows.
		if schema := j.subject.Schema; len(keyed.Columns) < len(schema) {
			keyed.Columns = schema.All()
			if batches, results, err = j.countRepeats(keyed); err != nil {
				return err
			}
		}
		return j.keep(keepRepeatsStage, keyedDetail{Schema: j.subject.Schema, Key: keyed.Key, Index: result.Name}, batches, results)
	}}
}

func (j *judging) countRepeats(keyed Keyed) ([]Batch, []passResult, error) {
	batches, err := j.planner.KeyRanges(keyed)
	if err != nil {
		return nil, nil, err
	}
	sealed, err := j.planner.RunStage(&Stage{
		Name: countRepeatsStage, Batches: batches, Auxiliary: true, Rows: new(j.subject.Rows()),
		Detail: Detail(keyedDetail{Schema: j.subject.Schema, Key: keyed.Key}),
	})
	if err != nil {
		return nil, nil, err
	}
	results, err := Details[passResult](sealed)
	return batches, results, err
}

// executeRepeats counts the rows with a repeated key in one range and, if asked, reads it again to keep them.
func executeRepeats(ctx context.Context, attempt *Attempt) error {
	var detail keyedDetail
	if err := json.Unmarshal(attempt.Stage.Detail, &detail); err != nil {
		return err
	}
	found := &repeats{columns: detail.Key.Columns(), seen: NewKeySet(detail.Key, attempt.Batch.Inputs[0].Rows(), attempt.Storage.Sizing)}
	err := attempt.Read(ctx, detail.Schema, found.columns, func(batch *column.Batch) error {
		found.count(batch)
		return nil
	})
	if err != nil || attempt.Stage.Name == countRepeatsStage {
		attempt.Result.Detail = Detail(passResult{Failing: []int64{found.failing}})
		return err
	}
	var rows []int32
	return writeFailing(ctx, attempt, detail.Schema, []string{detail.Index}, func(keep keepRows) error {
		return attempt.Scan(ctx, detail.Schema, detail.Schema.All(), attempt.Batch.Inputs[0], func(batch *column.Batch) error {
			rows = found.appendFailing(rows[:0], batch)
			return keep(0, batch, rows)
		})
	})
}

// repeats finds the keys that more than one row has.
type repeats struct {
	columns  []int
	seen     *KeySet
	repeated column.Bitmap
	failing  int64
}

func (r *repeats) count(batch *column.Batch) {
	fresh := r.seen.Add(batch)
	for row, number := range r.seen.Numbers() {
		if len(fresh) > 0 && int(fresh[0]) == row {
			fresh = fresh[1:]
		} else if !anyNull(batch, r.columns, row) {
			if r.failing++; !r.repeated.Has(int(number)) {
				r.repeated.Add(int(number))
				r.failing++ // The key's first row fails too.
			}
		}
	}
}

// appendFailing is for a batch whose rows have all been counted, with all the others.
func (r *repeats) appendFailing(rows []int32, batch *column.Batch) []int32 {
	r.seen.Add(batch)
	for row, number := range r.seen.Numbers() {
		if r.repeated.Has(int(number)) {
			rows = append(rows, int32(row))
		}
	}
	return rows
}
