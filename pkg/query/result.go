package query

import (
	"errors"
	"math"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
)

// mostBytes is the most memory that a call's rows may take, and the most that its groups may.
const mostBytes = 32 << 20

// errEnough stops a call that has all the rows which it will return.
var errEnough = errors.New("the limit is reached")

// result gathers a reply's rows, and applies its order and limit.
type result struct {
	plan        *plan
	evaluator   *expression.Evaluator
	encoder     *column.KeyEncoder
	sorter      column.Sorter
	held, spare *column.Batch
	// limit is how many rows the caller asked for, and seen how many there have been.
	limit, seen int
}

func newResult(p *plan) *result {
	r := &result{plan: p, held: column.NewBatch(p.writer.Schema, p.writer.Schema.All()), spare: &column.Batch{}}
	if p.limit != nil {
		r.evaluator = p.limit.NewEvaluator()
	}
	if p.order != nil {
		r.encoder = p.order.NewEncoder()
	}
	return r
}

func (r *result) begin(arguments *column.Batch) error {
	r.held.Reset()
	if r.limit, r.seen = math.MaxInt32, 0; r.evaluator == nil {
		return nil
	}
	limit, err := r.evaluator.Evaluate(1, arguments)
	switch {
	case err != nil:
		return failf(ErrArgument, "the limit: %w", err)
	case limit.Nulls.Has(0):
	case limit.Ints[0] < 0:
		return failf(ErrArgument, "the limit, %s, cannot be %d", r.plan.limit.Source(), limit.Ints[0])
	default:
		r.limit = int(min(limit.Ints[0], math.MaxInt32))
	}
	return nil
}

// firstBatchRows returns how many rows may be enough. One more than the limit shows that there are more.
func (r *result) firstBatchRows() int {
	if r.encoder != nil || r.plan.grouping != nil {
		return column.BatchRows
	}
	return min(r.limit, column.BatchRows-1) + 1
}

func (r *result) add(rows *column.Batch) error {
	r.seen += rows.Rows
	if most := r.plan.settings.MaxRows; min(r.seen, r.limit) > most {
		return failf(ErrLimit, "this call would return more than %d rows, which is the query's max_rows; ask for less", most)
	}
	wanted := rows.Rows
	if r.encoder == nil {
		wanted = min(wanted, r.limit-r.held.Rows)
	}
	r.held.AppendRange(rows, 0, wanted)
	if surplus := r.held.Rows - r.limit; surplus > max(r.limit, column.BatchRows) || surplus > 0 && r.held.Size() > mostBytes {
		r.sort()
	}
	if err := checkSize("rows", r.held.Size()); err != nil {
		return err
	}
	if r.encoder == nil && r.seen > r.limit {
		return errEnough
	}
	return nil
}

func checkSize(what string, size int) error {
	if size > mostBytes {
		return failf(ErrLimit, "this call's %s would take more than the limit of %d MiB; ask for less", what, mostBytes>>20)
	}
	return nil
}

// sort keeps the first rows in the query's order. Equal ones stay as they came.
func (r *result) sort() {
	order := r.sorter.Sort(r.encoder.Encode(r.held))
	r.spare.Gather(r.held, order[:min(len(order), r.limit)])
	r.held, r.spare = r.spare, r.held
}

// finish returns the rows, and whether the limit left any out.
func (r *result) finish() (rows *column.Batch, more bool) {
	if r.encoder != nil && r.held.Rows > 0 {
		r.sort()
	}
	return r.held, r.seen > r.limit
}
