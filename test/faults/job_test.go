//go:build unix

package faults

import (
	_ "embed"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/runnel-etl/runnel/pkg/backend"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/runnel-etl/runnel/test/harness"
	"github.com/stretchr/testify/require"
)

//go:embed testdata/job.yaml
var script string

const (
	orders, items = 1200, 3000
	// smallBatches gives the small input many batches, and makes its lookup shuffle.
	smallBatches = "32768"
)

var runJob = []string{"run", "job.yaml"}

// job is a project that holds testdata/job.yaml and its input.
type job struct {
	*harness.Project
	t *testing.T
	// run is the one to look at.
	run run.Ref
	// watch reads the run's records straight from the store.
	watch *run.Engine
}

func watchJob(t *testing.T, p *harness.Project) *job {
	return &job{Project: p, t: t, run: run.Ref{Keyspace: "job", Number: 1}}
}

func newJob(t *testing.T, p *harness.Project) *job {
	p.Write("job.yaml", script)
	p.Write("in/orders.csv", rows("id,note", orders, func(n int) string { return fmt.Sprintf("%d,order number %d", n, n*n) }))
	p.Write("in/items.csv", rows("item,order,price", items, func(n int) string {
		return fmt.Sprintf("%d,%d,%d.%02d", n, n*7%orders, n*31%997, n%100)
	}))
	p.Env["RUNNEL_BATCH_BYTES"], p.Env["RUNNEL_WORKERS"], p.Env["RUNNEL_LOG_LEVEL"] = smallBatches, "2", "info"
	return watchJob(t, p)
}

func rows(header string, count int, row func(n int) string) string {
	var text strings.Builder
	text.WriteString(header + "\n")
	for n := range count {
		text.WriteString(row(n) + "\n")
	}
	return text.String()
}

// output returns all that the output folder shows, by name.
func (j *job) output() map[string]string {
	entries, err := os.ReadDir(j.Path("out"))
	require.NoError(j.t, err)
	files := map[string]string{}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			files[entry.Name()] = j.Read("out/" + entry.Name())
		}
	}
	return files
}

// requireOutput compares without printing, since the files are long.
func (j *job) requireOutput(want map[string]string) {
	j.t.Helper()
	got := j.output()
	require.Len(j.t, got, len(want))
	for name, content := range want {
		require.True(j.t, got[name] == content, "%s differs from that of the run without faults", name)
	}
}

func (j *job) engine() *run.Engine {
	if j.watch == nil {
		opened, err := backend.OpenStore(j.t.Context(), j.Env["RUNNEL_STORE"], false)
		require.NoError(j.t, err)
		j.t.Cleanup(func() { _ = opened.Close() })
		j.watch = run.New(run.Options{Store: store.Retrying(opened, nil)})
	}
	return j.watch
}

func (j *job) status() *run.Status {
	status, err := j.engine().Status(j.t.Context(), j.run)
	require.NoError(j.t, err)
	return status
}

// attempt is an attempt, and those at its batch that came after it.
type attempt struct {
	run.Attempt
	node, stage string
	later       []run.Attempt
	// spare is set if a repeated message had already started the batch elsewhere.
	spare bool
}

// attempts returns the attempts of the run that are wanted.
func (j *job) attempts(wanted func(attempt) bool) (found []attempt) {
	for _, n := range j.status().Nodes {
		stages, err := j.engine().Stages(j.t.Context(), j.run, n.Name)
		require.NoError(j.t, err)
		for _, stage := range stages {
			for _, batch := range stage.Batches {
				for i, made := range batch.Attempts {
					found = append(found, attempt{made, n.Name, stage.Name, batch.Attempts[i+1:], i > 0})
				}
			}
		}
	}
	return slices.DeleteFunc(found, func(a attempt) bool { return !wanted(a) })
}

func unfinished(a attempt) bool { return a.Outcome == "" }

func ended(outcome run.Outcome) func(attempt) bool {
	return func(a attempt) bool { return a.Outcome == outcome }
}

// daemonName returns the name under which a process records its attempts.
func daemonName(p *harness.Process) string {
	p.Says("daemon started")
	return regexp.MustCompile(`daemon"?[=:]"?([\w.-]+)`).FindStringSubmatch(p.Output().Stderr)[1]
}
