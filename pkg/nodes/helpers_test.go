package nodes_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/runnel-etl/runnel/pkg/nodes"
	"github.com/runnel-etl/runnel/pkg/nodes/nodetest"
	"github.com/runnel-etl/runnel/pkg/table"
	"github.com/stretchr/testify/require"
)

var tiny = nodetest.TinySizing()

// load returns a node, as a line of YAML, that loads NAME.csv, whose columns are given as "name type".
func load(name, writerExtra string, columns ...string) string {
	var read, fields []string
	for _, each := range columns {
		column, kind, _ := strings.Cut(each, " ")
		format := ""
		if kind == "datetime" {
			format = `, col_format: "2006-01-02T15:04:05.999999Z07:00"`
		}
		read = append(read, fmt.Sprintf("%s: {col_type: %s, csv: {col_hdr: %s%s}}", column, kind, column, format))
		fields = append(fields, field(column, kind, "r."+column))
	}
	return fmt.Sprintf("%[1]s: {type: file_table, r: {urls: [%[1]s.csv], columns: {%s}}, w: {name: %[1]s, fields: {%[3]s}, %s}}",
		name, strings.Join(read, ", "), strings.Join(fields, ", "), writerExtra)
}

func field(name, kind, expression string, extra ...string) string {
	return fmt.Sprintf("%s: {type: %s, expression: '%s', %s}", name, kind, expression, strings.Join(extra, ", "))
}

// writes returns the w of a table named out.
func writes(extra string, fields ...string) string {
	return fmt.Sprintf("w: {name: out, fields: {%s}, %s}", strings.Join(fields, ", "), extra)
}

func scriptOf(lines ...string) string { return "nodes:\n  " + strings.Join(lines, "\n  ") + "\n" }

type inputs = map[string]string

func run(t *testing.T, sizing table.Sizing, files inputs, lines ...string) (*nodetest.Outcome, error) {
	return nodetest.Case{Registry: nodes.Builtin(), Script: scriptOf(lines...), Files: files, Sizing: sizing}.Run(t.Context())
}

// eachSizing runs a script that must succeed, with the default sizing and with tiny.
func eachSizing(t *testing.T, files inputs, lines []string, check func(*nodetest.Outcome)) {
	t.Helper()
	for _, sizing := range []table.Sizing{{}, tiny} {
		outcome, err := run(t, sizing, files, lines...)
		require.NoError(t, err)
		check(outcome)
	}
}

// rowsOf returns the table of the node named out, a row as its values joined by spaces.
func rowsOf(t *testing.T, outcome *nodetest.Outcome) (lines []string) {
	t.Helper()
	rows, err := outcome.Rows(t.Context(), "out")
	require.NoError(t, err)
	for _, row := range rows {
		lines = append(lines, strings.TrimSuffix(fmt.Sprintln(row...), "\n"))
	}
	return lines
}
