package csv

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/pkg/column"
)

// FuzzOpen checks that a file whose header is found can be read by that header, and that any other gets an *Error.
func FuzzOpen(f *testing.F) {
	for _, seed := range []string{"Title\n\na;b\n1,5;2\n;\n", "sep=|\r\na|b\r\n1|2|\r\n3|4|", "a, b\r1, \"x, y\"\r", "\xff\xfea\x00\n\x001\x00", "n\r\r\n1\r\r\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		file, layout := strings.NewReader(content), Layout{ByHeader: true, FirstDataRecord: 1, Exact: true, KeepsRecords: true}
		headers, _, err := Headers(file, file.Size(), nil, layout)
		for i, header := range headers {
			layout.Columns = append(layout.Columns, Column{Name: header, Header: header, Index: i, Parser: stringParser})
		}
		var opened *File
		if err == nil {
			opened, err = Open(file, file.Size(), nil, layout)
		}
		if _, isFault := errors.AsType[*Error](err); isFault {
			return
		}
		require.NoError(t, err)
		rows := opened.NewReader(opened.Whole())
		defer rows.Close()
		require.LessOrEqual(t, len(drain(t, rows, 0)), len(content))
	})
}

func openText(content string, layout Layout) (*File, error) {
	return Open(strings.NewReader(content), int64(len(content)), nil, layout)
}

func TestIndexPastTheHeaderIsRefused(t *testing.T) {
	layout := byHeader("id")
	layout.Columns = append(layout.Columns, Column{Name: "amount", Index: 3, Parser: stringParser})
	for _, content := range []string{",id,net\n0,a,5\n", "row,id,net\n0,a,5\n"} {
		_, err := openText(content, layout)
		require.ErrorContains(t, err, `column "amount" has index 3, but the file's fields are numbered 0 to 2`)
	}
}

func TestFirstDataRecordPastTheSample(t *testing.T) {
	layout := byHeader("a", "b")
	layout.FirstDataRecord = sampleRecords + 50
	content := "a;b\n" + strings.Repeat("skipped;x\n", layout.FirstDataRecord-1) + "kept;x\n"
	_, err := openText(content, layout)
	require.ErrorContains(t, err, `the separator seems to be ";"`)

	// A file that ends before its data just has no rows.
	opened, err := openText("a;b\nskipped;x\n", layout)
	require.NoError(t, err)
	rows := opened.NewReader(opened.Whole())
	defer rows.Close()
	require.Empty(t, drain(t, rows, 0))
}

func TestHeaderIsInspectedBeforeALongFirstRow(t *testing.T) {
	layout := byHeader("a", "b")
	layout.Exact, layout.Columns[1].Parser = true, parserOf(column.String.OrNull(), "", "")
	opened, err := openText("a,b\n\""+strings.Repeat("line\n", sampleBytes/4)+"\",x\na,b\nlast,\"\"\n", layout)
	require.NoError(t, err)
	rows := opened.NewReader(opened.Whole())
	defer rows.Close()
	outcomes := drain(t, rows, 0)
	require.Equal(t, 2, len(outcomes), "the repeated header is no row")
	require.Equal(t, []string{"last", ""}, outcomes[1].cells)
}
