package analysis

import (
	"encoding/json"
	"math"
	"os"
	"os/exec"
	"testing"

	"github.com/runnel-etl/runnel/pkg/nodes"
	"github.com/runnel-etl/runnel/pkg/nodes/nodetest"
	"github.com/runnel-etl/runnel/pkg/table"
	"github.com/runnel-etl/runnel/test/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const statisticsScript = `nodes:
  wines: {r: {urls: [statistics.csv], columns: {a: "float?", b: "float?", c: "float?", d: "float?"}}}
  summary: {r: wines, p: {summary: {quantiles: [0.01, 0.5, 0.875]}}}
  correlation: {r: wines, p: {correlation: {}}}
  filled: {r: wines, p: {fill: {a: mean, b: median, c: most_frequent, d: median}}}

  patients: {r: {urls: [regression.csv], columns: {y: float, p: float}}}
  regression: {r: patients, p: {evaluate: {actual: y, predicted: p}}}
  tumours: {r: {urls: [binary.csv], columns: {y: int, p: float}}}
  binary: {r: tumours, p: {evaluate: {actual: y, probability: p}}}
  digits: {r: {urls: [classes.csv], columns: {y: int, p: int}}}
  classes: {r: digits, p: {evaluate: {actual: y, predicted: p}}}
`

func TestStatisticsAndEvaluationAgreeWithScikitLearn(t *testing.T) {
	python := exec.Command(testenv.Require(t, "RUNNEL_TEST_PYTHON"), "statistics_peer.py")
	python.Stderr = os.Stderr
	printed, err := python.Output()
	require.NoError(t, err)
	var peer struct {
		Files map[string]string
		// Tables has the last fields of each row.
		Tables map[string][][]*float64
	}
	require.NoError(t, json.Unmarshal(printed, &peer))
	require.Len(t, peer.Tables, 8)
	for _, sizing := range []table.Sizing{table.DefaultSizing(), {BatchBytes: 512, ChunkBytes: 128, BlockRows: 7, MergeWidth: 3}} {
		outcome, err := nodetest.Case{Registry: nodes.Builtin(), Script: statisticsScript, Files: peer.Files, Sizing: sizing}.Run(t.Context())
		require.NoError(t, err)
		for name, want := range peer.Tables {
			rows, err := outcome.Rows(t.Context(), name)
			require.NoError(t, err)
			require.Len(t, rows, len(want), name)
			for i, row := range rows {
				assertFiguresAgree(t, name, want[i], row[len(row)-len(want[i]):])
			}
		}
	}
}

func assertFiguresAgree(t *testing.T, name string, want []*float64, got []any) {
	t.Helper()
	for i, figure := range want {
		if figure == nil {
			assert.Nil(t, got[i], "%s, figure %d of %v", name, i, got)
		} else {
			assert.InDelta(t, *figure, got[i], 1e-9+1e-14*math.Abs(*figure), "%s, figure %d of %v", name, i, got)
		}
	}
}
