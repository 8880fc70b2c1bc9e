package table

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/runnel-etl/runnel/internal/encoding"
	"github.com/runnel-etl/runnel/pkg/column"
)

// Reader yields the rows of a slice, in order.
type Reader struct {
	fetcher *fetcher
	slice   Slice
	decoder encoding.Decoder
	keys    *column.KeyEncoder

	chunk   *Chunk
	blocks  []byte // What is left of chunk.
	unread  int64  // The rows that chunk still owes.
	at, end int64  // The next row and the last wanted, counted over the slice's chunks.

	block, kept *column.Batch
	hashes      []uint64
	rows        []int32
}

// NewReader returns a reader of the given columns. The caller must close it.
func (s Storage) NewReader(ctx context.Context, schema column.Schema, columns []int, slice Slice) *Reader {
	r := &Reader{
		fetcher: s.newFetcher(ctx, slice.Chunks, readAhead),
		slice:   slice,
		end:     slice.Chunks.Rows() - slice.Drop,
		block:   column.NewBatch(schema, columns),
		kept:    &column.Batch{},
	}
	if slice.Range.Bits > 0 {
		r.keys = slice.Key.NewEncoder()
		r.block = column.NewBatch(schema, append(slice.Key.Columns(), columns...))
	}
	if slices.Contains(r.block.Columns, nil) {
		for _, v := range r.block.Columns {
			r.fetcher.wanted = append(r.fetcher.wanted, v != nil)
		}
	}
	return r
}

// Next returns some rows, lent until the next call, or io.EOF after the last.
func (r *Reader) Next() (*column.Batch, error) {
	for r.at < r.end {
		if err := r.readBlock(); err != nil {
			return nil, err
		}
		batch := r.wanted()
		r.at += int64(r.block.Rows)
		if batch.Rows > 0 {
			return batch, nil
		}
	}
	return nil, io.EOF
}

// Close releases the reader's memory and stops its reading ahead.
func (r *Reader) Close() { r.fetcher.close() }

func (r *Reader) readBlock() (err error) {
	if len(r.blocks) == 0 {
		if r.chunk, r.blocks, err = r.fetcher.next(); err != nil {
			return err
		}
		r.unread = r.chunk.Rows
	}
	if r.blocks, err = r.decoder.ReadBlock(r.blocks, r.block); err != nil {
		return fmt.Errorf("chunk %s at %d: %w", r.chunk.Bundle.Name, r.chunk.Offset, err)
	}
	if r.unread -= int64(r.block.Rows); (r.unread == 0) != (len(r.blocks) == 0) {
		return fmt.Errorf("chunk %s at %d does not hold the %d rows that its manifest lists", r.chunk.Bundle.Name, r.chunk.Offset, r.chunk.Rows)
	}
	return nil
}

// wanted returns the rows of the block that belong to the slice.
func (r *Reader) wanted() *column.Batch {
	rows := int64(r.block.Rows)
	start, end := max(r.slice.Skip-r.at, 0), min(r.end-r.at, rows)
	wider := r.chunk.Range.Bits < r.slice.Range.Bits
	if !wider && start == 0 && end == rows {
		return r.block
	}
	if wider {
		r.hashes = column.HashKeys(r.keys.Encode(r.block), r.hashes)
	}
	r.rows = r.rows[:0]
	for row := start; row < end; row++ {
		if !wider || r.slice.Range.Holds(r.hashes[row]) {
			r.rows = append(r.rows, int32(row))
		}
	}
	r.kept.Gather(r.block, r.rows)
	return r.kept
}

// Scan calls visit with each batch of a slice's rows, until it returns an error.
func (s Storage) Scan(ctx context.Context, schema column.Schema, columns []int, slice Slice, visit func(*column.Batch) error) error {
	reader := s.NewReader(ctx, schema, columns, slice)
	defer reader.Close()
	return Each(reader, visit)
}

// Source yields batches of rows, each lent until the next call, and then io.EOF.
type Source interface {
	Next() (*column.Batch, error)
}

// Each calls visit with each of a source's batches, until it returns an error.
func Each(source Source, visit func(*column.Batch) error) error {
	for {
		batch, err := source.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = visit(batch)
		}
		if err != nil {
			return err
		}
	}
}
