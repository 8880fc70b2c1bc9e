package lookup

import (
	"context"
	"fmt"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/node"
)

// noMatch stands for the missing half of a pair, and for a key that no held row has.
const noMatch = -1

// join is the state of one attempt.
type join struct {
	*lookup
	task
	attempt *node.Attempt
	counts  *node.Counts
	// output is nil while matches are only checked.
	output *output
	// own is the held side of each piece in turn, unless that is shared with other attempts.
	own *index

	pairs      pairs
	condition  *expression.Evaluator
	candidates [2]*column.Batch
}

func (n *lookup) newJoin(attempt *node.Attempt) *join {
	j := &join{lookup: n, attempt: attempt, counts: &attempt.Result.Counts}
	if n.filter != nil {
		j.condition = n.filter.NewEvaluator()
		for input, s := range n.sides {
			j.candidates[input] = column.NewBatch(s.Schema, n.filter.Uses(input))
		}
	}
	return j
}

// writes reports whether the batch passes on rows of a side, and does not just match against them.
func (j *join) writes(input int) bool {
	return j.output != nil && (j.Subject == left || input == right)
}

func (j *join) columns(input int) []int {
	if j.writes(input) {
		return j.sides[input].columns
	}
	return j.sides[input].matching
}

// scan visits one side's rows in this batch.
func (j *join) scan(ctx context.Context, input int, visit func(*column.Batch) error) error {
	schema := j.sides[input].Schema
	if input == left && j.writes(left) {
		return j.attempt.Read(ctx, schema, j.columns(input), visit)
	}
	return j.attempt.Scan(ctx, schema, j.columns(input), j.attempt.Batch.Inputs[input], visit)
}

// hold loads the held side's rows in this batch, lent until the next call.
func (j *join) hold(ctx context.Context) (*index, error) {
	s, slice := &j.sides[j.Held], j.attempt.Batch.Inputs[j.Held]
	load := func(into *index) (*index, error) {
		return into, into.load(s.key, slice.Rows(), func(visit func(*column.Batch) error) error { return j.scan(ctx, j.Held, visit) })
	}
	// Waiting for another attempt's store calls would upset a simulation's order.
	if j.Held == j.Subject || j.attempt.Storage.Serial {
		if j.own == nil {
			j.own = newIndex(s.Schema, j.columns(j.Held))
		}
		return load(j.own)
	}
	return j.broadcast.get(fmt.Sprint(slice.Content(), j.columns(j.Held)), func() (*index, error) { return load(newIndex(s.Schema, j.columns(j.Held))) })
}

// stream visits the other side's rows, with the number of each one's key among the held.
func (j *join) stream(ctx context.Context, held *index, visit func(rows *column.Batch, keys []int32) error) error {
	finder := newKeyFinder(j.sides[1-j.Held].key)
	return j.scan(ctx, 1-j.Held, func(rows *column.Batch) error { return visit(rows, finder.each(rows, held.keys.Find)) })
}

// eachMatch fills j.pairs, a batch at a time and in streamed order, with the matches of some streamed rows.
func (j *join) eachMatch(held *index, streamed *column.Batch, keys []int32, visit func() error) error {
	var sources [2]*column.Batch
	sources[j.Held], sources[1-j.Held] = held.rows, streamed
	limit := column.RowsPerBatch(held.widestRow + streamed.WidestRow())
	return held.eachPair(keys, limit, &j.pairs, 1-j.Held, func() error {
		if err := j.filterPairs(sources); err != nil {
			return err
		}
		return visit()
	})
}

// filterPairs drops the pairs that fail the filter. Rows that pair with nothing
// are never tested, so they cannot cause an error.
func (j *join) filterPairs(sources [2]*column.Batch) error {
	j.attempt.Progress(0)
	if j.filter == nil {
		return nil
	}
	for input, candidates := range j.candidates {
		candidates.Reset()
		candidates.AppendRows(sources[input], j.pairs[input])
	}
	kept, err := j.condition.Select(len(j.pairs[left]), j.candidates[:]...)
	if err != nil {
		return node.Explain(err, "filter", j.filter, []expression.Input{j.sides[left].Input, j.sides[right].Input}, j.candidates[:]...)
	}
	j.pairs.keep(kept)
	return nil
}

// unmatched accounts for a left row with no match, and writes it if the join keeps such rows.
func (j *join) unmatched(row int32) error {
	j.counts.Unmatched++
	if j.joinType != innerJoin {
		return j.output.add(row, noMatch)
	}
	j.counts.Filtered++
	return nil
}

// streamLeft joins each left row, in order, to the whole right side.
func (j *join) streamLeft(ctx context.Context) error {
	rights, err := j.hold(ctx)
	if err != nil {
		return err
	}
	return j.stream(ctx, rights, func(lefts *column.Batch, keys []int32) error {
		j.output.begin(lefts, rights.rows, lefts.WidestRow()+rights.widestRow)
		var next int32 // The first left row that is not yet accounted for.
		skipTo := func(row int32) (err error) {
			for ; next < row && err == nil; next++ {
				err = j.unmatched(next)
			}
			return err
		}
		err := j.eachMatch(rights, lefts, keys, func() error {
			if next == 0 && isEveryRow(lefts, j.pairs[left]) {
				next = int32(lefts.Rows)
				return j.output.write(&j.pairs)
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

// streamRight writes the matches in the right side's order, and then the unmatched left rows.
func (j *join) streamRight(ctx context.Context) error {
	lefts, err := j.hold(ctx)
	if err != nil || lefts.rows.Rows == 0 && !j.RightOnly {
		return err
	}
	matched := make([]bool, lefts.rows.Rows)
	var rightMatches []int64
	err = j.stream(ctx, lefts, func(rights *column.Batch, keys []int32) error {
		rightMatches = column.Resize(rightMatches, rights.Rows)
		clear(rightMatches)
		j.output.begin(lefts.rows, rights, 0)
		err := j.eachMatch(lefts, rights, keys, func() error {
			for i, row := range j.pairs[left] {
				if matched[row] {
					j.counts.Multiplied++
				}
				matched[row] = true
				rightMatches[j.pairs[right][i]]++
			}
			return j.output.write(&j.pairs)
		})
		if err != nil || !j.RightOnly {
			return err
		}
		return j.addRightOnly(rights, rightMatches)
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
