package run_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/table"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// gated has a manual node, which reads table a and is followed by one that saves /out/a.csv.
func gated() run.Request {
	return request(load, copyOf("a", "load", 2), copyOf("gate", "a", 1, "start_policy: manual"), save("save", "gate", "/out/a.csv", 1))
}

func TestAGateReadsTheNewestRunAndPinsIt(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(2)
		assert.Equal(w, []string{"gate"}, w.run(gated(), run.Waiting).Gates)
		w.files.Put("/in.csv", []byte(numbers(3)))
		second := w.run(gated(), run.Waiting)
		assert.EqualValues(w, 2, second.State.Code())
		assert.Empty(w, w.output())

		third := w.run(from(gated(), "gate", ""), run.Succeeded)
		assert.Equal(w, map[string]int{"a": 2}, third.Nodes[0].Reads)
		assert.Equal(w, map[string]string{"/out/a.csv": numbers(3)}, w.output())
		events, err := w.Events(w.ctx, second.Ref)
		require.NoError(w, err)
		assert.Equal(w, []any{run.EventPin, 3}, []any{events[len(events)-1].Kind, events[len(events)-1].Reader})
	})
}

func TestInputsThatCannotBeRead(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(2)
		failure := func(r run.Request) error {
			status := w.run(from(r, "gate"), run.Failed)
			assert.Equal(w, status.Started, status.Ended, "it fails at once")
			return status.Err()
		}
		assert.ErrorContains(w, failure(gated()), `no run of keyspace test has produced its input, table "a": run node "a" first`)

		good := w.run(gated(), run.Waiting)
		changed := gated()
		changed.Source.Text = strings.Replace(changed.Source.Text, "name: a, fields: {", "name: a, fields: {m: {type: int, expression: r.n}, ", 1)
		assert.ErrorContains(w, failure(changed), `table "a" has the fields [n:int] in run 2, but this script declares [m:int n:int]`)

		w.stop(good.Ref)
		assert.ErrorContains(w, failure(gated()), "from run 2, which was stopped")
		w.resume(good.Ref)
		w.run(from(gated(), "gate"), run.Succeeded)

		w.whenBatch(func(context.Context, *toyBatch) error { return errors.New("bad") })
		w.run(gated(), run.Failed)
		assert.ErrorContains(w, failure(gated()), "from run 6, where its node failed")
	})
}

func TestAGateWaitsForARunAtWork(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(4)
		w.run(gated(), run.Waiting)
		w.whenBatch(takeASecond)
		w.start(gated())
		status := w.run(from(gated(), "gate"), run.Succeeded)
		assert.Equal(w, map[string]int{"a": 2}, status.Nodes[0].Reads)
		assert.GreaterOrEqual(w, status.Nodes[0].Started.Sub(status.Started), time.Second)
	})
}

func TestAPolicyMayPreferAnotherRunToTheCurrentOne(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(2)
		oldestFirst := simple(1)
		oldestFirst.Source.Text += "dependency_policies: {oldest: {is_default: true, event_priority_order: run_id(asc), " +
			"rules: [{cmd: go, expression: nrs.node_status == wfmodel.NodeBatchSuccess}]}}"
		for _, count := range []int{10, 5, 2} {
			w.files.Put("/in.csv", []byte(numbers(count)))
			w.run(oldestFirst, run.Succeeded)
			assert.Equal(w, numbers(10), w.output()["/out/a.csv"])
		}
	})
}

func TestOnlyTheStartNodes(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(1)
		for _, name := range []string{"load", "a"} {
			only := from(gated(), name)
			only.Only = true
			assert.Equal(w, map[string]run.NodeState{name: run.NodeSucceeded}, states(w.run(only, run.Succeeded)))
		}
	})
}

func TestFindingATable(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(1)
		rows := func(number int) (rows int) {
			found, err := w.Table(w.ctx, run.Ref{Keyspace: "test", Number: number}, "load")
			require.NoError(w, err)
			require.NoError(w, found.Storage.Scan(w.ctx, found.Table.Schema, []int{0}, table.Slice{Chunks: found.Table.Chunks()},
				func(batch *column.Batch) error { rows += batch.Rows; return nil }))
			return rows
		}
		w.run(simple(1), run.Succeeded)
		w.files.Put("/in.csv", []byte(numbers(4)))
		second := w.run(simple(1), run.Succeeded)
		w.files.Put("/in.csv", []byte("n\nbad\n"))
		third := w.run(simple(1), run.Failed)
		assert.Equal(w, []int{4, 10}, []int{rows(0), rows(1)})
		w.stop(second.Ref)
		assert.Equal(w, []int{10, 4}, []int{rows(0), rows(2)})

		_, err := w.Table(w.ctx, third.Ref, "load")
		assert.ErrorContains(w, err, `node "load" is failed`)
		_, err = w.Table(w.ctx, run.Ref{Keyspace: "test"}, "laod")
		assert.ErrorIs(w, err, run.ErrNotFound)
		assert.ErrorContains(w, err, `did you mean "load"`)
	})
}
