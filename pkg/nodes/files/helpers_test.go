package files_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/files"
	"github.com/runnel-etl/runnel/pkg/nodes/nodetest"
	"github.com/runnel-etl/runnel/pkg/nodes/transform"
	"github.com/runnel-etl/runnel/pkg/table"
)

type inputs = map[string]string

// sizings cut a small file nowhere, here and there, and in nearly every line.
var sizings = []table.Sizing{
	{}, nodetest.TinySizing(), {BatchBytes: 72, ChunkBytes: 64, BlockRows: 2, MergeWidth: 2},
}

// run runs nodes that are each a line of YAML.
func run(t *testing.T, sizing table.Sizing, given inputs, nodes ...string) (*nodetest.Outcome, error) {
	registry := node.NewRegistry(files.Reader, files.Writer, transform.Table, transform.Distinct)
	return nodetest.Case{Registry: registry, Script: "nodes:\n  " + strings.Join(nodes, "\n  "), Files: given, Sizing: sizing}.Run(t.Context())
}

// reads returns a node t that reads a.csv with some more settings.
func reads(settings string) string { return "t: {r: {urls: [a.csv], " + settings + "}}" }

// rowsOf returns a table's rows between semicolons, and their values between bars.
func rowsOf(t *testing.T, outcome *nodetest.Outcome, name string) string {
	t.Helper()
	rows, err := outcome.Rows(t.Context(), name)
	require.NoError(t, err)
	lines := make([]string, len(rows))
	for i, row := range rows {
		for _, value := range row {
			lines[i] += "|" + fmt.Sprint(value)
		}
		lines[i] = lines[i][1:]
	}
	return strings.NewReplacer(" 00:00:00 +0000 UTC", "", " +0000 UTC", "", "<nil>", "null").Replace(strings.Join(lines, ";"))
}

// check wants the rows of the table t or, after "!", part of a failure, wherever the files are split.
func check(t *testing.T, want string, given inputs, nodes ...string) (last *nodetest.Outcome) {
	t.Helper()
	for _, sizing := range sizings {
		outcome, err := run(t, sizing, given, nodes...)
		if failure, fails := strings.CutPrefix(want, "!"); fails {
			assert.ErrorContains(t, err, failure, "batches of %d bytes", sizing.BatchBytes)
		} else if assert.NoError(t, err, "batches of %d bytes", sizing.BatchBytes) {
			assert.Equal(t, want, rowsOf(t, outcome, "t"), "batches of %d bytes", sizing.BatchBytes)
		}
		last = outcome
	}
	return last
}

func numbered(count int, format string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i+1)
	}
	return text.String()
}
