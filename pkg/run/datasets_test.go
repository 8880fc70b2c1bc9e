package run_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/runnel-etl/runnel/internal/examples"
	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/dataset"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/pkg/table"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	readFed  = "fed: {r: {urls: [/fed.csv], columns: {n: int}}}"
	readNew  = "fresh: {r: {dataset: {name: raw, new: true}}}"
	keepRead = "keep: {r: fresh, w: {dataset: clean}}"
	tidyRaw  = "tidy: {p: {compact: raw}}"
)

// feed appends numbers to the dataset raw, in a keyspace of its own.
func (w *world) feed(values ...int) run.Ref {
	w.Helper()
	w.setFed(values...)
	r := request(readFed, "keep: {r: fed, w: {dataset: {name: raw, rolling: true, indexes: {down: n(desc)}}}}")
	r.Keyspace = "feeder"
	return w.run(r, run.Succeeded).Ref
}

func (w *world) setFed(values ...int) {
	w.files.Put("/fed.csv", []byte("n\n"+strings.Join(strings.Fields(strings.Trim(fmt.Sprint(values), "[]")), "\n")+"\n"))
}

func (w *world) textOf(schema column.Schema, chunks table.Chunks) string {
	w.Helper()
	var rows []string
	require.NoError(w, w.Datasets().Storage().Scan(w.ctx, schema, schema.All(), table.Slice{Chunks: chunks}, func(batch *column.Batch) error {
		for row := range batch.Rows {
			var cells []string
			for _, v := range batch.Columns {
				cells = append(cells, fmt.Sprint(v.Value(row)))
			}
			rows = append(rows, strings.Join(cells, ":"))
		}
		return nil
	}))
	return strings.Join(rows, " ")
}

func (w *world) datasetText(name string) string {
	w.Helper()
	rows, err := w.Datasets().Table(w.ctx, name, 0)
	require.NoError(w, err)
	return w.textOf(rows.Schema, rows.Chunks())
}

func (w *world) tableText(ref run.Ref, name string) string {
	w.Helper()
	stored, err := w.Table(w.ctx, ref, name)
	require.NoError(w, err)
	return w.textOf(stored.Table.Schema, stored.Table.Chunks())
}

func (w *world) redo(ref run.Ref, redo run.Redo, want run.State) *run.Status {
	w.Helper()
	started, _, err := w.Rerun(w.ctx, run.RerunRequest{Run: ref, Redo: redo})
	require.NoError(w, err)
	return w.await(started.Ref, want)
}

func (w *world) collectEverything() {
	w.Helper()
	_, err := w.Collect(w.ctx, run.CollectRequest{})
	require.NoError(w, err)
}

func (w *world) hasNew(r run.Request) bool {
	w.Helper()
	prepared, _, err := w.Prepare(w.ctx, r)
	require.NoError(w, err)
	return !prepared.Look(w.ctx).NothingNewSince(run.Sight{})
}

func TestNewRowsAreTakenOnceAcrossCompactionAndCollection(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(2)
		take := request(readNew, keepRead)
		w.feed(1, 2)
		w.feed(3)
		assert.True(w, w.hasNew(take))
		w.run(take, run.Succeeded)
		w.run(request(tidyRaw), run.Succeeded)
		assert.False(w, w.hasNew(take), "a compaction is nothing new")
		w.run(take, run.Succeeded)
		w.feed(4, 5)
		w.run(request(tidyRaw), run.Succeeded)
		w.feed(6)
		require.NoError(w, w.Drop(w.ctx, "feeder", run.Actor{}))
		require.NoError(w, w.Drop(w.ctx, "test", run.Actor{}))
		w.collectEverything()

		take.Keyspace = "elsewhere"
		assert.Equal(w, "4 5 6", w.tableText(w.run(take, run.Succeeded).Ref, "fresh"))
		assert.Equal(w, "1 2 3 4 5 6", w.datasetText("clean"))
		assert.True(w, w.hasNew(request(readFed)), "a script without incremental sources always has work")
	})
}

func TestChunksAreSharedAndGoWithTheirLastUser(t *testing.T) {
	inWorld(t, func(w *world) {
		watched := &watchedStore{Store: w.options.Store}
		w.options.Store = watched
		w.Engine = run.New(w.options)
		w.daemon(2)
		bundles := func() int {
			return len(slices.DeleteFunc(watched.keys(), func(key string) bool { return !strings.HasPrefix(key, "{") }))
		}
		first := w.feed(1)
		w.feed(2)
		w.feed(3)
		assert.Equal(w, 6, bundles(), "each append has the rows that were loaded, and an index")
		reader := w.run(request(readNew, keepRead), run.Succeeded).Ref
		assert.Equal(w, 6, bundles(), "neither reading nor writing copies rows")

		tidy := request(tidyRaw)
		tidy.Keyspace = "tidy"
		w.run(tidy, run.Succeeded)
		w.collectEverything()
		_, err := w.Status(w.ctx, first)
		require.ErrorIs(w, err, run.ErrCollected)
		assert.Equal(w, "1 2 3", w.tableText(reader, "fresh"))

		require.NoError(w, w.Drop(w.ctx, "feeder", run.Actor{}))
		require.NoError(w, w.Drop(w.ctx, "test", run.Actor{}))
		w.collectEverything()
		assert.Equal(w, 5, bundles(), "the old indexes are gone")
		assert.Equal(w, "1 2 3", w.datasetText("clean"))
		_, err = w.DropDataset(w.ctx, "clean", run.Actor{})
		require.NoError(w, err)
		w.collectEverything()
		assert.Equal(w, 2, bundles(), "only the compacted rows and index are left")
		assert.Equal(w, "1 2 3", w.datasetText("raw"))
	})
}

func TestOverlappingRunsDoNotBothAppend(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(3)
		w.feed(1, 2)
		release := make(chan struct{})
		w.whenBatch(func(context.Context, *toyBatch) error { <-release; return nil })
		take := request(readNew, copyOf("a", "fresh", 1), "keep: {r: a, w: {dataset: clean}}")
		slow := w.start(take)
		synctest.Wait()
		w.whenBatch(nil)
		w.feed(3)
		w.run(take, run.Succeeded)
		close(release)
		require.ErrorContains(w, w.await(slow, run.Failed).Err(), "has moved since these rows were read")
		w.redo(slow, run.Redo{}, run.Failed)
		assert.Equal(w, "1 2 3", w.datasetText("clean"))
	})
}

func TestARerunReadsTheSameRowsAndDoesNotDouble(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(2)
		fed := w.feed(1, 2)
		taken := w.run(request(readNew, keepRead), run.Succeeded).Ref
		w.feed(3)
		again := w.redo(taken, run.Redo{Changed: true}, run.Succeeded).Ref
		assert.Equal(w, "1 2", w.tableText(again, "fresh"))
		assert.Equal(w, "1 2", w.datasetText("clean"))
		w.redo(again, run.Redo{Node: "fresh"}, run.Succeeded)
		assert.Equal(w, "1 2 3", w.datasetText("clean"))

		w.setFed(1, 7)
		fed = w.redo(fed, run.Redo{Changed: true}, run.Succeeded).Ref
		assert.Equal(w, "3 1 7", w.datasetText("raw"), "a corrected file takes the place of the first")
		_, err := w.RollBackDataset(w.ctx, "raw", 2, run.Actor{})
		require.NoError(w, err)
		fed = w.redo(fed, run.Redo{}, run.Succeeded).Ref
		assert.Equal(w, "3 1 7", w.datasetText("raw"), "and does so again once that was rolled back")

		w.run(request(tidyRaw), run.Succeeded)
		fed = w.redo(fed, run.Redo{}, run.Succeeded).Ref
		w.setFed(8)
		require.ErrorContains(w, w.redo(fed, run.Redo{Changed: true}, run.Failed).Err(), "have been compacted or replaced since")
		assert.Equal(w, "3 1 7", w.datasetText("raw"))
	})
}

func TestReplacedRowsStopAReaderOfNewOnes(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(2)
		month := func(period string, values ...int) {
			w.setFed(values...)
			w.run(request(readFed, "keep: {r: fed, w: {dataset: {name: raw, period: "+period+"}}}"), run.Succeeded)
		}
		month("oct", 1)
		w.run(request(readNew, keepRead), run.Succeeded)
		month("nov", 5)
		month("nov", 2)
		w.run(request(readNew, keepRead), run.Succeeded)
		month("oct", 3)
		assert.Equal(w, "3 2", w.datasetText("raw"))
		assert.Equal(w, "2", w.tableText(w.run(request("a: {r: {dataset: {name: raw, period: nov}}}"), run.Succeeded).Ref, "a"))
		assert.Equal(w, "1 5", w.tableText(w.run(request("a: {r: {dataset: {name: raw, version: 2}}}"), run.Succeeded).Ref, "a"))
		require.ErrorContains(w, w.run(request(readNew, keepRead), run.Failed).Err(), "after_replace: continue")
		w.run(request("fresh: {r: {dataset: {name: raw, new: true, after_replace: continue}}}", keepRead), run.Succeeded)
		assert.Equal(w, "1 2 3", w.datasetText("clean"))
	})
}

func TestNothingIsWrittenUntilChecksPassOrAreApproved(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(2)
		w.feed(1, 2)
		guarded := func(action string) run.Request {
			return request(readNew, keepRead, "other: {r: fresh, checks: [{assert: count() > 5, else: "+action+"}]}")
		}
		decide := func(ref run.Ref) run.Decision {
			gates, err := w.Gates(w.ctx, ref)
			require.NoError(w, err)
			return run.Decision{Run: ref, Gate: "other", Digest: gates[0].Digest, Actor: run.Actor{User: "bo", Comment: "why"}}
		}
		w.run(guarded("fail"), run.Failed)
		require.NoError(w, w.Reject(w.ctx, decide(w.run(guarded("approve"), run.Waiting).Ref)))
		first, second := w.run(guarded("approve"), run.Waiting).Ref, w.run(guarded("approve"), run.Waiting).Ref

		w.whenBatch(func(ctx context.Context, _ *toyBatch) error {
			return w.Stop(ctx, run.Ref{Keyspace: "test", Number: 5}, run.Actor{})
		})
		w.run(request(readNew, copyOf("a", "fresh", 1), "keep: {r: a, w: {dataset: clean}}"), run.Stopped)
		_, err := w.Datasets().Latest(w.ctx, "clean")
		require.ErrorIs(w, err, dataset.ErrNotFound)

		for _, each := range []struct {
			ref  run.Ref
			want run.State
		}{{first, run.Succeeded}, {second, run.Failed}} {
			result, err := w.Approve(w.ctx, decide(each.ref))
			require.NoError(w, err)
			w.await(result.FollowUp.Ref, each.want)
		}
		assert.Equal(w, "1 2", w.datasetText("clean"))
		assert.False(w, w.hasNew(guarded("approve")))
	})
}

func TestACursorWithoutADatasetMovesWhenTheRunSucceeds(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(2)
		report := request(readNew, "out: {r: fresh, w: {url_template: /new.csv}, checks: [{assert: count() > 1}]}")
		w.feed(1)
		w.run(report, run.Failed)
		w.feed(2)
		w.run(report, run.Succeeded)
		assert.False(w, w.hasNew(report))
		w.feed(3, 4)
		w.run(report, run.Succeeded)
		assert.Equal(w, []string{"n", "3", "4"}, strings.Fields(w.output()["/new.csv"]))
	})
}

func TestARenamedSourceDoesNotStartOverUnasked(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(2)
		w.feed(1)
		w.run(request(readNew, keepRead), run.Succeeded)
		w.feed(2)
		const keep = "keep: {r: renamed, w: {dataset: clean}}"
		require.ErrorContains(w, w.run(request("renamed: {r: {dataset: {name: raw, new: true}}}", keep), run.Failed).Err(), `the cursor "test.fresh"`)
		w.run(request("renamed: {r: {dataset: {name: raw, new: true, cursor: test.fresh}}}", keep), run.Succeeded)
		assert.Equal(w, "1 2", w.datasetText("clean"))
	})
}

func TestAddedColumnsAreNullInOldRowsAndLookups(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(2)
		w.feed(1)
		w.setFed(2)
		w.run(request(readFed, "wide: {r: fed, w: {fields: {twice: r.n * 2, n: r.n}}}", "keep: {r: wide, w: {dataset: {name: raw, rolling: true, indexes: {t: twice}}}}"), run.Succeeded)
		_, _, err := w.Start(w.ctx, request(readFed, keepFed))
		require.ErrorContains(w, err, `the rows lack column "twice"`)
		joined := w.run(request(load, "all: {r: {dataset: raw}}", "j: {r: load, l: {table: all, on: [n], join_type: inner}, w: {fields: {n: r.n, t: l.twice}}}",
			`some: {r: {dataset: {name: raw, columns: {twice: "int?"}}}}`, "none: {r: {dataset: {name: later, columns: {n: int}}}}", "sum: {r: none, p: {group_by: []}, w: {fields: {c: count()}}}"), run.Succeeded).Ref
		assert.Equal(w, "1:<nil> 2:4", w.tableText(joined, "j"))
		assert.Equal(w, "<nil> 4", w.tableText(joined, "some"))
		assert.Equal(w, "0", w.tableText(joined, "sum"))

		index := func() (*dataset.Sorted, column.Schema, error) {
			v, err := w.Datasets().Latest(w.ctx, "raw")
			require.NoError(w, err)
			sorted, err := w.Datasets().Sorted(w.ctx, v, "t")
			return sorted, v.Schema, err
		}
		_, _, err = index()
		require.ErrorContains(w, err, "compact the dataset")
		w.run(request(tidyRaw), run.Succeeded)
		sorted, schema, err := index()
		require.NoError(w, err)
		assert.Equal(w, "2:4 1:<nil>", w.textOf(schema, sorted.Parts[0]))
	})
}

func TestALargeIndexIsSortedInStages(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(2)
		const rows = 3000
		w.files.Put("/fed.csv", []byte(numbers(rows)))
		write := request(readFed, "keep: {r: fed, w: {dataset: {name: raw, again: true, indexes: {down: n(desc), up: n}}}}")
		write.Sizing = table.Sizing{BatchBytes: 16 << 10, BroadcastBytes: 1 << 10, ChunkBytes: 512, BlockRows: 16, MergeWidth: 4}
		tidy := request(tidyRaw)
		tidy.Sizing = write.Sizing
		for _, r := range []run.Request{write, write, tidy} {
			w.run(r, run.Succeeded)
		}
		v, err := w.Datasets().Latest(w.ctx, "raw")
		require.NoError(w, err)
		sorted, err := w.Datasets().Sorted(w.ctx, v, "down")
		require.NoError(w, err)
		require.Len(w, sorted.Parts, 1)
		var want []string
		for n := rows - 1; n >= 0; n-- {
			want = append(want, fmt.Sprint(n), fmt.Sprint(n))
		}
		assert.Equal(w, strings.Join(want, " "), w.textOf(v.Schema, sorted.Parts[0]))
	})
}

// A daemon dies at each store call of a run in turn, and another finishes it.
func TestAnAppendSurvivesADeathAtAnyCall(t *testing.T) {
	for calls, died := int64(1), true; died; calls += 3 {
		inWorld(t, func(w *world) {
			_, err := w.Datasets().AppendRows(w.ctx, dataset.Rows{
				Dataset: "raw", Schema: column.Schema{{Name: "n", Type: column.Int}},
				Batch: &column.Batch{Rows: 1, Columns: []*column.Vector{column.Of(column.Int, int64(1))}},
			})
			require.NoError(w, err)
			doomed := w.daemon(1)
			doomed.store.diesAt.Store(doomed.store.calls.Load() + calls)
			take := request(readNew, "keep: {r: fresh, w: {dataset: {name: clean, indexes: {n: n}}}}")
			ref := w.start(take)
			synctest.Wait()
			died = doomed.store.down.Load()
			doomed.kill()
			w.daemon(1)
			w.await(ref, run.Succeeded)
			assert.False(w, w.hasNew(take))
			require.Equal(w, "1", w.datasetText("clean"), "after %d calls", calls)
		})
	}
}

func TestASmallAppendTakesFewCallsAtAnyAge(t *testing.T) {
	inWorld(t, func(w *world) {
		watched := &watchedStore{Store: w.options.Store}
		w.options.Store = watched
		w.Engine = run.New(w.options)
		w.daemon(1)
		var costs []int64
		for i := range 40 {
			w.feed(i)
			before := watched.calls.Load()
			w.run(request(readNew, keepRead), run.Succeeded)
			costs = append(costs, watched.calls.Load()-before)
		}
		assert.LessOrEqual(w, slices.Max(costs), int64(120), "%v", costs)
	})
}

func TestDatasetMistakes(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(1)
		w.feed(1)
		for want, lines := range map[string][]string{
			`did you mean "raw"`:               {"a: {r: {dataset: rav}}"},
			"has no version 9":                 {"a: {r: {dataset: {name: raw, version: 9}}}"},
			"lower-case letters":               {readFed, "k: {r: fed, w: {dataset: Raw}}"},
			"a period has":                     {readFed, "k: {r: fed, w: {dataset: {name: raw, period: ''}}}"},
			`unknown field "m"`:                {readFed, "k: {r: fed, w: {dataset: {name: raw, indexes: {i: m}}}}"},
			"goes with neither":                {"a: {r: {dataset: {name: raw, new: true, version: 1}}}"},
			"can move with only one dataset":   {readNew, keepRead, "also: {r: fresh, w: {dataset: other}}"},
			"which would replace those":        {readNew, "k: {r: fresh, w: {dataset: {name: clean, period: oct}}}"},
			"both write dataset://raw":         {readFed, "a: {r: fed, w: {dataset: raw}}", "b: {r: fed, w: {dataset: raw}}"},
			`apply only with "new: true"`:      {"a: {r: {dataset: {name: raw, cursor: c}}}"},
			`"a" and "b" have the same cursor`: {"a: {r: {dataset: {name: raw, new: true, cursor: c}}}", "b: {r: {dataset: {name: raw, new: true, cursor: c}}}", "u: {r: [a, b]}", "k: {r: u, w: {dataset: clean}}"},
		} {
			_, _, err := w.Start(w.ctx, request(lines...))
			assert.ErrorContains(w, err, want)
		}
	})
}

func TestDatasetExamples(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(1)
		registry := examples.Attach(w.options.Registry)
		for _, name := range []string{"table_dataset", "dataset_table", "compact_dataset"} {
			kind, _ := registry.Kind(name)
			for path, content := range kind.Examples[0].Inputs {
				w.files.Put("/"+path, []byte(content))
			}
			w.run(run.Request{Keyspace: "test", Source: &script.Source{URL: "/test.yaml", Text: kind.Examples[0].Script, Directory: "/"}}, run.Succeeded)
		}
		assert.Equal(w, "2:bob:80 4:<nil>:30", w.datasetText("large_orders"))
	})
}
