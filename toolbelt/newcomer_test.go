package toolbelt_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/toolbelt"
)

// inFolder moves to a new folder with these files. What it returns runs a command, wants its exit code, and gives all that it printed.
func inFolder(t *testing.T, files map[string]string) func(code int, line string) string {
	// The test services export these, and no daemon serves that queue.
	t.Setenv("RUNNEL_STORE", "")
	t.Setenv("RUNNEL_QUEUE", "")
	t.Chdir(t.TempDir())
	for name, content := range files {
		require.NoError(t, os.WriteFile(name, []byte(content), 0o600))
	}
	return func(code int, line string) string {
		t.Helper()
		var stdout, stderr strings.Builder
		assert.Equal(t, code, toolbelt.Run(t.Context(), toolbelt.Extensions{}, strings.Fields(line), &stdout, &stderr), stderr.String())
		return stdout.String() + stderr.String()
	}
}

func TestWrongArgumentsAreNamed(t *testing.T) {
	runnel := inFolder(t, nil)
	for line, want := range map[string]string{
		"approve 4":           "GATE is missing; the form is: runnel approve RUN GATE\n",
		"reject":              "RUN is missing; the form is: runnel reject RUN GATE --reason TEXT\n",
		"dataset rollback a":  "VERSION is missing; the form is: runnel dataset rollback",
		"diff totals 4 6":     "too many arguments; the form is: runnel diff TABLE\n",
		"review 1 report now": "too many arguments",
		"audit all":           "too many arguments",
	} {
		assert.Contains(t, runnel(2, line), want)
	}
}

func TestInferringAStatement(t *testing.T) {
	runnel := inFolder(t, map[string]string{
		"bank.csv":  "Saldo;;;5,00\nTag;Wer;Text;Betrag\n13.09.2026;a;b;1,50\nSumme;;;1,50\nEndsaldo;;;6,50\n",
		"dates.csv": "From,2026-09-01\nday,n\n,pieces\n2026-09-02,3\n",
	})
	proposed := runnel(0, "infer bank.csv")
	assert.Contains(t, proposed, `"skip": ["Endsaldo","Summe"]`)
	require.NoError(t, os.WriteFile("bank.json", []byte(proposed), 0o600))
	runnel(0, "run bank.json")
	assert.Equal(t, "Tag,Wer,Text,Betrag\n2026-09-13,a,b,1.50\n", runnel(0, "show bank --format csv"))
	assert.Contains(t, runnel(0, "infer bank.csv --skip="), `"skip": []`)
	assert.Contains(t, runnel(0, "infer dates.csv --header-line 1 --first-data-line 3"), `"n": "int"`)
}

func TestAReviewShowsRows(t *testing.T) {
	runnel := inFolder(t, map[string]string{"a.csv": "Title\nk,v\na,1\nb,2\nc,x\n", "job.yaml": `
nodes:
  a: {r: {urls: [a.csv], columns: {k: string, v: int}, rejects: {max: 1}}}
  report: {start_policy: manual, review: {show: [a.rejects]}, r: a, w: {url_template: out.xlsx}}
`})
	runnel(3, "run job.yaml")
	review := runnel(0, "review --preview 2")
	assert.Contains(t, review, "Table \"a\":\nk  v\na  1\nand 1 more: runnel show a --run 1 --keyspace job --limit 0\n")
	assert.Regexp(t, `Table "a.rejects":\nfile .*\na.csv +5 +v +x `, review)
	assert.Contains(t, review, "the header is on line 2")
	assert.NotContains(t, runnel(0, "review 1 --preview 0"), "Table")
	assert.Contains(t, runnel(1, "approve 11 report"), "run 11 of keyspace job: not found; its newest is run 1")
}
