package endtoend

import (
	"encoding/csv"
	"strings"
	"testing"

	"github.com/runnel-etl/runnel/test/harness"
	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"
)

func TestMain(m *testing.M) { harness.Main(m) }

const (
	readNode = `nodes:
  read:
    type: file_table
    r:
      urls: ["{in}"]
      columns:
        id: {col_type: int, csv: {col_hdr: id}}
        name: {col_type: string, csv: {col_hdr: name}}
    w:
      name: items
      fields:
        id: {type: int, expression: r.id}
        name: {type: string, expression: r.name}
`
	writeNode = `  write:
    type: table_file
    start_policy: "{policy}"
    r: {table: items}
    w:
      url_template: "{out}"
      columns:
        - {name: id, type: int, expression: r.id, csv: {header: id, format: "%d"}}
        - {name: name, type: string, expression: r.name, csv: {header: name, format: "%s"}}
`
	copyScript = readNode + writeNode
	items      = "id,name\r\n1,tea\n2,\"milk, whole\"\n"
	output     = "out/new/items.csv"
)

// withCopyJob gives a project a script that copies in.csv to the output.
func withCopyJob(p *harness.Project) *harness.Project {
	p.Write("copy.yaml", copyScript)
	p.Write("params.json", `{"in": "in.csv", "out": "`+output+`", "policy": "auto"}`)
	p.Write("in.csv", items)
	return p
}

// withCalculation adds the node calc to the copy job, which replaces each name by f(id) from code.py.
func withCalculation(t *testing.T, p *harness.Project, code string) *harness.Project {
	harness.NeedPython(t)
	withCopyJob(p).Write("code.py", code)
	p.Write("copy.yaml", readNode+`  calc:
    type: table_custom_tfm_table
    custom_proc_type: py_calc
    r: {table: items}
    p:
      python_code_urls: [code.py]
      calculated_fields:
        name: {type: string, expression: f(r.id)}
    w:
      name: calculated
      fields:
        id: {type: int, expression: r.id}
        name: {type: string, expression: p.name}
`+strings.Replace(writeNode, "table: items", "table: calculated", 1))
	return p
}

// job returns the arguments of a command on the copy job.
func job(command string, more ...string) []string {
	return append([]string{command, "copy.yaml", "--params", "params.json"}, more...)
}

// aliasJob is job for a command of capitoolbelt.
func aliasJob(command string, more ...string) []string {
	return append([]string{command, "-script_file=copy.yaml", "-params_file=params.json", "-keyspace=copy"}, more...)
}

func edit(p *harness.Project, name string, oldAndNew ...string) {
	p.Write(name, strings.NewReplacer(oldAndNew...).Replace(p.Read(name)))
}

func lines(text string) []string { return strings.Split(strings.TrimSuffix(text, "\n"), "\n") }

// records returns the rows of a CSV file that follow its header.
func records(t *testing.T, text string) [][]string {
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	require.NoError(t, err)
	return rows[1:]
}

func cents(amount string) int64 { return decimal.RequireFromString(amount).Shift(2).IntPart() }
