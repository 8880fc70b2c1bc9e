package xlsx_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/xlsx"
	"github.com/runnel-etl/runnel/test/testenv"
)

// write returns a workbook with a sheet of one column for each vector.
func write(name string, vectors ...*column.Vector) ([]byte, error) {
	var file bytes.Buffer
	w := xlsx.NewWriter(&file)
	for _, v := range vectors {
		if err := errors.Join(w.AddSheet(name, column.Schema{{Name: "a", Type: v.Type}}), w.Write(&column.Batch{Rows: v.Len(), Columns: []*column.Vector{v}})); err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return file.Bytes(), err
}

// read returns the first cell of each row under the header.
func read(file []byte) (cells []xlsx.Cell, err error) {
	workbook, err := xlsx.Open(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		return nil, err
	}
	rows, err := workbook.Sheet("")
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for {
		row, err := rows.Next()
		if errors.Is(err, io.EOF) {
			return cells[1:], nil
		} else if err != nil {
			return nil, err
		}
		cells = append(cells, row.Cell(0))
	}
}

func roundTrip(t *testing.T, v *column.Vector) []xlsx.Cell {
	file, err := write("t", v)
	require.NoError(t, err)
	again, _ := write("t", v)
	require.Equal(t, file, again)
	cells, err := read(file)
	require.NoError(t, err)
	require.Len(t, cells, v.Len())
	return cells
}

func TestAnyValueComesBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"_x0041", "_x005F_", "_", "\x00", "\x1b", "\r", "\n", " ", "<", "&", `"`, "]]>", "=", "😀", "\uFFFF", "0", "<mergeCell ref='A2:A9'/>"}
	texts, times, money := column.NewVector(column.String), column.NewVector(column.Datetime), column.NewVector(column.Decimal(4))
	for range 3000 {
		texts.AppendString(pieces[random.IntN(len(pieces))] + pieces[random.IntN(len(pieces))] + pieces[random.IntN(len(pieces))])
		times.AppendInt(column.ZeroDatetime + random.Int64N(9998*365*column.DayMilliseconds))
		money.AppendInt((random.Int64N(2*column.MaxUnits) - column.MaxUnits) >> random.IntN(60))
	}
	for row, cell := range roundTrip(t, texts) {
		require.Equal(t, texts.View(row), cell.Text)
	}
	for row, cell := range roundTrip(t, times) {
		require.Equal(t, times.Time(row).Format("2006-01-02T15:04:05.999"), strings.TrimSuffix(cell.Text, "Z"))
	}
	for row, cell := range roundTrip(t, money) {
		if cell.Kind == xlsx.Number { // As a spreadsheet would save it again.
			double, _ := strconv.ParseFloat(cell.Text, 64)
			cell.Text = xlsx.Cell{Text: strconv.FormatFloat(double, 'G', 17, 64)}.Digits(4)
		}
		require.Equal(t, money.Decimal(row).String(), decimal.RequireFromString(cell.Text).String())
	}
}

func TestOpenpyxlReadsTheSame(t *testing.T) {
	python := testenv.Require(t, "RUNNEL_TEST_PYTHON")
	file, err := write("a/b: a name that is far too long for a sheet",
		column.Of(column.String, "=1+1", "007", " a\r\n\x01"), column.Of(column.Int.OrNull(), int64(4), nil, int64(1<<53+1)),
		column.Of(column.Decimal2, decimal.New(-1250, -2), decimal.New(column.MaxUnits, -2)), column.Of(column.Bool, true), column.Of(column.Float, 1e-7, math.NaN()),
		column.Of(column.Date, time.Date(2024, 2, 29, 0, 0, 0, 0, time.UTC), time.Date(1899, 1, 1, 0, 0, 0, 0, time.UTC)),
		column.Of(column.Datetime, time.Date(2024, 1, 2, 3, 4, 5, 678e6, time.UTC)))
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "a.xlsx")
	require.NoError(t, os.WriteFile(path, file, 0o644))
	printed, err := exec.CommandContext(t.Context(), python, "testdata/describe.py", path).CombinedOutput()
	require.NoError(t, err, "%s", printed)
	assert.Equal(t, `a_b_ a name that is far too lon A2 True
s '=1+1' @
s '007' @
s ' a\r\n\x01' @
a_b_ a name that is far too (2) A2 True
n 4 0
n None General
s '9007199254740993' @
a_b_ a name that is far too (3) A2 True
n -12.5 #,##0.00
s '9999999999999999.99' @
a_b_ a name that is far too (4) A2 True
b True General
a_b_ a name that is far too (5) A2 True
n 1e-07 General
s 'NaN' @
a_b_ a name that is far too (6) A2 True
d datetime.datetime(2024, 2, 29, 0, 0) yyyy\-mm\-dd
s '1899-01-01' @
a_b_ a name that is far too (7) A2 True
d datetime.datetime(2024, 1, 2, 3, 4, 5, 678000) yyyy\-mm\-dd\ hh:mm:ss
`, strings.ReplaceAll(string(printed), "\r\n", "\n"))
}

func TestLimitsOfASheet(t *testing.T) {
	_, err := write("t", column.Of(column.String, strings.Repeat("é", xlsx.MaxCellCharacters), strings.Repeat("😀", 1<<14)))
	assert.EqualError(t, err, `sheet "t", cell A3, column "a": the text has 32768 characters, and a cell holds at most 32767`)
	_, err = write("t", &column.Vector{Type: column.Int, Ints: make([]int64, xlsx.MaxRows)})
	assert.ErrorIs(t, err, xlsx.ErrTooManyRows)
}

// withSheet returns a workbook whose one sheet is that XML.
func withSheet(t testing.TB, sheet string) []byte {
	file, err := write("t", column.Of(column.Int))
	require.NoError(t, err)
	archive, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	require.NoError(t, err)
	var changed bytes.Buffer
	out := zip.NewWriter(&changed)
	for _, part := range archive.File[1:] {
		require.NoError(t, out.Copy(part))
	}
	part, err := out.Create(archive.File[0].Name)
	require.NoError(t, err)
	_, err = io.WriteString(part, sheet)
	require.NoError(t, errors.Join(err, out.Close()))
	return changed.Bytes()
}

const firstRow = `<worksheet><sheetData><row><c><v>1</v></c></row>`

func TestDamagedFilesAreRefused(t *testing.T) {
	whole := withSheet(t, firstRow+"</sheetData></worksheet>")
	for want, file := range map[string][]byte{
		"cut short":                whole[:len(whole)-30],
		"old .xls":                 []byte("\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"),
		"set format to csv":        []byte("a,b\n1,2\n"),
		"row 1: unexpected EOF":    withSheet(t, firstRow),
		"as a zip bomb does":       withSheet(t, firstRow+strings.Repeat(" ", 33<<20)),
		"next row is out of order": withSheet(t, firstRow+`<row r="1"/></sheetData>`),
		"past column XFD":          withSheet(t, firstRow+`<row><c r="XFE2"/></row></sheetData>`),
	} {
		_, err := read(file)
		assert.ErrorContains(t, err, want)
	}
}

func FuzzSheet(f *testing.F) {
	f.Add(`<row r="2"><c r="A2" s="4"><v>6.1E+1</v></c><c t="inlineStr"><is><t>_xD83D_</t></is></c></row></sheetData><mergeCell ref="A1:B2"/>`)
	f.Fuzz(func(t *testing.T, rest string) {
		cells, _ := read(withSheet(t, firstRow+rest))
		for _, cell := range cells {
			assert.True(t, cell.Kind != xlsx.Number || cell.Text != "" && len(cell.Digits(2)) < len(cell.Text)+50)
		}
	})
}

func TestEveryPartMustMatchItsChecksum(t *testing.T) {
	var file bytes.Buffer
	out := zip.NewWriter(&file)
	for name, content := range map[string]string{
		"_rels/.rels":      `<R><Relationship Type="officeDocument" Target="b.xml"/></R>`,
		"_rels/b.xml.rels": `<R><Relationship Id="a" Type="worksheet" Target="s"/><Relationship Type="sharedStrings" Target="t"/></R>`,
		"b.xml":            `<workbook><workbookPr date1904="0"/><sheets><sheet name="s" id="a"/></sheets></workbook>`,
		"s":                firstRow + `<row><c t="s"><v>0</v></c></row></sheetData></worksheet>`,
		"t":                `<sst><si><t>100.00</t></si></sst>`,
	} {
		part, err := out.CreateHeader(&zip.FileHeader{Name: name})
		require.NoError(t, err)
		_, _ = io.WriteString(part, content)
	}
	require.NoError(t, out.Close())
	_, err := read(file.Bytes())
	require.NoError(t, err)
	for sound, damaged := range map[string]string{"100.00": "900.00", `1904="0"`: `1904="1"`} {
		_, err := read(bytes.Replace(file.Bytes(), []byte(sound), []byte(damaged), 1))
		assert.ErrorIs(t, err, zip.ErrChecksum)
	}
}
