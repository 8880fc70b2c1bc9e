package python

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/python/internal/marshal"
	"github.com/runnel-etl/runnel/pkg/nodes/python/internal/worker"
)

// calculation is a compiled py_calc.
type calculation struct {
	*plan
	pool  *Pool
	code  *worker.Code
	input expression.Input
}

// pipeline runs a calculation for one attempt.
type pipeline struct {
	*calculation
	*worker.Session
	encoder encoder
	// requests are used in turn, since one is on its way while the next is made.
	requests [2][]byte
	// sent and received count rows.
	sent, received int
}

func (c *calculation) open(ctx context.Context, attempt *node.Attempt) (node.Pipeline, error) {
	session, err := c.pool.workers.Open(ctx, c.code, attempt)
	if err != nil {
		return nil, err
	}
	if err := session.Call(c.prepare); err != nil {
		session.Close()
		return nil, fmt.Errorf("compiling the formulas: %w", err)
	}
	return &pipeline{calculation: c, Session: session}, nil
}

func (p *pipeline) Send(input *column.Batch) (err error) {
	request := marshal.AppendInt(worker.NewRequest(p.requests[0], "compute", 1+len(p.inputs)), int64(input.Rows))
	for _, position := range p.inputs {
		if request, err = p.encoder.appendColumn(request, input.Columns[position]); err != nil {
			what := "passing r." + p.input.Schema[position].Name + " to Python"
			return p.explain(err, what, p.sent, sources{position}, input)
		}
	}
	p.requests[0], p.requests[1], p.sent = p.requests[1], request, p.sent+input.Rows
	return p.Session.Send(request)
}

func (p *pipeline) Receive(input, added *column.Batch) error {
	results, err := p.Session.Receive(input.Rows)
	if failure, is := errors.AsType[*worker.Failure](err); is && failure.Slot >= len(p.inputs) {
		return p.explainFailure(failure, input)
	}
	if err != nil {
		return err
	}
	for _, f := range p.computed {
		if err := readColumn(results, added.Columns[f.position], input.Rows); err != nil {
			return p.explainFormula(err, f, input)
		}
	}
	for _, f := range p.copied {
		added.Columns[f.position].AppendRange(input.Columns[f.inputs[0]], 0, input.Rows)
	}
	p.received += input.Rows
	return nil
}

func (p *pipeline) explainFailure(failure *worker.Failure, input *column.Batch) error {
	err := errors.New(failure.Summary)
	if failure.Row >= 0 {
		err = &column.RowError{Row: failure.Row, Err: err}
	}
	err = p.explainFormula(err, p.computed[failure.Slot-len(p.inputs)], input)
	if failure.Traceback == "" {
		return err
	}
	return fmt.Errorf("%w\n%s", err, strings.TrimSpace(failure.Traceback))
}

func (p *pipeline) explainFormula(err error, f *formula, input *column.Batch) error {
	what := fmt.Sprintf("field %q = %.200s", f.Name, strings.TrimSpace(f.text.Value))
	return p.explain(err, what, p.received, p.sourcesOf(f), input)
}

// explain names the row at fault, if there is one, given how many came before input.
func (p *pipeline) explain(err error, what string, before int, shown sources, input *column.Batch) error {
	if rowError, is := errors.AsType[*column.RowError](err); is {
		what += fmt.Sprintf(", row %d of the batch", before+rowError.Row+1)
	}
	return node.Explain(err, what, shown, []expression.Input{p.input}, input)
}
