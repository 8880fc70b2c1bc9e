package files_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/table"
)

func TestOtherSpellingsOfMoney(t *testing.T) {
	wide := inputs{"a.csv": "k,v\na,１２３４．５０\nb,－２\n"}
	check(t, "a|1234.5;b|-2", wide, reads(""))
	check(t, "1234.5;-2", wide, reads("columns: {v: decimal2}"))
	dollars := reads("columns: {v: {type: decimal2, format: $%f}}")
	check(t, "1234.5;-2;-3;-4.5", inputs{"a.csv": "v\n\"$1,234.50\"\n$-2\n-$3\n($4.50)\n"}, dollars)
	for _, bad := range []string{"-$-3", "-€3", "(-$3)"} {
		check(t, "!line 2: ", inputs{"a.csv": "v\n" + bad}, dollars)
	}
}

func TestAPercentageNeedsItsSign(t *testing.T) {
	percent := reads("columns: {v: {type: decimal2, format: '%f%%'}}")
	check(t, "5;-1234.5", inputs{"a.csv": "v\n5 %\n\"(1,234.5%)\"\n"}, percent)
	check(t, "!line 3: ", inputs{"a.csv": "v\n5%\n0.05\n"}, percent)
}

func TestRefusalsNameTheirCause(t *testing.T) {
	check(t, "!a spreadsheet's count of days", inputs{"a.csv": "v\n45306\n"}, reads("columns: {v: date}"))
	for _, content := range []string{"v\n1\n", "k,v\na,1\n"} {
		for _, columns := range []string{"", "columns: {v: int}"} {
			check(t, "!line 1: this line is a Markdown fence", inputs{"a.csv": "```csv\n" + content + "```\n"}, reads(columns))
		}
	}
}

func TestARowOfUnits(t *testing.T) {
	units := inputs{"a.csv": "Title\nk,v,w\n,$,kg\na,1,2\nb,3,4\n"}
	check(t, `!seems to hold units, such as "$"`, units, reads(""))
	check(t, "a|1|2;b|3|4", units, reads("csv: {first_data_line_idx: 2}"))
	sheet := workbook(t, "", "'v\n'EUR\n1\n2")
	check(t, `!seems to hold units, such as "EUR"`, sheet, readsSheet(""))
	check(t, "1;2", sheet, readsSheet("csv: {first_data_line_idx: 2}"))
	check(t, "NA;1;2", inputs{"a.csv": "v\nNA\n1\n2\n"}, reads(""))
}

func TestALineOfSpacesInOneColumn(t *testing.T) {
	given, older := inputs{"a.csv": "v\n4\n  \n6\n"}, reads("columns: {v: {col_type: int, csv: {col_hdr: v}}}")
	for _, columns := range []string{"", "columns: {v: int}", "columns: {v: 'int?'}"} {
		assert.Equal(t, node.Counts{Read: 3, Written: 2, Filtered: 1}, check(t, "4;6", given, reads(columns)).Outputs["t"].Counts)
	}
	check(t, "4;0;6", given, older)
	for _, name := range []string{"o.csv", "o.tsv"} {
		const want = " ;\t;v"
		written := check(t, want, inputs{"a.json": `{"v":" "}` + "\n" + `{"v":"\t"}` + "\n" + `{"v":"v"}`},
			readsFile("a.json", "columns: {v: string}"), "w: {r: t, w: {url_template: "+name+"}}")
		check(t, want, written.Files, readsFile(name, "columns: {v: string}"))
	}
}

func TestBlankRowsAreSkippedInBothForms(t *testing.T) {
	for _, columns := range []string{"", "columns: {v: 'int?'}", "columns: {v: {col_type: int, csv: {col_hdr: v}}}"} {
		outcome, err := run(t, table.Sizing{}, inputs{"a.csv": "k,v\na,4\n,\n , \nb,6\n"}, reads(columns))
		require.NoError(t, err)
		assert.Equal(t, node.Counts{Read: 4, Written: 2, Filtered: 2}, outcome.Outputs["t"].Counts, columns)
	}
}

func TestAColumnThatStaysTextIsExplained(t *testing.T) {
	for _, c := range [][3]string{
		{"a.csv", "v\n" + numbered(300, "$%d\n"), `v string because of "$1" (which needs a declared format)`},
		{"a.csv", "v\n15/01/24\n16/01/24\n", `v string because of "15/01/24" (which needs a declared format)`},
		{"a.csv", "v\n" + strings.Repeat("NA\n", 150) + numbered(900, "%d\n"), `v string because of "NA"`},
		{"a.csv", "v\n" + strings.Repeat("2024-01-05\n2024-01-06\nsoon\n", 150), `v string because of "soon"`},
		{"a.csv", "v\n0.12345678901234567890\n", "v string because of numbers with too many digits"},
		{"a.csv", numbered(30, "c%d,") + "v\n" + numbered(2, strings.Repeat("1,", 30)+"%d\n") + strings.Repeat("1,", 30) + "x", `v string because of "x", and 10 more`},
		{"a.csv", "v\nann\nbob\n7\n", "v string"},
		{"a.json", `[{"v":1},{"v":"n/a"},{"v":2}]`, `v string because of "n/a"`},
		{"a.json", `[{"v":"2024-01-05"},{"v":"soon"},{"v":"2024-01-06"}]`, `v string because of "soon"`},
		{"a.json", `[{"v":"1.50"}]`, `v string because of "1.50" (which is in quotes)`},
		{"a.json", `[{"v":"ann"}]`, "v string"},
	} {
		outcome, err := run(t, table.Sizing{}, inputs{c[0]: c[1]}, readsFile(c[0], ""))
		require.NoError(t, err)
		note := outcome.Outputs["t"].Notes[0]
		assert.True(t, strings.HasSuffix(note, c[2]), "%s should end in %s", note, c[2])
	}
}

func TestASheetOfNotesIsPassedOver(t *testing.T) {
	const data = "'a|'b\n1|2"
	for _, columns := range []string{"", "columns: {a: int, b: int}"} {
		outcome := check(t, "1|2", workbook(t, "", "'Read me\n'Figures in euros", data), readsSheet(columns))
		assert.Contains(t, outcome.Outputs["t"].Notes, `a.xlsx: sheet "S2" is read, and not what seems to be notes: "S1"`)
		check(t, "!several sheets have data", workbook(t, "", "'Title\n"+data, data), readsSheet(columns))
		check(t, "!several sheets have data", workbook(t, "", "'a\n1", data), readsSheet(columns))
	}
}
