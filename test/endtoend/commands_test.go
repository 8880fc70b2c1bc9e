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
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestViewingAndDropping(t *testing.T) {
	p := withCopyJob(harness.Local(t))
	assert.Equal(t, "[]\n", p.Run("history", "--json"))
	assert.Contains(t, p.Run(job("run", "--description", "first", "--user", "ann")...), "items.csv (2 rows")
	assert.Equal(t, items, p.Read(output))

	assert.Equal(t, "id  name\n 1  tea\n 2  milk, whole\n", p.Run("show", "items"))
	assert.Equal(t, strings.Replace(items, "\r", "", 1), p.Run("show", "items", "--format", "csv", "--limit", "0"))
	assert.Equal(t, `{"id":1,"name":"tea"}`+"\n", p.Run("show", "items", "--format", "ndjson", "--limit", "1", "--run", "1"))
	assert.Contains(t, p.Exits(1, "show", "itms").Stderr, "itms")
	assert.Regexp(t, `copy +1 +succeeded .* ann +copy.yaml +first`, p.Run("history"))
	assert.Len(t, harness.JSON[[]run.Summary](p, "history"), 1)
	assert.NotEmpty(t, harness.JSON[[]map[string]any](p, "history", "1"))
	assert.EqualValues(t, 2, harness.JSON[run.Status](p, "status").Nodes[1].Files[0].Rows)
	assert.Contains(t, p.Run(job("graph")...), "flowchart")
	assert.Contains(t, p.Run(job("graph", "--format", "dot")...), "digraph")
	assert.Contains(t, p.Run("completion", "bash"), "__start_runnel")
	assert.Contains(t, p.Run("__complete", "show", "items", "--format", ""), "ndjson")
	assert.Regexp(t, `^runnel \S+ go`, p.Run("version"))

	assert.Contains(t, p.Run("drop", "typo"), "no runs")
	assert.Contains(t, p.Run("drop", "copy"), "Dropped")
	assert.Contains(t, p.Exits(1, "status").Stderr, "no runs")
	assert.FileExists(t, p.Path(output))
	assert.Equal(t, 1, harness.JSON[run.Status](p, job("run")...).Number)
}

func TestBadUsage(t *testing.T) {
	p := withCopyJob(harness.Local(t))
	for says, args := range map[string][]string{
		"unknown command": {"rnu"}, "unknown flag": job("run", "--nope"), "absent.json": {"run", "absent.json"},
		"NAME=VALUE": job("run", "--set", "x"), `"read"`: job("run", "--start", "raed"), "policy": {"run", "copy.yaml"},
		"format": {"show", "items", "--format", "xml"}, "keyspace": job("run", "-k", "a b"), "workers": job("run", "--workers=-1"),
	} {
		assert.Contains(t, p.Exits(2, args...).Stderr, says)
	}
	assert.NotContains(t, p.Exits(2, "history", "--credentials", secret).Stderr, secret)
}

func TestMistakesComeTogether(t *testing.T) {
	p := withCopyJob(harness.Local(t))
	edit(p, "copy.yaml", "expression: r.name}", "expression: r.namex}", "table: items", "table: itmes", "start_policy", "start_polcy")
	for _, command := range []string{"validate", "run"} {
		said := p.Exits(2, job(command)...).Stderr
		assert.Regexp(t, `(?s)copy.yaml:13:\d+: .*namex.*did you mean "name"`, said)
		assert.Regexp(t, `(?s)copy.yaml:17:\d+: .*itmes.*did you mean "items"`, said)
		assert.Regexp(t, `copy.yaml:16:5: warning.*start_polcy`, said)
	}
	assert.Contains(t, p.Exits(2, job("validate", "--json")...).Stdout, `"line": 13`)
	assert.Equal(t, "[]\n", p.Run("history", "--json"))
}

func TestTwoNodesCannotWriteOneFile(t *testing.T) {
	p := withCopyJob(harness.Local(t))
	p.Write("copy.yaml", copyScript+strings.Replace(writeNode, "write:", "again:", 1))
	assert.Contains(t, p.Exits(2, job("run")...).Stderr, "both write")
}

func TestFilesSavedWithAByteOrderMark(t *testing.T) {
	p := withCopyJob(harness.Local(t))
	p.Write("runnel.json", `{"workers": 1}`)
	for _, name := range []string{"copy.yaml", "params.json", "in.csv", "runnel.json"} {
		p.Write(name, "\ufeff"+p.Read(name))
	}
	p.Run(job("run")...)
	assert.Equal(t, items, p.Read(output))
}

func TestFailuresAndLargeCells(t *testing.T) {
	harness.OnBothBackEnds(t, func(t *testing.T, p *harness.Project) {
		withCopyJob(p)
		assert.Regexp(t, `"write" failed: .*"read"`, p.Exits(1, job("run", "--start", "write")...).Stderr, "an input was never produced")

		p.Run(job("run")...)
		p.Write("in.csv", items+"3x,sugar\n")
		said := p.Exits(1, job("run")...).Stderr
		for _, part := range []string{`"read"`, "in.csv", "line 4", `"id"`, `"3x"`} {
			assert.Contains(t, said, part)
		}
		assert.Equal(t, items, p.Read(output), "a bad cell leaves earlier output alone")
		requireLargeCell(t, p)
	})
}

func requireLargeCell(t *testing.T, p *harness.Project) {
	var in strings.Builder
	names := make([]string, 6000)
	for i := range names {
		names[i] = fmt.Sprintf("%01000d", i)
		fmt.Fprintf(&in, "1,%s\n", names[i])
	}
	p.Write("in.csv", "id,name\n"+in.String())
	p.Write("one.csv", "id,name\n1,x\n")
	one := strings.NewReplacer("nodes:\n", "", "read:", "read_one:", "{in}", "one.csv", "name: items", "name: one").Replace(readNode)
	p.Write("copy.yaml", readNode+"      indexes: {idx_items: non_unique(id)}\n"+one+`  join:
    type: table_lookup_table
    r: {table: one}
    l: {index_name: idx_items, join_on: r.id, join_type: inner, group: true}
    w:
      name: joined
      fields:
        id: {type: int, expression: r.id}
        name: {type: string, expression: 'string_agg(l.name,";")'}
`+strings.Replace(writeNode, "table: items", "table: joined", 1))
	p.Run(job("run")...)
	require.Zero(t, strings.Compare("id,name\r\n1,"+strings.Join(names, ";")+"\n", p.Read(output)), "a cell of 6 MB")
}

func TestOlderPolicySpellings(t *testing.T) {
	p := withCopyJob(harness.Local(t))
	p.Write("copy.yaml", copyScript+`dependency_policies:
  old:
    is_default: true
    event_priority_order: run_is_current(desc),node_start_ts(desc)
    rules:
      - cmd: go
        expression: e.run_final_status == wfmodel.RunComplete && e.node_is_started && e.node_status == wfmodel.NodeBatchSuccess
`)
	p.Env["RUNNEL_KEYSPACE"] = "old"
	p.Exits(3, job("run", "--set", "policy=manual")...)
	p.Write("in.csv", "id,name\n9,newer\n")
	p.Exits(3, job("run", "--set", "policy=manual")...)
	p.Run("stop", "2")
	p.Run(job("run", "--start", "write")...)
	assert.Equal(t, items, p.Read(output), "the older policy passes over a stopped run")
}

// TestShopExample runs the README's command, which leaves an ignored folder, out, in the checkout.
func TestShopExample(t *testing.T) {
	p := harness.Local(t)
	command := exec.Command("go", "run", "-C", "examples/shop", "../../cmd/runnel", "run", "script.json")
	command.Dir = harness.Root()
	command.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "RUNNEL_") })
	command.Env = append(command.Env, "RUNNEL_STORE="+p.Path(".runnel"))
	said, err := command.CombinedOutput()
	require.NoError(t, err, string(said))
	require.Contains(t, string(said), "reminders.csv")
	p.Folder = filepath.Join(harness.Root(), "examples", "shop")
	owed := map[string]int64{}
	for _, row := range records(t, p.Read("in/invoices.csv")) {
		owed[row[0]] = cents(row[5]) * cents(row[4]) / 100
	}
	for _, row := range records(t, p.Read("in/payments.csv")) {
		if _, found := owed[strings.ToUpper(row[1])]; found {
			owed[strings.ToUpper(row[1])] -= cents(row[2])
		}
	}
	reminders := records(t, p.Read("out/reminders.csv"))
	require.NotEmpty(t, reminders)
	for _, row := range reminders {
		owed[row[0]] -= cents(row[4])
	}
	for invoice, unexplained := range owed {
		assert.Zero(t, unexplained, invoice)
	}
}
