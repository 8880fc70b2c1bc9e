package endtoend

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/test/harness"
	"github.com/runnel-etl/runnel/test/testenv"
	"github.com/stretchr/testify/require"
)

type corpusCase struct {
	name, script string
	// gate is the text that makes some nodes manual, before and after.
	gateFile string
	gate     []string
}

var corpusCases = []corpusCase{
	{"tag_and_denormalize", "script.json", "params.json", []string{`"auto"`, `"manual"`}},
	{"lookup", "script.yaml", "params.json", []string{`"auto"`, `"manual"`}},
	{"py_calc", "script.json", "script.json", []string{`"custom_proc_type": "py_calc"`, `"start_policy": "manual", "custom_proc_type": "py_calc"`}},
}

func TestCorpus(t *testing.T) {
	corpus := testenv.Corpus(t)
	harness.OnBothBackEnds(t, func(t *testing.T, backEnds *harness.Project) {
		for _, c := range corpusCases {
			for runs := 1; runs <= 2; runs++ {
				t.Run(fmt.Sprintf("%s in %d", c.name, runs), func(t *testing.T) {
					p := backEnds.Subproject(t)
					c.prepare(t, p, corpus, runs)
					starts := c.runNatively(t, p, runs)
					requireBaselines(t, p)
					p.Remove("out")
					c.runAsCapitoolbelt(t, p, starts)
					requireBaselines(t, p)
				})
			}
		}
	})
}

func (c corpusCase) prepare(t *testing.T, p *harness.Project, corpus string, runs int) {
	p.Copy(filepath.Join(corpus, "scripts", c.name), ".")
	if c.name == "py_calc" {
		harness.NeedPython(t)
		formulas, err := os.ReadFile("testdata/formulas.py")
		require.NoError(t, err)
		p.Write("py/calc_order_items_code.py", string(formulas))
	}
	if runs == 2 {
		edit(p, c.gateFile, c.gate...)
	}
}

// runNatively returns the start nodes of each run.
func (c corpusCase) runNatively(t *testing.T, p *harness.Project, runs int) []string {
	keyspace := fmt.Sprint("--keyspace=", c.name, runs)
	args := []string{"run", c.script, "--params", "params.json", keyspace}
	first := p.Exits(map[int]int{1: 0, 2: 3}[runs], args...)
	require.NotContains(t, first.Stderr, "warning")
	status := harness.JSON[run.Status](p, "status", keyspace)
	starts := []string{strings.Join(status.StartNodes, ",")}
	if runs == 2 {
		starts = append(starts, strings.Join(status.Gates, ","))
		p.Run(append(args, "--start", starts[1])...)
	}
	return starts
}

const startAndPoll = `
id=$("$0" start_run "$1" -script_file="$2" -params_file=params.json -start_nodes="$3,")
until "$0" get_run_history "$1" | cut -d, -f2,3 | grep -qx "$id,2"; do sleep 0.05; done
echo "$id"`

// runAsCapitoolbelt starts each run and polls its history, as deployment scripts do.
func (c corpusCase) runAsCapitoolbelt(t *testing.T, p *harness.Project, starts []string) {
	if _, err := exec.LookPath("sh"); err != nil {
		testenv.Missing(t, "sh is not in PATH")
	}
	shell := *p
	shell.Binary = "sh"
	if !p.IsCluster() {
		p.Daemon()
	}
	keyspace := fmt.Sprint("-keyspace=alias_", c.name, len(starts))
	p.Run("drop_keyspace", keyspace)
	for i, nodes := range starts {
		require.Equal(t, fmt.Sprintln(i+1), shell.Run("-ec", startAndPoll, p.Binary, keyspace, c.script, nodes))
	}
}

func requireBaselines(t *testing.T, p *harness.Project) {
	baselines, err := os.ReadDir(p.Path("expected"))
	require.NoError(t, err)
	require.NotEmpty(t, baselines)
	read := func(name string) []string { return lines(strings.Replace(p.Read(name), "\r\n", "\n", 1)) }
	for _, baseline := range baselines {
		name := baseline.Name()
		var got []string
		want := read("expected/" + name)
		switch stem := "out/" + strings.TrimSuffix(name, ".csv"); {
		case strings.HasPrefix(name, "taxed_"):
			got = append(read(stem+"_00000.csv"), read(stem + "_00001.csv")[1:]...)
			slices.Sort(got[1:])
			slices.Sort(want[1:])
		case strings.HasPrefix(name, "tagged_"):
			got = slices.Sorted(slices.Values(read("out/" + name)))
		default:
			got = read("out/" + name)
		}
		require.Equal(t, want, got, name)
	}
}
