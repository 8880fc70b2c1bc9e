package run_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// writeLater writes numbers to the dataset raw, a second after whatever came before.
func (w *world) writeLater(keys string, values ...int) run.Ref {
	w.Helper()
	time.Sleep(time.Second)
	w.setFed(values...)
	return w.run(request(readFed, "keep: {r: fed, w: {dataset: {name: raw, "+keys+"}}}"), run.Succeeded).Ref
}

func TestARerunDoesNotReplaceNewerRows(t *testing.T) {
	for _, scope := range []string{"mode: replace", "period: oct"} {
		inWorld(t, func(w *world) {
			w.daemon(2)
			old := w.writeLater(scope, 1)
			newer := w.writeLater(scope, 2)
			w.setFed(1)
			old = w.redo(old, run.Redo{}, run.Failed).Ref
			require.ErrorContains(w, w.redo(old, run.Redo{Changed: true}, run.Failed).Err(), "has newer rows, in version 2 by run 2")
			assert.Equal(w, "2", w.datasetText("raw"))
			w.setFed(3)
			newer = w.redo(newer, run.Redo{Changed: true}, run.Succeeded).Ref
			assert.Equal(w, "3", w.datasetText("raw"))

			w.writeLater(scope)
			w.redo(newer, run.Redo{}, run.Failed)
			assert.Empty(w, w.datasetText("raw"), "no rows may be the newer truth too")
		})
	}
}

func TestARerunLeavesNewerRowsThatAreTheSameAsItsOwn(t *testing.T) {
	for _, scope := range []string{"mode: replace", "period: oct", "mode: replace, indexes: {by_n: [n]}"} {
		inWorld(t, func(w *world) {
			w.daemon(2)
			old, middle := w.writeLater(scope, 1), w.writeLater(scope, 2)
			w.writeLater(scope, 1)
			w.redo(old, run.Redo{}, run.Succeeded)
			w.setFed(2)
			require.ErrorContains(w, w.redo(middle, run.Redo{}, run.Failed).Err(), "has newer rows, in version 3 by run 3")
			assert.Equal(w, "1", w.datasetText("raw"))
		})
	}
}

func TestARerunKeepsOtherPeriodsAndLaterAppends(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(2)
		october := w.writeLater("period: oct", 1)
		w.writeLater("period: nov", 2)
		october = w.redo(october, run.Redo{}, run.Succeeded).Ref
		w.writeLater("period: oct, mode: append, rolling: true", 3)
		w.run(request(tidyRaw), run.Succeeded)
		require.ErrorContains(w, w.redo(october, run.Redo{}, run.Failed).Err(), `period "oct" of dataset "raw" has newer rows`)
		assert.Equal(w, "1 3 2", w.datasetText("raw"))
	})
}

func TestALateApprovalDoesNotReplaceNewerRows(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(2)
		gated := request(readFed, "keep: {r: fed, w: {dataset: {name: raw, mode: replace}}, start_policy: manual}")
		start := func(value int) run.Ref {
			time.Sleep(time.Second)
			w.setFed(value)
			return w.run(gated, run.Waiting).Ref
		}
		approve := func(ref run.Ref, want run.State) {
			time.Sleep(time.Second)
			gate, err := w.Gate(w.ctx, ref, "keep")
			require.NoError(w, err)
			result, err := w.Approve(w.ctx, run.Decision{Run: ref, Gate: "keep", Digest: gate.Digest, Actor: run.Actor{User: "bo"}})
			require.NoError(w, err)
			w.await(result.FollowUp.Ref, want)
		}
		first, second, third := start(1), start(2), start(3)
		approve(first, run.Succeeded)
		approve(third, run.Succeeded)
		approve(second, run.Failed)
		assert.Equal(w, "3", w.datasetText("raw"))
	})
}

func TestASlowReplaceYieldsToALaterOne(t *testing.T) {
	for want, meanwhile := range map[string]func(*world){
		"7": func(w *world) { w.writeLater("mode: replace", 7) },
		"7 8": func(w *world) {
			w.writeLater("mode: replace", 7)
			w.writeLater("again: true", 8)
			w.run(request(tidyRaw), run.Succeeded)
		},
		"8": func(w *world) {
			w.writeLater("mode: replace")
			w.writeLater("again: true", 8)
		},
	} {
		inWorld(t, func(w *world) {
			w.daemon(3)
			w.writeLater("mode: replace", 6)
			time.Sleep(time.Second)
			release := make(chan struct{})
			w.whenBatch(func(context.Context, *toyBatch) error { <-release; return nil })
			slow := w.start(request(load, copyOf("a", "load", 1), "keep: {r: a, w: {dataset: {name: raw, mode: replace}}}"))
			synctest.Wait()
			meanwhile(w)
			close(release)
			require.ErrorContains(w, w.await(slow, run.Failed).Err(), "has newer rows")
			assert.Equal(w, want, w.datasetText("raw"))
		})
	}
}
