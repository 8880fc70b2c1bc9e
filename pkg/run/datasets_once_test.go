package run_test

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/runnel-etl/runnel/pkg/dataset"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	readFolder = "fed: {r: {urls: [/in/*.csv], columns: {n: int}}}"
	keepFed    = "keep: {r: fed, w: {dataset: raw}}"
)

func TestAFileIsAppendedOnce(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(2)
		take := request(readFolder, keepFed)
		w.files.Put("/in/a.csv", []byte("n\n1\n"))
		w.run(take, run.Succeeded)
		w.run(take, run.Succeeded)
		w.run(request(readFolder, "renamed: {r: fed, w: {dataset: raw}}"), run.Succeeded)
		require.Equal(w, "1", w.datasetText("raw"))

		w.files.Put("/in/b.csv", []byte("n\n2\n"))
		require.ErrorContains(w, w.run(take, run.Failed).Err(), "/in/a.csv was appended")
		w.run(request("fed: {r: {urls: [/in/b.csv], columns: {n: int}}}", keepFed), run.Succeeded)
		w.run(request(tidyRaw), run.Succeeded)
		w.collectEverything()
		require.ErrorContains(w, w.run(take, run.Failed).Err(), "was appended", "merged rows still count")
		assert.Equal(w, "1 2", w.datasetText("raw"))

		w.run(request(readFolder, "keep: {r: fed, w: {dataset: {name: raw, again: true}}}"), run.Succeeded)
		assert.Equal(w, "1 2 1 2", w.datasetText("raw"))
		w.run(request(load, "keep: {r: load, w: {dataset: {name: raw, mode: replace}}}"), run.Succeeded)
		w.run(take, run.Succeeded)
		assert.Equal(w, "0 1 2 3 4 5 6 7 8 9 1 2", w.datasetText("raw"), "rows that were replaced may come again")
	})
}

func TestAFileThatIsSentAgainIsNotAppendedUnasked(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(2)
		w.feed(1)
		w.files.Put("/fed.csv", []byte("n\r\n1\r\n"))
		require.ErrorContains(w, w.run(request(readFed, keepFed), run.Failed).Err(), "the same rows")
	})
}

func TestAFileBesideNewRowsIsAppendedOnce(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(2)
		take := request(readFolder, readNew, "both: {r: [fed, fresh]}", "keep: {r: both, w: {dataset: {name: clean, rolling: true}}}")
		send := func() {
			w.run(request(readFed, "keep: {r: fed, w: {dataset: {name: raw, again: true}}}"), run.Succeeded)
		}
		w.setFed(1)
		send()
		w.files.Put("/in/a.csv", []byte("n\n7\n"))
		w.redo(w.run(take, run.Succeeded).Ref, run.Redo{}, run.Succeeded)
		require.ErrorContains(w, w.run(take, run.Failed).Err(), "/in/a.csv was appended")
		send()
		require.ErrorContains(w, w.run(take, run.Failed).Err(), "/in/a.csv was appended", "a new row that looks like the last is no repeat")
		w.files.Put("/in/a.csv", []byte("n\n88\n"))
		w.run(take, run.Succeeded)
		assert.Equal(w, "7 1 88 1", w.datasetText("clean"))
	})
}

func TestALookedUpFileMayServeManyAppends(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(2)
		for n := range 2 {
			w.setFed(n)
			w.run(request(load, readFed, "j: {r: fed, l: {table: load, on: [n]}, w: {fields: {n: r.n}}}", "keep: {r: j, w: {dataset: {name: raw, rolling: true}}}"), run.Succeeded)
		}
		assert.Equal(w, "0 1", w.datasetText("raw"))
	})
}

func TestRerunningARepeatCorrectsTheFirstAppend(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(2)
		w.feed(1, 2)
		repeat := w.run(request(readFed, keepFed), run.Succeeded).Ref
		w.setFed(1, 3)
		w.redo(repeat, run.Redo{Changed: true}, run.Succeeded)
		assert.Equal(w, "1 3", w.datasetText("raw"))
	})
}

func TestStartingFromAGateAppendsAsItsApprovalWould(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(2)
		gated := request(readFed, "keep: {r: fed, w: {dataset: raw}, start_policy: manual}")
		w.setFed(1, 2)
		first := w.run(gated, run.Waiting).Ref
		w.run(from(gated, "keep"), run.Succeeded)
		w.setFed(1, 3)
		corrected := w.redo(first, run.Redo{Changed: true}, run.Waiting).Ref
		gate, err := w.Gate(w.ctx, corrected, "keep")
		require.NoError(w, err)
		result, err := w.Approve(w.ctx, run.Decision{Run: corrected, Gate: "keep", Digest: gate.Digest, Actor: run.Actor{User: "bo"}})
		require.NoError(w, err)
		w.await(result.FollowUp.Ref, run.Succeeded)
		assert.Equal(w, "1 3", w.datasetText("raw"))
	})
}

func TestRewritingADatasetLosesNoRowThatCameMeanwhile(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(3)
		w.feed(1)
		rewrite := func(source string) run.Request {
			return request("all: {r: {dataset: "+source+"}}", copyOf("a", "all", 1), "keep: {r: a, w: {dataset: {name: raw, mode: replace}}}")
		}
		release := make(chan struct{})
		w.whenBatch(func(context.Context, *toyBatch) error { <-release; return nil })
		slow := w.start(rewrite("raw"))
		synctest.Wait()
		w.feed(2)
		close(release)
		require.ErrorContains(w, w.await(slow, run.Failed).Err(), "has changed since")
		again := w.redo(slow, run.Redo{Changed: true}, run.Succeeded).Ref
		w.redo(again, run.Redo{}, run.Succeeded)
		assert.Equal(w, "1 2", w.datasetText("raw"))
		w.run(rewrite("{name: raw, version: 1}"), run.Succeeded)
		assert.Equal(w, "1", w.datasetText("raw"), "an old version may be put back on purpose")
	})
}

func TestRowsThatDoNotFitAreAMistakeInTheScript(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(1)
		w.feed(1)
		const readText = "fed: {r: {urls: [/fed.csv], columns: {n: string}}}"
		_, _, err := w.Prepare(w.ctx, request(readText, keepFed))
		require.ErrorContains(w, err, `column "n" is int in dataset "raw", but string in the rows`)
		w.run(request(readText, "keep: {r: fed, w: {dataset: {name: raw, mode: replace}}}"), run.Succeeded)
	})
}

func TestAChangedOrCopiedFileIsNotAppendedUnasked(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(2)
		take := func(url, keys string) run.Request {
			return request("fed: {r: {urls: ["+url+"], source: file, columns: {n: int}}}", "keep: {r: fed, w: {dataset: {name: raw"+keys+"}}}")
		}
		w.files.Put("/a.csv", []byte("n\n1\n"))
		first := w.run(take("/a.csv", ""), run.Succeeded).Ref
		w.files.Put("/in/copy.csv", []byte("n\n1\n"))
		w.files.Put("/in/new.csv", []byte("n\n5\n"))
		for _, keys := range []string{"", ", rolling: true"} {
			require.ErrorContains(w, w.run(take("/in/*.csv", keys), run.Failed).Err(), "first rows of /in/copy.csv was appended")
		}
		w.files.Put("/a.csv", []byte("n\n1\n2\n"))
		require.ErrorContains(w, w.run(take("/a.csv", ""), run.Failed).Err(), "an earlier version of /a.csv was appended")
		w.redo(first, run.Redo{Changed: true}, run.Succeeded)
		w.files.Put("/a.csv", []byte("n\n3\n"))
		w.run(take("/a.csv", ", rolling: true"), run.Succeeded)
		assert.Equal(w, "1:a.csv 2:a.csv 3:a.csv", w.datasetText("raw"))
	})
}

func TestAFileThatWasEmptyMayBeAppendedLater(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(2)
		w.files.Put("/in/a.csv", []byte("n\n1\n"))
		w.files.Put("/in/b.csv", []byte("n\n"))
		w.run(request(readFolder, keepFed), run.Succeeded)
		w.files.Put("/in/b.csv", []byte("n\n2\n"))
		w.files.Put("/in/c.csv", []byte("n\n"))
		w.run(request("fed: {r: {urls: [/in/b.csv, /in/c.csv], columns: {n: int}}}", keepFed), run.Succeeded)
		assert.Equal(w, "1 2", w.datasetText("raw"))
	})
}

func TestAFileCountsHoweverItWasWritten(t *testing.T) {
	for _, keys := range []string{"mode: replace", "again: true"} {
		inWorld(t, func(w *world) {
			w.daemon(2)
			w.setFed(1)
			w.run(request(readFed, "keep: {r: fed, w: {dataset: {name: raw, "+keys+"}}}"), run.Succeeded)
			w.run(request(readFed, keepFed), run.Succeeded)
			assert.Equal(w, "1", w.datasetText("raw"), keys)
		})
	}
}

func TestAFileStillCountsAfterARollbackOfItsSecondWrite(t *testing.T) {
	for _, keys := range []string{"mode: replace", "again: true"} {
		inWorld(t, func(w *world) {
			w.daemon(2)
			w.setFed(1)
			for range 2 {
				w.run(request(readFed, "keep: {r: fed, w: {dataset: {name: raw, "+keys+"}}}"), run.Succeeded)
			}
			_, err := w.Datasets().Rollback(w.ctx, "raw", 1, dataset.Writer{})
			require.NoError(w, err)
			w.run(request(readFed, keepFed), run.Succeeded)
			assert.Equal(w, "1", w.datasetText("raw"), keys)
		})
	}
}
