package cell

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/pkg/column"
)

// FuzzStyle checks that leniency never changes a value that is read without it, and that a style's fast and slow paths agree.
func FuzzStyle(f *testing.F) {
	for _, seed := range []string{"1.234", "1,5", "(1 000,25)", "12,3O", "-7", "1e3", "13/01/2024 1:05 PM", "2024-01-05 10:00:00", "yes"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, valueType := range []column.Type{column.Int, column.Float, column.Decimal2, column.Bool, column.Date, column.Datetime} {
			parser, err := NewExactParser(valueType, "", "")
			require.NoError(t, err)
			strict := column.NewVector(valueType)
			_, refused := parser.Append(strict, []byte(text))
			for _, mark := range []byte{0, '.', ','} {
				styled, slow, fast := parser.With(Style{Settled: true, Mark: mark}), column.NewVector(valueType), column.NewVector(valueType)
				_, slowErr := styled.Append(slow, []byte(text))
				_, _, fastErr := styled.AppendCells(fast, &Cells{Text: []byte(text + "\n       "), Spans: []Span{{End: uint32(len(text))}}, Stride: 1, Rows: 1})
				require.Equal(t, slowErr, fastErr)
				if slowErr == nil {
					require.Equal(t, slow.Describe(0), fast.Describe(0))
				}
				if refused == nil && mark != ',' {
					require.Equal(t, strict.Describe(0), slow.Describe(0))
				}
			}
		}
	})
}
