package nodes_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/runnel-etl/runnel/pkg/nodes/internal/kindtest"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/nodetest"
	"github.com/runnel-etl/runnel/pkg/table"
)

// These tests hold scripts in the Capillaries form to what Capillaries does with them, however odd they are.

// readsTwo loads the columns a and b of in.csv into the table out.
func readsTwo(reader, a, b string) []string {
	return []string{fmt.Sprintf("out: {type: file_table, r: {urls: [in.csv], %s columns: {a: {%s}, b: {%s}}}, w: {name: out}}", reader, a, b)}
}

const (
	intA    = "col_type: int, csv: {col_hdr: a}"
	stringB = "col_type: string, csv: {col_hdr: b}"
)

func expectRows(t *testing.T, files inputs, lines []string, want ...string) {
	t.Helper()
	eachSizing(t, files, lines, func(outcome *nodetest.Outcome) { assert.ElementsMatch(t, want, rowsOf(t, outcome)) })
}

func expectFailure(t *testing.T, files inputs, lines []string, want string) {
	t.Helper()
	for _, sizing := range []table.Sizing{{}, tiny} {
		_, err := run(t, sizing, files, lines...)
		assert.ErrorContains(t, err, want)
	}
}

func TestARowOfBlankCellsIsSkipped(t *testing.T) {
	files := inputs{"in.csv": "a,b\n1,x\n,\n\"\",\"\"\n , \n\n  \n,z\n2,y\n"}
	want := []string{"1 x", "7 z", "2 y"}
	expectRows(t, files, readsTwo("", intA+", col_default_value: '7'", stringB), want...)
	expectRows(t, files, readsTwo("csv: {first_data_line_idx: 1},", "col_type: int, col_default_value: '7'", "col_type: string, csv: {col_idx: 1}"), want...)
}

func TestADecimalCommaElsewhereChangesNoReadableNumber(t *testing.T) {
	const a, b = "col_type: decimal2, csv: {col_hdr: a, col_format: '%f'}", "col_type: float, csv: {col_hdr: b}"
	for _, rows := range []string{"1.250,\"12,5\"\n", "1.250,1\n" + strings.Repeat("1,1\n", 300) + "\"12,5\",1\n"} {
		expectFailure(t, inputs{"in.csv": "a,b\n" + rows}, readsTwo("", a, b), `line 2: column "a" (field 1): value "1.250": other numbers`)
	}
	expectRows(t, inputs{"in.csv": "a;b\n1.250;12,5\n"}, readsTwo("csv: {decimal: ','},", a, b), "1250 12.5")
	expectRows(t, inputs{"in.csv": "a;b\n1.250,5;12,5\n"}, readsTwo("", a, b), "1250.5 12.5")
}

func TestTheHeaderLineIsIgnoredByIndex(t *testing.T) {
	files, reader := inputs{"in.csv": "1,x\n"}, "csv: {hdr_line_idx: -1},"
	expectRows(t, files, readsTwo(reader, "col_type: int", "col_type: string, csv: {col_idx: 1}"), "1 x")
	expectFailure(t, files, readsTwo(reader, intA, stringB), `"hdr_line_idx" must be at least 0`)
}

func TestAColumnDefaultMattersOnlyToABlankCell(t *testing.T) {
	script := readsTwo("", intA+", col_default_value: n/a", stringB)
	eachSizing(t, inputs{"in.csv": "a,b\n1,\n"}, script, func(outcome *nodetest.Outcome) {
		assert.Equal(t, []string{"1 "}, rowsOf(t, outcome))
		assert.Len(t, outcome.Warnings, 1)
	})
	expectFailure(t, inputs{"in.csv": "a,b\n1,x\n,y\n"}, script, `line 3: column "a" (field 1): value "": default value "n/a"`)
}

func TestAFieldDefaultMattersOnlyWhereARowCanTakeIt(t *testing.T) {
	files := inputs{"a.csv": "k,n\nx,1\n", "b.csv": "k,m\nx,2\n"}
	script := func(join, expression string) []string {
		return lookupScript("join_type: "+join, "", field("v", "int", expression, "default_value: n/a"))
	}
	expectRows(t, files, script("inner", "l.m"), "2")
	expectRows(t, files, script("left", "r.n"), "1")
	expectRows(t, files, script("inner, group: true", "sum(l.m)"), "2")
	for join, expression := range map[string]string{"left": "r.n+l.m", "left, group: true": "count()", "inner, group: true": "min_if(l.m, false)"} {
		expectFailure(t, files, script(join, expression), `default value "n/a"`)
	}
}

func TestSettingsThatChangeNothing(t *testing.T) {
	const reader = "a: {Type: file_table, desc: null, start_policy: '', rerun_policy: '', dependency_policy: '', custom_proc_type: py_calc, p: {}, " +
		"explicit_run_only: true, handler_exe_type: x, max_batch_processing_time: 1, " +
		"R: {URLs: [in.csv, in.csv], rowset_size: 1, csv: {separator: ',;'}, columns: {in: {col_type: int, csv: {col_hdr: a, col_idx: 0, col_format: ''}, parquet: {col_name: ''}}}}, " +
		"W: {name: a, having: ' ', having_tmp: '(((', table_options: x, indexes: null, fields: {not: {type: int, expression: ' ( r.in ) ', default_value: ' '}}}}"
	const writer = "9th: {type: table_file, r: {table: a, expected_batches_total: 0}, w: {url_template: out.csv, top: {order: '', limit: 0}, csv: {separator: ''}, " +
		"parquet: {codec: ''}, columns: [{type: int, expression: r.not, csv: {header: a, format: '%d'}}, {type: int, expression: r.not+1, csv: {header: '', format: '%v'}}]}}"
	eachSizing(t, inputs{"in.csv": "a\n1\n"}, []string{reader, writer}, func(outcome *nodetest.Outcome) {
		assert.Equal(t, "a,\r\n1,2\n1,2\n", outcome.Files["out.csv"])
	})
}

func TestASelfLookupOnEachTypeOfKey(t *testing.T) {
	// In each, the first two values are one key.
	for kind, cells := range map[string]string{
		"int": "01|1|-9223372036854775808", "float": "0|-0|1.5", "decimal2": "1|1.004|-1", "bool": "true|1|false", "string": "é|É|e",
		"datetime": "2020-01-01T02:00:00+02:00|2020-01-01T00:00:00.0009Z|0001-01-01T00:00:00Z",
	} {
		modifiers := map[bool]string{true: "ignore_case,desc", false: "desc"}[kind == "string"]
		expectRows(t, inputs{"a.csv": "k\n" + strings.ReplaceAll(cells, "|", "\n")}, []string{
			load("a", "indexes: {idx: 'non_unique(k("+modifiers+"))'}", "k "+kind),
			"out: {type: table_lookup_table, r: {table: a}, l: {index_name: idx, join_on: r.k, join_type: inner, group: true}, " +
				writes("", field("n", "int", "count()")) + "}",
		}, "2", "2", "1")
	}
}

// Under the tiny sizing the texts of a batch's groups do not fit at once.
func TestTextsOfManyGroupsAreJoinedInShares(t *testing.T) {
	key := func(i int) string { return fmt.Sprint("k", i%3, ",", i) }
	files := inputs{"a.csv": kindtest.Lines("k,n", 30, key) + "absent,0\n", "b.csv": kindtest.Lines("k,m", 600, key)}
	for _, each := range []string{`fmt.Sprintf("%8d", l.m)`, `fmt.Sprintf("%d:%d", r.n, l.m)`} {
		script := lookupScript("join_type: left, group: true", "", field("n", "int", "r.n"), field("all", "string", "string_agg("+each+`, ",")`), field("count", "int", "count()"))
		whole, err := run(t, table.Sizing{}, files, script...)
		require.NoError(t, err)
		eachSizing(t, files, script, func(outcome *nodetest.Outcome) {
			assert.ElementsMatch(t, rowsOf(t, whole), rowsOf(t, outcome))
			assert.Equal(t, node.Counts{Read: 31, Written: 31, Unmatched: 1}, outcome.Outputs["out"].Counts)
		})
	}
}
