package lookup

import (
	"context"

	"github.com/runnel-etl/runnel/pkg/column"
)

// countMatches visits the subject's rows in order, with each one's number of
// matches. Without a filter it makes no pairs, so crowded keys cost no more than others.
func (j *join) countMatches(ctx context.Context, visit func(rows *column.Batch, matches []int64) error) error {
	held, err := j.hold(ctx)
	if err != nil {
		return err
	}
	if j.Held == j.Subject {
		matches, err := j.countForHeld(ctx, held)
		if err != nil {
			return err
		}
		return visit(held.rows, matches)
	}
	var matches []int64
	return j.stream(ctx, held, func(rows *column.Batch, keys []int32) error {
		matches = column.Resize(matches, rows.Rows)
		clear(matches)
		if j.filter == nil {
			for row, key := range keys {
				matches[row] = int64(held.spanOf(key).rows())
			}
		} else if err := j.countPairs(held, rows, keys, matches); err != nil {
			return err
		}
		return visit(rows, matches)
	})
}

func (j *join) countForHeld(ctx context.Context, held *index) ([]int64, error) {
	matches := make([]int64, held.rows.Rows)
	if len(matches) == 0 {
		return nil, nil
	}
	if j.filter != nil {
		return matches, j.stream(ctx, held, func(rows *column.Batch, keys []int32) error { return j.countPairs(held, rows, keys, matches) })
	}
	byKey := make([]int64, held.keys.Len()+1) // The first is for noMatch.
	err := j.stream(ctx, held, func(_ *column.Batch, keys []int32) error {
		for _, key := range keys {
			byKey[key+1]++
		}
		return nil
	})
	byKey[0] = 0
	for row, key := range held.keyOf {
		matches[row] = byKey[key+1]
	}
	return matches, err
}

func (j *join) countPairs(held *index, streamed *column.Batch, keys []int32, matches []int64) error {
	return j.eachMatch(held, streamed, keys, func() error {
		for _, row := range j.pairs[j.Subject] {
			matches[row]++
		}
		return nil
	})
}

// sift writes the left rows that have a match or, in an anti join, those that have none.
func (j *join) sift(ctx context.Context) error {
	return j.countMatches(ctx, func(lefts *column.Batch, matches []int64) error {
		j.output.begin(lefts, nil, lefts.WidestRow())
		for row, count := range matches {
			if count == 0 {
				j.counts.Unmatched++
			}
			if (count == 0) != (j.joinType == antiJoin) {
				j.counts.Filtered++
			} else if err := j.output.add(int32(row), noMatch); err != nil {
				return err
			}
		}
		return j.output.flush()
	})
}

// writeRightOnly writes the right rows that have no match.
func (j *join) writeRightOnly(ctx context.Context) error { return j.countMatches(ctx, j.addRightOnly) }

func (j *join) addRightOnly(rights *column.Batch, matches []int64) error {
	j.output.begin(nil, rights, rights.WidestRow())
	for row, count := range matches {
		if count > 0 {
			continue
		}
		j.counts.Added++
		if err := j.output.add(noMatch, int32(row)); err != nil {
			return err
		}
	}
	return j.output.flush()
}
