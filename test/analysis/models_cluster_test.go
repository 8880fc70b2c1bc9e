//go:build unix

package analysis

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/test/harness"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestChurnExample(t *testing.T) {
	p := harness.Local(t)
	p.Copy(filepath.Join(harness.Root(), "examples", "churn"), ".")
	require.Contains(t, p.Exits(1, "run", "script.yaml", "--keyspace", "strict", "--set", "least_auc=0.95").Stderr, "ranks well enough")

	p.Exits(3, "run", "script.yaml", "--keyspace", "churn")
	require.NoFileExists(t, p.Path("out/calls.csv"))
	p.Run("approve", "1", "approved", "--keyspace", "churn")
	assert.Contains(t, p.Read("out/calls.csv"), "C1507,monthly,48.00,0.87")

	// Another script gets the same scores from the dataset, and from a copy that went through a file.
	want := p.Run("show", "risks", "--keyspace", "churn", "--limit", "0")
	p.Write("model.csv", p.Run("show", "model", "--keyspace", "churn", "--format", "csv", "--limit", "0"))
	for _, source := range []string{"dataset: churn_model", `urls: [model.csv], columns: {part: string, name: "string?", category: "string?", class: "bool?",
      value: "float?", scaled: "float?", mean: "float?", scale: "float?", rows: "int?"}`} {
		p.Write("later.yaml", `nodes:
  kept: {r: {`+source+`}}
  others: {r: {urls: [in/current.csv], columns: {customer: string, plan: string, months: int, fee: "decimal2?", complaints: int, autopay: bool}}}
  again:
    r: others
    p: {score: {model: kept, missing: blank}}
    w: {fields: {customer: r.customer, plan: r.plan, fee: r.fee, risk: decimal2(p.probability)}}
`)
		p.Run("run", "later.yaml", "--keyspace", "churn")
		assert.Equal(t, want, p.Run("show", "again", "--keyspace", "churn", "--limit", "0"))
	}
}

var everyModel = map[string]string{
	"exact":    "linear_regression: {target: y, features: [a, b, kind]}",
	"sgd":      "linear_regression: {target: y, features: [a, b, kind], solver: sgd}",
	"logistic": "logistic_regression: {target: kind, features: [a, b, y]}",
	"classes":  "decision_tree: {target: kind, max_depth: 3}",
	"amounts":  "decision_tree: {target: y, max_depth: 3}",
	"clusters": "k_means: {clusters: 3, starts: 2}",
}

// trainEveryModel uses more rows than a sample holds, calls meanwhile, and returns the models and their scores as text.
func trainEveryModel(p *harness.Project, meanwhile func(running *harness.Process)) map[string]string {
	random, rows := rand.New(rand.NewPCG(1, 2)), []byte("a,b,kind,y\n")
	for range 30_000 {
		kind := random.IntN(3)
		a, b := float64(2*kind)+random.NormFloat64(), random.ExpFloat64()
		rows = fmt.Appendf(rows, "%v,%v,k%d,%v\n", a, 1e9+b, kind, a-3*b+float64(kind)+random.NormFloat64())
	}
	script := "nodes:\n  rows: {r: {urls: [rows.csv], columns: {a: float, b: float, kind: string, y: float}}}\n  some: {r: rows, p: {sample: 50}}\n"
	for name, settings := range everyModel {
		script += fmt.Sprintf("  %[1]s: {r: rows, p: {%[2]s}}\n  %[1]s_scores: {r: some, p: {score: %[1]s}}\n", name, settings)
	}
	p.Write("rows.csv", string(rows))
	p.Write("script.yaml", script)
	p.Env["RUNNEL_BATCH_BYTES"] = "1048576"
	running := p.Start("run", "script.yaml")
	meanwhile(running)
	running.Exits(0)
	tables := map[string]string{}
	for name := range everyModel {
		tables[name] = p.Run("show", name, "--format", "csv", "--limit", "0") + p.Run("show", name+"_scores", "--format", "csv", "--limit", "0")
	}
	return tables
}

// inRounds returns the nodes that are in a round of training.
func inRounds(p *harness.Project) []run.NodeStatus {
	return slices.DeleteFunc(harness.JSON[run.Status](p, "status").Nodes, func(status run.NodeStatus) bool { return !strings.HasPrefix(status.Stage, "round") })
}

func TestModelsAreTheSameBytesOnAClusterThatLosesADaemon(t *testing.T) {
	p, local := harness.Cluster(t), harness.Local(t)
	// The local run has one core, and a processor that seems to lack fused multiply-add.
	local.Env["GOMAXPROCS"], local.Env["GODEBUG"] = "1", "cpu.all=off"
	want := trainEveryModel(local, func(*harness.Process) {})
	training := func() bool {
		return slices.ContainsFunc(inRounds(p), func(node run.NodeStatus) bool { return inFlight(stagesOf(p, node.Name, "round")) })
	}
	got := trainEveryModel(p, losingADaemon(t, p, func() bool { return len(inRounds(p)) > 0 }, training))
	assert.Equal(t, want, got)
}
