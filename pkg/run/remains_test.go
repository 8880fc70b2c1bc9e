package run_test

import (
	"testing"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDeletedRunsCostNothing(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(2)
		const runs = 300 // More than a collection takes at once.
		held := w.run(request(load, copyOf("early", "load", 1)), run.Succeeded).Ref
		require.NoError(w, w.Hold(w.ctx, held, run.Actor{}))
		for range runs - 1 {
			w.run(request(load), run.Succeeded)
		}
		collection, err := w.Collect(w.ctx, run.CollectRequest{Retention: run.Retention{Keep: 2}})
		require.NoError(w, err)
		deleted, _ := collection.Total(run.DisposalDeleted)
		require.Equal(w, runs-3, deleted)

		// Each is done by a process that remembers nothing.
		for name, do := range map[string]func(){
			"gc":     func() { assert.Len(w, w.collect(run.CollectRequest{Retention: run.Retention{Keep: 2}}), 3) },
			"lookup": func() { w.requireReadable(run.Ref{Keyspace: held.Keyspace}, "early") },
			"overview": func() {
				keyspaces, err := w.NewOverviewer().Look(w.ctx)
				require.NoError(w, err)
				assert.Len(w, keyspaces[0].Runs, run.RecentRuns)
			},
		} {
			watched := w.watch()
			do()
			assert.Less(w, watched.calls.Load(), int64(runs/2), name)
		}

		require.NoError(w, w.Unhold(w.ctx, held, run.Actor{}))
		w.run(request(load, copyOf("early", "load", 1)), run.Succeeded)
		assert.Equal(w, "deleted", w.collect(run.CollectRequest{Retention: run.Retention{Keep: 2}})[held.Number])
	})
}
