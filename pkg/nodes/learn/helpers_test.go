package learn_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/runnel-etl/runnel/pkg/nodes/internal/kindtest"
	"github.com/runnel-etl/runnel/pkg/table"
	"github.com/stretchr/testify/require"
)

// training returns a case whose node out has that p, and reads the table t.
func training(rows, p string) kindtest.Case {
	return kindtest.Case{Tables: kindtest.Tables{"t": rows}, Node: "r: t, p: {" + p + "}"}
}

// scoring returns a case whose node out applies, to the table u, a model of the table t.
func scoring(rows, p, others, score string) kindtest.Case {
	// The case closes its node's brace, so the model's node rides in between.
	return kindtest.Case{Tables: kindtest.Tables{"t": rows, "u": others}, Node: "r: u, p: {score: " + score + "}}\n  model: {r: t, p: {" + p + "}"}
}

// randomRows returns a table of that many seeded rows.
func randomRows(header string, count int, row func(i int, random *rand.Rand) []any) string {
	random := rand.New(rand.NewPCG(1, 2))
	return kindtest.Lines(header, count, func(i int) string {
		return strings.ReplaceAll(strings.TrimSpace(fmt.Sprintln(row(i, random)...)), " ", ",")
	})
}

// inBatches runs a case of tens of thousands of rows, which is more than the sample holds, in several batches.
func inBatches(t *testing.T, c kindtest.Case) kindtest.Result {
	t.Helper()
	result, err := c.Run(t, table.DefaultSizing().WithBatchBytes(128<<10))
	require.NoError(t, err)
	require.Greater(t, len(result.Stages["out"][0].Batches), 1)
	return result
}

// values returns the field value of the model out, by the other fields that name a row, as in "coefficient city Oslo".
func values(t *testing.T, result kindtest.Result) map[string]float64 {
	t.Helper()
	found := map[string]float64{}
	for _, record := range result.Records("out") {
		var words []string
		for _, field := range []string{"part", "node", "cluster", "name", "category", "class"} {
			if record[field] != nil {
				words = append(words, fmt.Sprint(record[field]))
			}
		}
		if value, is := record["value"].(float64); is {
			found[strings.Join(words, " ")] = value
		}
	}
	return found
}

// hasValues checks some of the values of the model out.
func hasValues(t *testing.T, result kindtest.Result, tolerance float64, want map[string]float64) {
	t.Helper()
	found := values(t, result)
	for name, value := range want {
		require.Contains(t, found, name)
		require.InDelta(t, value, found[name], tolerance, name)
	}
}
