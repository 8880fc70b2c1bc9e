package run_test

import (
	"testing"

	"github.com/runnel-etl/runnel/pkg/run"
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
