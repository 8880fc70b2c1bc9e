package toolbelt_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/toolbelt"
)

func TestAnInferredScriptRuns(t *testing.T) {
	// The test services export these, and no daemon serves that queue.
	t.Setenv("RUNNEL_STORE", "")
	t.Setenv("RUNNEL_QUEUE", "")
	t.Chdir(t.TempDir())
	succeed := func(args ...string) string {
		var stdout, stderr strings.Builder
		require.Zero(t, toolbelt.Run(t.Context(), toolbelt.Extensions{}, args, &stdout, &stderr), stderr.String())
		return stdout.String()
	}
	require.NoError(t, os.WriteFile("Bank May.csv", []byte("Statement\nDay;Net {amount}\n01.05.2024;1.250,5\n13.05.2024;\n"), 0o600))

	require.NoError(t, os.WriteFile("first.json", []byte(succeed("infer", "Bank May.csv")), 0o600))
	assert.Contains(t, succeed("run", "first.json"), `Note on "bank_may": Bank May.csv: the header is on line 2`)
	const want = "Day,Net_amount\n2024-05-01,1250.50\n2024-05-13,\n"
	assert.Equal(t, want, succeed("show", "bank_may", "--keyspace", "first", "--format", "csv"))

	copying := succeed("proto_file_reader_creator", "-file=Bank May.csv", "-file_type=csv", "-csv_hdr_line_idx=1", "-csv_first_line_idx=2")
	require.NoError(t, os.WriteFile("copy.json", []byte(copying), 0o600))
	succeed("run", "copy.json")
	copied, err := os.ReadFile("bank_may_copy.csv")
	require.NoError(t, err)
	assert.Equal(t, want, string(copied))
}
