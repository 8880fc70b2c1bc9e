package storetest

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/runnel-etl/runnel/pkg/store"
)

func (s suite) newBundle(t testing.TB, class store.Class) store.Bundle {
	bundle := store.Bundle{Class: class, Name: RandomName()}
	t.Cleanup(func() { assert.NoError(t, s.first.DeleteBundle(context.Background(), bundle)) })
	return bundle
}

func (s suite) blobsInAnyOrder(t *testing.T) {
	type blob struct {
		offset int64
		data   []byte
	}
	var blobs []blob
	var end int64
	for _, length := range append([]int{1, 4096, 70_001}, slices.Repeat([]int{store.MaxBlobBytes}, 10)...) {
		blobs = append(blobs, blob{end, randomBytes(length)})
		end += int64(length)
	}
	ctx, bundle := t.Context(), s.newBundle(t, store.Data)
	var writers errgroup.Group
	for _, blob := range slices.Backward(blobs) {
		writers.Go(func() error {
			buffer := bytes.Clone(blob.data)
			defer clear(buffer)
			return s.first.PutBlob(ctx, bundle, blob.offset, buffer)
		})
	}
	require.NoError(t, writers.Wait())
	require.NoError(t, s.first.PutBlob(ctx, bundle, 0, blobs[0].data), "a put may be repeated")
	require.NoError(t, s.first.SyncBundle(ctx, bundle))
	for _, blob := range blobs {
		got := make([]byte, len(blob.data))
		require.NoError(t, s.second.GetBlob(ctx, bundle, blob.offset, got))
		assert.True(t, bytes.Equal(blob.data, got), "blob at %d", blob.offset)
	}
	spans := []store.Span{{Offset: blobs[3].offset + 5, Into: make([]byte, 7)}, {Offset: 0, Into: make([]byte, 3)}}
	if err := s.second.GetSpans(ctx, bundle, spans); !errors.Is(err, errors.ErrUnsupported) {
		require.NoError(t, err)
		assert.Equal(t, blobs[3].data[5:12], spans[0].Into)
		assert.Equal(t, slices.Concat(blobs[0].data, blobs[1].data[:2]), spans[1].Into)
	}
}

func (s suite) absentBlobs(t *testing.T) {
	ctx, bundle := t.Context(), s.newBundle(t, store.Data)
	assert.NoError(t, s.first.SyncBundle(ctx, bundle), "a writer may have put nothing")
	assert.ErrorIs(t, s.first.GetBlob(ctx, bundle, 0, make([]byte, 3)), store.ErrNotFound)
	require.NoError(t, s.first.PutBlob(ctx, bundle, 0, []byte("abc")))
	assert.ErrorIs(t, s.first.GetBlob(ctx, bundle, 3, make([]byte, 3)), store.ErrNotFound)
	assert.ErrorIs(t, s.first.GetBlob(ctx, bundle, 0, make([]byte, 4)), store.ErrNotFound)
	bundle.Class = store.Index
	assert.ErrorIs(t, s.first.GetBlob(ctx, bundle, 0, make([]byte, 3)), store.ErrNotFound)
}

func (s suite) deleteBundle(t *testing.T) {
	ctx, doomed, spared := t.Context(), s.newBundle(t, store.Index), s.newBundle(t, store.Index)
	// A writer that died leaves holes, even at the start.
	offsets := []int64{9_000_000, 10_000_000, 40_000_000, 90_000_000, 140_000_000}
	for _, offset := range offsets {
		require.NoError(t, s.first.PutBlob(ctx, doomed, offset, []byte("abc")))
	}
	require.NoError(t, s.first.PutBlob(ctx, spared, 0, []byte("abc")))
	for range 2 {
		require.NoError(t, s.second.DeleteBundle(ctx, doomed))
	}
	for _, offset := range offsets {
		assert.ErrorIs(t, s.first.GetBlob(ctx, doomed, offset, make([]byte, 3)), store.ErrNotFound, "offset %d", offset)
	}
	assert.NoError(t, s.first.GetBlob(ctx, spared, 0, make([]byte, 3)))
}
