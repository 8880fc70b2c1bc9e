package run_test

import (
	"bytes"
	"testing"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// releaseGate approves a gate as bob, and returns the follow-up once it has succeeded.
func (w *world) releaseGate(ref run.Ref, name string) run.Ref {
	w.Helper()
	gate, err := w.Gate(w.ctx, ref, name)
	require.NoError(w, err)
	result, err := w.Approve(w.ctx, run.Decision{Run: ref, Gate: name, Digest: gate.Digest, Actor: run.Actor{User: "bob"}})
	require.NoError(w, err)
	return w.await(result.FollowUp.Ref, run.Succeeded).Ref
}

func (w *world) redoNode(ref run.Ref, name string) run.Ref {
	w.Helper()
	started, _, err := w.Rerun(w.ctx, run.RerunRequest{Run: ref, Redo: run.Redo{Node: name}})
	require.NoError(w, err)
	return w.await(started.Ref, run.Succeeded).Ref
}

// importApart imports an archive into a keyspace of its own.
func (w *world) importApart(archive []byte, keyspace string) run.Summary {
	w.Helper()
	restored, _, err := w.Import(w.ctx, keyspace, bytes.NewReader(archive), run.Actor{})
	require.NoError(w, err)
	return restored
}

func TestSharedBatchesSurviveCollectionAndTravelInAnArchive(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(2)
		last := w.redoNode(w.redoNode(w.run(simple(2), run.Succeeded).Ref, "a"), "save")
		fates := w.collect(run.CollectRequest{})
		assert.Equal(w, []string{"read by run 2", "read by run 3"}, []string{fates[1], fates[2]})
		w.requireReadable(last, "load")

		restored := w.importApart(w.export(last), "apart")
		w.run(simple(2), run.Succeeded)
		fates = w.collect(run.CollectRequest{Keyspace: "test"})
		assert.Equal(w, []string{"deleted", "deleted", "deleted"}, []string{fates[1], fates[2], fates[3]})
		w.requireReadable(restored.Ref, "load")
		_, _, err := w.Rerun(w.ctx, run.RerunRequest{Run: restored.Ref})
		assert.ErrorIs(w, err, run.ErrConflict)
	})
}

func TestComparingWithTheLastRunDoesNotKeepIt(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(2)
		for range 3 {
			w.run(simple(1, "checks: [{change: {max_share: 0.1}}]"), run.Succeeded)
		}
		fates := w.collect(run.CollectRequest{})
		assert.Equal(w, []string{"deleted", "deleted"}, []string{fates[1], fates[2]})
	})
}

func TestArchivesKeepGatesAndApprovals(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(2)
		gated := simple(1, "start_policy: manual", "review: {not_by: starter}")
		first := w.run(gated, run.Waiting).Ref
		waiting := w.importApart(w.export(first), "waiting")
		assert.Equal(w, run.Waiting, waiting.State)
		onward := from(gated, "a")
		onward.Keyspace, onward.Only = "waiting", true
		assert.ErrorContains(w, w.run(onward, run.Failed).Err(), "someone other than")
		onward.User = "bob"
		w.run(onward, run.Succeeded)

		followUp := w.releaseGate(first, "a")
		assert.Equal(w, run.Approved, w.importApart(w.export(first), "approved").State)
		restored := w.importApart(w.export(followUp), "released")
		w.requireReadable(restored.Ref, "load")
		history, err := w.Events(w.ctx, restored.Ref)
		require.NoError(w, err)
		assert.Equal(w, []string{"approve", "bob", "a"}, []string{string(history[0].Kind), history[0].User, history[0].Gate})
		assert.NotEmpty(w, history[0].Units)
		assert.Subset(w, w.trail(run.AuditQuery{Keyspace: "test"}), []string{"bob approve 1", "bob release 1", "bob start 2", "eve export 2"})
		assert.Equal(w, []string{" import 1"}, w.trail(run.AuditQuery{Keyspace: "approved"}))

		w.run(simple(1), run.Succeeded)
		fates := w.collect(run.CollectRequest{Keyspace: "test"})
		assert.Equal(w, []string{"deleted", "deleted"}, []string{fates[1], fates[2]})
	})
}

func TestAnArchiveKeepsTheRowsThatFailedACheck(t *testing.T) {
	inWorld(t, func(w *world) {
		watched := w.watch()
		w.daemon(2)
		failed := w.run(simple(1, "checks: [{name: small, assert: w.n < 5}]"), run.Failed)
		restored := w.importApart(w.export(failed.Ref), "apart")
		require.NoError(w, w.Drop(w.ctx, "test", run.Actor{}))
		check := w.await(restored.Ref, run.Failed).Nodes[1].Checks[0]
		assert.EqualValues(w, 5, check.FailingRows)
		w.requireReadable(restored.Ref, "a")
		w.requireReadable(restored.Ref, "a."+check.Side)
		require.NoError(w, w.Drop(w.ctx, "apart", run.Actor{}))
		assert.Empty(w, watched.bundles())
	})
}
