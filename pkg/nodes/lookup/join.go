package lookup

import (
	"context"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/node"
)

// noMatch stands for the right row of a left row that has none.
const noMatch = -1

// join is the state of one attempt.
type join struct {
	*lookup
	attempt *node.Attempt
	counts  *node.Counts
	output  *output

	pairs      pairs
	condition  *expression.Evaluator
	candidates *column.Batch
}

func (n *lookup) newJoin(attempt *node.Attempt, sink *node.Sink) *join {
	j := &join{lookup: n, attempt: attempt, counts: &attempt.Result.Counts, output: n.newOutput(sink)}
	if n.filter != nil {
		j.condition, j.candidates = n.filter.NewEvaluator(), column.NewBatch(n.sides[right].Schema, n.filter.Uses(0))
	}
	return j
}

// scan returns a function that visits one side's rows in this batch.
func (j *join) scan(ctx context.Context, input int) func(func(*column.Batch) error) error {
	s := &j.sides[input]
	return func(visit func(*column.Batch) error) error {
		if input == left {
			return j.attempt.Read(ctx, s.Schema, s.columns, visit)
		}
		return j.attempt.Storage.Scan(ctx, s.Schema, s.columns, j.attempt.Batch.Inputs[right], func(batch *column.Batch) error {
			j.attempt.Progress(0)
			return visit(batch)
		})
	}
}

// hold loads one side's rows in this batch.
func (j *join) hold(ctx context.Context, input int) (*index, error) {
	return newIndex(&j.sides[input], j.attempt.Batch.Inputs[input].Rows(), j.scan(ctx, input))
}

// filterPairs drops the pairs whose right row fails the filter. Right rows that
// pair with nothing are never tested, so they cannot cause an error.
func (j *join) filterPairs(rights *column.Batch) error {
	j.attempt.Progress(0)
	if j.filter == nil {
		return nil
	}
	j.candidates.Reset()
	j.candidates.AppendRows(rights, j.pairs[right])
	kept, err := j.condition.Select(j.candidates.Rows, j.candidates)
	if err != nil {
		return node.Explain(err, "filter", j.filter, []expression.Input{j.sides[right].Input}, j.candidates)
	}
	j.pairs.keep(kept)
	return nil
}

// unmatched accounts for a left row with no match, and writes it if the join keeps such rows.
func (j *join) unmatched(row int32) error {
	j.counts.Unmatched++
	if j.keepUnmatched {
		return j.output.add(row, noMatch)
	}
	j.counts.Filtered++
	return nil
}

// streamLeft joins each left row, in order, to the whole right side.
func (j *join) streamLeft(ctx context.Context) error {
	rights, err := j.holdWholeRight(ctx)
	if err != nil {
		return err
	}
	finder := keyFinder{encoder: j.sides[left].key.NewEncoder()}
	return j.scan(ctx, left)(func(lefts *column.Batch) error {
		limit := j.output.begin(lefts, rights.rows, lefts.WidestRow()+rights.widestRow)
		var next int32 // The first left row that is not yet accounted for.
		skipTo := func(row int32) (err error) {
			for ; next < row && err == nil; next++ {
				err = j.unmatched(next)
			}
			return err
		}
		err := rights.eachPair(finder.each(lefts, rights.keys.Find), limit, &j.pairs, left, func() error {
			if err := j.filterPairs(rights.rows); err != nil {
				return err
			}
			for i, row := range j.pairs[left] {
				if row < next {
					j.counts.Multiplied++
				} else if err := skipTo(row); err != nil {
					return err
				}
				next = row + 1
				if err := j.output.add(row, j.pairs[right][i]); err != nil {
					return err
				}
			}
			return nil
		})
		if err == nil {
			err = skipTo(int32(lefts.Rows))
		}
		if err != nil {
			return err
		}
		return j.output.flush()
	})
}

func (j *join) holdWholeRight(ctx context.Context) (*index, error) {
	// Waiting for another attempt's store calls would upset a simulation's order.
	if j.attempt.Storage.Serial {
		return j.hold(ctx, right)
	}
	return j.broadcast.get(j.attempt.Batch.Inputs[right].Content(), func() (*index, error) { return j.hold(ctx, right) })
}

// streamRight writes the matches in the right side's order, and then the unmatched left rows.
func (j *join) streamRight(ctx context.Context) error {
	lefts, err := j.hold(ctx, left)
	if err != nil || lefts.rows.Rows == 0 {
		return err
	}
	matched := make([]bool, lefts.rows.Rows)
	finder := keyFinder{encoder: j.sides[right].key.NewEncoder()}
	err = j.scan(ctx, right)(func(rights *column.Batch) error {
		limit := j.output.begin(lefts.rows, rights, lefts.widestRow+rights.WidestRow())
		return lefts.eachPair(finder.each(rights, lefts.keys.Find), limit, &j.pairs, right, func() error {
			if err := j.filterPairs(rights); err != nil {
				return err
			}
			for _, row := range j.pairs[left] {
				if matched[row] {
					j.counts.Multiplied++
				}
				matched[row] = true
			}
			return j.output.write(&j.pairs)
		})
	})
	j.output.begin(lefts.rows, nil, lefts.widestRow)
	for row := 0; row < len(matched) && err == nil; row++ {
		if !matched[row] {
			err = j.unmatched(int32(row))
		}
	}
	if err != nil {
		return err
	}
	return j.output.flush()
}
