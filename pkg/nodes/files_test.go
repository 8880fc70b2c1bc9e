package nodes_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/runnel-etl/runnel/pkg/nodes/internal/kindtest"
	"github.com/runnel-etl/runnel/pkg/nodes/nodetest"
	"github.com/runnel-etl/runnel/pkg/table"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// lookalikes has cells whose lines pass for records, so that batches guess their starts wrongly.
func lookalikes(count int, amount func(i int) string) string {
	return kindtest.Lines("note,amount", count, func(i int) string {
		return `"` + strings.Repeat("inside,1\n", 30) + `",` + amount(i)
	})
}

func TestWronglyGuessedRangesAreReadAgain(t *testing.T) {
	outcome, err := run(t, tiny, inputs{"out.csv": lookalikes(20, func(i int) string { return fmt.Sprint(i) })}, load("out", "", "amount int"))
	require.NoError(t, err)
	assert.Equal(t, strings.Fields(kindtest.Lines("", 20, func(i int) string { return fmt.Sprint(i) })), rowsOf(t, outcome))
	assert.Greater(t, len(outcome.Stages["out"]), 1, "no guess was wrong, so nothing was tested")
}

func TestABadCellIsLocatedWhereverTheFileIsSplit(t *testing.T) {
	content := lookalikes(20, func(i int) string {
		if i == 12 || i == 17 {
			return "12.3O"
		}
		return "1"
	})
	for _, sizing := range []table.Sizing{{}, tiny} {
		_, err := run(t, sizing, inputs{"out.csv": content}, load("out", "", "amount decimal2"))
		require.Error(t, err)
		assert.Regexp(t, `^node "out": /case/out.csv, line 404: .*amount.*"12.3O"`, err.Error())
	}
}

func TestAFailingFieldIsLocatedInTheFile(t *testing.T) {
	content := kindtest.Lines("n", 300, func(i int) string { return fmt.Sprint(i - 250) })
	for want, writer := range map[string]string{
		`line 252: field "q"`: writes("", field("q", "int", "1/r.n")),
		`line 262: field "d"`: writes("having: w.n > 3", field("n", "int", "r.n"), field("d", "decimal2", "decimal2(r.n*1000000000000000)")),
	} {
		for _, sizing := range []table.Sizing{{}, tiny} {
			_, err := run(t, sizing, inputs{"a.csv": content},
				"out: {type: file_table, r: {urls: [a.csv], columns: {n: {col_type: int, csv: {col_hdr: n}}}}, "+writer+"}")
			assert.ErrorContains(t, err, "a.csv, "+want)
		}
	}
}

func TestReaderSettings(t *testing.T) {
	const byIndex, byHeader = "{col_type: int, csv: {col_idx: 1}, col_default_value: '9'}", "{col_type: int, csv: {col_hdr: n}}"
	for _, c := range []struct{ reader, column, want string }{
		{"urls: [plain.csv, 'part*.csv']", byIndex, "1 9 2 3"},
		{"urls: [titled.csv], csv: {separator: ';;', hdr_line_idx: 1, first_data_line_idx: 3}", byHeader, "5"},
		{"urls: [titled.csv], csv: {separator: ';', hdr_line_idx: 3, first_data_line_idx: 2}", byIndex, "4 5"},
		{"urls: [empty.csv]", byIndex, ""},
	} {
		files := inputs{"plain.csv": "a,1\nb, \n", "part2.csv": "a,3", "part1.csv": "a,2\r\n", "titled.csv": "title;\nk;n\n\na;4\nb;5\n", "empty.csv": ""}
		script := fmt.Sprintf("out: {type: file_table, r: {%s, columns: {n: %s}}, %s}", c.reader, c.column, writes("", field("n", "int", "r.n")))
		eachSizing(t, files, []string{script}, func(outcome *nodetest.Outcome) {
			assert.Equal(t, c.want, strings.Join(rowsOf(t, outcome), " "), c.reader)
		})
	}
}

func TestMissingInputsAreNamed(t *testing.T) {
	_, err := run(t, tiny, nil, load("out", "", "n int"))
	require.ErrorContains(t, err, "/case/out.csv")
	_, err = run(t, tiny, nil, strings.Replace(load("out", "", "n int"), "out.csv", "'out*.csv'", 1))
	require.ErrorContains(t, err, "no file matches /case/out*.csv")
	_, err = run(t, tiny, inputs{"out.csv": kindtest.Lines("m", 400, func(int) string { return "1" })}, load("out", "", "n int"))
	require.ErrorContains(t, err, "/case/out.csv, line 1: ")
}

func writerScript(reader, writer string, columns ...string) []string {
	return []string{
		load("a", "", "n int"),
		fmt.Sprintf("out: {type: table_file, r: {table: a, %s}, w: {%s, columns: [%s]}}", reader, writer, strings.Join(columns, ",")),
	}
}

func TestFileWriter(t *testing.T) {
	const n = "{name: n, type: int, expression: r.n, csv: {header: n, format: '%d'}}"
	for name, c := range map[string]struct {
		script []string
		want   inputs
	}{
		"rows keep their order":  {writerScript("", "url_template: o.csv, having: w.n != 1", n), inputs{"o.csv": "n\r\n3\n4\n5\n9\n"}},
		"a limit needs no order": {writerScript("", "url_template: o.csv, top: {limit: 2}", n), inputs{"o.csv": "n\r\n3\n1\n"}},
		"top applies to each file": {
			writerScript("expected_batches_total: 2", "url_template: 'r{run_id}/o{batch_idx}.csv', top: {order: n(desc), limit: 2}", n),
			inputs{"r00001/o00000.csv": "n\r\n4\n3\n", "r00001/o00001.csv": "n\r\n9\n5\n"},
		},
		"without batch_idx one file holds every row": {
			writerScript("expected_batches_total: 4", "url_template: o.csv, top: {order: n}", n), inputs{"o.csv": "n\r\n1\n1\n3\n4\n5\n9\n"},
		},
		"an empty file is still written": {
			writerScript("expected_batches_total: 2", "url_template: 'o{batch_idx}.csv', having: w.n > 8", n), inputs{"o00000.csv": "n\r\n", "o00001.csv": "n\r\n9\n"},
		},
		"sorting is stable, and keeps a computed zone": {
			writerScript("", "url_template: o.csv, csv: {separator: ' | '}, top: {order: odd, limit: 3}", n,
				"{name: odd, type: int, expression: r.n%2, csv: {header: 'a,b', format: '%03d'}}",
				`{name: t, type: datetime, expression: 'time.Date(2020,time.May,r.n,1,0,0,0,time.FixedZone("",3600))', csv: {header: t, format: '02 15-07'}}`),
			inputs{"o.csv": "n | \"a,b\" | t\r\n4 | 000 | 04 01+01\n3 | 001 | 03 01+01\n1 | 001 | 01 01+01\n"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			eachSizing(t, inputs{"a.csv": "n\n3\n1\n4\n1\n5\n9\n"}, c.script, func(outcome *nodetest.Outcome) {
				assert.Equal(t, c.want, outcome.Files)
			})
		})
	}
}

func TestParquetGoesOutAndComesBack(t *testing.T) {
	written, err := run(t, tiny, inputs{"a.csv": kindtest.Lines("n", 300, func(i int) string { return fmt.Sprint(300 - i) })},
		writerScript("", "url_template: o.parquet, parquet: {codec: snappy}, top: {order: n, limit: 3}",
			"{name: n, type: int, expression: r.n, parquet: {column_name: N}}",
			`{name: d, type: decimal2, expression: 'decimal2(string(r.n)+".005")', parquet: {column_name: D}}`)...)
	require.NoError(t, err)
	reader := func(kind, expression string) string {
		return "out: {type: file_table, r: {urls: [o.parquet], columns: {d: {col_type: decimal2, parquet: {col_name: D}}, n: {col_type: " + kind + ", parquet: {col_name: N}}}}, " +
			writes("", field("d", "decimal2", expression)) + "}"
	}
	eachSizing(t, written.Files, []string{reader("int", "r.d")}, func(outcome *nodetest.Outcome) {
		assert.Equal(t, []string{"1.01", "2.01", "3.01"}, rowsOf(t, outcome))
	})
	_, err = run(t, tiny, written.Files, reader("int", "r.d/(r.n-2)"))
	require.ErrorContains(t, err, `o.parquet, row 2: field "d"`)
	_, err = run(t, tiny, written.Files, reader("string", "r.d"))
	require.ErrorContains(t, err, "o.parquet: ")
}

func TestUnionKeepsEachRowsSourceWhetherOrNotItCopies(t *testing.T) {
	files := inputs{"a.csv": "n\n1\n", "b.csv": "n\n2\n"}
	for _, writer := range []string{"{}", "{having: w.n > 0}"} {
		lines := []string{
			"a: {r: {urls: [a.csv]}}", "b: {r: {urls: [b.csv]}}", "both: {r: [a, b], w: " + writer + "}",
			`out: {r: both, w: {url_template: "out/{source}.csv"}}`,
		}
		eachSizing(t, files, lines, func(outcome *nodetest.Outcome) {
			assert.Equal(t, inputs{"out/a.csv": "n\n1\n", "out/b.csv": "n\n2\n"}, outcome.Files)
		})
	}
}
