package node_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/runnel-etl/runnel/pkg/nodes"
	"github.com/runnel-etl/runnel/pkg/nodes/nodetest"
	"github.com/stretchr/testify/require"
)

func TestMatchesKeepTheirOrderUnderAModifierOnTheLeft(t *testing.T) {
	const keys = 200
	var lefts, rights strings.Builder
	for i := range keys {
		fmt.Fprintf(&lefts, "a%d\n", i)
		fmt.Fprintf(&rights, "a%d,1\nA%[1]d,2\n", i)
	}
	outcome := mustRun(t, nodetest.Case{
		Registry: nodes.Builtin(), Sizing: nodetest.TinySizing(),
		Files: map[string]string{"a.csv": "k\n" + lefts.String(), "b.csv": "k,n\n" + rights.String()},
		Script: `nodes:
  a: {r: {urls: [a.csv], columns: {k: string}}}
  b: {r: {urls: [b.csv], columns: {k: string, n: int}}}
  out: {r: a, l: {table: b, on: [{k(ignore_case): k}], group: true}, w: {fields: {n: first(l.n)}, having: w.n == 1}}
`})
	require.EqualValues(t, keys, outcome.Outputs["out"].Table.Rows())
}
