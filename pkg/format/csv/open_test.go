package csv

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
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
