package cell

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/pkg/column"
)

func TestADateIsTheDayAsWritten(t *testing.T) {
	formatter, err := NewFormatter(column.Date, "")
	require.NoError(t, err)
	for format, text := range map[string]string{
		"":                          "1969-12-31",
		"02.01.2006":                "31.12.1969",
		"2006-01-02 15:04":          "1969-12-31 23:59",
		"2006-01-02T15:04:05Z07:00": "1969-12-31T23:00:00-05:00",
	} {
		parser, err := NewParser(column.Date, format, "")
		require.NoError(t, err)
		v := column.NewVector(column.Date)
		_, _, err = parser.AppendCells(v, &Cells{Text: []byte(text), Spans: []Span{{0, uint32(len(text))}}, Stride: 1, Rows: 1})
		require.NoError(t, err)
		assert.Equal(t, []int64{-column.DayMilliseconds}, v.Ints, format)
		assert.Equal(t, "1969-12-31", string(formatter.Append(nil, v, 0)))
		_, err = parser.Append(v, []byte("soon"))
		assert.ErrorContains(t, err, "not a valid date in the format")
	}
}
