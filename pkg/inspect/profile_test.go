package inspect_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/runnel-etl/runnel/internal/columntest"
	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/cell"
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
	source := stored(t, table.DefaultSizing().WithBatchBytes(1<<18), schema, batchOf(schema, rows...))
	profile, err := source.Profile(t.Context())
	require.NoError(t, err)
	require.Zero(t, repeats(source))
	id, name := profile.Columns[0], profile.Columns[1]
	require.True(t, id.Estimated && name.Estimated)
	require.InEpsilon(t, 40_000, id.Distinct, 0.03)
	require.InEpsilon(t, 32_001, name.Distinct, 0.03)
	require.Len(t, id.Histogram, 20)
	require.Equal(t, inspect.Bin{From: "38000", To: "40000", Rows: 2001}, id.Histogram[19])
	require.Equal(t, []inspect.Frequency{{Value: "common", Rows: 8000}}, name.Top)
}

func TestProfileCountsACommonValueThatComesLate(t *testing.T) {
	schema := column.Schema{{Name: "name", Type: column.String}}
	var rows [][]any
	for id := range 40_000 {
		name := fmt.Sprint("name", id)
		if id%100 == 0 {
			name = "everywhere"
		} else if id/500 == 70 {
			name = "late"
		}
		rows = append(rows, []any{name})
	}
	for _, sizing := range []table.Sizing{table.DefaultSizing(), table.DefaultSizing().WithBatchBytes(1 << 18)} {
		profile, err := stored(t, sizing, schema, batchOf(schema, rows...)).Profile(t.Context())
		require.NoError(t, err)
		require.Equal(t, []inspect.Frequency{{Value: "late", Rows: 495}, {Value: "everywhere", Rows: 400}}, profile.Columns[0].Top)
	}
}

func TestHistogramsCountExactlyWhatIsBetweenTheirEdges(t *testing.T) {
	schema := column.Schema{{Name: "n", Type: column.Int}, {Name: "x", Type: column.Float}, {Name: "day", Type: column.Date}}
	for seed := range uint64(60) {
		random, batch := rand.New(rand.NewPCG(seed, 0)), column.NewBatch(schema, schema.All())
		shift, exponent, offset := random.IntN(58), []int{-1074, -70, 0, 960}[seed%4], float64(seed%3)*1e17
		for batch.Rows = 0; batch.Rows < 300; batch.Rows++ {
			batch.Columns[0].AppendInt(int64(random.Uint64()) >> (shift + random.IntN(2)))
			batch.Columns[1].AppendFloat(math.Ldexp(offset+float64(int64(random.Uint64())>>(shift/2+random.IntN(9)+5)), exponent))
			batch.Columns[2].AppendInt((random.Int64N(50<<(seed%10)) - 30) * 86_400_000)
		}
		profile, err := stored(t, tiny, schema, batch).Profile(t.Context())
		require.NoError(t, err)
		for i, c := range profile.Columns {
			require.Greater(t, len(c.Histogram), 9, "seed %d: %s", seed, c.Name)
			parser, err := cell.NewParser(c.Type, "", "")
			require.NoError(t, err)
			for place, bin := range c.Histogram {
				edges := column.NewVector(c.Type)
				for _, text := range []string{bin.From, bin.To} {
					_, err := parser.Append(edges, []byte(text))
					require.NoError(t, err)
				}
				last := place == len(c.Histogram)-1
				want := countBetween(batch.Columns[i].Ints, edges.Ints, last)
				if c.Type.Kind == column.KindFloat {
					want = countBetween(batch.Columns[i].Floats(), edges.Floats(), last)
				}
				require.Equal(t, want, bin.Rows, "seed %d: %s from %s", seed, c.Name, bin.From)
			}
		}
	}
}

func countBetween[T cmp.Ordered](values, edges []T, closed bool) (count int64) {
	for _, value := range values {
		if edges[0] <= value && (value < edges[1] || closed && value == edges[1]) {
			count++
		}
	}
	return count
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
