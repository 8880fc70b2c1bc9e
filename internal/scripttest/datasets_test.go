package scripttest_test

import (
	"testing"

	"github.com/runnel-etl/runnel/internal/scripttest"
	"github.com/runnel-etl/runnel/pkg/nodes"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestACaseGivesAndExpectsDatasets(t *testing.T) {
	const text = `
nodes:
  large: {r: {dataset: {name: orders, new: true}}, w: {having: w.total > 10}}
  keep: {r: large, w: {dataset: large}}
`
	runner := scripttest.Runner{Registry: nodes.Builtin(), Source: &script.Source{URL: "job.yaml", Text: text, Directory: t.TempDir()}}
	const header = "who,total:decimal2\n"
	c := &scripttest.Case{
		Seeds:    map[string]string{"orders": header + "ann,5\nbob,12.5\n", "large": header + "cy,99\n"},
		Datasets: map[string]string{"large": "who,total\ncy,99\ndi,20\n"},
	}
	differences, err := runner.Run(t.Context(), c)
	require.NoError(t, err)
	require.Len(t, differences, 1)
	assert.Equal(t, []string{"  who,total", "- di,20", "+ bob,12.50"}, differences[0].Lines)

	c.Seeds["orders"] += "ed,lots\n"
	_, err = runner.Run(t.Context(), c)
	assert.ErrorContains(t, err, "given/datasets/orders.csv")
}
