package query

import (
	"context"
	"errors"
	"time"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/table"
)

const (
	// callTimeout bounds a call, whatever it is doing.
	callTimeout = 30 * time.Second
	// keptBytes is the most memory for rows that an idle execution keeps.
	keptBytes = 1 << 20
)

// execution is the working memory of one call. It is used again, so that a small call allocates next to nothing.
type execution struct {
	plan      *plan
	arguments *column.Batch
	// given has the names that the call has given so far.
	given []string
	start batches
	first stage
	joins []*join
	// grouper is nil without group_by.
	grouper   *grouper
	projector *node.Projector
	result    *result
	renderer  *renderer
	reply     Reply

	ctx      context.Context
	cache    *cache
	deadline time.Time
	scanned  int
}

func (p *plan) newExecution() *execution {
	schema := p.inputs[parametersInput].Schema
	x := &execution{
		plan: p, arguments: column.NewBatch(schema, schema.All()),
		projector: p.writer.NewProjector(), result: newResult(p), renderer: newRenderer(p.writer.Schema),
	}
	x.start, x.first = batches{x.arguments}, x.project
	if p.grouping != nil {
		x.grouper = newGrouper(x)
		x.first = x.grouper.add
	}
	x.joins = make([]*join, len(p.sources))
	for input := len(p.inputs) - 1; input >= parametersInput; input-- {
		if p.filter != nil && p.filterInputs == input+1 {
			x.first = p.newFilter(x.first)
		}
		if source := input - rowsInput; source == len(p.sources) {
			x.first = p.scoring.newStage(x.first)
		} else if source >= 0 {
			x.joins[source] = x.newJoin(input, x.first)
			x.first = x.joins[source].add
		}
	}
	return x
}

// call answers from one snapshot. The reply is lent to visit.
func (s *Snapshot) call(ctx context.Context, cache *cache, request Request, visit func(*Reply) error) error {
	x, _ := s.plan.executions.Get().(*execution)
	if x == nil {
		x = s.plan.newExecution()
	}
	x.ctx, x.cache, x.deadline, x.scanned = ctx, cache, time.Now().Add(callTimeout), 0
	err := x.answer(s, request)
	if err == nil {
		err = visit(&x.reply)
	}
	x.release()
	return err
}

func (x *execution) answer(snapshot *Snapshot, request Request) error {
	format, err := x.bind(request.Arguments)
	if err == nil {
		format, err = chooseFormat(format, request.Format)
	}
	if err == nil {
		err = x.result.begin(x.arguments)
	}
	if err != nil {
		return err
	}
	if err := x.run(snapshot.parts); err != nil && !errors.Is(err, errEnough) {
		return err
	}
	x.reply = Reply{Snapshot: snapshot, Format: format}
	x.reply.Rows, x.reply.More = x.result.finish()
	return x.renderer.render(&x.reply)
}

func (x *execution) run(parts [][]table.Chunks) error {
	for i, j := range x.joins {
		j.parts, j.room = parts[i], x.result.firstBatchRows()
	}
	if x.grouper == nil {
		return x.first(x.start)
	}
	x.grouper.begin()
	if err := x.first(x.start); err != nil {
		return err
	}
	return x.grouper.finish()
}

// release gives the execution back, unless it has grown large.
func (x *execution) release() {
	for _, j := range x.joins {
		j.parts = nil
		j.release()
	}
	x.ctx, x.reply = nil, Reply{}
	if x.result.held.Size()+len(x.renderer.text) <= keptBytes && (x.grouper == nil || x.grouper.size() <= keptBytes) {
		x.plan.executions.Put(x)
	}
}

// spend counts rows read from an index, and now and then checks that the caller still waits.
func (x *execution) spend(rows int) error {
	before := x.scanned
	if x.scanned += rows; x.scanned > x.plan.settings.MaxScanned {
		return failf(ErrLimit, "this call would read more than %d rows, which is the query's max_scanned; ask for less", x.plan.settings.MaxScanned)
	}
	if before/column.BatchRows == x.scanned/column.BatchRows {
		return nil
	}
	return x.stillWanted()
}

func (x *execution) stillWanted() error {
	if time.Now().After(x.deadline) {
		return failf(ErrLimit, "this call took more than the limit of %s; ask for less", callTimeout)
	}
	return x.ctx.Err()
}

func (x *execution) fetch(s *source, chunk *table.Chunk) (*block, error) {
	if err := x.stillWanted(); err != nil {
		return nil, err
	}
	return x.cache.get(s, chunk)
}

func (p *plan) newFilter(next stage) stage {
	condition, kept := p.filter.NewEvaluator(), p.newBatches(p.filterInputs)
	return func(inputs batches) error {
		rows, err := condition.Select(inputs.rows(), inputs...)
		if err != nil {
			return onRow(node.Explain(err, "filter", p.filter, p.inputs[:p.filterInputs], inputs...))
		}
		if len(rows) == 0 {
			return nil
		}
		kept.gather(inputs, rows)
		return next(kept)
	}
}

// project is the last stage of a query that does not group.
func (x *execution) project(inputs batches) error {
	computed, err := x.projector.Compute(inputs.rows(), inputs...)
	if err != nil {
		return onRow(err)
	}
	return x.keep(computed)
}

// keep adds to the result the computed rows that pass "having".
func (x *execution) keep(computed *column.Batch) error {
	kept, _, err := x.projector.Filter(computed)
	if err == nil {
		kept, err = x.projector.Narrow(kept)
	}
	if err != nil {
		return onRow(err)
	}
	return x.result.add(kept)
}
