package table

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sort"

	"github.com/runnel-etl/runnel/pkg/column"
)

// Merger yields the rows of several sorted slices in one order. Equal keys
// keep the order of their slices.
//
// Each round takes, from every slice, the rows up to the block that ends
// first, and sorts just those. That works on columns, where a heap could not.
type Merger struct {
	inputs        []*mergeInput
	keys          *column.KeyEncoder
	sorter        column.Sorter
	round, sorted *column.Batch
	// order is the rows of the round that are still to be yielded.
	order []int32
}

type mergeInput struct {
	reader  *Reader
	encoder *column.KeyEncoder
	batch   *column.Batch
	keys    *column.Vector
	at      int
}

// NewMerger returns a merger of slices that are each sorted by key, whose
// columns must be among those asked for. The caller must close it.
func (s Storage) NewMerger(ctx context.Context, schema column.Schema, columns []int, key column.Key, sorted []Slice) *Merger {
	m := &Merger{keys: key.NewEncoder(), round: column.NewBatch(schema, columns), sorted: &column.Batch{}}
	const mostAhead = 64
	for _, slice := range sorted {
		reader := s.NewReader(ctx, schema, columns, slice)
		// Many readers at once hide the latency with less memory each.
		reader.fetcher.ahead = min(reader.fetcher.ahead, 1, mostAhead/len(sorted))
		m.inputs = append(m.inputs, &mergeInput{reader: reader, encoder: key.NewEncoder(), batch: &column.Batch{}})
	}
	return m
}

// Next returns some rows, lent until the next call, or io.EOF after the last.
func (m *Merger) Next() (*column.Batch, error) {
	if len(m.order) == 0 {
		if err := m.nextRound(); err != nil {
			return nil, err
		}
	}
	// A round may hold a block of every slice, which would swell each buffer downstream.
	count := min(len(m.order), column.BatchRows)
	m.sorted.Gather(m.round, m.order[:count])
	m.order = m.order[count:]
	return m.sorted, nil
}

func (m *Merger) nextRound() error {
	if err := m.refill(); err != nil {
		return err
	}
	if len(m.inputs) == 0 {
		return io.EOF
	}
	first := 0
	for i, input := range m.inputs {
		if bytes.Compare(input.lastKey(), m.inputs[first].lastKey()) < 0 {
			first = i
		}
	}
	bound := m.inputs[first].lastKey()
	m.round.Reset()
	for i, input := range m.inputs {
		// Later slices hold back the bound itself: the first one may have more of it.
		end := input.at + sort.Search(input.batch.Rows-input.at, func(row int) bool {
			order := bytes.Compare(input.keys.Text(input.at+row), bound)
			return order > 0 || order == 0 && i > first
		})
		m.round.AppendRange(input.batch, input.at, end)
		input.at = end
	}
	m.order = m.sorter.Sort(m.keys.Encode(m.round))
	return nil
}

func (input *mergeInput) lastKey() []byte { return input.keys.Text(input.batch.Rows - 1) }

// refill gives every input some rows, and drops those that have ended.
func (m *Merger) refill() error {
	for i := 0; i < len(m.inputs); i++ {
		input := m.inputs[i]
		if input.at < input.batch.Rows {
			continue
		}
		batch, err := input.reader.Next()
		switch {
		case errors.Is(err, io.EOF):
			input.reader.Close()
			m.inputs = append(m.inputs[:i], m.inputs[i+1:]...)
			i--
		case err != nil:
			return err
		default:
			input.batch, input.keys, input.at = batch, input.encoder.Encode(batch), 0
		}
	}
	return nil
}

// Close releases the merger's readers.
func (m *Merger) Close() {
	for _, input := range m.inputs {
		input.reader.Close()
	}
}
