package files_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/table"
)

func TestATotalIsNotCountedAsARow(t *testing.T) {
	const refused = `the last row seems to be a total, which would count everything twice; leave it out with "skip": ["Total"]`
	rows := strings.TrimSuffix(numbered(40, "%d;"), ";")
	// The blank rows put the total in another batch than the end of the file.
	total := inputs{"a.csv": "k,v\n" + numbered(40, "a,%d\n") + "Total:,820\n" + strings.Repeat(",\n", 100)}
	check(t, "!"+refused, total, reads(""))
	check(t, "!line 42: "+refused, total, reads("columns: {v: int}"))
	check(t, rows+";820", total, reads("skip: [], columns: {v: int}"))
	assert.Equal(t, node.Counts{Read: 141, Written: 40, Filtered: 101}, check(t, rows, total, reads("skip: Total, columns: {v: int}")).Outputs["t"].Counts)

	const noted = "a.csv: the last row seems to be a total, and was read as data"
	asCapillaries := "t: {type: file_table, r: {urls: [a.csv], columns: {v: {col_type: int, csv: {col_hdr: v}}}}, " +
		"w: {name: t, fields: {v: {type: int, expression: r.v}}}}"
	assert.Contains(t, check(t, rows+";820", total, asCapillaries).Outputs["t"].Notes, noted)
	petrol := inputs{"a.csv": "v,payee\n1,Ann\n2,Total\n"}
	assert.Contains(t, check(t, "1;2", petrol, reads("columns: {v: int}")).Outputs["t"].Notes, noted)
}

func TestAWordInsideACellIsNoTotal(t *testing.T) {
	check(t, "rent|1;Total, Paris|2", inputs{"a.csv": "k,v\nrent,1\n\"Total, Paris\",2\n"}, reads("columns: {k: string, v: int}"))
	check(t, "rent|1;Fuel, Total, Paris|2", inputs{"a.csv": "k,v\nrent,1\n\"Fuel, Total, Paris\",2\n"}, reads(""))
	check(t, "Li, Ann|1;Sum, Alice|2", inputs{"a.csv": "k;v\nLi, Ann;1\nSum, Alice;2\n"}, reads("columns: {k: string, v: int}"))
	check(t, "!line 3: the last row seems to be a total", inputs{"a.csv": "k;v\nLi, Ann;1\n\"Sum\";1\n"}, reads("columns: {v: int}"))
}

func TestAStatementWithBalances(t *testing.T) {
	statement := inputs{"a.csv": "Auszug;;;\nAnfangssaldo;;;10,00\n\nTag;Empf\xe4nger;Text;Betrag\n13.09.2026;Summe AG;\"x;Summe\";1.200,50\n" +
		";\"Summe\";;1.200,50\n14.09.2026;Zo\xeb;y;2,25-\nEndsaldo;;;1.208,25\nErstellt am 01.10.2026\n"}
	const skips, columns = "encoding: latin1, skip: [Summe, Endsaldo, Erstellt*]", ", columns: {Tag: date, Betrag: decimal2}"
	check(t, "2026-09-13|Summe AG|x;Summe|1200.5;2026-09-14|Zoë|y|-2.25", statement, reads(skips))
	check(t, "2026-09-13|1200.5;2026-09-14|-2.25", statement, reads(skips+columns))
	check(t, `!if the row is a total, leave it out with "skip": ["Summe"]`, statement, reads("encoding: latin1"+columns))
	check(t, "!line 4: the text is not valid UTF-8", statement, reads("columns: {Tag: date, who: {from: Empfänger, type: string}}"))
	check(t, "!a label to skip needs some text", statement, reads("skip: '*'"+columns))
	check(t, `!"skip" is for CSV and workbooks`, statement, reads("format: json, skip: Summe"+columns))
}

func TestATotalInAWorkbook(t *testing.T) {
	written, err := run(t, table.Sizing{}, inputs{"a.csv": "k,v\na,1\nb,2\nTotal,3\n"}, reads("skip: []"), "out: {r: t, w: {url_template: b.xlsx}}")
	require.NoError(t, err)
	workbook := inputs{"b.xlsx": written.Files["b.xlsx"]}
	check(t, `!sheet "t", row 4: the last row seems to be a total`, workbook, "t: {r: {urls: [b.xlsx], columns: {v: int}}}")
	check(t, "a|1;b|2", workbook, "t: {r: {urls: [b.xlsx], skip: [Total]}}")
}
