// Package kindtest runs short scripts of the built-in kinds under several
// sizings, so that a test sees whether batching changes a result.
package kindtest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes"
	"github.com/runnel-etl/runnel/pkg/nodes/nodetest"
	"github.com/runnel-etl/runnel/pkg/table"
	"github.com/stretchr/testify/require"
)

// Sizings holds the default, one that cuts a few rows into many batches, chunks
// and shuffles, and one that does that but still broadcasts.
var Sizings = map[string]table.Sizing{
	"default":   table.DefaultSizing(),
	"tiny":      nodetest.TinySizing(),
	"broadcast": {BatchBytes: 512, BroadcastBytes: 1 << 20, ChunkBytes: 128, BlockRows: 3, MergeWidth: 2},
}

// Tables holds input tables by name. Each is a CSV file whose header gives types too, as in "k:string?,n:int".
type Tables map[string]string

// Lines returns a CSV file with that many lines under its header.
func Lines(header string, count int, line func(i int) string) string {
	var text strings.Builder
	text.WriteString(header + "\n")
	for i := range count {
		text.WriteString(line(i) + "\n")
	}
	return text.String()
}

// Case is a node named out, as YAML without its braces, and what it reads.
type Case struct {
	Tables Tables
	Node   string
	// Files holds any other files that the script needs.
	Files map[string]string
}

// Run runs the case with one sizing.
func (c Case) Run(t *testing.T, sizing table.Sizing) (Result, error) {
	files, script := map[string]string{}, "nodes:\n  out: {"+c.Node+"}\n"
	maps.Copy(files, c.Files)
	for _, name := range slices.Sorted(maps.Keys(c.Tables)) {
		header, rows, _ := strings.Cut(c.Tables[name], "\n")
		var names, columns []string
		for declared := range strings.SplitSeq(header, ",") {
			column, kind, _ := strings.Cut(declared, ":")
			names, columns = append(names, column), append(columns, fmt.Sprintf("%q: %q", column, kind))
		}
		files[name+".csv"] = strings.Join(names, ",") + "\n" + rows
		script += fmt.Sprintf("  %[1]s: {r: {urls: [%[1]s.csv], columns: {%s}}}\n", name, strings.Join(columns, ", "))
	}
	outcome, err := nodetest.Case{Registry: nodes.Builtin(), Script: script, Files: files, Sizing: sizing}.Run(t.Context())
	return Result{Outcome: outcome, t: t}, err
}

// Check runs a case that must succeed, with each sizing.
func (c Case) Check(t *testing.T, check func(*testing.T, Result)) {
	t.Helper()
	for name, sizing := range Sizings {
		t.Run(name, func(t *testing.T) {
			result, err := c.Run(t, sizing)
			require.NoError(t, err)
			check(t, result)
		})
	}
}

// Fails runs a case whose error must hold some texts, with each sizing.
func (c Case) Fails(t *testing.T, texts ...string) {
	t.Helper()
	for name, sizing := range Sizings {
		_, err := c.Run(t, sizing)
		for _, text := range texts {
			require.ErrorContains(t, err, text, "%s, with %s sizing", c.Node, name)
		}
	}
}

// Result is a case that has run.
type Result struct {
	*nodetest.Outcome
	t *testing.T
}

// Values returns a table's rows.
func (r Result) Values(table string) [][]any {
	r.t.Helper()
	rows, err := r.Rows(r.t.Context(), table)
	require.NoError(r.t, err)
	return rows
}

// Records returns a table's rows by the names of their fields.
func (r Result) Records(table string) (records []map[string]any) {
	for _, row := range r.Values(table) {
		record := map[string]any{}
		for i, field := range r.Table(table).Schema {
			record[field.Name] = row[i]
		}
		records = append(records, record)
	}
	return records
}

// Lines returns a table's rows, each as its values between spaces, with - for null.
func (r Result) Lines(table string) (lines []string) {
	for _, row := range r.Values(table) {
		lines = append(lines, strings.ReplaceAll(strings.TrimSuffix(fmt.Sprintln(row...), "\n"), "<nil>", "-"))
	}
	return lines
}

// Header returns the fields of out, as a header of Tables gives them.
func (r Result) Header() string {
	var fields []string
	for _, field := range r.Outputs["out"].Table.Schema {
		fields = append(fields, field.Name+":"+field.Type.String())
	}
	return strings.Join(fields, ",")
}

// Counts returns the counts of out.
func (r Result) Counts() node.Counts { return r.Outputs["out"].Counts }

// Notes returns those of out, one on each line.
func (r Result) Notes() string { return strings.Join(r.Outputs["out"].Notes, "\n") }
