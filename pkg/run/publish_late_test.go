package run_test

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// runLater runs a request on one number, a second after whatever came before.
func (w *world) runLater(r run.Request, value int, want run.State) run.Ref {
	w.Helper()
	time.Sleep(time.Second)
	w.files.Put("/in.csv", fmt.Appendf(nil, "n\n%d\n", value))
	return w.run(r, want).Ref
}

func gatedReport() run.Request { return request(load, export("gate", "load", "/out/a.csv", manual)) }

func TestALateApprovalDoesNotReplaceANewerFile(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(2)
		first, second, third := w.runLater(gatedReport(), 1, run.Waiting), w.runLater(gatedReport(), 2, run.Waiting), w.runLater(gatedReport(), 3, run.Waiting)
		w.release(first, "gate", "bob", run.Succeeded)
		w.release(third, "gate", "bob", run.Succeeded)
		err := w.release(second, "gate", "bob", run.Failed).Err()
		assert.ErrorContains(w, err, "/out/a.csv has newer output, by run 5 of keyspace test")
		assert.ErrorContains(w, err, "start a new run")
		assert.Equal(w, map[string]string{"/out/a.csv": "n\n3\n"}, w.output())

		corrected := w.redo(third, run.Redo{Node: "load"}, run.Waiting).Ref
		w.redo(w.release(corrected, "gate", "bob", run.Succeeded).Ref, run.Redo{Node: "gate"}, run.Succeeded)
	})
}

func TestALateRunMayWriteTheVeryBytesWhichStayAsNew(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(2)
		first, second, third := w.runLater(gatedReport(), 1, run.Waiting), w.runLater(gatedReport(), 2, run.Waiting), w.runLater(gatedReport(), 1, run.Waiting)
		w.release(third, "gate", "bob", run.Succeeded)
		w.release(first, "gate", "bob", run.Succeeded)
		w.release(second, "gate", "bob", run.Failed)
		assert.Equal(w, "1", w.published("a"))
	})
}

func TestARerunReplacesOnlyFilesThatAreNotNewer(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(2)
		old, newer := w.runLater(simple(1), 1, run.Succeeded), w.runLater(simple(1), 2, run.Succeeded)
		old = w.redo(old, run.Redo{}, run.Failed).Ref
		assert.Equal(w, "2", w.published("a"))
		w.files.Put("/in.csv", []byte("n\n3\n"))
		w.redo(newer, run.Redo{Changed: true}, run.Succeeded)
		assert.Equal(w, "3", w.published("a"))

		require.NoError(w, w.files.Remove(w.ctx, "/out/a.csv"))
		w.redo(old, run.Redo{}, run.Succeeded)
		assert.Equal(w, "1", w.published("a"))
	})
}

func TestASlowRunReplacesANewerFileUnlessItWasResumed(t *testing.T) {
	for want, content := range map[run.State]string{run.Succeeded: "0 1 2 3 4 5 6 7 8 9", run.Failed: "7"} {
		inWorld(t, func(w *world) {
			w.daemon(3)
			release := make(chan struct{})
			w.whenBatch(func(context.Context, *toyBatch) error { <-release; return nil })
			slow := w.start(simple(1))
			synctest.Wait()
			w.runLater(request(load, export("save", "load", "/out/a.csv")), 7, run.Succeeded)
			if want == run.Failed {
				w.stop(slow)
				w.resume(slow)
			}
			close(release)
			w.await(slow, want)
			assert.Equal(w, content, w.published("a"))
		})
	}
}

func TestALateRunIsJudgedByThePartitionsThatItTouches(t *testing.T) {
	partitions := func(earlier string) run.Request {
		return request(load, "save: {r: load, w: {url_template: '/out/{partition}.csv', partition_by: n, earlier_files: "+earlier+"}}")
	}
	inWorld(t, func(w *world) {
		w.daemon(2)
		one, two := w.runLater(partitions("keep"), 1, run.Succeeded), w.runLater(partitions("keep"), 2, run.Succeeded)
		time.Sleep(time.Second)
		w.files.Put("/in.csv", []byte("n\n1\n1\n"))
		w.run(partitions("keep"), run.Succeeded)
		w.redo(two, run.Redo{}, run.Succeeded)
		assert.ErrorContains(w, w.redo(one, run.Redo{}, run.Failed).Err(), "/out/1.csv has newer output, by run 3")
	})
	inWorld(t, func(w *world) {
		w.daemon(2)
		one := w.runLater(partitions("remove"), 1, run.Succeeded)
		w.runLater(partitions("remove"), 2, run.Succeeded)
		w.redo(one, run.Redo{}, run.Failed)
		assert.Equal(w, []string{"/out/2.csv"}, w.outputNames())
	})
}

func TestANewerRunThatIsGoneOrWroteElsewhereBarsNothing(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(2)
		byRun := request(load, export("gate", "load", "/out/{run_id|string}.csv", manual))
		old, newer := w.runLater(byRun, 1, run.Waiting), w.runLater(byRun, 2, run.Waiting)
		w.release(newer, "gate", "bob", run.Succeeded)
		w.release(old, "gate", "bob", run.Succeeded)

		elsewhere := simple(1)
		elsewhere.Keyspace = "other"
		old = w.runLater(gatedReport(), 3, run.Waiting)
		w.runLater(elsewhere, 4, run.Succeeded)
		old = w.release(old, "gate", "bob", run.Failed).Ref
		require.NoError(w, w.Drop(w.ctx, "other", run.Actor{}))
		w.redo(old, run.Redo{}, run.Succeeded)
		assert.Equal(w, "3", w.published("a"))
	})
	inWorld(t, func(w *world) {
		w.daemon(2)
		old := w.runLater(gatedReport(), 1, run.Waiting)
		newer := w.runLater(simple(1), 2, run.Succeeded)
		w.runLater(request(load, copyOf("a", "load", 1), export("save", "a", "/out/b.csv")), 3, run.Succeeded)
		time.Sleep(time.Second)
		w.collectEverything()
		_, err := w.Gate(w.ctx, newer, "save")
		require.ErrorIs(w, err, run.ErrCollected)
		w.release(old, "gate", "bob", run.Succeeded)
	})
}

// Capillaries' way through a gate is to start a run from it, which replaces whatever is there.
func TestARunThatIsStartedFromAGateIsNew(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(2)
		w.runLater(gatedReport(), 1, run.Waiting)
		elsewhere := simple(1)
		elsewhere.Keyspace = "other"
		w.runLater(elsewhere, 2, run.Succeeded)
		w.redo(w.run(from(gatedReport(), "gate"), run.Succeeded).Ref, run.Redo{Node: "gate"}, run.Succeeded)
		assert.Equal(w, "1", w.published("a"))
	})
}

func TestTwoWritersThatAreReleasedTogetherFail(t *testing.T) {
	inWorld(t, func(w *world) {
		w.withFiles()
		writing := func(url string) run.Request {
			return request(loadFiles, keep("first", "load", manual), keep("second", "load", manual), "both: {r: [first, second]}",
				export("a", "second", "/out/a.csv"), export("b", "both", url))
		}
		ref := w.run(writing("/out/a.csv"), run.Waiting).Ref
		w.release(ref, "first", "bob", run.Succeeded)
		failed := w.release(ref, "second", "bob", run.Failed)
		assert.ErrorContains(w, failed.Err(), `"a" and "b" both write /out/a.csv`)
		assert.Equal(w, []any{"none", run.Approved}, []any{w.published("a"), w.summaryOf(ref).State})

		corrected, _, err := w.Rerun(w.ctx, run.RerunRequest{Run: failed.Ref, Script: writing("/out/b.csv").Source})
		require.NoError(w, err)
		w.await(corrected.Ref, run.Succeeded)
		assert.Equal(w, []string{"0 1 2", "0 1 2 0 1 2"}, []string{w.published("a"), w.published("b")})
	})
}

func TestAKilledRunThatIsResumedDoesNotReplaceANewerFile(t *testing.T) {
	inWorld(t, func(w *world) {
		doomed := w.daemon(2)
		w.whenBatch(func(ctx context.Context, _ *toyBatch) error { return hang(ctx) })
		old := w.start(simple(1))
		synctest.Wait()
		w.runLater(request(load, export("save", "load", "/out/a.csv")), 7, run.Succeeded)
		doomed.kill()
		w.whenBatch(nil)
		w.resume(old)
		w.daemon(2)
		assert.ErrorContains(w, w.await(old, run.Failed).Err(), "has newer output")
		assert.Equal(w, "7", w.published("a"))
	})
}
