package python_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/runnel-etl/runnel/pkg/nodes"
	"github.com/runnel-etl/runnel/pkg/nodes/nodetest"
	"github.com/runnel-etl/runnel/pkg/nodes/python"
	"github.com/runnel-etl/runnel/test/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCapillariesScriptMatchesItsBaseline(t *testing.T) {
	folder := os.DirFS(filepath.Join(testenv.Corpus(t), "scripts", "py_calc"))
	read := func(name string) string {
		content, err := fs.ReadFile(folder, name)
		require.NoError(t, err)
		return string(content)
	}
	inputs, err := fs.Glob(folder, "in/*.csv")
	require.NoError(t, err)
	files := map[string]string{"py/calc_order_items_code.py": ordersCode}
	for _, name := range inputs {
		files[name] = read(name)
	}
	outcome, err := nodetest.Case{
		Registry: nodes.Builtin().With(python.Kind(newPool(t, python.Options{}))), Files: files,
		Script: strings.NewReplacer("{dir_in}", "in", "{dir_out}", "out", "{dir_py}", "py").Replace(read("script.json")),
	}.Run(t.Context())
	require.NoError(t, err)

	rows := func(files ...string) (rows []string) {
		for _, file := range files {
			rows = append(rows, slices.Collect(strings.Lines(file))[1:]...)
		}
		return slices.Sorted(slices.Values(rows))
	}
	got := rows(outcome.Files["out/taxed_order_items_py_00000.csv"], outcome.Files["out/taxed_order_items_py_00001.csv"])
	assert.Equal(t, rows(read("expected/taxed_order_items_py.csv")), got)
}
