package run_test

import (
	"testing"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func checked(action string) run.Request {
	return request(loadFiles, keep("kept", "load", "checks: [{assert: 'w.n < 2', else: "+action+"}]"), export("after", "kept", "/out/after.csv"),
		export("beside", "load", "/out/beside.csv"), export("gate", "load", "/out/gate.csv", manual))
}

func (w *world) rows(ref run.Ref, table string) int64 {
	w.Helper()
	found, err := w.Table(w.ctx, ref, table)
	require.NoError(w, err)
	return found.Table.Rows()
}

func TestAFailedCheckPublishesNothingAndKeepsItsRows(t *testing.T) {
	inWorld(t, func(w *world) {
		w.withFiles()
		status := w.run(checked("fail"), run.Failed)
		assert.Equal(w, map[string]run.NodeState{"load": run.NodeSucceeded, "kept": run.NodeFailed, "after": run.NodeSkipped, "beside": run.NodeSkipped}, states(status))
		assert.Equal(w, []int64{3, 1}, []int64{w.rows(status.Ref, "kept"), w.rows(status.Ref, "kept.failing")})
		assert.ErrorIs(w, w.refusal(w.decision(status.Ref, "gate", "bob")), run.ErrConflict)
		assert.ErrorContains(w, w.run(from(checked("fail"), "gate"), run.Failed).Err(), "did not pass its checks")
		assert.Len(w, w.output(), 3)

		w.run(checked("warn"), run.Waiting)
		assert.Equal(w, "0 1 2", w.published("after"))
	})
}

func TestACheckThatAsksHoldsTheRunsFilesAndGates(t *testing.T) {
	inWorld(t, func(w *world) {
		w.withFiles()
		status := w.run(checked("approve"), run.Waiting)
		assert.Equal(w, []string{"kept", "gate"}, status.Gates)
		assert.Equal(w, []run.NodeState{run.NodeHeld, run.NodeHeld}, []run.NodeState{states(status)["after"], states(status)["beside"]})
		assert.Equal(w, run.GatePending, w.gate(status.Ref, "gate").State)
		for _, start := range []string{"after", "gate"} {
			assert.ErrorContains(w, w.run(from(checked("approve"), start), run.Failed).Err(), "asks for approval")
		}
		assert.Len(w, w.output(), 3)

		assert.Len(w, w.release(status.Ref, "kept", "bob", run.Succeeded).Nodes, 2)
		assert.Equal(w, []string{"0 1 2", "0 -1 1 -2 2 -3", "none"}, []string{w.published("after"), w.published("beside"), w.published("gate")})
		assert.Len(w, w.release(status.Ref, "gate", "bob", run.Succeeded).Nodes, 1)
		later := w.run(from(checked("approve"), "after"), run.Succeeded)
		assert.Equal(w, run.NodeSucceeded, w.rerun(run.RerunRequest{Run: later.Ref}, run.Succeeded).Nodes[0].State)
	})
}

func TestFilesWaitForEveryCheckThatAsks(t *testing.T) {
	inWorld(t, func(w *world) {
		w.withFiles()
		const asks = "checks: [{rows: {max: 1}, else: approve}]"
		ref := w.run(request(loadFiles, keep("kept", "load", asks), export("own", "load", "/out/own.csv", asks),
			export("passes", "load", "/out/passes.csv", "checks: [{rows: {min: 1}}]")), run.Waiting).Ref
		result, err := w.Approve(w.ctx, w.decision(ref, "own", "bob"))
		require.NoError(w, err)
		assert.Nil(w, result.FollowUp)
		assert.Len(w, w.output(), 3)
		w.release(ref, "kept", "bob", run.Succeeded)
		assert.Len(w, w.output(), 5)
	})
}

func TestAConditionSkipsItsBranch(t *testing.T) {
	inWorld(t, func(w *world) {
		w.withFiles()
		status := w.run(request(loadFiles, keep("kept", "load", "when: 'count(load) > 100'"), export("after", "kept", "/out/after.csv"),
			export("gate", "kept", "/out/gate.csv", manual), export("beside", "load", "/out/beside.csv")), run.Succeeded)
		assert.Equal(w, map[string]run.NodeState{"load": run.NodeSucceeded, "kept": run.NodeSkipped, "after": run.NodeSkipped, "beside": run.NodeSucceeded}, states(status))
	})
}

func TestASideTableIsAnInputAcrossAGate(t *testing.T) {
	inWorld(t, func(w *world) {
		w.withFiles()
		w.files.Put("/in/b.csv", []byte("n\nbad\n"))
		ref := w.run(request("load: {r: {urls: [/in/*.csv], columns: {n: int}, rejects: {max: 1}}}", export("gate", "load.rejects", "/out/rejects.csv", manual)), run.Waiting).Ref
		assert.EqualValues(w, 1, w.gate(ref, "gate").Rejected)
		w.release(ref, "gate", "bob", run.Succeeded)
		assert.Contains(w, w.published("rejects"), "b.csv")
	})
}

func TestAChangeIsMeasuredFromTheLastGoodRun(t *testing.T) {
	inWorld(t, func(w *world) {
		w.withFiles()
		steady := request(loadFiles, keep("kept", "load", "checks: [{change: {max_share: 0.5}}]"))
		first := w.run(steady, run.Succeeded)
		w.files.Put("/in/d.csv", []byte(numbers(9)))
		for range 2 {
			assert.ErrorContains(w, w.run(steady, run.Failed).Err(), "was 3 in run 1")
		}
		events, err := w.Events(w.ctx, first.Ref)
		require.NoError(w, err)
		assert.Equal(w, run.EventUnpin, events[len(events)-1].Kind, "or no run could ever be collected")
	})
}

func TestStartingFromAWriterDoesNotGetRoundAFailedCheck(t *testing.T) {
	inWorld(t, func(w *world) {
		w.withFiles()
		limited := func(most string) run.Request {
			return request(loadFiles, keep("kept", "load", "checks: [{rows: {max: "+most+"}}]"), export("save", "load", "/out/a.csv"))
		}
		w.run(limited("1"), run.Failed)
		assert.ErrorContains(w, w.run(from(limited("1"), "save"), run.Failed).Err(), `node "kept" in run 1 did not pass its checks`)
		assert.Equal(w, "none", w.published("a"))
		w.run(from(limited("9"), "save", "kept"), run.Succeeded)
		assert.Equal(w, "0 -1 1 -2 2 -3", w.published("a"))
	})
}
