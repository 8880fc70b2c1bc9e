package nodes_test

import (
	"flag"
	"os"
	"testing"

	"github.com/runnel-etl/runnel/pkg/nodes"
	"github.com/runnel-etl/runnel/pkg/nodes/nodetest"
	"github.com/stretchr/testify/require"
)

var rewrite = flag.Bool("rewrite", false, "write the expected diagnostics again")

func TestMistakesAreReportedTogether(t *testing.T) {
	script, err := os.ReadFile("testdata/mistakes.yaml")
	require.NoError(t, err)
	_, mistakes := nodetest.Case{
		Registry: nodes.Builtin(), Script: string(script), Files: inputs{"criteria.json": `{"big": "r.amout > 5"}`},
	}.Run(t.Context())
	require.Error(t, mistakes)
	if *rewrite {
		require.NoError(t, os.WriteFile("testdata/mistakes.txt", []byte(mistakes.Error()), 0o644))
	}
	want, err := os.ReadFile("testdata/mistakes.txt")
	require.NoError(t, err)
	require.Equal(t, string(want), mistakes.Error())
}
