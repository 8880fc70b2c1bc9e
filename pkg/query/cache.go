package query

import (
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/maypok86/otter/v2"
	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/table"
)

const (
	// DefaultCacheBytes is the size of a cache unless one is given.
	DefaultCacheBytes = 1 << 30
	// storeTimeout bounds the wait for a store that is away.
	storeTimeout = 10 * time.Second
	// mostPrefetches is how many chunks may be on their way that no call waits for yet.
	mostPrefetches = 32
)

// block is the decoded rows of one chunk. It never changes, so calls share it, even once it is evicted.
type block struct {
	*column.Batch
	widestRow int
}

// blockKey names a chunk by where it is stored, so every version that has the chunk finds it.
type blockKey struct {
	bundle string
	offset int64
	layout string
}

func keyOf(s *source, chunk *table.Chunk) blockKey {
	return blockKey{chunk.Bundle.Name, chunk.Offset, s.layout}
}

// cache holds blocks up to a number of bytes, and loads each once however many calls want it.
type cache struct {
	storage    table.Storage
	blocks     *otter.Cache[blockKey, *block]
	prefetches chan struct{}
	scratch    sync.Pool
}

func newCache(storage table.Storage, bytes int64) *cache {
	const blockOverhead, vectorOverhead = 256, 160
	weigh := func(_ blockKey, rows *block) uint32 {
		size := blockOverhead
		for _, v := range rows.Columns {
			if size += 8; v != nil {
				// The allocator rounds sizes up, which shows in the capacities.
				size += vectorOverhead + 8*cap(v.Ints) + 4*cap(v.Offsets) + cap(v.Bytes) + 8*cap(v.Nulls)
			}
		}
		return uint32(min(size, math.MaxInt32))
	}
	storage.Serial = true // There is nothing to read ahead of one chunk.
	return &cache{
		storage: storage, prefetches: make(chan struct{}, mostPrefetches), scratch: sync.Pool{New: func() any { return &column.Batch{} }},
		blocks: otter.Must(&otter.Options[blockKey, *block]{MaximumWeight: uint64(bytes), Weigher: weigh, Logger: &otter.NoopLogger{}}),
	}
}

// peek returns a block, or nil if it would have to be loaded.
func (c *cache) peek(s *source, chunk *table.Chunk) *block {
	rows, _ := c.blocks.GetIfPresent(keyOf(s, chunk))
	return rows
}

// get takes no context, since a caller that hangs up must not fail the others that wait for the same load.
func (c *cache) get(s *source, chunk *table.Chunk) (*block, error) {
	return c.blocks.Get(context.Background(), keyOf(s, chunk), otter.LoaderFunc[blockKey, *block](
		func(ctx context.Context, _ blockKey) (*block, error) { return c.load(ctx, s, chunk) }))
}

// prefetch starts to load a block, unless many are on their way.
func (c *cache) prefetch(s *source, chunk *table.Chunk) {
	if c.peek(s, chunk) != nil {
		return
	}
	select {
	case c.prefetches <- struct{}{}:
		go func() {
			_, _ = c.get(s, chunk) // A call that needs it will meet the error too.
			<-c.prefetches
		}()
	default:
	}
}

func (c *cache) load(ctx context.Context, s *source, chunk *table.Chunk) (*block, error) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	rows, begun := c.scratch.Get().(*column.Batch), false
	defer c.scratch.Put(rows)
	err := c.storage.Scan(ctx, s.schema, s.cached, table.Slice{Chunks: table.Chunks{*chunk}}, func(batch *column.Batch) error {
		if !begun {
			rows.Copy(batch, 0)
			begun = true
		}
		rows.AppendRange(batch, 0, batch.Rows)
		return nil
	})
	if err != nil {
		return nil, err
	}
	// The copy has none of the scratch batch's spare room.
	exact := &column.Batch{Rows: rows.Rows, Columns: make([]*column.Vector, len(rows.Columns))}
	for _, position := range s.cached {
		v := rows.Columns[position]
		exact.Columns[position] = &column.Vector{
			Type: v.Type, Ints: clone(v.Ints), Offsets: clone(v.Offsets), Bytes: clone(v.Bytes), Nulls: clone(v.Nulls),
		}
	}
	return &block{exact, exact.WidestRow()}, nil
}

// clone shares no memory with its argument, where slices.Clone of an empty slice would.
func clone[T any](values []T) []T { return slices.Concat(values) }
