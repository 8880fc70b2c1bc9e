// Package inspect looks at stored tables for people: pages of rows, downloads,
// column profiles and the difference between two copies of a table.
//
// It guarantees that:
//
//  1. Results are ready for JSON, with every value as exact text, so that a
//     browser loses no digit of an int or a decimal.
//  2. Results do not depend on the number of cores.
//  3. No table is held in memory, and none is ever written to.
package inspect

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/runnel-etl/runnel/internal/cores"
	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/cell"
	"github.com/runnel-etl/runnel/pkg/table"
	"golang.org/x/sync/errgroup"
)

// Source is a table and the means to read it.
type Source struct {
	Table   *table.Table
	Storage table.Storage
}

// ErrInvalid matches every error that is the request's fault, such as an unknown column.
var ErrInvalid = errors.New("invalid request")

type invalidError struct{ error }

func (e invalidError) Is(target error) bool { return target == ErrInvalid }
func (e invalidError) Unwrap() error        { return e.error }

func invalidf(format string, args ...any) error { return invalidError{fmt.Errorf(format, args...)} }

// Row is one row of a table.
type Row struct {
	// Position counts the rows before it.
	Position int64 `json:"position"`
	// Cells holds each value's text, or nil for a null.
	Cells []*string `json:"cells"`
}

// Formatters returns what gives each column's natural text.
func Formatters(schema column.Schema) ([]*cell.Formatter, error) {
	formatters := make([]*cell.Formatter, len(schema))
	for i, field := range schema {
		var err error
		if formatters[i], err = cell.NewFormatter(field.Type, ""); err != nil {
			return nil, fmt.Errorf("column %q: %w", field.Name, err)
		}
	}
	return formatters, nil
}

func newRow(formatters []*cell.Formatter, batch *column.Batch, row int, position int64) Row {
	cells := make([]*string, len(formatters))
	for i, v := range batch.Columns {
		if !v.Nulls.Has(row) {
			cells[i] = new(string(formatters[i].Append(nil, v, row)))
		}
	}
	return Row{Position: position, Cells: cells}
}

// piece is some chunks of a table, in order but not always neighbours.
type piece struct {
	Source
	chunks table.Chunks
	// firsts holds the position of each chunk's first row.
	firsts []int64
}

// pieceOf returns neighbouring chunks whose first row is at a position.
func (s Source) pieceOf(chunks table.Chunks, first int64) piece {
	p := piece{Source: s, chunks: chunks}
	for i := range chunks {
		p.firsts, first = append(p.firsts, first), first+chunks[i].Rows
	}
	return p
}

func (p piece) between(start, end int) piece {
	return piece{Source: p.Source, chunks: p.chunks[start:end], firsts: p.firsts[start:end]}
}

// where returns those chunks whose index keep accepts.
func (p piece) where(keep func(int) bool) piece {
	kept := piece{Source: p.Source}
	for i, chunk := range p.chunks {
		if keep(i) {
			kept.chunks, kept.firsts = append(kept.chunks, chunk), append(kept.firsts, p.firsts[i])
		}
	}
	return kept
}

// split cuts the piece into at least one, each of a bounded cost.
func (p piece) split(limit int64, cost table.Cost) (pieces []piece) {
	start := 0
	for _, slice := range (table.Slice{Chunks: p.chunks}).Split(limit, cost) {
		pieces, start = append(pieces, p.between(start, start+len(slice.Chunks))), start+len(slice.Chunks)
	}
	return pieces
}

// tasks cuts the piece into what one core works on at a time.
func (p piece) tasks() []piece { return p.split(p.Storage.Sizing.BatchBytes/8, table.ValueBytes) }

// scan visits each batch, with the position of its first row.
func (p piece) scan(ctx context.Context, columns []int, visit func(batch *column.Batch, first int64)) error {
	if len(p.chunks) == 0 {
		return nil
	}
	var chunk int
	var passed int64 // The chunk's rows so far. No batch spans two.
	return p.Storage.Scan(ctx, p.Table.Schema, columns, table.Slice{Chunks: p.chunks}, func(batch *column.Batch) error {
		for passed == p.chunks[chunk].Rows {
			chunk, passed = chunk+1, 0
		}
		visit(batch, p.firsts[chunk]+passed)
		passed += int64(batch.Rows)
		return nil
	})
}

// inParallel does tasks on all cores. Each core has a state of its own, and they are all returned.
func inParallel[State any](ctx context.Context, tasks int, start func() State, do func(context.Context, State, int) error) ([]State, error) {
	states := make([]State, max(min(tasks, cores.Count()), 1))
	group, ctx := errgroup.WithContext(ctx)
	var taken atomic.Int64
	for i := range states {
		states[i] = start()
		group.Go(func() error {
			for task := int(taken.Add(1)) - 1; task < tasks && ctx.Err() == nil; task = int(taken.Add(1)) - 1 {
				if err := do(ctx, states[i], task); err != nil {
					return err
				}
			}
			return ctx.Err()
		})
	}
	return states, group.Wait()
}
