package simulator

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/dataset"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/runnel-etl/runnel/pkg/table"
)

// streamedScript takes the new rows of one dataset into another, and compacts both.
const streamedScript = `
nodes:
  fresh: {r: {dataset: {name: raw, new: true, columns: {n: int}}}}
  keep: {r: fresh, w: {dataset: {name: clean, indexes: {down: n(desc)}}}}
  tidy_raw: {p: {compact: raw}}
  tidy_clean: {p: {compact: clean}}
`

const (
	streamedRows = 6
	// rowsPerRound is how many are sent before the runs that take them.
	rowsPerRound = 2
)

var numbers = column.Schema{{Name: "n", Type: column.Int}}

// feed requires that no row is in a dataset twice. Once all is quiet it sends, twice each, some rows
// that are missing, and races two runs with a collection. It reports whether every row has arrived.
func (w *world) feed(engine *run.Engine, runs []run.Summary, active int) (over bool, err error) {
	if running, err := w.checkStreamRuns(engine, runs); running || err != nil {
		return false, err
	}
	raw, rawErr := numbersIn(engine.Datasets(), "raw")
	clean, cleanErr := numbersIn(engine.Datasets(), "clean")
	if err := errors.Join(rawErr, cleanErr); w.strandedAVersion(err) {
		w.fired[strandedVersion] = 1
		return true, nil
	} else if err != nil {
		return false, err
	}
	if len(clean) == streamedRows {
		return active == 0 || w.fired[forget] > 0, nil
	}
	for n, sent := int64(0), 0; n < streamedRows && sent < rowsPerRound; n++ {
		if !slices.Contains(raw, n) {
			w.send(n)
			w.send(n)
			sent++
		}
	}
	for range 2 {
		w.after(w.upTo(time.Second), w.startRun)
	}
	w.act(collectorCrash, func(p *process) error {
		_, err := p.engine.Collect(p.ctx, run.CollectRequest{})
		return err
	})
	return false, nil
}

// strandedAVersion reports whether an error is the limit that the protocol states: the store forgot what
// a version was built on, and its writer could not withdraw it. A doubled row is never excused.
func (w *world) strandedAVersion(err error) bool {
	cutOff := w.fired[crashBefore]+w.fired[crashAfter]+w.fired[pause] > 0 || w.failedStarts.Load() > 0
	return w.fired[forget] > 0 && cutOff && (errors.Is(err, dataset.ErrNotFound) || errors.As(err, new(*table.DamagedError)))
}

// checkStreamRuns lets a run fail only by losing its rows to a rival, or to a store that forgets.
func (w *world) checkStreamRuns(engine *run.Engine, runs []run.Summary) (running bool, err error) {
	for _, summary := range runs {
		if summary.State == run.Stopped {
			w.resume(summary.Ref)
		}
		running = running || summary.State == run.Stopped || summary.State == run.Running
		if summary.State != run.Failed || w.fired[forget] > 0 {
			continue
		}
		status, err := engine.Status(always, summary.Ref)
		if err != nil {
			return false, err
		}
		if !strings.Contains(status.Err().Error(), "has moved since") {
			return false, fmt.Errorf("%s failed: %w", summary.Ref, status.Err())
		}
		w.fired[lostCursor]++
	}
	return running, nil
}

func (w *world) send(n int64) {
	w.act(senderCrash, func(p *process) error {
		rows := &column.Batch{Rows: 1, Columns: []*column.Vector{column.Of(column.Int, n)}}
		_, err := p.engine.Datasets().AppendRows(p.ctx, dataset.Rows{Dataset: "raw", Key: fmt.Sprint(n), Schema: numbers, Batch: rows})
		if err != nil && !errors.Is(err, store.ErrUnavailable) && p.ctx.Err() == nil {
			panic(err)
		}
		return err
	})
}

// numbersIn returns a dataset's rows in order, if no two are equal and each index has the same.
func numbersIn(catalog *dataset.Catalog, name string) ([]int64, error) {
	head, err := catalog.Head(always, name)
	if err != nil {
		return nil, err
	}
	pieces, err := catalog.Pieces(always, head, 0)
	var rows, indexed []int64
	read := func(chunks table.Chunks, into *[]int64) {
		err = errors.Join(err, catalog.Storage().Scan(always, numbers, numbers.All(), table.Slice{Chunks: chunks}, func(batch *column.Batch) error {
			*into = append(*into, batch.Columns[0].Ints...)
			return nil
		}))
		slices.Sort(*into)
	}
	for _, piece := range pieces {
		read(piece.Chunks, &rows)
		read(piece.Sorted["down"], &indexed)
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("dataset %q, version %d: %w", name, head.Number, err)
	case len(slices.Compact(slices.Clone(rows))) != len(rows) || int64(len(rows)) != head.Rows:
		return nil, fmt.Errorf("dataset %q holds %v, and counts %d rows", name, rows, head.Rows)
	case len(head.Indexes) > 0 && !slices.Equal(rows, indexed):
		return nil, fmt.Errorf("dataset %q holds %v, and its index %v", name, rows, indexed)
	}
	return rows, nil
}
