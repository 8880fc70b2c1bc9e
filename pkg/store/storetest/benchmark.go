package storetest

import (
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/runnel-etl/runnel/pkg/store"
)

// Benchmark measures the calls that a run's time depends on.
func Benchmark(b *testing.B, backEnd store.Store) {
	benchmarkBundles(b, backEnd)
	ctx, key, value := b.Context(), RandomName(), randomBytes(300)
	require.NoError(b, backEnd.Put(ctx, key, "name", value))
	for _, call := range []struct {
		name string
		run  func(i int) error
	}{
		{"Put", func(i int) error { return backEnd.Put(ctx, key, numbered(i%64), value) }},
		{"Get", func(int) error { return errorOf(backEnd.Get(ctx, key, "name")) }},
		{"List64", func(int) error { return errorOf(backEnd.List(ctx, key, "", 64)) }},
		{"PutOnce", func(i int) error { return errorOf(backEnd.PutOnce(ctx, key+numbered(i), value)) }},
	} {
		b.Run(call.name, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				require.NoError(b, call.run(i))
			}
		})
	}
}

// benchmarkBundles moves bundles of 32 blobs, four blobs at a time.
func benchmarkBundles(b *testing.B, backEnd store.Store) {
	const blobs, blobBytes, inFlight = 32, 900_000, 4
	var buffers [inFlight][]byte
	for i := range buffers {
		buffers[i] = randomBytes(blobBytes)
	}
	move := func(b *testing.B, call func(offset int64, buffer []byte) error) {
		b.SetBytes(blobs * blobBytes)
		b.ReportAllocs()
		var group errgroup.Group
		for lane, buffer := range buffers {
			group.Go(func() (err error) {
				for i := lane; i < blobs && err == nil; i += inFlight {
					err = call(int64(i*blobBytes), buffer)
				}
				return err
			})
		}
		require.NoError(b, group.Wait())
	}
	write := func(inner *testing.B) store.Bundle {
		bundle := suite{first: backEnd}.newBundle(b, store.Data)
		move(inner, func(offset int64, buffer []byte) error { return backEnd.PutBlob(b.Context(), bundle, offset, buffer) })
		require.NoError(inner, backEnd.SyncBundle(b.Context(), bundle))
		return bundle
	}
	var bundles []store.Bundle
	b.Run("WriteBundle", func(b *testing.B) {
		for b.Loop() {
			bundles = append(bundles, write(b))
		}
	})
	b.Run("ReadBundle", func(b *testing.B) {
		if len(bundles) == 0 {
			bundles = append(bundles, write(b))
		}
		for i := 0; b.Loop(); i++ {
			bundle := bundles[i%len(bundles)]
			move(b, func(offset int64, buffer []byte) error { return backEnd.GetBlob(b.Context(), bundle, offset, buffer) })
		}
	})
}
