package inspect_test

import (
	"context"
	"crypto/rand"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/inspect"
	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/runnel-etl/runnel/pkg/store/memory"
	"github.com/runnel-etl/runnel/pkg/table"
	"github.com/stretchr/testify/require"
)

// tiny gives a few hundred rows many chunks and tasks, and makes a diff spill.
var tiny = table.Sizing{BatchBytes: 4000, ChunkBytes: 300, BlockRows: 8}

type countingBlobs struct {
	store.Blobs
	reads atomic.Int64
	// seen has each blob that was read, and repeats counts the readings after the first.
	seen    sync.Map
	repeats atomic.Int64
}

func (c *countingBlobs) GetBlob(ctx context.Context, bundle store.Bundle, offset int64, into []byte) error {
	c.reads.Add(1)
	if _, again := c.seen.LoadOrStore([2]any{bundle, offset}, true); again {
		c.repeats.Add(1)
	}
	return c.Blobs.GetBlob(ctx, bundle, offset, into)
}

func reads(source inspect.Source) int64 { return source.Storage.Blobs.(*countingBlobs).reads.Load() }

func repeats(source inspect.Source) int64 {
	return source.Storage.Blobs.(*countingBlobs).repeats.Load()
}

// stored returns a table with a part for each batch.
func stored(t testing.TB, sizing table.Sizing, schema column.Schema, parts ...*column.Batch) inspect.Source {
	return storedIn(t, table.Storage{Blobs: &countingBlobs{Blobs: memory.New()}, Sizing: sizing}, schema, parts...)
}

func storedIn(t testing.TB, storage table.Storage, schema column.Schema, parts ...*column.Batch) inspect.Source {
	source := inspect.Source{Table: &table.Table{Schema: schema}, Storage: storage}
	for _, batch := range parts {
		writer := source.Storage.NewWriter(t.Context(), strings.ToLower(rand.Text()), table.Shape{Schema: schema, Columns: schema.All()})
		require.NoError(t, writer.Write(batch))
		part, err := writer.Finish()
		require.NoError(t, err)
		writer.Close()
		source.Table.Parts = append(source.Table.Parts, *part)
	}
	return source
}

func batchOf(schema column.Schema, rows ...[]any) *column.Batch {
	batch := column.NewBatch(schema, schema.All())
	for _, row := range rows {
		for i, value := range row {
			batch.Columns[i].AppendValue(value)
		}
	}
	batch.Rows = len(rows)
	return batch
}

func nullable(t column.Type) column.Type {
	t.Nullable = true
	return t
}

var orders = column.Schema{{Name: "id", Type: column.Int}, {Name: "city", Type: column.String}, {Name: "total", Type: column.Decimal2}}

// someOrders returns the orders with ids from start up to end.
func someOrders(start, end int64) *column.Batch {
	batch := column.NewBatch(orders, orders.All())
	for id := start; id < end; id++ {
		batch.Columns[0].AppendInt(id)
		batch.Columns[1].AppendString([]string{"Oslo", "Lima", "Oslo", "Kyiv"}[id%4])
		batch.Columns[2].AppendInt(id * 7919 % 100_000)
		batch.Rows++
	}
	return batch
}
