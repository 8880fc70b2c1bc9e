package node

import (
	"context"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
)

// ProcessorSettings is the settings of a node that reads a table, processes its
// rows as P says, and writes a table.
type ProcessorSettings[P any] struct {
	Reader    TableReaderSettings `key:"r" required:"true"`
	Processor P                   `key:"p" required:"true"`
	Writer    TableWriterSettings `key:"w" required:"true"`
}

// Processor derives fields from each row of a table. The table writer sees them as p.
type Processor struct {
	// Reads lists the input columns that it needs.
	Reads []int
	// Adds lists the fields that it derives.
	Adds column.Schema
	// Start returns the function that processes one attempt's rows, in turn.
	Start func(ctx context.Context, attempt *Attempt) (Process, error)
	// Open replaces Start in a processor that does its work in another process.
	Open func(ctx context.Context, attempt *Attempt) (Pipeline, error)
	// Slowness says how many times longer than an ordinary expression a row
	// takes, which makes batches that many times smaller.
	Slowness int64
	// Pure promises that running a batch twice does no harm, whatever rerun_policy says.
	Pure bool
}

// Process fills added, which comes empty and has the columns of Processor.Adds.
// It returns nil if it added one row for each input row. Otherwise it returns,
// for each added row, its input row, in ascending order; other rows are dropped.
type Process func(input, added *column.Batch) (origins []int32, err error)

// RowWise returns a node that passes each row of its input through a processor,
// which may be nil, to a table writer. It keeps the order of the rows.
func RowWise(b *Builder, settings *TableWriterSettings, processor *Processor) Node {
	inputs := []expression.Input{b.Input(0, "r")}
	if processor != nil {
		inputs = append(inputs, expression.Input{Alias: "p", Schema: processor.Adds})
	}
	return &rowWise{writer: b.TableWriter(settings, inputs...), processor: processor}
}

type rowWise struct {
	writer    *TableWriter
	processor *Processor
}

func (n *rowWise) Plan(_ context.Context, planner *Planner) (*Output, error) {
	written, err := planner.Run(func() (*Stage, error) {
		stage, slowness := &Stage{Name: "compute", Rows: new(planner.Inputs[0].Rows())}, int64(1)
		if n.processor != nil {
			stage.UserCode, slowness = !n.processor.Pure, max(n.processor.Slowness, 1)
		}
		stage.Batches = planner.RowWiseBatches(slowness)
		return stage, nil
	})
	if err != nil {
		return nil, err
	}
	return n.writer.Finish(planner, written)
}

func (n *rowWise) Execute(ctx context.Context, attempt *Attempt) error {
	schema, uses := n.writer.Inputs[0].Schema, n.writer.Uses(0)
	return n.writer.Write(ctx, attempt, func(sink *Sink) error {
		if n.processor == nil {
			return attempt.Read(ctx, schema, uses, func(input *column.Batch) error { return sink.Add(input.Rows, input) })
		}
		rows := processedRows{
			sink: sink, counts: &attempt.Result.Counts,
			added:     column.NewBatch(n.processor.Adds, n.processor.Adds.All()),
			someAdded: column.NewBatch(n.processor.Adds, n.processor.Adds.All()),
			someInput: column.NewBatch(schema, uses),
		}
		read := func(visit func(*column.Batch) error) error {
			return attempt.Read(ctx, schema, Union(uses, n.processor.Reads), visit)
		}
		if n.processor.Open != nil {
			pipeline, err := n.processor.Open(ctx, attempt)
			if err != nil {
				return err
			}
			defer pipeline.Close()
			return rows.addThrough(pipeline, read)
		}
		var err error
		if rows.process, err = n.processor.Start(ctx, attempt); err != nil {
			return err
		}
		return read(rows.add)
	})
}

// processedRows joins a processor's output to its input, for the sink.
type processedRows struct {
	process              Process
	sink                 *Sink
	counts               *Counts
	added                *column.Batch
	someInput, someAdded *column.Batch
}

func (p *processedRows) add(input *column.Batch) error {
	p.added.Reset()
	origins, err := p.process(input, p.added)
	if err != nil {
		return err
	}
	if p.added.Rows = input.Rows; origins != nil {
		p.added.Rows = len(origins)
	}
	if err := p.added.Check(); err != nil {
		return err
	}
	if origins == nil {
		return p.sink.Add(input.Rows, input, p.added)
	}
	p.count(input.Rows, origins)
	step := column.RowsPerBatch(input.WidestRow())
	for start := 0; start < len(origins); start += step {
		end := min(start+step, len(origins))
		p.someInput.Reset()
		p.someInput.AppendRows(input, origins[start:end])
		p.someAdded.Reset()
		p.someAdded.AppendRange(p.added, start, end)
		if err := p.sink.Add(end-start, p.someInput, p.someAdded); err != nil {
			return err
		}
	}
	return nil
}

func (p *processedRows) count(rows int, origins []int32) {
	dropped := int64(rows)
	for i, origin := range origins {
		if i > 0 && origin == origins[i-1] {
			p.counts.Multiplied++
		} else {
			dropped--
		}
	}
	p.counts.Unmatched += dropped
	p.counts.Filtered += dropped
}
