package endtoend

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/runnel-etl/runnel/pkg/format/xlsx"
	"github.com/runnel-etl/runnel/test/harness"
	"github.com/runnel-etl/runnel/test/testenv"
	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func withReconciliation(p *harness.Project) *harness.Project {
	p.Copy(filepath.Join(harness.Root(), "examples", "reconciliation", "in"), "in")
	return p
}

func TestReconciliationExample(t *testing.T) {
	script := filepath.Join(harness.Root(), "examples", "reconciliation", "script.yaml")
	require.Contains(t, harness.Local(t).Run("test", script), "3 of 3 cases passed")
	harness.OnBothBackEnds(t, func(t *testing.T, p *harness.Project) { reconcile(t, withReconciliation(p), script) })
}

func TestReconciliationAsSpecified(t *testing.T) {
	script := filepath.Join(testenv.Corpus(t), "..", "short-form.json")
	if _, err := os.Stat(script); err != nil {
		t.Skip("there is no short-form.json beside RUNNEL_CORPUS")
	}
	reconcile(t, withReconciliation(harness.Local(t)), script)
}

// reconcile takes a script through its gate, and compares the workbook with the input files.
func reconcile(t *testing.T, p *harness.Project, script string) {
	const workbook = "out/2026-09/reconciliation.xlsx"
	text, err := os.ReadFile(script)
	require.NoError(t, err)
	p.Write(filepath.Base(script), string(text))
	said := p.Exits(3, "run", filepath.Base(script), "--set", "period=2026-09", "--user", "ann", "-k", "month")
	require.NotContains(t, said.Stderr, "warning")
	p.Exits(1, "approve", "1", "report", "--user", "ann")
	require.NoFileExists(t, p.Path(workbook))
	p.Run("approve", "1", "report", "--user", "bob")

	want, got, content := addUpInputs(t, p), figures{statuses: map[string]int{}}, p.Read(workbook)
	for _, row := range sheet(t, content, "totals") {
		got.rows, got.paid, got.booked = got.rows+cents(row["n"])/100, got.paid+cents(row["paid"]), got.booked+cents(row["booked"])
	}
	for _, row := range sheet(t, content, "open_items") {
		got.statuses[row["status"]]++
	}
	for _, row := range sheet(t, content, "bank.rejects") {
		got.rejected = append(got.rejected, row["line"]+" "+row["value"])
	}
	assert.Equal(t, want, got)
	assert.Len(t, want.statuses, 3, "the files have every sort of open item")
	assert.Len(t, want.rejected, 1)
	assert.NotEmpty(t, records(t, p.Run("show", "ledger.dropped", "--format", "csv")))
}

type figures struct {
	rows, paid, booked int64
	statuses           map[string]int
	rejected           []string
}

func addUpInputs(t *testing.T, p *harness.Project) figures {
	f, entries, booked := figures{statuses: map[string]int{}}, map[string]bool{}, map[string]int64{}
	for part := 1; part <= 3; part++ {
		for _, row := range records(t, p.Read(fmt.Sprintf("in/2026-09/ledger_%d.csv", part))) {
			if !entries[row[0]] {
				entries[row[0]], booked[row[2]], f.booked = true, cents(row[4]), f.booked+cents(row[4])
			}
		}
	}
	f.statuses["ledger_only"] = len(entries)
	for i, line := range lines(p.Read("in/2026-09/bank.csv"))[2:] {
		cells := strings.Split(strings.TrimSpace(line), ";")
		amount, err := decimal.NewFromString(strings.NewReplacer(".", "", ",", ".").Replace(cells[3]))
		if err != nil {
			f.rejected = append(f.rejected, fmt.Sprint(i+3, " ", cells[3]))
			continue
		}
		paid := amount.Shift(2).IntPart()
		f.rows, f.paid = f.rows+1, f.paid+paid
		if entry, found := booked[cells[1]]; !found || cells[1] == "" {
			f.statuses["bank_only"]++
		} else if f.statuses["ledger_only"]--; entry != paid {
			f.statuses["differs"]++
		}
	}
	f.rows += int64(f.statuses["ledger_only"])
	return f
}

// sheet returns the rows under a sheet's header, by column name.
func sheet(t *testing.T, workbook, name string) (rows []map[string]string) {
	book, err := xlsx.Open(strings.NewReader(workbook), int64(len(workbook)))
	require.NoError(t, err)
	reader, err := book.Sheet(name)
	require.NoError(t, err)
	defer reader.Close()
	header := map[int]string{}
	for {
		row, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return rows[1:]
		}
		require.NoError(t, err)
		cells := map[string]string{}
		for _, cell := range row.Cells {
			if rows == nil {
				header[cell.Column] = cell.Text
			}
			cells[header[cell.Column]] = cell.Text
		}
		rows = append(rows, cells)
	}
}

func TestCorpusTagJobInAQuarterOfTheLines(t *testing.T) {
	p := harness.Local(t)
	p.Copy(filepath.Join(testenv.Corpus(t), "scripts", "tag_and_denormalize"), ".")
	p.Copy("testdata", ".")
	p.Run("run", "short_tags.json")
	requireBaselines(t, p)
	length := func(name string) int {
		var indented bytes.Buffer
		require.NoError(t, json.Indent(&indented, []byte(p.Read(name)), "", "  "))
		return len(lines(indented.String()))
	}
	short, long := length("short_tags.json"), length("script.json")
	t.Logf("%d lines in place of %d", short, long)
	assert.LessOrEqual(t, 4*short, long)
}

// A sample is of row numbers, so the rows of a grouping must not come in the order in which workers finish.
func TestSampleIsTheSameWithAnyWorkers(t *testing.T) {
	p := harness.Local(t)
	var input strings.Builder
	for i := range 5000 {
		fmt.Fprintln(&input, i*7919%3001)
	}
	p.Write("in.csv", "n\n"+input.String())
	p.Write("job.yaml", `nodes:
  numbers: {r: {urls: in.csv, columns: {n: int}}}
  groups: {r: numbers, p: {group_by: n}}
  some: {r: groups, p: {sample: {count: 15, seed: 3}}}
`)
	sample := func(workers string) string {
		p.Run("run", "job.yaml", "--workers", workers, "--batch-bytes", "8192", "-k", "with"+workers)
		return p.Run("show", "some", "-k", "with"+workers)
	}
	first := sample("1")
	assert.Len(t, lines(first), 16)
	assert.Equal(t, first, sample("5"))
}
