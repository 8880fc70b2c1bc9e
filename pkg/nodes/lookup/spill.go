package lookup

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/runnel-etl/runnel/pkg/table"
)

// A crowded key has more values than a median or a distinct count can hold. They
// follow from the pairs, which no plan knows beforehand and no table stores, so
// the attempt itself sorts them, in a temporary file.

// spill sorts one aggregate's values by group and value.
type spill struct {
	accumulator *expression.Accumulator
	progress    func(rows int)
	file        *scratchFile
	storage     table.Storage
	shape       table.Shape
	// held is sorted into another of the runs once it costs more than limit.
	held  *column.Batch
	limit int64
	runs  []table.Slice
}

// spillValues makes the aggregates that would hold their values sort them in a file.
func (g *groups) spillValues(file *scratchFile) {
	aggregates, sizing := g.writer.Aggregates(), g.attempt.Storage.Sizing
	for i, aggregate := range aggregates {
		if aggregate.Mergeable() {
			continue
		}
		schema := column.Schema{{Name: "group", Type: column.Int}, {Name: "value", Type: aggregate.ValueType()}}
		g.totals.Accumulators[i].ExpectSorted()
		g.spills = append(g.spills, &spill{
			accumulator: g.totals.Accumulators[i], progress: g.attempt.Progress,
			file: file, storage: table.Storage{Blobs: file, Sizing: sizing, Serial: true},
			shape: table.Shape{Schema: schema, Columns: schema.All(), Layout: table.Layout{SortedBy: node.KeyOf(schema, schema.All())}},
			held:  column.NewBatch(schema, schema.All()), limit: sizing.BatchBytes / int64(len(aggregates)),
		})
	}
	g.totals.Reset(len(g.firstOf))
}

// add takes the values of some rows that the accumulator has seen.
func (s *spill) add(ctx context.Context, groups []int32, inputs ...*column.Batch) error {
	rows, values, err := s.accumulator.Values(len(groups), inputs...)
	if err != nil {
		return err
	}
	for _, row := range rows {
		s.held.Columns[0].AppendInt(int64(groups[row]))
	}
	s.held.Columns[1].AppendRange(values, 0, len(rows))
	if s.held.Rows += len(rows); node.SortCost(int64(s.held.Rows), int64(s.held.Size())) < s.limit {
		return nil
	}
	return s.flush(ctx)
}

// flush makes a run of the held values, having merged the others into one if they are many.
func (s *spill) flush(ctx context.Context) error {
	defer s.held.Reset()
	if len(s.runs) >= s.storage.Sizing.MergeWidth {
		if err := s.addRun(ctx, func(write func(*column.Batch) error) error { return s.merge(ctx, write) }); err != nil {
			return err
		}
	}
	return s.addRun(ctx, func(write func(*column.Batch) error) error {
		return node.SortRows(s.held, s.shape.Layout.SortedBy, s.held.Rows, write)
	})
}

func (s *spill) addRun(ctx context.Context, produce func(write func(*column.Batch) error) error) error {
	writer := s.storage.NewWriter(ctx, s.file.nextBundle(), s.shape)
	defer writer.Close()
	if err := produce(writer.Write); err != nil {
		return err
	}
	part, err := writer.Finish()
	if err == nil {
		s.runs = append(s.runs, table.Slice{Chunks: part.Chunks})
	}
	return err
}

// merge visits the rows of all the runs in order, and forgets the runs.
func (s *spill) merge(ctx context.Context, visit func(*column.Batch) error) error {
	merger := s.storage.NewMerger(ctx, s.shape.Schema, s.shape.Columns, s.shape.Layout.SortedBy, s.runs)
	defer merger.Close()
	s.runs = nil
	return table.Each(merger, func(sorted *column.Batch) error {
		s.progress(0)
		return visit(sorted)
	})
}

// finish hands the values back to the accumulator, in order.
func (s *spill) finish(ctx context.Context) error {
	if err := s.flush(ctx); err != nil {
		return err
	}
	var groups []int32
	return s.merge(ctx, func(sorted *column.Batch) error {
		groups = groups[:0]
		for _, group := range sorted.Columns[0].Ints {
			groups = append(groups, int32(group))
		}
		s.accumulator.AddSorted(groups, sorted.Columns[1])
		return nil
	})
}

// scratchFile is a store.Blobs for one goroutine that writes one bundle at a time.
// A bundle's name is where it starts in the file.
type scratchFile struct {
	file *os.File
	size int64
}

func newScratchFile() (*scratchFile, error) {
	file, err := os.CreateTemp("", "runnel-values-")
	if err != nil {
		return nil, fmt.Errorf("the values of a crowded key need a temporary file: %w", err)
	}
	// Where an open file can be removed, not even a killed process leaves it behind.
	_ = os.Remove(file.Name())
	return &scratchFile{file: file}, nil
}

func (f *scratchFile) close() {
	_ = f.file.Close()
	_ = os.Remove(f.file.Name())
}

func (f *scratchFile) nextBundle() string { return strconv.FormatInt(f.size, 10) }

func (f *scratchFile) PutBlob(_ context.Context, _ store.Bundle, _ int64, data []byte) error {
	written, err := f.file.Write(data)
	f.size += int64(written)
	return err
}

func (f *scratchFile) GetBlob(_ context.Context, bundle store.Bundle, offset int64, into []byte) error {
	start, err := strconv.ParseInt(bundle.Name, 10, 64)
	if err == nil {
		_, err = f.file.ReadAt(into, start+offset)
	}
	return err
}

func (*scratchFile) GetSpans(context.Context, store.Bundle, []store.Span) error {
	return errors.ErrUnsupported
}

func (*scratchFile) SyncBundle(context.Context, store.Bundle) error   { return nil }
func (*scratchFile) DeleteBundle(context.Context, store.Bundle) error { return nil }
