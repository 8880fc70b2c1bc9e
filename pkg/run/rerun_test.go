package run_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (w *world) rerun(r run.RerunRequest, want run.State) *run.Status {
	w.Helper()
	started, _, err := w.Rerun(w.ctx, r)
	require.NoError(w, err)
	return w.await(started.Ref, want)
}

func (w *world) rerunRefusal(r run.RerunRequest) error {
	_, _, err := w.Rerun(w.ctx, r)
	return err
}

func changed(ref run.Ref) run.RerunRequest {
	return run.RerunRequest{Run: ref, Redo: run.Redo{Changed: true}, Actor: run.Actor{User: "ann"}}
}

// ran returns, for each node, how many batches were not adopted.
func ran(status *run.Status) (batches []int) {
	for _, n := range status.Nodes {
		batches = append(batches, n.Batches-n.Reused)
	}
	return batches
}

func byFile(extra ...string) run.Request {
	return request(loadFiles, keep("kept", "load"), export("save", "kept", "/out/{source}.csv", extra...))
}

func TestARerunKeepsGoodBatchesEvenPastTheFailure(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(4)
		w.whenBatch(func(_ context.Context, b *toyBatch) error {
			if b.index == 1 && b.try == 1 {
				time.Sleep(time.Second)
				return errors.New("bad")
			}
			return nil
		})
		failed := w.run(simple(4), run.Failed).Ref
		second := w.rerun(run.RerunRequest{Run: failed}, run.Succeeded)
		assert.Equal(w, map[string]int{"a/0": 1, "a/1": 2, "a/2": 1, "a/3": 1}, w.executions())
		assert.Equal(w, numbers(10), w.output()["/out/a.csv"])
		assert.Equal(w, []int{1, 2}, []int{second.RerunOf, w.summaryOf(failed).SupersededBy})
		assert.ErrorIs(w, w.rerunRefusal(run.RerunRequest{Run: failed}), run.ErrConflict)

		third := w.rerun(run.RerunRequest{Run: second.Ref, Redo: run.Redo{Node: "a", Batch: new(3)}}, run.Succeeded)
		assert.Equal(w, []int{0, 1, 0}, ran(third), "it stops where the content is the same")
		assert.Equal(w, []int{0, 4, 0}, ran(w.rerun(run.RerunRequest{Run: third.Ref, Redo: run.Redo{Node: "a"}}, run.Succeeded)))
		for _, redo := range []run.Redo{{Node: "b"}, {Node: "a", Batch: new(4)}, {Batch: new(0)}} {
			assert.ErrorIs(w, w.rerunRefusal(run.RerunRequest{Run: run.Ref{Keyspace: "test", Number: 4}, Redo: redo}), run.ErrInvalid)
		}
	})
}

func TestARerunTakesInChangedFilesAndWritesOnlyTheirParts(t *testing.T) {
	inWorld(t, func(w *world) {
		w.withFiles()
		status := w.run(byFile(), run.Succeeded)
		w.files.Put("/in/a.csv", []byte("n\n7\n"))
		w.files.Put("/in/d.csv", []byte("n\n88\n"))
		require.NoError(w, w.files.Remove(w.ctx, "/in/b.csv"))

		forecast, err := w.PlanRerun(w.ctx, changed(status.Ref))
		require.NoError(w, err)
		assert.Equal(w, []run.SourceChange{
			{Node: "load", URL: "/in/a.csv", Kind: run.FileEdited}, {Node: "load", URL: "/in/b.csv", Kind: run.FileRemoved}, {Node: "load", URL: "/in/d.csv", Kind: run.FileAdded},
		}, forecast.Changes)
		assert.Equal(w, []run.BatchForecast{{Batch: 0, Label: "a.csv"}, {Batch: 2, Label: "d.csv"}}, forecast.Nodes[0].Batches)
		assert.Equal(w, run.Depends, forecast.Nodes[2].Prospect)

		forecast, err = w.PlanRerun(w.ctx, run.RerunRequest{Run: status.Ref})
		require.NoError(w, err)
		assert.Equal(w, []any{true, run.Reused}, []any{forecast.Changes[0].Ignored, forecast.Nodes[2].Prospect})
		status = w.rerun(run.RerunRequest{Run: status.Ref}, run.Succeeded)
		assert.Equal(w, []any{[]int{0, 0, 0}, "0", "1"}, []any{ran(status), w.published("a"), w.published("b")}, "nothing is mixed in unasked")

		before, err := w.files.Stat(w.ctx, "/out/c.csv")
		require.NoError(w, err)
		status = w.rerun(changed(status.Ref), run.Succeeded)
		assert.Equal(w, []int{2, 2, 2}, ran(status))
		assert.Equal(w, []string{"7", "none", "2", "88"}, []string{w.published("a"), w.published("b"), w.published("c"), w.published("d")})
		after, _ := w.files.Stat(w.ctx, "/out/c.csv")
		assert.Equal(w, before, after)

		w.files.Put("/in/a.csv", []byte("n\r\n7\r\n"))
		w.files.Put("/out/c.csv", []byte("n\n9\n"))
		assert.Equal(w, []int{1, 0, 1}, ran(w.rerun(changed(status.Ref), run.Succeeded)))
		assert.Equal(w, "2", w.published("c"), "an output that someone changed is written again")
	})
}

func TestAChangedFileThatMustBeReadIsRefusedUnlessAskedFor(t *testing.T) {
	inWorld(t, func(w *world) {
		w.withFiles()
		good := w.run(byFile(), run.Succeeded)
		w.files.Put("/in/b.csv", []byte("n\nbad\n"))
		corrected := request("load: {r: {urls: [/in/*.csv], columns: {n: 'int?'}}}")
		assert.ErrorContains(w, w.rerunRefusal(run.RerunRequest{Run: good.Ref, Script: corrected.Source}), "/in/b.csv was edited")
		failed := w.rerun(changed(good.Ref), run.Failed)
		w.files.Put("/in/b.csv", []byte("n\n5\n"))
		assert.ErrorIs(w, w.rerunRefusal(run.RerunRequest{Run: failed.Ref}), run.ErrConflict)
		assert.Equal(w, []int{1, 1, 1}, ran(w.rerun(changed(failed.Ref), run.Succeeded)), "it adopts from the run before the failed one")
	})
}

func TestARerunKeepsTheSplitsOfUnchangedFiles(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(2)
		w.files.Put("/in/a.csv", []byte(numbers(400_000)))
		first := w.run(request(loadFiles), run.Succeeded)
		w.files.Put("/in/b.csv", []byte(numbers(2_500_000)))
		assert.Equal(w, first.Nodes[0].Batches, w.rerun(changed(first.Ref), run.Succeeded).Nodes[0].Reused)
	})
}

func TestARerunTakesCorrectedParametersAndKeepsTheClock(t *testing.T) {
	inWorld(t, func(w *world) {
		w.withFiles()
		r := request(loadFiles, "dated: {r: load, w: {fields: {n: r.n, at: 'time.Unix(time.Now())'}}}",
			"kept: {r: dated, w: {having: 'w.n > {least}'}}", export("save", "kept", "/out/all.csv"))
		r.Source.Parameters = map[string]any{"least": "5"}
		first := w.run(r, run.Succeeded)
		time.Sleep(time.Hour / 20)
		assert.Equal(w, []int{0, 0, 3, 1}, ran(w.rerun(run.RerunRequest{Run: first.Ref, Parameters: map[string]any{"least": "1"}}, run.Succeeded)))
		assert.Equal(w, fmt.Sprint("2,", first.Started.Unix()), w.published("all"))
	})
}

func TestApprovalsCarryOverWhereTheContentIsEqual(t *testing.T) {
	inWorld(t, func(w *world) {
		w.withFiles()
		first := w.run(byFile(manual), run.Waiting).Ref
		followUp := w.release(first, "save", "bob", run.Succeeded).Ref
		w.files.Put("/in/b.csv", []byte("n\n5\n"))
		assert.ErrorIs(w, w.rerunRefusal(changed(followUp)), run.ErrInvalid)
		second := w.rerun(changed(first), run.Waiting).Ref
		assert.ErrorIs(w, w.rerunRefusal(run.RerunRequest{Run: followUp}), run.ErrConflict)

		stale := w.decision(second, "save", "bob")
		third := w.rerun(run.RerunRequest{Run: second}, run.Waiting).Ref
		assert.ErrorIs(w, w.refusal(stale), run.ErrConflict)
		assert.Equal(w, run.Superseded, w.summaryOf(second).State)
		gate := w.gate(third, "save")
		units := gate.Tables[0].Units
		assert.Equal(w, []any{1, "bob", 1}, []any{gate.Remaining, units[0].Approval.User, units[2].Approval.Run})
		assert.Nil(w, units[1].Approval)
		assert.Equal(w, []int{1}, ran(w.release(third, "save", "cy", run.Succeeded)))
		assert.Equal(w, "5", w.published("b"))
	})
}

func TestARerunOfAFollowUpStaysOnWhatWasApproved(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(2)
		ref := w.run(gated(), run.Waiting).Ref
		w.files.Put("/in.csv", []byte(numbers(3)))
		w.run(gated(), run.Waiting)
		w.whenBatch(func(context.Context, *toyBatch) error { return errors.New("bad") })
		failed := w.release(ref, "gate", "bob", run.Failed).Ref
		w.whenBatch(nil)
		upstream := request(load, copyOf("a", "load", 3), copyOf("gate", "a", 1, manual), save("save", "gate", "/out/a.csv", 1))
		assert.ErrorContains(w, w.rerunRefusal(run.RerunRequest{Run: failed, Script: upstream.Source}), `node "a" has changed`)
		downstream := gated()
		downstream.Source.Text += "  " + save("extra", "gate", "/out/b.csv", 1)
		w.rerun(run.RerunRequest{Run: failed, Script: downstream.Source}, run.Succeeded)
		assert.Equal(w, map[string]string{"/out/a.csv": numbers(10), "/out/b.csv": numbers(10)}, w.output())
	})
}

func TestCollectionKeepsWhatARerunAdopted(t *testing.T) {
	inWorld(t, func(w *world) {
		w.withFiles()
		status := w.run(byFile(), run.Succeeded)
		for _, name := range []string{"a", "b"} {
			w.files.Put("/in/"+name+".csv", []byte("n\n5\n"))
			status = w.rerun(changed(status.Ref), run.Succeeded)
		}
		_, err := w.Collect(w.ctx, run.CollectRequest{})
		require.NoError(w, err)
		found, err := w.Table(w.ctx, status.Ref, "kept")
		require.NoError(w, err)
		for _, chunk := range found.Table.Chunks() {
			_, err := found.Storage.ReadChunk(w.ctx, chunk, nil)
			assert.NoError(w, err)
		}
	})
}

func TestAdoptedBatchesCostNoCalls(t *testing.T) {
	calls := func(batches int) (count int64) {
		inWorld(t, func(w *world) {
			w.daemon(4)
			w.files.Put("/in.csv", []byte(numbers(batches)))
			r := request(load, copyOf("a", "load", batches))
			ref := w.run(r, run.Succeeded).Ref
			options, watched := w.options, &watchedStore{Store: w.options.Store}
			options.Store, options.Queue = watched, nil // A message would panic.
			started, _, err := run.New(options).Rerun(w.ctx, run.RerunRequest{Run: ref})
			require.NoError(w, err)
			assert.Equal(w, run.Succeeded, started.State)
			count = watched.calls.Load()
		})
		return count
	}
	assert.Less(t, calls(1000), calls(10)+30)
}
