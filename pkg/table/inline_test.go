package table_test

import (
	"context"
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"github.com/runnel-etl/runnel/internal/columntest"
	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/runnel-etl/runnel/pkg/store/memory"
	"github.com/runnel-etl/runnel/pkg/table"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type slowBlobs struct {
	store.Blobs
	delay time.Duration
}

func (s slowBlobs) GetBlob(ctx context.Context, bundle store.Bundle, offset int64, into []byte) error {
	time.Sleep(s.delay)
	return s.Blobs.GetBlob(ctx, bundle, offset, into)
}

func inlineStorage(blobs store.Blobs) table.Storage {
	return table.Storage{Blobs: blobs, Sizing: table.Sizing{BatchBytes: 1 << 20, ChunkBytes: 2048, BlockRows: 10}, Inline: true}
}

func TestAnInlineReaderReadsAheadOnlyOfASlowStore(t *testing.T) {
	for delay, overlaps := range map[time.Duration]bool{time.Microsecond: false, time.Millisecond: true} {
		synctest.Test(t, func(t *testing.T) {
			storage := inlineStorage(slowBlobs{memory.New(), delay})
			rows := columntest.Batch(rand.New(rand.NewPCG(1, 8)), schema, 1000)
			chunks := write(t, storage, "slow", table.Layout{}, rows, 100)
			began := time.Now()
			assert.Equal(t, rows.Rows, read(t, storage, table.Slice{Chunks: chunks}).Rows)
			assert.Equal(t, overlaps, time.Since(began) < time.Duration(len(chunks))*delay, "with reads of %v", delay)
		})
	}
}

// failingOnce loses a bundle's first blob.
type failingOnce struct{ store.Blobs }

func (f failingOnce) PutBlob(ctx context.Context, bundle store.Bundle, offset int64, data []byte) error {
	if offset == 0 {
		return errDiskGone
	}
	return f.Blobs.PutBlob(ctx, bundle, offset, data)
}

func TestAnInlineWriterRemembersAFailedUpload(t *testing.T) {
	writer := inlineStorage(failingOnce{memory.New()}).NewWriter(t.Context(), "lost", table.Shape{Schema: schema, Columns: schema.All()})
	defer writer.Close()
	require.ErrorIs(t, writer.Write(columntest.Batch(rand.New(rand.NewPCG(1, 9)), schema, 1000)), errDiskGone)
	_, err := writer.Finish()
	require.ErrorIs(t, err, errDiskGone)
}
