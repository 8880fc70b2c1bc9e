package python_test

import (
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/python"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/pkg/store/memory"
	"github.com/runnel-etl/runnel/pkg/table"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

const benchmarkRows = 1_000_000

// ordersCode has the functions of the order items script, and some that do next to nothing.
const ordersCode = `
import datetime, math
def increase_by_ten_percent(x): return math.floor(float(x) * 1.10 * 100) / 100
def divide_by_three(x): return float(x) / 3
def next_local_monday(t):
    t = datetime.datetime.fromisoformat(t)
    t += datetime.timedelta(days=-t.weekday() % 7)
    return t.replace(hour=23, minute=59, second=59, microsecond=999000).isoformat(timespec="milliseconds")
def day_of_week(t): return datetime.datetime.fromisoformat(t).strftime("%A")
def is_weekend(t): return datetime.datetime.fromisoformat(t).weekday() >= 5
def add_one(x): return x + 1
def multiply(x, y): return x * y
def shout(s): return s.upper()
`

// plainLoop prints how long a loop takes over rows that are already in memory.
const plainLoop = `
import time
def main(rows):
    a = list(range(rows))
    b = [i %% 100000 / 100 for i in a]
    c = ["order-%%d" %% i for i in a]
    d = [datetime.datetime.fromtimestamp(1600000000 + 61 * i, datetime.timezone.utc).isoformat(timespec="milliseconds") for i in a[:1000]] * (rows // 1000)
    results = []
    start = time.perf_counter()
    %s
    print(time.perf_counter() - start)
main(%d)
`

func orders() []*column.Vector {
	prices, names, times := cents(), column.NewVector(column.String), column.NewVector(column.Datetime)
	for row := range int64(benchmarkRows) {
		prices.AppendInt(row % 100_000)
		names.AppendString("order-" + strconv.FormatInt(row, 10))
		times.AppendInt(1000 * (1_600_000_000 + 61*row))
	}
	return []*column.Vector{count(benchmarkRows), prices, names, times}
}

// BenchmarkAgainstPlainLoop times a whole node, from stored table to stored table, with its
// workers already started. The target is an x-loop of at most 1.5 with one worker.
func BenchmarkAgainstPlainLoop(b *testing.B) {
	input := orders()
	for _, c := range []struct {
		name, loop string
		fields     []string
	}{
		{"int", "for x in a: results.append(add_one(x))", []string{"x int = add_one(r.a)"}},
		{"decimal", "for x, y in zip(a, b): results.append(multiply(x, y))", []string{"x decimal2 = multiply(r.a, r.b)"}},
		{"string", "for x in c: results.append(shout(x))", []string{"x string = shout(r.c)"}},
		{"tax", "for x in b: results.append(increase_by_ten_percent(x))", []string{"x decimal2 = increase_by_ten_percent(r.b)"}},
		{
			"orders",
			"for x, t in zip(b, d): v = increase_by_ten_percent(x); " +
				"results.append((v, divide_by_three(divide_by_three(v)), next_local_monday(t), day_of_week(t), is_weekend(t)))",
			[]string{
				"v decimal2 = increase_by_ten_percent(r.b)", "w float = divide_by_three(divide_by_three(p.v))",
				"x datetime = next_local_monday(r.d)", "y string = day_of_week(r.d)", "z bool = is_weekend(r.d)",
			},
		},
	} {
		b.Run(c.name, func(b *testing.B) {
			compute := prepare(b, job{code: []string{ordersCode}, fields: c.fields, input: input})
			compute(2)
			// The fastest of several turns is the least disturbed by other work.
			loop, one, two := time.Hour, time.Hour, time.Hour
			for b.Loop() {
				loop, one, two = min(loop, timePlainLoop(b, c.loop)), min(one, compute(1)), min(two, compute(2))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(loop.Seconds(), "s-loop")
			b.ReportMetric(one.Seconds()/loop.Seconds(), "x-loop")
			b.ReportMetric(two.Seconds()/loop.Seconds(), "x-loop-2-workers")
		})
	}
}

func timePlainLoop(b *testing.B, loop string) time.Duration {
	printed, err := exec.Command("python3", "-c", ordersCode+fmt.Sprintf(plainLoop, loop, benchmarkRows)).CombinedOutput()
	require.NoError(b, err, "%s", printed)
	elapsed, err := time.ParseDuration(strings.TrimSpace(string(printed)) + "s")
	require.NoError(b, err)
	return elapsed
}

// prepare stores a job's input, and returns a function that times its py_calc node.
func prepare(b *testing.B, j job) (compute func(workers int) time.Duration) {
	c := j.testCase(newPool(b, python.Options{}))
	program, diagnostics := node.Compile(&script.Source{URL: "script.json", Text: c.Script, Directory: b.TempDir()}, node.Options{
		Registry: c.Registry, Fetch: func(string) ([]byte, error) { return []byte(j.code[0]), nil },
	})
	require.NoError(b, diagnostics.Err())
	storage, runs := table.Storage{Blobs: memory.New(), Sizing: table.DefaultSizing()}, 0
	run := func(name string, workers int, inputs ...*table.Table) *table.Table {
		planner := node.Planner{Sizing: storage.Sizing, Inputs: inputs}
		stage, _, err := program.Node(name).Plan(b.Context(), planner)
		require.NoError(b, err)
		sealed := &node.Sealed{Stage: stage}
		var group errgroup.Group
		group.SetLimit(workers)
		for i := range stage.Batches {
			runs++
			attempt := &node.Attempt{ID: fmt.Sprintf("attempt-%d", runs), Stage: stage, Batch: &stage.Batches[i], Storage: storage, Progress: func(int) {}}
			sealed.Results = append(sealed.Results, &attempt.Result)
			group.Go(func() error { return program.Node(name).Execute(b.Context(), attempt) })
		}
		require.NoError(b, group.Wait())
		require.EqualValues(b, benchmarkRows, sealed.Counts().Written)
		return sealed.Table(program.Node(name).Schema, table.Layout{})
	}
	input := run("give", 1)
	return func(workers int) time.Duration {
		start := time.Now()
		run("calc", workers, input)
		return time.Since(start)
	}
}
