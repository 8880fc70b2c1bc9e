package run_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/runnel-etl/runnel/daemon"
	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/nodes"
	"github.com/runnel-etl/runnel/pkg/queue/memory"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/store/local"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// cost is what daemons ask of the store for a run, per unit of its work.
type cost struct{ calls, putOnces, bytesRead float64 }

func measure(t *testing.T, daemonCount, units int, r run.Request) (c cost) {
	inWorld(t, func(w *world) {
		var daemons []*process
		for range daemonCount {
			daemons = append(daemons, w.daemon(1))
		}
		w.run(r, run.Succeeded)
		for _, p := range daemons {
			c.calls += float64(p.store.calls.Load()) / float64(units)
			c.putOnces += float64(p.store.putOnces.Load()) / float64(units)
			c.bytesRead += float64(p.store.bytes.Load()) / float64(units)
		}
	})
	t.Logf("%d: %+.2f", units, c)
	return c
}

func TestABatchCostsTheSameInAStageOfAnySize(t *testing.T) {
	few, many := measure(t, 2, 100, simple(100)), measure(t, 2, 10_000, simple(10_000))
	assert.Less(t, many.calls, 1.1*few.calls)
	assert.Less(t, many.bytesRead, 1.5*few.bytesRead)
	assert.Less(t, many.bytesRead, 10_000.0, "a batch must not read its whole page of attempts")
	assert.Less(t, many.putOnces, 0.01)
}

func TestANodeCostsTheSameInAScriptOfAnySize(t *testing.T) {
	for shape, parent := range map[string]func(i int) int{
		"deep": func(i int) int { return i - 1 },
		"wide": func(int) int { return 0 },
	} {
		script := func(count int) run.Request {
			lines := []string{load, copyOf("n0", "load", 1)}
			for i := 1; i < count; i++ {
				lines = append(lines, copyOf(fmt.Sprint("n", i), fmt.Sprint("n", parent(i)), 1))
			}
			return request(lines...)
		}
		few, many := measure(t, 1, 50, script(50)), measure(t, 1, 1000, script(1000))
		assert.Less(t, many.calls, 1.2*few.calls, shape)
		assert.Less(t, many.putOnces, 2.2, shape)
	}
}

// BenchmarkSmallRun is the latency of six nodes and eight stages on a local store, every sync included.
func BenchmarkSmallRun(b *testing.B) {
	directory := b.TempDir()
	opened, err := local.Open(b.Context(), directory, true)
	require.NoError(b, err)
	defer opened.Close()
	require.NoError(b, os.WriteFile(filepath.Join(directory, "in.csv"), []byte(numbers(100)), 0o600))
	lines := []string{strings.Replace(load, "/in.csv", "in.csv", 1), save("first", "t3", "out/1.csv", 1), save("second", "t3", "out/2.csv", 1)}
	for i, parent := range []string{"load", "t1", "t2"} {
		lines = append(lines, fmt.Sprintf("t%d: {type: table_table, r: {table: %s}, w: {name: t%[1]d, %[3]s}}", i+1, parent, fields))
	}
	r := request(lines...)
	r.Source.Directory = directory
	for b.Loop() {
		engine := run.New(run.Options{Store: opened, Queue: memory.New(), Files: location.New(location.Options{}), Registry: nodes.Builtin()})
		started, _, err := engine.Start(b.Context(), r)
		require.NoError(b, err)
		ctx, drain := context.WithCancel(b.Context())
		done := make(chan error)
		go func() { done <- daemon.Run(ctx, engine, daemon.Options{Only: started.ID}) }()
		status, err := engine.Wait(ctx, started.Ref)
		drain()
		require.NoError(b, errors.Join(err, <-done))
		require.Equal(b, run.Succeeded, status.State)
	}
}
