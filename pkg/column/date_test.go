package column_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/pkg/column"
)

func TestParseType(t *testing.T) {
	for name, want := range map[string]column.Type{
		"date": column.Date, "datetime?": column.Datetime.OrNull(), "date?": column.Date.OrNull(),
		"decimal0": column.Decimal(0), "decimal18?": column.Decimal(18).OrNull(),
	} {
		parsed, err := column.ParseType(name)
		require.NoError(t, err)
		assert.Equal(t, want, parsed)
	}
	for _, name := range []string{"", "?", "invalid", "decimal", "decimal19", "decimal02", "date2", "int??", "int8"} {
		_, err := column.ParseType(name)
		assert.ErrorContains(t, err, "unknown type", name)
	}
}

func TestNarrowToADateTakesTheValuesOwnDay(t *testing.T) {
	evening := time.Date(1969, 12, 31, 23, 0, 0, 0, time.FixedZone("", -5*3600))
	for _, value := range []any{evening, int64(-1), -column.DayMilliseconds} {
		narrowed, err := column.Narrow(column.Of(column.Datetime, value), column.Date, &column.Vector{})
		require.NoError(t, err)
		assert.Equal(t, []int64{-column.DayMilliseconds}, narrowed.Ints)
		assert.Equal(t, "1969-12-31", narrowed.Describe(0))
	}
}

func TestJoinKeysLineUpWithAndWithoutNulls(t *testing.T) {
	encode := func(numbers, texts *column.Vector) (string, column.Bitmap) {
		key := column.Key{{Column: 0, Type: numbers.Type}, {Column: 1, Type: texts.Type}}.ForJoin()
		batch := &column.Batch{Rows: numbers.Len(), Columns: []*column.Vector{numbers, texts}}
		return string(key.NewEncoder().Encode(batch).Text(0)), key.NullRows(batch, nil)
	}
	plain, none := encode(column.Of(column.Int, int64(7)), column.Of(column.String, "a"))
	nullable, nulls := encode(column.Of(column.Int.OrNull(), int64(7), nil, int64(1)), column.Of(column.String.OrNull(), "a", "b", nil))
	assert.Equal(t, plain, nullable)
	assert.Empty(t, none)
	assert.Equal(t, column.Bitmap{0b110}, nulls)
}
