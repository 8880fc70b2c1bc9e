package figures

import (
	"context"
	"fmt"
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/table"
)

// Aggregate compiles an aggregate in which r.x is one column of a schema, whatever
// its name. It panics on a mistake, since the source is the caller's own.
func Aggregate(source string, schema column.Schema, position int) *expression.Aggregate {
	renamed := slices.Clone(schema)
	for i := range renamed {
		renamed[i].Name = ""
	}
	renamed[position].Name = "x"
	scope := expression.Scope{Inputs: []expression.Input{{Alias: "r", Schema: renamed}}, NullAggregates: true}
	aggregate, err := expression.CompileAggregate(source, scope)
	if err != nil {
		panic(fmt.Errorf("%s of %s: %w", source, schema[position].Type, err))
	}
	return aggregate
}

// Totals is mergeable aggregates over a whole table. Each batch of one stage
// writes a row of partial results, and a later batch merges those in order.
type Totals []*expression.Aggregate

func (t Totals) partialSchema() (schema column.Schema) {
	for _, aggregate := range t {
		schema = append(schema, aggregate.PartialSchema()...)
	}
	return schema
}

// Tally is the state of some Totals, for one goroutine.
type Tally struct {
	totals       Totals
	accumulators []*expression.Accumulator
	zeros        []int32
}

// NewTally returns the totals of no rows.
func (t Totals) NewTally() *Tally {
	tally := &Tally{totals: t}
	for _, aggregate := range t {
		accumulator := aggregate.NewAccumulator()
		accumulator.Grow(1)
		tally.accumulators = append(tally.accumulators, accumulator)
	}
	return tally
}

// groups puts that many rows into the one group.
func (t *Tally) groups(rows int) []int32 {
	t.zeros = column.Resize(t.zeros, rows)
	clear(t.zeros)
	return t.zeros
}

// Add takes in some rows.
func (t *Tally) Add(rows *column.Batch) error {
	groups := t.groups(rows.Rows)
	for _, accumulator := range t.accumulators {
		if err := accumulator.Add(groups, rows); err != nil {
			return err
		}
	}
	return nil
}

// eachPartial visits each accumulator with its columns of a batch of partial results.
func (t *Tally) eachPartial(partials *column.Batch, visit func(*expression.Accumulator, []int32, []*column.Vector) error) error {
	groups, rest := t.groups(partials.Rows), partials.Columns
	for i, accumulator := range t.accumulators {
		width := len(t.totals[i].PartialSchema())
		if err := visit(accumulator, groups, rest[:width]); err != nil {
			return err
		}
		rest = rest[width:]
	}
	return nil
}

// Write stores the partial results as the attempt's part.
func (t *Tally) Write(ctx context.Context, attempt *node.Attempt) error {
	schema := t.totals.partialSchema()
	partials := NewBatch(schema)
	partials.Rows = 1
	if err := t.eachPartial(partials, (*expression.Accumulator).Partials); err != nil {
		return err
	}
	return WriteRows(ctx, attempt, schema, partials)
}

// Merge returns the totals of all the partial results in a slice.
func (t Totals) Merge(ctx context.Context, attempt *node.Attempt, partials table.Slice) (*Tally, error) {
	tally, schema := t.NewTally(), t.partialSchema()
	return tally, attempt.Scan(ctx, schema, schema.All(), partials, func(rows *column.Batch) error {
		return tally.eachPartial(rows, (*expression.Accumulator).Merge)
	})
}

// Result returns one of the totals, as a vector of one row in its stored form.
func (t *Tally) Result(index int) (*column.Vector, error) {
	result := column.NewVector(t.totals[index].Type())
	if err := t.accumulators[index].Results(t.groups(1), nil, result); err != nil {
		return nil, err
	}
	return column.Narrow(result, t.totals[index].Type(), &column.Vector{})
}
