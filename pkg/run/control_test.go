package run_test

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func takeASecond(context.Context, *toyBatch) error {
	time.Sleep(time.Second)
	return nil
}

func (w *world) stop(ref run.Ref) {
	w.Helper()
	require.NoError(w, w.Stop(w.ctx, ref, run.Actor{User: "bob", Comment: "wrong month"}))
}

func (w *world) resume(ref run.Ref) {
	w.Helper()
	require.NoError(w, w.Resume(w.ctx, ref, run.Actor{User: "ann"}))
}

func TestStopAndResumeRedoNoBatch(t *testing.T) {
	inWorld(t, func(w *world) {
		w.whenBatch(takeASecond)
		w.daemon(2)
		ref := w.start(simple(10))
		time.Sleep(1500 * time.Millisecond)
		w.stop(ref)
		w.stop(ref)
		time.Sleep(time.Minute)
		status := w.await(ref, run.Stopped)
		assert.Equal(w, run.Actor{User: "bob", Comment: "wrong month"}, status.StoppedBy)
		assert.Equal(w, map[string]run.NodeState{"load": run.NodeSucceeded, "a": run.NodeStopped, "save": run.NodeStopped}, states(status))
		assert.Equal(w, 4, status.Nodes[1].BatchesDone, "the two that were running finish")
		assert.Empty(w, w.output())
		stages, err := w.Stages(w.ctx, ref, "a")
		require.NoError(w, err)
		assert.EqualValues(w, 104, stages[0].Batches[9].State.Code())

		w.resume(ref)
		w.await(ref, run.Succeeded)
		assert.Equal(w, map[string]string{"/out/a.csv": numbers(10)}, w.output())
		for batch, count := range w.executions() {
			assert.Equal(w, 1, count, batch)
		}
		events, err := w.Events(w.ctx, ref)
		require.NoError(w, err)
		var kinds []run.EventKind
		for _, event := range events {
			kinds = append(kinds, event.Kind)
		}
		assert.Equal(w, []run.EventKind{run.EventStart, run.EventStop, run.EventResume, run.EventPublish, run.EventEnd}, kinds)
	})
}

func TestRunsAreNumberedOnceAndListedCheaply(t *testing.T) {
	inWorld(t, func(w *world) {
		var starters sync.WaitGroup
		for range 8 {
			starters.Go(func() {
				r := request(load)
				r.Keyspace = "TEST"
				for range 25 {
					_, _, err := run.New(w.options).Start(w.ctx, r)
					assert.NoError(w, err)
				}
			})
		}
		starters.Wait()
		all, err := w.Runs(w.ctx, "Test", 0, 0)
		require.NoError(w, err)
		ids := map[string]bool{}
		for i, summary := range all {
			assert.Equal(w, 200-i, summary.Number)
			ids[summary.ID] = true
		}
		assert.Len(w, ids, 200)

		watched := &watchedStore{Store: w.options.Store}
		page, err := run.New(run.Options{Store: watched}).Runs(w.ctx, "test", 101, 5)
		require.NoError(w, err)
		assert.Equal(w, all[100:105], page)
		assert.Less(w, watched.calls.Load(), int64(40))
		_, err = w.Status(w.ctx, run.Ref{Keyspace: "test", Number: 201})
		assert.ErrorIs(w, err, run.ErrNotFound)
	})
}

func TestDropDeletesAllAndNoOldMessageHitsTheNextLife(t *testing.T) {
	inWorld(t, func(w *world) {
		watched := &watchedStore{Store: w.options.Store}
		w.options.Store = watched
		w.Engine = run.New(w.options)
		w.whenBatch(func(_ context.Context, b *toyBatch) error {
			b.Result.Detail = node.Detail(noise(100_000))
			return nil
		})
		first := w.daemon(2)
		w.run(simple(3, "rerun_policy: fail"), run.Succeeded)
		w.whenBatch(func(ctx context.Context, _ *toyBatch) error { return hang(ctx) })
		busy := w.start(simple(5))
		synctest.Wait()
		first.drain() // Three messages stay in the queue.

		require.NoError(w, w.Drop(w.ctx, "TEST", run.Actor{}))
		<-first.done
		for _, key := range watched.keys() {
			assert.Regexp(w, `^(drop|turn|audit)/`, key)
		}
		assert.Equal(w, []string{"/out/a.csv"}, w.outputNames())
		_, err := w.Status(w.ctx, busy)
		assert.ErrorIs(w, err, run.ErrNotFound)
		keyspaces, err := w.Keyspaces(w.ctx)
		require.NoError(w, err)
		assert.Empty(w, keyspaces)
		require.NoError(w, w.Drop(w.ctx, "test", run.Actor{}))

		w.whenBatch(nil)
		w.daemon(2)
		assert.Equal(w, 1, w.run(simple(1), run.Succeeded).Number)
		assert.Equal(w, 1, w.executions()["a/2"], "only the first run got to this batch")
		keyspaces, err = w.Keyspaces(w.ctx)
		require.NoError(w, err)
		assert.Equal(w, []string{"test"}, keyspaces)
	})
}

func TestAnOverviewFindsAnOldRunThatWasResumedBetweenLooks(t *testing.T) {
	inWorld(t, func(w *world) {
		old := w.start(gated())
		require.NoError(w, w.Stop(w.ctx, old, run.Actor{}))
		w.daemon(2)
		for range run.RecentRuns {
			w.run(request(load), run.Succeeded)
		}
		overviewer := w.NewOverviewer()
		look := func() []run.Summary {
			keyspaces, err := overviewer.Look(w.ctx)
			require.NoError(w, err)
			return keyspaces[0].Runs
		}
		assert.Len(w, look(), run.RecentRuns)
		require.NoError(w, w.Resume(w.ctx, old, run.Actor{}))
		w.await(old, run.Waiting)
		runs := look()
		assert.Equal(w, old, runs[len(runs)-1].Ref)
	})
}
