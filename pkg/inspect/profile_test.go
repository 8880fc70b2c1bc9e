package inspect_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/runnel-etl/runnel/internal/columntest"
	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/inspect"
	"github.com/runnel-etl/runnel/pkg/table"
	"github.com/stretchr/testify/require"
)

func TestProfileIsExact(t *testing.T) {
	schema := column.Schema{
		{Name: "n", Type: nullable(column.Int)}, {Name: "x", Type: column.Float},
		{Name: "text", Type: column.String}, {Name: "nothing", Type: nullable(column.Float)},
	}
	long := strings.Repeat("a", 300)
	profile, err := stored(t, tiny, schema, batchOf(schema,
		[]any{int64(math.MaxInt64), 1e100, long + "1", nil}, []any{int64(math.MaxInt64), 0.5, long + "2", nil},
		[]any{nil, -1e100, "b", nil}, []any{int64(3), -0.25, "b", nil})).Profile(t.Context())
	require.NoError(t, err)
	require.Equal(t, inspect.ColumnProfile{
		Field: schema[0], Nulls: 1, Min: new("3"), Max: new("9223372036854775807"), Distinct: 2,
		Sum: "18446744073709551617", Mean: "6148914691236517205.666667",
		Top: []inspect.Frequency{{Value: "9223372036854775807", Rows: 2}, {Value: "3", Rows: 1}},
	}, profile.Columns[0])
	require.Equal(t, "0.25", profile.Columns[1].Sum)
	require.EqualValues(t, 3, profile.Columns[2].Distinct)
	require.Equal(t, long[:200]+"…", *profile.Columns[2].Min)
	require.Equal(t, inspect.ColumnProfile{Field: schema[3], Nulls: 4}, profile.Columns[3])
}

func TestProfileOfManyValues(t *testing.T) {
	schema := column.Schema{{Name: "id", Type: column.Int}, {Name: "name", Type: column.String}}
	var rows [][]any
	for id := range int64(40_000) {
		name := fmt.Sprint("name", id)
		if id%5 == 1 {
			name = "common"
		}
		rows = append(rows, []any{id + 1, name})
	}
	profile, err := stored(t, table.DefaultSizing().WithBatchBytes(1<<18), schema, batchOf(schema, rows...)).Profile(t.Context())
	require.NoError(t, err)
	id, name := profile.Columns[0], profile.Columns[1]
	require.True(t, id.Estimated && name.Estimated)
	require.InEpsilon(t, 40_000, id.Distinct, 0.03)
	require.InEpsilon(t, 32_001, name.Distinct, 0.03)
	require.Len(t, id.Histogram, 20)
	require.Equal(t, inspect.Bin{From: "38001", To: "40000", Rows: 2000}, id.Histogram[19])
	require.Equal(t, []inspect.Frequency{{Value: "common", Rows: 8000}}, name.Top)
}

func TestProfileIgnoresHowRowsAreCutAndAccountsForAll(t *testing.T) {
	for seed := range uint64(30) {
		batch := columntest.Batch(rand.New(rand.NewPCG(seed, 0)), columntest.Schema, 200)
		whole, err := stored(t, table.DefaultSizing(), columntest.Schema, batch).Profile(t.Context())
		require.NoError(t, err)
		cut, err := stored(t, tiny, columntest.Schema, batch).Profile(t.Context())
		require.NoError(t, err)
		require.Equal(t, whole, cut, "seed %d", seed)
		for _, c := range whole.Columns {
			rows := c.Nulls + c.NonFinite
			for _, bin := range c.Histogram {
				rows += bin.Rows
			}
			require.True(t, c.Histogram == nil || rows == 200, "seed %d: %s has %d rows", seed, c.Name, rows)
		}
	}
}

func BenchmarkProfile(b *testing.B) {
	source := stored(b, table.DefaultSizing(), orders, someOrders(0, 5_000_000))
	for b.Loop() {
		_, err := source.Profile(b.Context())
		require.NoError(b, err)
	}
}
