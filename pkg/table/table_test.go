package table_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/runnel-etl/runnel/internal/columntest"
	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/runnel-etl/runnel/pkg/store/memory"
	"github.com/runnel-etl/runnel/pkg/table"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var schema = columntest.Schema

func smallStorage(random *rand.Rand) table.Storage {
	sizing := table.Sizing{BatchBytes: 1 << (12 + random.IntN(6)), ChunkBytes: 1 << (8 + random.IntN(6)), BlockRows: 1 + random.IntN(100)}
	return table.Storage{Blobs: memory.New(), Sizing: sizing, Serial: random.IntN(3) == 0, Inline: random.IntN(2) == 0}
}

// write hands the rows over step at a time.
func write(t *testing.T, storage table.Storage, name string, layout table.Layout, rows *column.Batch, step int) table.Chunks {
	writer := storage.NewWriter(t.Context(), name, table.Shape{Schema: schema, Columns: schema.All(), Layout: layout})
	defer writer.Close()
	for start := 0; start < rows.Rows; start += step {
		some := column.NewBatch(schema, schema.All())
		some.AppendRange(rows, start, min(start+step, rows.Rows))
		require.NoError(t, writer.Write(some))
	}
	part, err := writer.Finish()
	require.NoError(t, err)
	return part.Chunks
}

func read(t *testing.T, storage table.Storage, slice table.Slice) *column.Batch {
	all := column.NewBatch(schema, schema.All())
	require.NoError(t, storage.Scan(t.Context(), schema, schema.All(), slice, func(batch *column.Batch) error {
		all.AppendRange(batch, 0, batch.Rows)
		return nil
	}))
	return all
}

func sorted(key column.Key, rows *column.Batch) *column.Batch {
	var inOrder column.Batch
	inOrder.Gather(rows, new(column.Sorter).Sort(key.NewEncoder().Encode(rows)))
	return &inOrder
}

func TestSharesCoverAPlainTableInOrder(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 1))
		storage, rows := smallStorage(random), columntest.Batch(random, schema, random.IntN(500))
		chunks := write(t, storage, "first", table.Layout{}, rows, 7)
		assert.Equal(t, chunks.Content(), write(t, storage, "second", table.Layout{}, rows, 500).Content(), "seed %d", seed)
		got, count := []string{}, 1+random.IntN(9)
		for _, share := range chunks.Shares(count) {
			assert.InDelta(t, rows.Rows/count, share.Rows(), 1)
			for _, piece := range share.Split(2000, table.ValueBytes) {
				got = append(got, columntest.Rows(read(t, storage, piece))...)
			}
		}
		require.Equal(t, columntest.Rows(rows), got, "seed %d", seed)
	}
}

func TestRangesHoldEachKeyWholeAndInOrder(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 2))
		storage, rows := smallStorage(random), columntest.Batch(random, schema, random.IntN(900))
		key := column.Key{{Column: 0, Type: column.String}, {Column: 4, Type: column.Bool}}
		chunks := write(t, storage, "hashed", table.Layout{HashedBy: key}, rows, 50)
		all := column.NewBatch(schema, schema.All())
		for _, slice := range chunks.Ranges(key, uint8(random.IntN(5))) {
			some := read(t, storage, slice)
			for _, hash := range column.HashKeys(key.NewEncoder().Encode(some), nil) {
				require.True(t, slice.Range.Holds(hash), "seed %d", seed)
			}
			all.AppendRange(some, 0, some.Rows)
		}
		require.Equal(t, columntest.Rows(sorted(key, rows)), columntest.Rows(sorted(key, all)), "seed %d", seed)
	}
}

func TestMergeIsAStableSort(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 3))
		storage, all := smallStorage(random), column.NewBatch(schema, schema.All())
		position := random.IntN(len(schema))
		key := column.Key{{Column: position, Type: schema[position].Type, Descending: seed%2 == 0}}
		var parts []table.Slice
		for i := range random.IntN(6) {
			rows := columntest.Batch(random, schema, random.IntN(200))
			all.AppendRange(rows, 0, rows.Rows)
			name := "part-" + strings.Repeat("i", i+1)
			parts = append(parts, table.Slice{Chunks: write(t, storage, name, table.Layout{SortedBy: key}, sorted(key, rows), 64)})
		}
		merger, got := storage.NewMerger(t.Context(), schema, schema.All(), key, parts), []string{}
		require.NoError(t, table.Each(merger, func(batch *column.Batch) error {
			got = append(got, columntest.Rows(batch)...)
			return nil
		}))
		merger.Close()
		require.Equal(t, columntest.Rows(sorted(key, all)), got, "seed %d", seed)
	}
}

func TestARowLargerThanABlobIsPaged(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 4))
	noise := make([]byte, 3*store.MaxBlobBytes)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	rows := columntest.Batch(random, schema, 3)
	rows.Columns[0] = column.Of(column.String, "before", string(noise), "after")
	storage := table.Storage{Blobs: memory.New(), Sizing: table.DefaultSizing()}
	got := read(t, storage, table.Slice{Chunks: write(t, storage, "large", table.Layout{}, rows, 3)})
	assert.True(t, slices.Equal(columntest.Rows(rows), columntest.Rows(got)))
}

func TestContentHashSeesOneChangedValue(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 5))
	storage, rows := smallStorage(random), columntest.Batch(random, schema, 300)
	before := write(t, storage, "before", table.Layout{}, rows, 300).Content()
	rows.Columns[3].Ints[150]++
	assert.NotEqual(t, before, write(t, storage, "after", table.Layout{}, rows, 300).Content())
}

func TestDamageIsAnError(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 6))
	storage := smallStorage(random)
	chunks := write(t, storage, "damaged", table.Layout{}, columntest.Batch(random, schema, 300), 300)
	scan := func() error {
		return storage.Scan(t.Context(), schema, []int{0}, table.Slice{Chunks: chunks}, func(*column.Batch) error { return nil })
	}
	last := chunks[len(chunks)-1]
	data, err := storage.ReadChunk(t.Context(), last, nil)
	require.NoError(t, err)
	data[len(data)-1] ^= 1
	require.NoError(t, storage.WriteChunk(t.Context(), last, data))
	var damaged *table.DamagedError
	require.ErrorAs(t, scan(), &damaged)
	assert.Equal(t, last, damaged.Chunk)

	require.NoError(t, storage.Blobs.DeleteBundle(t.Context(), last.Bundle))
	require.ErrorAs(t, scan(), &damaged)
	assert.Equal(t, chunks[0], damaged.Chunk)
}

type failingBlobs struct{ store.Blobs }

var errDiskGone = errors.New("disk gone")

func (failingBlobs) PutBlob(context.Context, store.Bundle, int64, []byte) error { return errDiskGone }

func TestAFailedUploadFailsTheWriter(t *testing.T) {
	storage := table.Storage{Blobs: failingBlobs{memory.New()}, Sizing: table.DefaultSizing()}
	writer := storage.NewWriter(t.Context(), "lost", table.Shape{Schema: schema, Columns: schema.All()})
	defer writer.Close()
	require.NoError(t, writer.Write(columntest.Batch(rand.New(rand.NewPCG(1, 7)), schema, 10)))
	_, err := writer.Finish()
	require.ErrorIs(t, err, errDiskGone)
}

func TestPassBitsTakeTheFewestPasses(t *testing.T) {
	for bits, want := range map[uint8]uint8{0: 0, 1: 1, 8: 8, 9: 9, 10: 5, 12: 6, 16: 8, 17: 9, 18: 6} {
		assert.Equal(t, want, table.PassBits(bits), "%d bits", bits)
	}
}
