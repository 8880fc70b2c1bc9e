package files_test

import (
	"archive/zip"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/pkg/table"
)

// workbook returns a.xlsx with the sheets S1, S2 and so on. In a sheet a line is a row and bars divide
// cells: 'text, a number, or XML from its attributes on. A final line "merge A1:A2" merges cells.
func workbook(t *testing.T, properties string, sheets ...string) inputs {
	const relation = `<Relationship Id="%s" Type="x/%s" Target="%s"/>`
	parts := map[string]string{
		"_rels/.rels":  fmt.Sprintf("<Relationships>"+relation+"</Relationships>", "a", "officeDocument", "/xl/book.xml"),
		"xl/texts.xml": `<sst><si><r><t>ri</t></r><r><t>ch</t></r><rPh><t>guide</t></rPh></si></sst>`,
		"xl/styles.xml": `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="[$-407]d\.m\.yy\ h:mm"/><numFmt numFmtId="165" formatCode="00000"/>` +
			`<numFmt numFmtId="166" formatCode="0.00\ &quot;days&quot;;[Red]\-0.00"/></numFmts>` +
			`<cellXfs><xf/><xf numFmtId="14"/><xf numFmtId="164"/><xf numFmtId="165"/><xf numFmtId="166"/><xf numFmtId="20"/></cellXfs></styleSheet>`,
	}
	list, related := "", fmt.Sprintf(relation+relation, "a", "styles", "styles.xml", "b", "sharedStrings", "texts.xml")
	for i, sheet := range sheets {
		name := fmt.Sprint("S", i+1)
		list, related = list+fmt.Sprintf(`<sheet name="%s" r:id="%[1]s"/>`, name), related+fmt.Sprintf(relation, name, "worksheet", name)
		parts["xl/"+name] = sheetXML(sheet)
	}
	parts["xl/book.xml"] = "<workbook><workbookPr " + properties + "/><sheets>" + list + "</sheets></workbook>"
	parts["xl/_rels/book.xml.rels"] = "<Relationships>" + related + "</Relationships>"
	var file strings.Builder
	archive := zip.NewWriter(&file)
	for name, content := range parts {
		part, err := archive.Create(name)
		require.NoError(t, err)
		_, _ = io.WriteString(part, content)
	}
	require.NoError(t, archive.Close())
	return inputs{"a.xlsx": file.String()}
}

func sheetXML(sheet string) string {
	sheet, merged, _ := strings.Cut(sheet, "\nmerge ")
	text := "<worksheet><sheetData>"
	for row := range strings.SplitSeq(sheet, "\n") {
		text += "<row>"
		for cell := range strings.SplitSeq(row, "|") {
			switch {
			case strings.HasPrefix(cell, "'"):
				text += `<c t="inlineStr"><is><t>` + cell[1:] + "</t></is></c>"
			case strings.Contains(cell, ">"):
				text += "<c " + cell + "</c>"
			default:
				text += "<c><v>" + cell + "</v></c>"
			}
		}
		text += "</row>"
	}
	return text + `</sheetData><mergeCells><mergeCell ref="` + merged + `"/></mergeCells></worksheet>`
}

func readsSheet(settings string) string { return "t: {r: {urls: [a.xlsx], " + settings + "}}" }

func TestCellsOfASheet(t *testing.T) {
	for _, c := range [][3]string{
		{"decimal2", "0.30000000000000004\n1.0049999999999999\n-2.678\n12345678901234.561\n5.5511151231257827E-17", "0.3;1.01;-2.68;12345678901234.56;0"},
		{"", "0.30000000000000004\n2", "0.3;2"},
		{"float", "0.30000000000000004", "0.30000000000000004"},
		{"", "7.0\n2.9999999999999996\n1E+3", "7;3;1000"},
		{"int", "1.23456789012345E+17", "!a spreadsheet keeps only 15 digits"},
		{"int", "1.5", `!a.xlsx, sheet "S1", row 2: cell A2, column "a", value "1.5"`},
		{"", "'007\n'12345678901234567890\nt=\"s\"><v>0</v>\ns=\"3\"><v>501</v>", "007;12345678901234567890;rich;00501"},
		{"decimal2", "1.234\n'1.234\n'2,5", "1.23;1234;2.5"},
		{"", "s=\"1\"><v>45351</v>\ns=\"1\"><v>59</v>\ns=\"1\"><v>61</v>", "2024-02-29;1900-02-28;1900-03-01"},
		{"date", `s="1"><v>60</v>`, "!60 stands for none"},
		{"date", `45351`, "!format the cell as a date"},
		{"date", `s="2"><v>45351.5</v>`, "!2024-02-29T12:00:00"},
		{"{type: date, format: 02.01.2006}", "s=\"2\"><v>45351</v>\n'01.03.2024", "2024-02-29;2024-03-01"},
		{"", "s=\"2\"><v>45351.333333333336</v>\ns=\"1\"><v>45352</v>", "2024-02-29 08:00:00;2024-03-01"},
		{"", `s="4"><v>2.5</v>`, "2.5"},
		{"", `s="5"><v>0.75</v>`, "18:00:00"},
		{"", "t=\"b\"><v>1</v>\nt=\"b\"><v>0</v>", "true;false"},
		{"int?", "><f>1+1</f><v>2</v>\nt=\"str\"><f>X()</f><v></v>", "2;null"},
		{"int?", "><f>1+1</f><v/>", "!a formula with no stored result"},
		{"string", `t="e"><v>#DIV/0!</v>`, `!row 2: cell A2, column "a": it holds the error #DIV/0!`},
		{"", "\n4\n\n6\n\n", "null;4;null;6"},
		{"int", "4\n\n6", "4;6"},
	} {
		settings := ""
		if c[0] != "" {
			settings = "columns: {a: " + c[0] + " }"
		}
		t.Run(c[2], func(t *testing.T) { check(t, c[2], workbook(t, "", "'a\n"+c[1]), readsSheet(settings)) })
	}
	check(t, "2024-02-29", workbook(t, `date1904="1"`, "'a\ns=\"1\"><v>43889</v>"), readsSheet(""))
	check(t, "1.234;2.5", workbook(t, "", "'a\n1.234\n'2,5"), readsSheet(`csv: {decimal: ","}`))
}

func TestShapesOfASheet(t *testing.T) {
	const titled = "|'Sales report\n\n|'Region|'Net amount|'Note\n|'North|1|'x\n\n||2|'y\n|'Region|'Net amount|'Note\n|'South|3|'z\nmerge "
	declared := readsSheet("line: row, columns: {region: string, net_amount: int}")
	check(t, "North|1|4;North|2|6;South|3|8", workbook(t, "", titled+"B4:B6"), declared)
	check(t, "North|1|x;North|2|y;South|3|z", workbook(t, "", titled+"B4:B6"), readsSheet(""))
	check(t, "!merged with the number in B2", workbook(t, "", "'region|'net_amount\n'a|1\n'b\nmerge B2:B3"), declared)
	check(t, `!sheet "S1", row 1: `, workbook(t, "", "'region|'gross\n'a|1"), declared)
	check(t, "1|2;3|4", workbook(t, "", "1|2\n3|4"), readsSheet("csv: {header: false}"))

	several := workbook(t, "", "'a\n1", "", "'a\n3")
	check(t, `!several sheets have data; set "sheet" to one of "S1", "S3"`, several, readsSheet(""))
	check(t, "3", several, readsSheet("sheet: s3"))
	check(t, `!there is no sheet "S4"; the sheets are "S1", "S2", "S3"`, several, readsSheet("sheet: S4"))
	check(t, "2", workbook(t, "", "", "'a\n2"), readsSheet(""))

	outcome := check(t, "1|2;5|6", workbook(t, "", "'a|'b\n1|2\n3|'12,3O\n5|6"), readsSheet("rejects: {max: 1}, columns: {a: int, b: decimal2}"))
	assert.Contains(t, rowsOf(t, outcome, "t.rejects"), "a.xlsx|3|b|12,3O|3,12,3O|")
}

func TestWorkbooksComeBack(t *testing.T) {
	for _, c := range [][3]string{
		{"a: int?", "a\n4\n\"\"\n6\n\"\"\n", "4;null;6;null"},
		{"a: string?, b: decimal2, c: date?", "a,b,c\n\"\",9999999999999999.99,\n,0.1,1066-10-14\n=A1,-3,2024-01-02\n", "|9999999999999999.99|null;null|0.1|1066-10-14;=A1|-3|2024-01-02"},
	} {
		columns := "columns: {" + c[0] + " }"
		outcome := check(t, c[2], inputs{"a.csv": c[1]}, reads(columns), "out: {r: t, w: {url_template: a.xlsx}}")
		check(t, c[2], outcome.Files, readsSheet(columns))
		assert.Equal(t, strings.Contains(c[1], "1066"), strings.HasSuffix(strings.Join(outcome.Outputs["out"].Notes, ""), "exactly: 2"))
	}
}

func TestSeveralTablesMakeOneWorkbook(t *testing.T) {
	given, source := inputs{"a.csv": "a\n1\nx\n3\n"}, reads("rejects: {max: 1}, columns: {a: int}")
	outcome := check(t, "1;3", given, source, "none: {r: t, w: {having: w.a > 5}}", "out: {r: [t, none, t.rejects], w: {url_template: a.xlsx}}")
	check(t, "1;3", outcome.Files, readsSheet("sheet: t"))
	check(t, "", outcome.Files, readsSheet("sheet: none"))
	check(t, "3|x", outcome.Files, readsSheet("sheet: t.rejects, columns: {line: int, value: string}"))
	for writer, want := range map[string]string{"url_template: a.tsv": "only an .xlsx file", "url_template: a.xlsx, max_rows: 1": "needs a single table"} {
		_, err := run(t, table.Sizing{}, given, source, "out: {r: [t, t.rejects], w: {"+writer+"}}")
		assert.ErrorContains(t, err, want)
	}
}

func TestOnlyTheHeaderIsSkippedWhereItRepeats(t *testing.T) {
	const columns = "columns: {k: string, v: string}"
	check(t, "b|2;a|1", workbook(t, "", "'a|1\n'b|2\n'a|1"), readsSheet("csv: {header: false, first_data_line_idx: 1}, "+columns))
	check(t, "b|2;a|1", workbook(t, "", "'k|'v\n\n'a|1\n'b|2\n'k|'v\n'a|1"), readsSheet("csv: {first_data_line_idx: 2}, "+columns))
}

func TestNumbersAmongTextWithDecimalCommas(t *testing.T) {
	check(t, "1.234;2.5", workbook(t, "", "'a\n1.234\n'2,5"), readsSheet(""))
	check(t, "1.234|2.5", workbook(t, "", "'a|'b\n1.234|'2,5"), readsSheet(""))
	check(t, "1.234|2.5|0.25", workbook(t, "", "'a|'b|'c\n1.234|'2,5|0.25"), readsSheet(""))
	check(t, `!csv.decimal must be "." or ","`, workbook(t, "", "'a\n1"), readsSheet("csv: {decimal: comma}"))
}

func TestTheNameOfAWorkbookOfSeveralTables(t *testing.T) {
	for name, want := range map[string]string{"{source}.xlsx": "needs a single table", "{partition}.xlsx": "needs a single table", "a.xlsx.gz": "remove the last suffix"} {
		_, err := run(t, table.Sizing{}, inputs{"a.csv": "a\n1\n"}, reads(""), "u: {r: t}", "out: {r: [t, u], w: {url_template: 'x"+name+"'}}")
		assert.ErrorContains(t, err, want)
	}
}
