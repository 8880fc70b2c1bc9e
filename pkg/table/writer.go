package table

import (
	"context"

	"github.com/runnel-etl/runnel/internal/encoding"
	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/store"
)

// Shape says what a Writer stores.
type Shape struct {
	Schema column.Schema
	// Columns lists the columns to store. Readers can ask for no others.
	Columns []int
	// Layout is applied by the writer if hashed. If sorted, rows must arrive in that order.
	Layout Layout
	// Within is a range known to hold every row of a hashed layout, which is then split further.
	Within HashRange
	// RangeBits asks for that many more bits than Within has, even if chunks are then small,
	// since readers will need them. Smaller chunks cost less than another shuffle.
	RangeBits uint8
	// KeyBytes, if above the usual, is how much of its first and last key a sorted chunk lists.
	KeyBytes int
}

// Writer writes one part of a table. It serves one goroutine.
type Writer struct {
	ctx         context.Context
	cancel      context.CancelFunc
	cutter      *blockCutter
	packer      *packer
	partitioner *partitioner
}

// NewWriter returns a writer to a bundle of that name, which nobody else may
// use. The caller must close it.
func (s Storage) NewWriter(ctx context.Context, name string, shape Shape) *Writer {
	bundle := store.Bundle{Class: store.Data, Name: name}
	if shape.Layout.HashedBy != nil {
		bundle.Class = store.Index
	}
	ctx, cancel := context.WithCancel(ctx)
	w := &Writer{ctx: ctx, cancel: cancel, packer: s.newPacker(ctx, bundle)}
	w.cutter = &blockCutter{
		sizing:      s.Sizing,
		blockBytes:  s.Sizing.blockBytes(),
		encoder:     encoding.Encoder{EntropyBytes: s.Sizing.EntropyBytes},
		schema:      shape.Schema,
		emit:        func(cut block) error { return w.packer.add(cut, shape.Within) },
		pending:     column.NewBatch(shape.Schema, shape.Columns),
		columnBytes: make([]int64, len(shape.Schema)),
	}
	if shape.Layout.SortedBy == nil && shape.Layout.HashedBy == nil {
		w.cutter.blockBytes = s.Sizing.plainBlockBytes(len(shape.Columns))
	}
	if shape.Layout.SortedBy != nil {
		w.cutter.sortKeys, w.cutter.keyBytes = shape.Layout.SortedBy.NewEncoder(), max(shape.KeyBytes, KeyBoundBytes)
	}
	if shape.Layout.HashedBy != nil {
		w.partitioner = newPartitioner(shape, w.cutter, w.packer)
	}
	return w
}

// Write adds rows whose vectors are in their stored form.
func (w *Writer) Write(batch *column.Batch) error {
	if w.partitioner != nil {
		return w.partitioner.add(batch)
	}
	return w.cutter.add(batch)
}

// Finish returns the part once all its chunks are durable.
func (w *Writer) Finish() (*Part, error) {
	if w.partitioner != nil {
		if err := w.partitioner.finish(); err != nil {
			return nil, err
		}
	}
	if err := w.cutter.flush(); err != nil {
		return nil, err
	}
	if err := w.packer.finish(w.ctx); err != nil {
		return nil, err
	}
	return &Part{Chunks: w.packer.chunks, ColumnBytes: w.cutter.columnBytes}, nil
}

// Close abandons whatever is unfinished, and returns once nothing more is being written.
func (w *Writer) Close() {
	w.cancel()
	_ = w.packer.uploads.Wait()
}
