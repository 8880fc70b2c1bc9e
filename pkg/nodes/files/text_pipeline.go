package files

import (
	"cmp"
	"io"
	"slices"
	"sync"

	"github.com/runnel-etl/runnel/internal/cores"
	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
)

// A job is full with that many bytes or batches. Waking a goroutine for less would cost more than it saves.
const (
	jobBytes       = 512 << 10
	mostJobBatches = 32
)

// writeText writes the text that format makes of each batch.
func writeText(out io.Writer, attempt *node.Attempt, format func([]byte, *column.Batch) []byte, produce func(add func(*column.Batch) error) error) error {
	// One reader cannot feed more than a few formatters.
	const mostAtOnce = 8
	pipeline := textPipeline{out: out, format: format, width: min(4*cores.Count(), mostAtOnce), open: &textJob{}, last: &outcome{}}
	if attempt.Storage.Serial {
		pipeline.width = 1
	}
	err := produce(pipeline.add)
	if err == nil {
		pipeline.start()
	}
	return cmp.Or(err, pipeline.drain(0))
}

// textPipeline formats up to width jobs side by side. Each is written, in order,
// by the goroutine that formatted it, which leaves the reader's free to read.
type textPipeline struct {
	out    io.Writer
	format func(text []byte, batch *column.Batch) []byte
	width  int

	open *textJob
	busy []*textJob
	// last is the outcome of all the writes so far.
	last *outcome
}

type textJob struct {
	// batches keeps the memory of earlier ones, and largest has the most that each place has held.
	batches []column.Batch
	largest [mostJobBatches]int
	bytes   int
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
	job, place := p.open, len(p.open.batches)
	job.batches = slices.Grow(job.batches, 1)[:place+1]
	job.batches[place].Copy(batch, batch.Rows)
	job.largest[place] = max(job.largest[place], batch.Size())
	if job.bytes += batch.Size(); job.bytes < jobBytes && len(job.batches) < mostJobBatches {
		return nil
	}
	p.start()
	return p.drain(p.width - 1)
}

func (p *textPipeline) start() {
	job, before, written := p.open, p.last, &outcome{}
	p.open, p.busy, p.last, job.written = &textJob{}, append(p.busy, job), written, written
	written.done.Go(func() {
		job.text = job.text[:0]
		for i := range job.batches {
			job.text = p.format(job.text, &job.batches[i])
		}
		if written.err = before.wait(); written.err == nil {
			_, written.err = p.out.Write(job.text)
		}
	})
}

// drain waits until only that many jobs are left to write. The last to end lends its memory to the next.
func (p *textPipeline) drain(left int) (err error) {
	for len(p.busy) > left {
		err = p.busy[0].written.wait()
		p.open, p.busy = p.busy[0], p.busy[1:]
		p.open.reset()
	}
	return err
}

// reset keeps the batches' memory, unless large ones have come to several places in turn.
func (j *textJob) reset() {
	kept := 0
	for _, bytes := range j.largest {
		kept += bytes
	}
	if kept > 2*max(j.bytes, jobBytes) {
		j.batches, j.largest = nil, [mostJobBatches]int{}
	}
	j.batches, j.bytes = j.batches[:0], 0
}
