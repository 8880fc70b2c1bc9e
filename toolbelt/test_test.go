package toolbelt

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const testedScript = `
params: {least: 0}
nodes:
  orders:
    r: {urls: [in/orders.csv], columns: {id: int, total: decimal2}}
  tagged:
    r: orders
    p: {tag: size, rules_url: rules.csv}
  large:
    start_policy: manual
    review: {show: [tagged], not_by: starter}
    r: tagged
    w: {having: "w.total > {least}"}
  report:
    start_policy: manual
    r: large
    w: {url_template: out/report.csv}
`

func TestCasesTellNullFromEmptyAndPassHeldChecks(t *testing.T) {
	folder := t.TempDir()
	put := func(name, content string) {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600))
	}
	put("job.yaml", `
nodes:
  notes:
    r: {urls: in.csv, columns: {id: int, note: "string?"}}
    checks: [{not_null: note, else: approve}]
  copy:
    r: notes
    checks: [{rows: {max: 1}, else: approve}]
  again: {r: copy}
`)
	put("tests/a/in.csv", "id,note\n1,\n2,\"\"\n")
	for expected, wantCode := range map[string]int{"1,\n2,\"\"\n": 0, "1,\n2,\n": 1, "1,\"\"\n2,\"\"\n": 1, "1,\n2\n": 1} {
		put("tests/a/expected/tables/again.csv", "id,note\n"+expected)
		var output strings.Builder
		code := Run(t.Context(), Extensions{}, []string{"test", filepath.Join(folder, "job.yaml")}, &output, &output)
		assert.Equal(t, wantCode, code, output.String())
	}
}

func TestTestCommand(t *testing.T) {
	const orders = "id,total\n1,5\n2,20\n3,20\n"
	folder := t.TempDir()
	put := func(files map[string]string) {
		for name, content := range files {
			require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o700))
			require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600))
		}
	}
	test := func(wantCode int, args ...string) string {
		var output strings.Builder
		code := Run(t.Context(), Extensions{}, append([]string{"test", filepath.Join(folder, "job.yaml")}, args...), &output, &output)
		assert.Equal(t, wantCode, code, output.String())
		return output.String()
	}
	put(map[string]string{"job.yaml": testedScript, "rules.csv": "tag,condition\nany,true\n"})
	assert.Contains(t, test(2), "has no cases")

	put(map[string]string{
		"job.tests/good/in/orders.csv":                  orders,
		"job.tests/good/params.json":                    `{"least": 10}`,
		"job.tests/good/expected/tables/large.csv":      "\uFEFFtotal,id\r\n20,3\r\n20.0,2\r\n",
		"job.tests/good/expected/files/out/report.csv":  "id,total,size\n2,20.00,any\n3,20.00,any\n",
		"job.tests/bad_cell/in/orders.csv":              "id,total\n1,lots\n",
		"job.tests/bad_cell/expected/error.txt":         "lots\n",
		"job.tests/wrong/in/orders.csv":                 orders,
		"job.tests/wrong/expected/tables/large.csv":     "total\n5\n20\n7\n",
		"job.tests/wrong/expected/files/out/report.csv": "id,total,size\n2,20.00,any\n1,5.00,any\n3,20.00,any\n",
	})
	assert.Equal(t, `ok      bad_cell
ok      good
FAIL    wrong
  expected/tables/large.csv: of the rows, 1 missing (-) and 1 unexpected (+)
      total
    - 7
    + 20.00
  expected/files/out/report.csv: the lines are the same, but in another order
2 of 3 cases passed.
`, test(1))
	assert.Contains(t, test(0, "--update", "--case", "wrong"), "updated wrong")
	test(0)
	assert.NoDirExists(t, filepath.Join(folder, "out"))

	put(map[string]string{"job.tests/bad_cell/in/orders.csv": orders, "job.tests/good/expected/tables/lage.csv": "id\n"})
	output := test(1, "--update")
	assert.Contains(t, output, "the run succeeded, but should have failed")
	assert.Contains(t, output, "expected/tables/lage.csv: ")
	put(map[string]string{"job.tests/good/expected/large.csv": "id\n"})
	assert.Contains(t, test(2), "would not be checked")
}
