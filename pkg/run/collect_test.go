package run_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// watch makes every process use a store that remembers what it holds.
func (w *world) watch() *watchedStore {
	watched := &watchedStore{Store: w.options.Store}
	w.options.Store = watched
	w.Engine = run.New(w.options)
	return watched
}

func (s *watchedStore) bundles() []string {
	return slices.DeleteFunc(s.keys(), func(key string) bool { return !strings.HasPrefix(key, "{") })
}

// collect returns each run's disposal or, if it is kept, the reason.
func (w *world) collect(request run.CollectRequest) map[int]string {
	w.Helper()
	collection, err := w.Collect(w.ctx, request)
	require.NoError(w, err)
	fates := map[int]string{}
	for _, r := range collection.Runs {
		if fates[r.Number] = r.Reason; r.Disposal != run.DisposalKept {
			fates[r.Number] = string(r.Disposal)
		}
	}
	return fates
}

// requireReadable reads every chunk of a table.
func (w *world) requireReadable(ref run.Ref, name string) {
	w.Helper()
	found, err := w.Table(w.ctx, ref, name)
	require.NoError(w, err)
	require.NotEmpty(w, found.Table.Chunks())
	for _, chunk := range found.Table.Chunks() {
		_, err := found.Storage.ReadChunk(w.ctx, chunk, nil)
		require.NoError(w, err)
	}
}

func TestCollectionRetiresAndThenDeletes(t *testing.T) {
	inWorld(t, func(w *world) {
		watched := w.watch()
		w.daemon(2)
		first := w.run(simple(3), run.Succeeded).Ref
		perRun := len(watched.bundles())
		second := w.run(simple(3), run.Succeeded).Ref
		w.run(simple(3), run.Succeeded)
		require.NoError(w, w.Hold(w.ctx, second, run.Actor{}))
		assert.Equal(w, "one of the newest 10", w.collect(run.CollectRequest{Retention: run.DefaultRetention()})[1])
		assert.Equal(w, "not old enough", w.collect(run.CollectRequest{Retention: run.Retention{OlderThan: time.Hour}})[1])

		request := run.CollectRequest{Retention: run.Retention{Grace: time.Minute}, DryRun: true}
		want := map[int]string{1: "retired", 2: "held", 3: `the newest copy of table "load"`}
		before := watched.keys()
		assert.Equal(w, want, w.collect(request))
		assert.ElementsMatch(w, before, watched.keys())

		request.DryRun = false
		assert.Equal(w, want, w.collect(request))
		assert.Len(w, watched.bundles(), 3*perRun)
		_, err := w.Table(w.ctx, first, "a")
		assert.ErrorIs(w, err, run.ErrCollected)
		assert.ErrorIs(w, w.Hold(w.ctx, first, run.Actor{}), run.ErrCollected)

		time.Sleep(time.Minute)
		assert.Equal(w, "deleted", w.collect(request)[1])
		assert.Len(w, watched.bundles(), 2*perRun)
		assert.NotContains(w, w.collect(request), 1)
		w.requireReadable(second, "a")

		assert.Equal(w, 4, w.run(simple(3), run.Succeeded).Number)
		runs, err := w.Runs(w.ctx, "test", 2, 0)
		require.NoError(w, err)
		assert.Equal(w, run.Collected, runs[0].State)
		history, err := run.New(w.options).Events(w.ctx, first)
		require.NoError(w, err)
		assert.Equal(w, run.EventRetire, history[len(history)-1].Kind)

		require.NoError(w, w.Drop(w.ctx, "test", run.Actor{}))
		for _, key := range watched.keys() {
			assert.Regexp(w, `^(drop|turn|audit)/`, key)
		}
	})
}

func TestCollectionKeepsWhatAKeptRunReads(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(2)
		script := request(load, copyOf("a", "load", 1), copyOf("b", "a", 1))
		only := func(name string) run.Ref {
			r := from(script, name)
			r.Only = true
			return w.run(r, run.Succeeded).Ref
		}
		first, _, third := only("load"), only("a"), only("b")
		w.run(script, run.Succeeded)
		require.NoError(w, w.Hold(w.ctx, third, run.Actor{}))
		fates := w.collect(run.CollectRequest{})
		assert.Equal(w, []string{"read by run 2", "read by run 3", "held"}, []string{fates[1], fates[2], fates[3]})
		w.requireReadable(first, "load")

		require.NoError(w, w.Unhold(w.ctx, third, run.Actor{}))
		want := map[int]string{1: "deleted", 2: "deleted", 3: "deleted", 4: `the newest copy of table "load"`}
		assert.Equal(w, want, w.collect(run.CollectRequest{DryRun: true}))
		assert.Equal(w, want, w.collect(run.CollectRequest{}))
	})
}

func TestCollectionKeepsLiveAndWaitingRuns(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(2)
		w.run(simple(1, "start_policy: manual"), run.Waiting)
		w.whenBatch(func(ctx context.Context, _ *toyBatch) error { return hang(ctx) })
		w.start(simple(1))
		synctest.Wait()
		w.whenBatch(nil)
		w.run(simple(1), run.Succeeded)
		fates := w.collect(run.CollectRequest{})
		assert.Equal(w, []string{"waiting for approval", "running"}, []string{fates[1], fates[2]})
	})
}

func TestCollectionDeletesTheChunksOfPassedOverAttempts(t *testing.T) {
	inWorld(t, func(w *world) {
		watched := w.watch()
		w.daemon(1)
		var orphan store.Bundle
		w.whenBatch(func(ctx context.Context, batch *toyBatch) error {
			if batch.try > 1 {
				return nil
			}
			orphan = store.Bundle{Name: batch.ID}
			return errors.Join(batch.Storage.Blobs.PutBlob(ctx, orphan, 0, []byte("half")), node.ErrRetry)
		})
		ref := w.run(simple(1), run.Succeeded).Ref
		require.Contains(w, watched.bundles(), fmt.Sprint(orphan))
		for _, want := range []int{1, 0} {
			collection, err := w.Collect(w.ctx, run.CollectRequest{})
			require.NoError(w, err)
			assert.Equal(w, want, collection.Runs[0].SpareAttempts)
		}
		assert.NotContains(w, watched.bundles(), fmt.Sprint(orphan))
		w.requireReadable(ref, "a")
	})
}

// fragileStore lets a test act before each write or delete, and fail it.
type fragileStore struct {
	store.Store
	before func(key string) error
}

func (s fragileStore) Put(ctx context.Context, partition, name string, value []byte) error {
	if err := s.before(partition); err != nil {
		return err
	}
	return s.Store.Put(ctx, partition, name, value)
}

func (s fragileStore) PutOnce(ctx context.Context, key string, value []byte) ([]byte, error) {
	if err := s.before(key); err != nil {
		return nil, err
	}
	return s.Store.PutOnce(ctx, key, value)
}

func (s fragileStore) DeleteBundle(ctx context.Context, bundle store.Bundle) error {
	if err := s.before(bundle.Name); err != nil {
		return err
	}
	return s.Store.DeleteBundle(ctx, bundle)
}

func (s fragileStore) DeleteDecision(ctx context.Context, key string) error {
	if err := s.before(key); err != nil {
		return err
	}
	return s.Store.DeleteDecision(ctx, key)
}

// fragile returns an engine that makes one call at a time, through a fragileStore.
func (w *world) fragile(before func(key string) error) *run.Engine {
	options := w.options
	options.Store, options.Serial = fragileStore{options.Store, before}, true
	return run.New(options)
}

// dyingAfter returns an engine whose process is killed after that many writes.
func (w *world) dyingAfter(writes int) *run.Engine {
	return w.fragile(func(string) error {
		if writes--; writes < 0 {
			return store.ErrUnavailable
		}
		return nil
	})
}

func TestTheNextCollectionFinishesOneThatDied(t *testing.T) {
	for writes, died := 0, true; died; writes++ {
		inWorld(t, func(w *world) {
			watched := w.watch()
			w.daemon(1)
			large := simple(2)
			large.Source.Text += "#" + noise(store.MaxRecordBytes)
			first := w.run(large, run.Succeeded)
			gone := watched.bundles()
			kept := w.run(simple(2), run.Succeeded).Ref
			_, err := w.dyingAfter(writes).Collect(w.ctx, run.CollectRequest{})
			died = err != nil
			w.collect(run.CollectRequest{})
			for _, key := range watched.keys() {
				require.NotContains(w, gone, key, "after %d writes", writes)
				require.NotRegexp(w, "^(step|attempts)/"+first.ID, key, "after %d writes", writes)
			}
			w.requireReadable(kept, "a")
		})
	}
}

func TestAPinThatBeatsTheRetirementKeepsTheRun(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(1)
		first := w.run(simple(1), run.Succeeded)
		pinning, pinned := make(chan struct{}), make(chan struct{})
		atLog := func(do func()) *run.Engine {
			return w.fragile(func(key string) error {
				if strings.HasPrefix(key, "log/"+first.ID) {
					do()
				}
				return nil
			})
		}
		go func() {
			defer close(pinned)
			_, _, err := atLog(func() { <-pinning }).Start(w.ctx, from(simple(1), "a"))
			assert.NoError(w, err)
		}()
		synctest.Wait()
		w.run(simple(1), run.Succeeded)
		collection, err := atLog(func() { close(pinning); <-pinned }).Collect(w.ctx, run.CollectRequest{})
		require.NoError(w, err)
		assert.Equal(w, "read by run 2", collection.Runs[2].Reason)
		assert.Equal(w, map[string]int{"load": 1}, w.await(run.Ref{Keyspace: "test", Number: 2}, run.Succeeded).Nodes[0].Reads)
	})
}

func TestCollectionKeepsTheRunThatBarsAnOlderCopy(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(1)
		w.run(simple(1), run.Succeeded)
		require.NoError(w, w.Stop(w.ctx, w.run(simple(1), run.Succeeded).Ref, run.Actor{}))
		want := map[int]string{1: `the newest copy of table "load"`, 2: `the newest attempt at table "load"`}
		assert.Equal(w, want, w.collect(run.CollectRequest{}))
	})
}

func TestARetirementThatBeatsThePinSendsTheReaderElsewhere(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(1)
		first := w.run(simple(1), run.Succeeded)
		raced := false
		starter := w.fragile(func(key string) error {
			if !raced && strings.HasPrefix(key, "log/"+first.ID) {
				raced = true
				w.run(simple(1), run.Succeeded)
				require.Equal(w, "deleted", w.collect(run.CollectRequest{})[1])
			}
			return nil
		})
		// The daemon's reconciler has not woken yet, so the starter chooses the inputs.
		started, _, err := starter.Start(w.ctx, from(simple(1), "a"))
		require.NoError(w, err)
		assert.Equal(w, map[string]int{"load": 3}, w.await(started.Ref, run.Succeeded).Nodes[0].Reads)
	})
}

func TestKeepCollectingTakesEachRunAsItAges(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(1)
		first := w.run(simple(1), run.Succeeded).Ref
		w.run(simple(1), run.Succeeded)
		ctx, cancel := context.WithCancel(w.ctx)
		defer cancel()
		go w.KeepCollecting(ctx, run.CollectRequest{Retention: run.Retention{OlderThan: 90 * time.Second}})
		time.Sleep(80 * time.Second)
		_, err := w.Status(w.ctx, first)
		require.NoError(w, err)
		time.Sleep(time.Minute)
		_, err = w.Status(w.ctx, first)
		require.ErrorIs(w, err, run.ErrCollected)
	})
}
