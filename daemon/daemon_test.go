package daemon_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/runnel-etl/runnel/daemon"
	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/nodes"
	"github.com/runnel-etl/runnel/pkg/queue"
	queuememory "github.com/runnel-etl/runnel/pkg/queue/memory"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/pkg/store/memory"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const oneNode = `nodes: {load: {type: file_table, r: {urls: [/in.csv], columns: {n: {col_type: int, csv: {col_hdr: n}}}},
  w: {name: numbers, fields: {n: {type: int, expression: r.n}}}}}`

// host is processes that share a store and files, and have a queue each. Opening a file takes ten seconds.
type host struct {
	*testing.T
	store *memory.Store
	files *location.Files
}

func onHost(t *testing.T, test func(h host)) {
	synctest.Test(t, func(t *testing.T) {
		files := location.NewInMemory()
		files.Put("/in.csv", []byte("n\n1\n"))
		test(host{t, memory.New(), files.WithHook(func(operation, _ string) error {
			if operation == "open" {
				time.Sleep(10 * time.Second)
			}
			return nil
		})})
		time.Sleep(time.Minute) // Cancelled attempts leave a timer behind.
	})
}

func (h host) engine(q queue.Queue) *run.Engine {
	return run.New(run.Options{Store: h.store, Queue: q, Files: h.files, Registry: nodes.Builtin()})
}

// start starts a run from a process that then exits.
func (h host) start() run.Summary {
	started, _, err := h.engine(queuememory.New()).Start(h.Context(),
		run.Request{Keyspace: "test", Source: &script.Source{URL: "/test.yaml", Text: oneNode}})
	require.NoError(h, err)
	return started
}

// work runs a daemon that is told to drain after a while, and returns how long it took to exit.
func (h host) work(until time.Duration, options daemon.Options) time.Duration {
	began := time.Now()
	ctx, cancel := context.WithTimeout(h.Context(), until)
	defer cancel()
	require.NoError(h, daemon.Run(ctx, h.engine(queuememory.New()), options))
	beats, err := h.store.ListHeartbeats(h.Context())
	require.NoError(h, err)
	assert.Empty(h, beats)
	return time.Since(began)
}

func (h host) attempts(started run.Summary) (outcomes []run.Outcome) {
	stages, err := h.engine(nil).Stages(h.Context(), started.Ref, "load")
	require.NoError(h, err)
	for _, attempt := range stages[0].Batches[0].Attempts {
		outcomes = append(outcomes, attempt.Outcome)
	}
	return outcomes
}

func TestADaemonFindsWorkInTheStoreAndFinishesItBeforeItExits(t *testing.T) {
	onHost(t, func(h host) {
		started := h.start()
		assert.GreaterOrEqual(h, h.work(time.Second, daemon.Options{}), 10*time.Second)
		assert.Equal(h, []run.Outcome{run.OutcomeSucceeded}, h.attempts(started))
	})
}

func TestAbortReleasesTheRunningBatches(t *testing.T) {
	onHost(t, func(h host) {
		started := h.start()
		abort, cancel := context.WithTimeout(h.Context(), 2*time.Second)
		defer cancel()
		h.work(time.Second, daemon.Options{Abort: abort})
		assert.Equal(h, []run.Outcome{run.OutcomeReleased}, h.attempts(started))
	})
}

func TestAToolbeltServesOnlyItsOwnRun(t *testing.T) {
	onHost(t, func(h host) {
		other, own := h.start(), h.start()
		h.work(time.Minute, daemon.Options{Only: own.ID})
		assert.Equal(h, []run.Outcome{run.OutcomeSucceeded}, h.attempts(own))
		assert.Empty(h, h.attempts(other))
	})
}

func TestAClosedQueueEndsTheDaemon(t *testing.T) {
	onHost(t, func(h host) {
		q := queuememory.New()
		require.NoError(h, q.Close())
		assert.ErrorIs(h, daemon.Run(h.Context(), h.engine(q), daemon.Options{}), queue.ErrClosed)
	})
}
