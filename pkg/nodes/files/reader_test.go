package files_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/runnel-etl/runnel/pkg/node"
)

func TestCells(t *testing.T) {
	for _, c := range []struct{ declared, cells, want string }{
		{"int?", "4|| |6", "4;null;null;6"},
		{"int", "4||6", `!line 3: column "v" (field 2): value "": the cell is blank`},
		{"{type: int, default: 7}", "4|", "4;7"},
		{"string", `a||""`, "a;;"},
		{"string?", `a||""`, "a;null;"},
		{"decimal2", "2.678|-2.678|1.005", "2.68;-2.68;1.01"},
		{"decimal2", `1.5|"12,3O"`, `!line 3: column "v" (field 2): value "12,3O"`},
		{"decimal2", `1.234|7|8|9|"1.234,5"|"12,5-"|"(1 000,25)"`, "1234;7;8;9;1234.5;-12.5;-1000.25"},
		{"decimal2", `"1,234"|7|8|9|1'000.5|"12,34,567"`, "1234;7;8;9;1000.5;1234567"},
		{"decimal2", `7|"1,234"`, `!line 3: column "v" (field 2): value "1,234": not a valid decimal2: nothing settles`},
		{"decimal2", `"12,50"|7|8|9|12.50`, "!line 2: "},
		{"int", `" 5"|7.0|"1,234,567"`, "5;7;1234567"},
		{"int", "7.000", "!set csv.decimal"},
		{"int", "7.5", "!an int has no fraction"},
		{"bool", "TRUE|no|Yes", "true;false;true"},
		{"date", "2024-03-01|01/02/2024|5 Jan 2024|\"March 3rd, 2024\"|2024/1/9|13/02/2024", "2024-03-01;2024-02-01;2024-01-05;2024-03-03;2024-01-09;2024-02-13"},
		{"date", "01/02/2024|2024-03-01|2/13/2024", "2024-01-02;2024-03-01;2024-02-13"},
		{"date", "13.01.2024|01/02/2024", `!line 3: column "v" (field 2): value "01/02/2024": the day or the month could come first; give the column a format`},
		{"date", "13/01/2024|01/13/2024|01/02/2024", "!line 4: "},
		{"date", "2024-02-30", "!not a valid date"},
		{"date", "2024-02-03 10:00", "!read the column as datetime"},
		{"{type: date, format: 01/02/2006}", "1/2/2024|2024-05-06", "2024-01-02;2024-05-06"},
		{"{type: date, format: 01/02/2006}", "01/02/2024|13/02/2024", "!line 3: "},
		{"datetime", "2024-01-02T03:04:05+01:00|2024-01-02 03:04:05.5|2024-01-02|1/13/2024 12:05 AM",
			"2024-01-02 02:04:05;2024-01-02 03:04:05.5;2024-01-02;2024-01-13 00:05:00"},
		{"{col_type: int, csv: {col_hdr: v}}", `4||"1,234,567"`, "4;0;1234567"},
	} {
		t.Run(c.declared+" "+c.cells, func(t *testing.T) {
			check(t, c.want, inputs{"a.csv": "k,v\nx," + strings.ReplaceAll(c.cells, "|", "\nx,")}, reads("columns: {v: "+c.declared+"}"))
		})
	}
}

func TestAStatedDecimalMark(t *testing.T) {
	script := reads("csv: {decimal: ','}, columns: {v: decimal2, f: float}")
	check(t, "1234|1500;1.23|0.5", inputs{"a.csv": "v;f\n1.234;1.500\n1,234;0,5\n"}, script)
	check(t, `!with "," as the decimal mark`, inputs{"a.csv": "v;f\n12.50;1\n"}, script)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "id,full name,paid\n1,Zoë,1.5\n2,,2\n"
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, "\n", "\r"))
	require.NoError(t, err)
	for name, content := range map[string]string{
		"clean":              clean,
		"byte order mark":    "\ufeff" + clean,
		"UTF-16 with CR":     wide,
		"CR":                 strings.ReplaceAll(clean, "\n", "\r"),
		"CR CR LF":           strings.ReplaceAll(clean, "\n", "\r\r\n"),
		"tabs":               strings.ReplaceAll(clean, ",", "\t"),
		"stated separator":   "sep=|\n" + strings.ReplaceAll(clean, ",", "|"),
		"German":             "Auszug, Mai\n\nid;full name;paid\n1;Zoë;1,5\n2;;2\n",
		"header case":        "ID, Full_Name ,PAID\n1,Zoë,1.5\n2,,2\n",
		"padded title":       "Report,,\n,,\n" + clean + ",,\n  \n",
		"all quoted":         "\"id\",\"full name\",\"paid\"\n\"1\",\"Zoë\",\"1.5\"\n\"\",\"\",\"\"\n\"2\",\"\",\"2\"\n",
		"trailing separator": "id,full name,paid\n1,Zoë,1.5,\n2,,2,\n",
		"spaces":             strings.ReplaceAll(strings.Replace(clean, "Zoë", `"Zoë"`, 1), ",", ", "),
		"empty last column":  strings.ReplaceAll(clean, "\n", ",\n"),
	} {
		t.Run(name, func(t *testing.T) {
			given := inputs{"a.csv": content}
			check(t, "1|Zoë|1.5;2|null|2", given, reads(""))
			check(t, "1|Zoë|1.5;2|null|2", given, reads("columns: {id: int, full_name: 'string?', paid: decimal2}"))
			check(t, "1|Zoë|1.5;2||2", given, reads("columns: {a: {col_type: int, csv: {col_hdr: id}}, "+
				"b: {col_type: string, csv: {col_hdr: full name}}, c: {col_type: decimal2, csv: {col_hdr: paid}}}"))
		})
	}
}

func TestWhatWasAssumedIsReported(t *testing.T) {
	outcome := check(t, "1234.5;2", inputs{"a.csv": "Title\nK;V\na;1.234,5\n;\nK;V\nb;2\n"}, reads("columns: {v: decimal2}"))
	assert.Equal(t, []string{
		`rows skipped, as they are blank, repeat the header or match "skip": 2`, `a.csv: the separator is ";"`,
		"a.csv: the header is on line 2, and what is above it is skipped", `a.csv: headers match whatever their case and spaces: "V" is "v"`,
		`a.csv: column "v" has other spellings than its own, such as "1.234,5" for 1234.50`,
	}, outcome.Outputs["t"].Notes)
	assert.Equal(t, node.Counts{Read: 4, Written: 2, Filtered: 2}, outcome.Outputs["t"].Counts)
	assert.Empty(t, check(t, "1", inputs{"a.csv": "k,v\na,1\n"}, reads("columns: {v: int}")).Outputs["t"].Notes)
}

func TestRowsThatMayNotBeData(t *testing.T) {
	outcome := check(t, "a|EUR;b|1;c|2", inputs{"a.csv": "k,v\na,EUR\nb,1\nc,2\n"}, reads(""))
	assert.Equal(t, []string{`inferred k string, v string because of "EUR"`}, outcome.Outputs["t"].Notes)
}

func TestDoubledReturnsAtAnySplit(t *testing.T) {
	for _, columns := range []string{"", "columns: {n: 'int?'}", "columns: {n: {col_type: int, csv: {col_hdr: n}}}"} {
		check(t, strings.TrimSuffix(numbered(50, "%d;"), ";"), inputs{"a.csv": "n\r\r\n" + numbered(50, "%d\r\r\n")}, reads(columns))
	}
}

func TestEncodings(t *testing.T) {
	latin := inputs{"a.csv": "k,v\na,b\nc,caf\xe9\n"}
	check(t, "a|b;c|café", latin, reads("encoding: latin1"))
	check(t, "!line 3: ", latin, reads(""))
	check(t, "!set encoding", latin, reads("encoding: shift_jis"))
	check(t, `!unknown encoding "klingon"`, latin, reads("encoding: klingon"))
}

func TestRowsThatWouldShiftAreRefused(t *testing.T) {
	check(t, "!line 302: wrong number of fields", inputs{"a.csv": "k,v\n" + numbered(300, "a,%d,\n") + "b,12,50\n"}, reads("columns: {v: int}"))
	check(t, "!line 3: a quote opens", inputs{"a.csv": "k,v\na,1\nb,\"2\nc,3\n"}, reads("rejects: {max: 9}, columns: {v: int}"))
}

func TestInference(t *testing.T) {
	for cells, want := range map[string]string{
		"1|-20": "int", "1||2": "int?", "007|1": "string", "1234567890123456|1": "string", "1|NA": "string", "+4930123456": "string", "12E3": "string",
		"1.5|2": "decimal2", "1.234": "decimal3", `"1,234"|"0,5"`: "decimal3", `"1,234"|"1,234,567"`: "int", "1.5e-9|3": "float",
		"0.1234567890123": "float", "0.12345678901234567890": "string", "true|FALSE": "bool", "|": "string?", "20240105": "int",
		"2024-01-05|13.01.2024": "date", "2024-01-05|2024-01-05 10:00": "datetime", "2024-01-05 10:00:00.0001": "string", "2024-01-05|20240105": "string",
		`"1,234"`: "!set csv.decimal", "01/02/2024": "!give the column a format", `1.5|"1,5"`: "!set csv.decimal",
	} {
		outcome, err := run(t, sizings[0], inputs{"a.csv": "k,v\nx," + strings.ReplaceAll(cells, "|", "\nx,")}, reads(""))
		if failure, fails := strings.CutPrefix(want, "!"); fails {
			assert.ErrorContains(t, err, failure, cells)
		} else if assert.NoError(t, err, cells) {
			assert.Equal(t, want, outcome.Outputs["t"].Table.Schema[1].Type.String(), cells)
		}
	}
	titled := inputs{"a.csv": "Report\n\namount\n1\n2\n"}
	check(t, "!line 3: this line could be data, or the header under a title; set csv.hdr_line_idx to 1", titled, reads(""))
	check(t, "1;2", titled, reads("csv: {hdr_line_idx: 1}"))
	check(t, "!set csv.header to false", inputs{"a.csv": "a,1\nb,2\n"}, reads(""))
	check(t, "a|1.5;b|2.5", inputs{"a.csv": "a;1,5\nb;2,5\n"}, reads("csv: {header: false}"))
	check(t, "!set csv.decimal", inputs{"a.csv": "k;v\na;1.234\n"}, reads(""))
	outcome := check(t, "0|1|2|3", inputs{"a.csv": ",a,a,2024 (€)\n0,1,2,3\n"}, reads(""))
	assert.Equal(t, []string{"column_1", "a", "a_2", "_2024"}, outcome.Outputs["t"].Table.Schema.Names())
}

func TestALateFractionIsKept(t *testing.T) {
	outcome, err := run(t, sizings[0], inputs{"a.csv": "q\n" + strings.Repeat("3\n", 25000) + "3.25\n"}, reads(""))
	require.NoError(t, err)
	assert.True(t, strings.HasSuffix(rowsOf(t, outcome, "t"), ";3;3.25"))
}

func TestAFolder(t *testing.T) {
	given := inputs{"in/a.csv": "k,v\n\"a\nb\",1\n\nc,2\n", "in/b.csv": "V;K\n3,5;d\n", "in/c.csv": "k,v\n", "in/d.csv": "k,v\n"}
	const folder = "t: {r: {urls: [in/], %s}}"
	check(t, "a\nb|1|a.csv|2;c|2|a.csv|5;d|3.5|b.csv|2", given, fmt.Sprintf(folder, "source: origin, line: at, expect_files: 4"))
	check(t, "!expect_files is 3, but there are 4: a.csv, b.csv", given, fmt.Sprintf(folder, "expect_files: 3"))
	given["in/e.csv"] = given["in/b.csv"]
	check(t, "!/case/in/e.csv has the same content as /case/in/b.csv", given, fmt.Sprintf(folder, ""))
	outcome := check(t, "1;2;3.5;3.5", given, fmt.Sprintf(folder, "allow_duplicates: true, columns: {v: float}"))
	assert.Contains(t, outcome.Outputs["t"].Notes[0], "same content")
	given["in/e.csv"] = "V;K\n4,5;d\n"
	check(t, "1;2;3.5;4.5", given, fmt.Sprintf(folder, "columns: {v: float}"))
	given["in/e.csv"] = "k,v,w\na,1,2\n"
	check(t, "!e.csv has the columns k, v, w, but a.csv has k, v", given, fmt.Sprintf(folder, ""))
}

func TestSplitsDoNotDependOnOtherFiles(t *testing.T) {
	var batches [2][]node.Batch
	for i, rows := range []int{1, 3000} {
		outcome, err := run(t, sizings[1], inputs{"a.csv": "n\n" + numbered(99, "%d\n"), "b.csv": "n\n" + numbered(rows, "%d\n")}, "t: {r: {urls: ['*.csv']}}")
		require.NoError(t, err)
		batches[i] = outcome.Stages["t"][0].Batches[:3]
	}
	assert.Equal(t, batches[0], batches[1])
}

func TestRejects(t *testing.T) {
	// The lines of each note pass for bad rows, so that batches guess wrongly and reject them.
	note := `"` + strings.Repeat("inside,x\n", 30) + `"`
	content := "note,n\n" + numbered(3, note+",%d\n") + "a,12x\nshort\n" + numbered(3, note+",%d\n") + "zero,0\r\nlast,6\n"
	script := func(budget string) string {
		return "t: {r: {urls: [a.csv], rejects: " + budget + ", columns: {n: int}}, w: {fields: {q: 6/r.n}, having: w.q != 3}}"
	}
	for _, sizing := range sizings {
		outcome, err := run(t, sizing, inputs{"a.csv": content}, script("{max: 3, share: 0.3}"))
		require.NoError(t, err)
		assert.Equal(t, "6;2;6;2;1", rowsOf(t, outcome, "t"))
		assert.Regexp(t, `^a.csv\|95\|n\|12x\|a,12x\|not a valid int;a.csv\|96\|null\|null\|short\|wrong number of fields.*;`+
			`a.csv\|190\|null\|null\|zero,0\|field "q": [^;]*$`, rowsOf(t, outcome, "t.rejects"))
		assert.Equal(t, node.Counts{Read: 10, Written: 5, Filtered: 2, Rejected: 3}, outcome.Outputs["t"].Counts)
	}
	check(t, "!3 rows are bad, and rejects.max is 2; the first:\n  /case/a.csv, line 95: ", inputs{"a.csv": content}, script("{max: 2}"))
	check(t, "!3 of 10 rows are bad, and rejects.share is 0.29", inputs{"a.csv": content}, script("{share: 0.29}"))
	check(t, `!needs a "max" or a "share"`, nil, script("{}"))
}

func TestAHopelessFileFailsEarly(t *testing.T) {
	given := inputs{"a.csv": "n\n" + strings.Repeat("x\n", 20000)}
	for budget, want := range map[string]string{"max: 5": "at least 6 rows are bad", "share: 0.5": "the first 10000 rows of a file are all bad"} {
		_, err := run(t, sizings[0], given, reads("columns: {n: int}, rejects: {"+budget+"}"))
		require.ErrorContains(t, err, want)
	}
}
