package endtoend

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/runnel-etl/runnel/pkg/dataset"
	"github.com/runnel-etl/runnel/test/harness"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	monthScript = `
params: {month: {type: string}}
nodes:
  sales:
    r: {urls: ["{month}.csv"], columns: {id: int, amount: decimal2}}
  keep:
    r: sales
    w: {dataset: {name: sales, period: "{month}", indexes: {by_id: id}}}
`
	feedScript = `
nodes:
  rows: {r: {urls: [rows.csv], columns: {n: int}}}
  keep: {r: rows, w: {dataset: {name: raw, rolling: true}}}
`
	takeScript = `
nodes:
  fresh:
    r: {dataset: {name: raw, new: true}}
    w: {add: {square: r.n * r.n}}
  keep: {r: fresh, w: {dataset: {name: clean, indexes: {by_square: square(desc)}}}}
  tidy: {p: {compact: clean}}
`
)

func datasetRows(p *harness.Project, args ...string) []string {
	return strings.Fields(p.Run(append([]string{"dataset", "rows", "--limit", "0", "--format", "csv"}, args...)...))[1:]
}

func TestDatasetCommands(t *testing.T) {
	harness.OnBothBackEnds(t, func(t *testing.T, p *harness.Project) {
		p.Write("month.yaml", monthScript)
		p.Write("all.yaml", "nodes:\n  all: {r: {dataset: sales}}\n")
		assert.Contains(t, p.Exits(2, "validate", "all.yaml").Stderr, `dataset "sales"`)
		load := func(month, rows string) {
			p.Write(month+".csv", "id,amount\n"+rows)
			p.Run("run", "month.yaml", "--set", "month="+month)
		}
		load("oct", "1,10\n")
		load("nov", "2,20\n")
		load("oct", "1,11\n3,30\n")
		want := []string{"1,11.00", "3,30.00", "2,20.00"}
		assert.Equal(t, want, datasetRows(p, "sales"))
		assert.Equal(t, []string{"1,10.00"}, datasetRows(p, "sales", "--version", "1"))
		assert.Regexp(t, `sales +3 +3 `, p.Run("dataset", "list"))
		assert.Regexp(t, `(?s)amount +decimal2.*by_id +id.*oct +2 `, p.Run("dataset", "show", "sales"))
		assert.Regexp(t, `replace nov .* run 2 of month .*nov\.csv`, p.Run("dataset", "versions", "sales"))

		p.Run("validate", "all.yaml")
		p.Run("run", "all.yaml")
		p.Run("export", "1", "--keyspace", "all", "-o", "all.tar")
		p.Run("dataset", "compact", "sales", "--full")
		p.Run("dataset", "rollback", "sales", "2")
		p.Run("drop", "month")
		p.Run("drop", "all")
		assert.Contains(t, p.Run("gc", "--keep", "1", "--grace", "0s"), "parts released: 1 ")
		assert.Equal(t, []string{"1,10.00", "2,20.00"}, datasetRows(p, "sales"))
		assert.Contains(t, p.Exits(1, "dataset", "rollback", "sales", "3").Stderr, "collected by gc")

		p.Run("dataset", "drop", "sales")
		p.Run("gc", "--keep", "1", "--grace", "0s")
		assert.Empty(t, harness.JSON[[]dataset.Revision](p, "dataset", "list"))
		assert.Contains(t, p.Run("audit"), "drop dataset")
		p.Run("import", "all.tar")
		assert.Equal(t, want, strings.Fields(p.Run("show", "all", "--format", "csv"))[1:])
	})
}

// Whoever does the work is killed at a seeded moment of each round. Some runs are then
// resumed or finished by another daemon, and race with the next for the same rows.
func TestNewRowsArriveOnceThroughKills(t *testing.T) {
	const rounds, each = 3, 10_000
	for name, open := range map[string]func(*testing.T) *harness.Project{"local": harness.Local, "cluster": harness.Cluster} {
		t.Run(name, func(t *testing.T) {
			p, random := open(t), rand.New(rand.NewPCG(7, 7))
			p.Write("feed.yaml", feedScript)
			p.Write("take.yaml", takeScript)
			var want []string
			for round := range rounds {
				var rows strings.Builder
				for n := round * each; n < (round+1)*each; n++ {
					fmt.Fprintln(&rows, n)
					want = append(want, fmt.Sprintf("%d,%d", n, n*n))
				}
				p.Write("rows.csv", "n\n"+rows.String())
				var worker *harness.Process
				if p.IsCluster() {
					worker = p.Daemon()
				}
				began := time.Now()
				p.Run("run", "feed.yaml")
				took := min(time.Since(began), 400*time.Millisecond)
				if p.IsCluster() {
					p.Run("start", "take.yaml")
					took /= 4
				} else {
					worker = p.Start("run", "take.yaml")
				}
				time.Sleep(time.Duration(random.Int64N(int64(2 * took))))
				worker.Kill()
			}
			p.Daemon()
			harness.Await(t, "every run to end", func() bool { return !strings.Contains(p.Run("history", "--keyspace", "take"), "running") })
			p.Run("run", "take.yaml")
			p.Run("gc", "--keep", "1", "--grace", "0s")
			got := datasetRows(p, "clean")
			require.Len(t, got, len(want))
			assert.Equal(t, want, got)
		})
	}
}

func TestADatasetKeepsItsRowsFromOldRunsAndFiles(t *testing.T) {
	harness.OnBothBackEnds(t, func(t *testing.T, p *harness.Project) {
		p.Write("month.yaml", monthScript)
		for _, rows := range []string{"1,10\n", "1,11\n"} {
			p.Write("oct.csv", "id,amount\n"+rows)
			p.Run("run", "month.yaml", "--set", "month=oct")
		}
		assert.Contains(t, p.Exits(1, "rerun", "1", "--keyspace", "month").Stderr, "has newer rows")

		p.Write("more.yaml", strings.Replace(monthScript, `period: "{month}"`, "period: oct, mode: append", 1))
		p.Write("copy.csv", p.Read("oct.csv"))
		assert.Contains(t, p.Exits(1, "run", "more.yaml", "--set", "month=copy").Stderr, "copy.csv was appended")
		p.Write("oct.csv", p.Read("oct.csv")+"2,20\n")
		assert.Contains(t, p.Exits(1, "run", "more.yaml", "--set", "month=oct").Stderr, "an earlier version of")
		assert.Equal(t, []string{"1,11.00"}, datasetRows(p, "sales"))
	})
}

func TestADaemonCollectsWhenTold(t *testing.T) {
	p := harness.Local(t)
	p.Write("month.yaml", monthScript)
	p.Write("oct.csv", "id,amount\n1,10\n")
	p.Run("run", "month.yaml", "--set", "month=oct")
	p.Start("daemon", "--gc-after", "month=1h")
	harness.Await(t, "a collection", func() bool { return strings.Contains(p.Run("audit"), "older than 1h") })
}
