package files

import (
	"cmp"
	"io"
	"runtime"
	"strings"
	"sync"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/cell"
	"github.com/runnel-etl/runnel/pkg/format/csv"
	"github.com/runnel-etl/runnel/pkg/node"
)

// csvOutput writes delimited text, formatting several batches at once.
type csvOutput struct {
	encoder *csv.Encoder
}

func newCSVOutput(builder *node.Builder, output *outputSettings, schema column.Schema, exact bool) *csvOutput {
	if separator := output.CSV.Separator; strings.ContainsAny(separator.Value, "\"\r\n") {
		builder.Errorf(separator.Span, "a separator cannot hold a quote or a line break")
	}
	separator, mark := output.CSV.Separator.Value, output.CSV.Decimal
	if mark.Value == "," {
		separator = cmp.Or(separator, ";")
	} else if mark.Value != "" && mark.Value != "." {
		builder.Errorf(mark.Span, "%v", errDecimalMark)
	}
	if first := output.Columns[0]; !first.CSV.Header.Present() {
		builder.Errorf(first.Span, "a column needs a csv.header or a parquet.column_name")
	}
	headers, formatters := make([]string, len(schema)), newFormatters(builder, output, schema)
	if builder.Failed() || formatters == nil {
		return nil
	}
	for i, settings := range output.Columns {
		headers[i] = settings.CSV.Header.Value
	}
	encoder := csv.NewEncoder(separator, headers, formatters)
	if exact {
		encoder = encoder.Exact()
	}
	if mark.Value == "," {
		encoder = encoder.WithDecimalComma()
	}
	return &csvOutput{encoder: encoder}
}

// newFormatters returns nil if the type of a column is unknown.
func newFormatters(builder *node.Builder, output *outputSettings, schema column.Schema) []*cell.Formatter {
	formatters := make([]*cell.Formatter, len(schema))
	for i, settings := range output.Columns {
		if !schema[i].Type.Valid() {
			return nil
		}
		var err error
		if formatters[i], err = cell.NewFormatter(schema[i].Type, settings.CSV.Format.Value); err != nil {
			builder.Errorf(settings.CSV.Format.Span, "%v", err)
		}
	}
	return formatters
}

func (f *csvOutput) write(out io.Writer, attempt *node.Attempt, produce func(add func(*column.Batch) error) error) error {
	if _, err := out.Write(f.encoder.AppendHeader(nil)); err != nil {
		return err
	}
	return writeText(out, attempt, f.encoder.Append, produce)
}

// writeText writes the text that format makes of each batch.
func writeText(out io.Writer, attempt *node.Attempt, format func([]byte, *column.Batch) []byte, produce func(add func(*column.Batch) error) error) error {
	// One reader cannot feed more than a few formatters.
	const mostAtOnce = 8
	pipeline := textPipeline{out: out, format: format, width: min(2*runtime.GOMAXPROCS(0), mostAtOnce), last: &outcome{}}
	if attempt.Storage.Serial {
		pipeline.width = 1
	}
	err := produce(pipeline.add)
	return cmp.Or(err, pipeline.drain(0))
}

// textPipeline formats up to width batches side by side. Each is written, in order,
// by the goroutine that formatted it, which leaves the reader's free to read.
type textPipeline struct {
	out    io.Writer
	format func(text []byte, batch *column.Batch) []byte
	width  int

	busy, idle []*textJob
	// last is the outcome of all the writes so far.
	last *outcome
}

type textJob struct {
	rows    column.Batch
	text    []byte
	written *outcome
}

type outcome struct {
	done sync.WaitGroup
	err  error
}

func (o *outcome) wait() error {
	o.done.Wait()
	return o.err
}

func (p *textPipeline) add(batch *column.Batch) error {
	if len(p.idle) == 0 {
		p.idle = append(p.idle, &textJob{})
	}
	job := p.idle[len(p.idle)-1]
	p.idle, p.busy = p.idle[:len(p.idle)-1], append(p.busy, job)
	job.rows.Copy(batch, batch.Rows)
	before, written := p.last, &outcome{}
	job.written, p.last = written, written
	written.done.Go(func() {
		job.text = p.format(job.text[:0], &job.rows)
		if written.err = before.wait(); written.err == nil {
			_, written.err = p.out.Write(job.text)
		}
	})
	return p.drain(p.width - 1)
}

// drain waits until only that many batches are left to write.
func (p *textPipeline) drain(left int) (err error) {
	for len(p.busy) > left {
		err = p.busy[0].written.wait()
		p.busy, p.idle = p.busy[1:], append(p.idle, p.busy[0])
	}
	return err
}
