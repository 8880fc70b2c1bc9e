package table_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/runnel-etl/runnel/internal/columntest"
	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/runnel-etl/runnel/pkg/store/local"
	"github.com/runnel-etl/runnel/pkg/table"
	"github.com/stretchr/testify/require"
)

type countingBlobs struct {
	store.Blobs
	bytes int
}

func (c *countingBlobs) GetBlob(ctx context.Context, bundle store.Bundle, offset int64, into []byte) error {
	c.bytes += len(into)
	return c.Blobs.GetBlob(ctx, bundle, offset, into)
}

func (c *countingBlobs) GetSpans(ctx context.Context, bundle store.Bundle, spans []store.Span) error {
	for _, span := range spans {
		c.bytes += len(span.Into)
	}
	return c.Blobs.GetSpans(ctx, bundle, spans)
}

func localTable(t *testing.T, random *rand.Rand) (table.Storage, *column.Batch, table.Chunks) {
	opened, err := local.Open(t.Context(), t.TempDir(), true)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, opened.Close()) })
	storage := table.Storage{Blobs: &countingBlobs{Blobs: opened}, Sizing: table.DefaultSizing(), Serial: true}
	storage.Sizing.BlockRows = 700
	rows := column.NewBatch(schema, schema.All())
	for range 60 {
		rows.AppendRange(columntest.Batch(random, schema, 100), 0, 100)
	}
	return storage, rows, write(t, storage, "columns", table.Layout{}, rows, 1000)
}

func readColumns(t *testing.T, storage table.Storage, chunks table.Chunks, columns []int) ([]string, error) {
	got := column.NewBatch(schema, columns)
	err := storage.Scan(t.Context(), schema, columns, table.Slice{Chunks: chunks}, func(batch *column.Batch) error {
		got.AppendRange(batch, 0, batch.Rows)
		return nil
	})
	return columntest.Rows(got), err
}

func only(rows *column.Batch, columns []int) []string {
	some := column.NewBatch(schema, columns)
	some.AppendRange(rows, 0, rows.Rows)
	return columntest.Rows(some)
}

func TestALocalStoreFetchesOnlyTheColumnsAskedFor(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 8))
	storage, rows, chunks := localTable(t, random)
	for range 20 {
		columns := random.Perm(len(schema))[:random.IntN(len(schema)+1)]
		got, err := readColumns(t, storage, chunks, columns)
		require.NoError(t, err)
		require.Equal(t, only(rows, columns), got, "columns %v", columns)
	}
	counted := storage.Blobs.(*countingBlobs)
	counted.bytes = 0
	_, err := readColumns(t, storage, chunks, []int{4})
	require.NoError(t, err)
	require.Less(t, counted.bytes, chunks[0].Size/10)
}

func TestAFlippedBitNeverChangesAFetchedColumn(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 9))
	storage, rows, chunks := localTable(t, random)
	columns := []int{1, 3}
	want, noticed := only(rows, columns), 0
	data, err := storage.ReadChunk(t.Context(), chunks[0], nil)
	require.NoError(t, err)
	const flips = 120
	for flip := range flips {
		at := random.IntN(len(data))
		if flip%3 == 0 { // The directory and the trailer.
			at = len(data) - 1 - flip*flip/30
		}
		data[at] ^= 4
		require.NoError(t, storage.WriteChunk(t.Context(), chunks[0], data))
		got, err := readColumns(t, storage, chunks, columns)
		if _, damaged := errors.AsType[*table.DamagedError](err); damaged {
			noticed++
		} else {
			require.NoError(t, err)
			require.Equal(t, want, got, "byte %d", at)
		}
		data[at] ^= 4
	}
	require.Greater(t, noticed, flips/3)
}
