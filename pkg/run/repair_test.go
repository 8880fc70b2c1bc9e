package run_test

import (
	"context"
	"sync/atomic"
	"testing"

	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/runnel-etl/runnel/pkg/table"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (w *world) chunks(name string) table.Chunks {
	found, err := w.Table(w.ctx, run.Ref{Keyspace: "test"}, name)
	require.NoError(w, err)
	return found.Table.Chunks()
}

func TestDamagedChunksAreRebuiltAcrossRuns(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(2)
		w.run(gated(), run.Waiting)
		corrupt := w.chunks("a")[1]
		require.NoError(w, w.options.Store.PutBlob(w.ctx, corrupt.Bundle, corrupt.Offset, make([]byte, corrupt.Size)))
		require.NoError(w, w.options.Store.DeleteBundle(w.ctx, w.chunks("load")[0].Bundle))
		w.run(from(gated(), "gate"), run.Succeeded)
		assert.Equal(w, map[string]string{"/out/a.csv": numbers(10)}, w.output())
		assert.Equal(w, 1, w.executions()["a/0"])
	})
}

func TestAChunkThatCannotBeRebuiltFailsTheRun(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(2)
		w.run(gated(), run.Waiting)
		require.NoError(w, w.options.Store.DeleteBundle(w.ctx, w.chunks("load")[0].Bundle))
		w.files.Put("/in.csv", []byte(numbers(11)))
		err := w.run(from(gated(), "a"), run.Failed).Err()
		assert.ErrorContains(w, err, `of node "load" in run 1, which wrote it, could not be rebuilt`)
		assert.ErrorContains(w, err, "changed")
	})
}

// leakyStore acknowledges one large blob without keeping it.
type leakyStore struct {
	store.Store
	countdown *atomic.Int64
}

func (s leakyStore) PutBlob(ctx context.Context, bundle store.Bundle, offset int64, data []byte) error {
	if len(data) > store.MaxRecordBytes && s.countdown.Add(-1) == 0 {
		return nil
	}
	return s.Store.PutBlob(ctx, bundle, offset, data)
}

func TestARecordWhoseBodyIsLostIsMadeAgain(t *testing.T) {
	// The first large body is the attempt's result, and the second the seal.
	for lost, executions := range map[int64]int{1: 2, 2: 1} {
		inWorld(t, func(w *world) {
			var countdown atomic.Int64
			countdown.Store(lost)
			w.whenBatch(func(_ context.Context, b *toyBatch) error {
				b.Result.Detail = node.Detail(noise(store.MaxRecordBytes))
				return nil
			})
			w.daemon(1, func(o *run.Options) { o.Store = leakyStore{o.Store, &countdown} })
			w.run(simple(1), run.Succeeded)
			assert.Negative(w, countdown.Load())
			assert.Equal(w, executions, w.executions()["a/0"])
			assert.Equal(w, map[string]string{"/out/a.csv": numbers(10)}, w.output())
		})
	}
}
