//go:build unix

package faults

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/test/harness"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// cost is what was asked of the store. Metadata is all but the chunks of tables, in both directions.
type cost struct{ requests, metadataBytes float64 }

// meter adds up a run's cost, by kind of statement.
type meter struct {
	mutex sync.Mutex
	costs map[string]cost
}

func (*meter) admit(*request) bool { return true }

func (m *meter) answered(r *request, reply frame) {
	kind, _, _ := strings.Cut(r.statement, " (")
	if kind == "" {
		return // Connecting costs the same for any run, and would flatter a large one.
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	total := m.costs[kind]
	if total.requests++; !r.movesChunk() {
		total.metadataBytes += float64(len(r.frame) + len(reply))
	}
	m.costs[kind] = total
}

// measure has three daemons do a script while the toolbelt follows it, and returns the cost per batch.
func measure(t *testing.T, p *harness.Project) (perBatch cost, status *run.Status) {
	j, m := watchJob(t, p), &meter{costs: map[string]cost{}}
	proxied := *p
	proxied.Env = maps.Clone(p.Env)
	proxied.Env["RUNNEL_STORE"] = startProxy(t, p.Env["RUNNEL_STORE"], m).store
	p.Write("empty.yaml", "nodes: {load: {r: {urls: [empty.csv], columns: {n: int}}}}")
	p.Write("empty.csv", "n\n")
	p.Run("start", "empty.yaml") // It creates the store, which is no part of the cost.
	for range 3 {
		proxied.Daemon("--workers", "2").Says("daemon started")
	}
	p.Run("resume", "--follow", "--keyspace", "empty")
	m.mutex.Lock()
	clear(m.costs)
	m.mutex.Unlock()

	toolbelt := proxied.Start(runJob...)
	toolbelt.Wait()
	toolbelt.Exits(0)
	m.mutex.Lock()
	costs := maps.Clone(m.costs)
	m.mutex.Unlock()
	status = j.status()
	batches := 0
	for _, n := range status.Nodes {
		batches += n.Batches
	}
	for _, kind := range slices.Sorted(maps.Keys(costs)) {
		share := cost{costs[kind].requests / float64(batches), costs[kind].metadataBytes / float64(batches)}
		perBatch = cost{perBatch.requests + share.requests, perBatch.metadataBytes + share.metadataBytes}
		t.Logf("%7.2f %8.0f  %s", share.requests, share.metadataBytes, kind)
	}
	t.Logf("%7.2f requests and %.0f bytes of metadata for each of %d batches, in %v",
		perBatch.requests, perBatch.metadataBytes, batches, status.Ended.Sub(status.Started).Round(time.Second/10))
	return perBatch, status
}

func TestScale(t *testing.T) {
	needLong(t)
	services := harness.OwnServices(t, *instance)
	services.Start(t, "cassandra", "rabbitmq")
	t.Run("Nodes", func(t *testing.T) { manyNodes(t, services.Cluster(t), 1000) })
	for _, shuffles := range []bool{false, true} {
		t.Run(fmt.Sprint("shuffle=", shuffles), func(t *testing.T) {
			var few, many cost
			t.Run("100", func(t *testing.T) { few = manyBatches(t, services.Cluster(t), 100, shuffles) })
			t.Run("10000", func(t *testing.T) { many = manyBatches(t, services.Cluster(t), 10_000, shuffles) })
			assert.LessOrEqual(t, many.requests, 1.5*few.requests)
			assert.LessOrEqual(t, many.metadataBytes, 1.5*few.metadataBytes)
		})
	}
}

// manyBatches loads a file in that many batches and adds it up, after grouping it by a unique key if it shuffles.
func manyBatches(t *testing.T, p *harness.Project, batches int, shuffles bool) cost {
	const batchBytes, rowsPerBatch = 4096, 16
	count := batches * rowsPerBatch
	p.Env["RUNNEL_BATCH_BYTES"] = fmt.Sprint(batchBytes)
	p.Write("in.csv", rows("n,padding", count, func(n int) string { return fmt.Sprintf("%07d,%0*d", n, batchBytes/rowsPerBatch-9, 0) }))
	script, added := "nodes:\n  load: {r: {urls: [in.csv], columns: {n: int}}}", "load"
	if shuffles {
		script, added = script+"\n  middle: {r: load, p: {group_by: [n]}, w: {fields: {rows: count()}}}", "middle"
	}
	p.Write("job.yaml", script+`
  total: {r: `+added+`, p: {group_by: []}, w: {fields: {rows: count(), total: sum(r.n)}}}
  write: {r: total, w: {url_template: out.csv}}`)
	perBatch, status := measure(t, p)
	require.Equal(t, []string{"rows,total", fmt.Sprintf("%d,%d", count, count*(count-1)/2)}, strings.Fields(p.Read("out.csv")))
	j := watchJob(t, p)
	var sizes []string
	var shuffled bool
	for _, n := range status.Nodes {
		stages, err := j.engine().Stages(t.Context(), j.run, n.Name)
		require.NoError(t, err)
		for _, stage := range stages {
			sizes = append(sizes, fmt.Sprintf("%s/%s %d", n.Name, stage.Name, len(stage.Batches)))
			shuffled = shuffled || len(stage.Batches) > 1 && n.Name == "middle" && len(stages) > 1
		}
	}
	t.Log("stages: ", strings.Join(sizes, ", "))
	require.GreaterOrEqual(t, status.Nodes[0].Batches, batches)
	require.Equal(t, shuffles, shuffled)
	return perBatch
}

// manyNodes runs ten chains of nodes that each add one, and their union.
func manyNodes(t *testing.T, p *harness.Project, nodes int) {
	const chains = 10
	lines := []string{"nodes:", "load: {r: {urls: [in.csv], columns: {n: int}}}"}
	ends := slices.Repeat([]string{"load"}, chains)
	for i := range nodes {
		name := fmt.Sprint("n", i)
		lines = append(lines, fmt.Sprintf("%s: {r: %s, w: {fields: {n: r.n + 1}}}", name, ends[i%chains]))
		ends[i%chains] = name
	}
	lines = append(lines, "all: {r: {tables: ["+strings.Join(ends, ", ")+"]}}", "write: {r: all, w: {url_template: out.csv}}")
	p.Write("job.yaml", strings.Join(lines, "\n  "))
	p.Write("in.csv", "n\n0\n")
	measure(t, p)
	require.Equal(t, slices.Repeat([]string{fmt.Sprint(nodes / chains)}, chains), strings.Fields(p.Read("out.csv"))[1:])
}
