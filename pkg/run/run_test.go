package run_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestARunNeedsNoReconcilerAndLeavesOnlyItsOutput(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(2)
		w.daemon(2)
		status := w.run(simple(100), run.Succeeded)
		assert.Equal(w, status.Started, status.Ended, "virtual time passes only if something waits for a timer")
		assert.Equal(w, map[string]string{"/out/a.csv": numbers(10)}, w.output())
		assert.Equal(w, run.Ref{Keyspace: "test", Number: 1}, status.Ref)
		assert.Equal(w, []string{"load"}, status.StartNodes)
		assert.Equal(w, run.NodeStatus{
			Name: "a", Table: "a", State: run.NodeSucceeded, Batches: 100, BatchesDone: 100, Rows: 10,
			Counts: node.Counts{Read: 10, Written: 10}, Started: status.Started, Ended: status.Ended,
		}, status.Nodes[1])
		assert.Equal(w, []run.PublishedFile{{URL: "/out/a.csv", Rows: 10, Bytes: 23}}, status.Nodes[2].Files)
		for batch, count := range w.executions() {
			assert.Equal(w, 1, count, batch)
		}
		active, err := w.options.Store.List(w.ctx, "work/active", "", 0)
		require.NoError(w, err)
		assert.Empty(w, active)
	})
}

func TestAStageMayHaveNoBatches(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(1)
		assert.ErrorContains(w, w.run(simple(0), run.Failed).Err(), `stage "copy" was planned to read 10, and read 0`)
		w.files.Put("/in.csv", []byte(numbers(0)))
		w.run(simple(0), run.Succeeded)
		assert.Equal(w, map[string]string{"/out/a.csv": numbers(0)}, w.output())
	})
}

func TestBadRequestsStoreNothing(t *testing.T) {
	inWorld(t, func(w *world) {
		_, _, err := w.Start(w.ctx, request(load, copyOf("a", "lod", 1)))
		_, isDiagnostics := errors.AsType[script.Diagnostics](err)
		assert.True(w, isDiagnostics, err)
		for _, change := range []func(*run.Request){
			func(r *run.Request) { r.Start = []string{"nobody"} },
			func(r *run.Request) { r.Keyspace = "System_x" },
			func(r *run.Request) { r.Keyspace = "a/b" },
			func(r *run.Request) { r.Keyspace = strings.Repeat("k", 49) },
			func(r *run.Request) { r.Description = strings.Repeat("<", 5000) },
		} {
			r := simple(1)
			change(&r)
			_, _, err := w.Start(w.ctx, r)
			assert.ErrorIs(w, err, run.ErrInvalid)
		}
		keyspaces, err := w.Keyspaces(w.ctx)
		require.NoError(w, err)
		assert.Empty(w, keyspaces)
		assert.Empty(w, w.output())
	})
}

func TestTheLowestFailureStandsAndOtherBranchesGoOn(t *testing.T) {
	inWorld(t, func(w *world) {
		w.files.Put("/out/a.csv", []byte("earlier"))
		w.whenBatch(func(ctx context.Context, b *toyBatch) error {
			switch {
			case b.node == "a" && b.index == 1:
				time.Sleep(time.Second)
				return errors.New("slow, at https://ann:hunter2@example.com/x")
			case b.node == "a" && b.index == 2:
				return errors.New("quick")
			case b.node == "a" && b.index == 3:
				return hang(ctx)
			}
			return nil
		})
		w.daemon(2)
		w.daemon(2)
		status := w.run(request(load, copyOf("a", "load", 4), save("save_a", "a", "/out/a.csv", 1),
			copyOf("b", "load", 1), save("save_b", "b", "/out/b.csv", 1)), run.Failed)
		assert.ErrorContains(w, status.Err(), `node "a": batch 1: slow`)
		assert.NotContains(w, status.Err().Error(), "hunter2")
		assert.Equal(w, map[string]run.NodeState{
			"load": run.NodeSucceeded, "a": run.NodeFailed, "save_a": run.NodeSkipped, "b": run.NodeSucceeded, "save_b": run.NodeSucceeded,
		}, states(status))
		assert.Equal(w, map[string]string{"/out/a.csv": "earlier", "/out/b.csv": numbers(10)}, w.output())
		time.Sleep(time.Second)
		assert.Equal(w, []run.Outcome{run.OutcomeReleased}, w.outcomes(status.Ref, "a", 3))
	})
}

func TestFailuresOfRealNodesNameTheirPlace(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(1)
		w.files.Put("/in.csv", []byte("n\n1\nten\n"))
		assert.ErrorContains(w, w.run(simple(1), run.Failed).Err(), `node "load": /in.csv, line 3`)
		require.NoError(w, w.files.Remove(w.ctx, "/in.csv"))
		assert.ErrorContains(w, w.run(simple(1), run.Failed).Err(), "/in.csv")
		assert.Empty(w, w.output())
	})
}

func TestRetries(t *testing.T) {
	for name, c := range map[string]struct {
		err      error
		failures int
		policy   string
		tries    int
		failure  string
		took     time.Duration
	}{
		"a crash is retried at once":      {err: node.ErrRetry, failures: 3, tries: 4},
		"but not for ever":                {err: node.ErrRetry, failures: 99, tries: 4, failure: "gave up after 4 attempts"},
		"nor against the policy":          {err: node.ErrRetry, failures: 1, policy: "rerun_policy: fail", tries: 1, failure: `rerun_policy is "fail"`},
		"an unreachable file, with pause": {err: location.ErrUnavailable, failures: 99, tries: 5, failure: "gave up after 5", took: 15 * time.Second},
		"an outage spends nothing":        {err: store.ErrUnavailable, failures: 20, tries: 21},
		"a data error is not retried":     {err: errors.New("bad"), failures: 1, tries: 1, failure: "bad"},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.whenBatch(func(_ context.Context, b *toyBatch) error {
					if b.try <= c.failures {
						return fmt.Errorf("toy: %w", c.err)
					}
					return nil
				})
				w.daemon(2)
				status, err := w.Wait(w.ctx, w.start(simple(1, c.policy)))
				require.NoError(w, err)
				if c.failure == "" {
					assert.Equal(w, run.Succeeded, status.State)
				} else {
					assert.ErrorContains(w, status.Err(), c.failure)
				}
				assert.Equal(w, c.tries, w.executions()["a/0"])
				assert.GreaterOrEqual(w, status.Ended.Sub(status.Started), c.took)
			})
		})
	}
}

func TestStatusShowsLiveProgress(t *testing.T) {
	inWorld(t, func(w *world) {
		w.whenBatch(func(_ context.Context, b *toyBatch) error {
			if b.index == 1 {
				b.Progress(3)
				time.Sleep(2500 * time.Millisecond)
			}
			return nil
		})
		w.daemon(2)
		var last *run.Status
		_, err := w.Follow(w.ctx, w.start(simple(2)), func(status *run.Status) {
			if status.Nodes[1].State == run.NodeRunning {
				last = status
			}
		})
		require.NoError(w, err)
		a := last.Nodes[1]
		assert.Equal(w, []any{"copy", 1, 2, int64(5 + 3)}, []any{a.Stage, a.BatchesDone, a.Batches, a.Rows})
		assert.Equal(w, run.NodePending, last.Nodes[2].State)
	})
}

func TestAStageOfManyPagesEndsThoughNoWorkerSealsIt(t *testing.T) {
	const batches = 1300
	for _, state := range []run.State{run.Succeeded, run.Failed} {
		inWorld(t, func(w *world) {
			w.whenBatch(func(_ context.Context, b *toyBatch) error {
				if state == run.Failed && b.index == batches-1 {
					return assert.AnError
				}
				return nil
			})
			w.daemon(2)
			w.daemon(2)
			w.run(simple(batches), state)
			assert.Len(w, w.executions(), batches)
		})
	}
}

func TestLargeRecordsArePaged(t *testing.T) {
	inWorld(t, func(w *world) {
		w.whenBatch(func(_ context.Context, b *toyBatch) error {
			b.Result.Detail = node.Detail(noise(1_200_000))
			return nil
		})
		w.daemon(2)
		w.run(simple(2, "desc: "+noise(100_000)), run.Succeeded)
		assert.Equal(w, map[string]string{"/out/a.csv": numbers(10)}, w.output())
	})
}

func TestANewerFormatIsRefused(t *testing.T) {
	inWorld(t, func(w *world) {
		_, err := w.options.Store.PutOnce(w.ctx, "number/test/1/1", []byte(`{"format":9,"head":"anything"}`))
		require.NoError(w, err)
		_, err = w.Status(w.ctx, run.Ref{Keyspace: "test", Number: 1})
		assert.ErrorContains(w, err, "upgrade Runnel")
	})
}

func TestADaemonThatLacksAKindSaysSo(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(1, func(o *run.Options) { o.Registry = nodes.Builtin() })
		assert.ErrorContains(w, w.run(simple(1), run.Failed).Err(), `unknown node type "toy"`)
	})
}
