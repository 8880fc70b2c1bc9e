package inspect_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/inspect"
	"github.com/runnel-etl/runnel/pkg/table"
	"github.com/stretchr/testify/require"
)

var entries = column.Schema{{Name: "key", Type: nullable(column.Int)}, {Name: "note", Type: nullable(column.String)}, {Name: "amount", Type: column.Int}}

type verdict struct {
	added, removed, changed, ambiguous int64
	columns                            [3]int64
}

// model is the diff, with maps.
func model(before, after [][]any, keyed bool) (v verdict) {
	surplus := map[[3]any]int{}
	for i, row := range slices.Concat(before, after) {
		if surplus[[3]any(row)]++; i < len(before) {
			surplus[[3]any(row)] -= 2
		}
	}
	byKey := map[any][2][][3]any{}
	for row, count := range surplus {
		var key any = row
		if keyed {
			key = row[0]
		}
		sides := byKey[key]
		sides[0] = append(sides[0], slices.Repeat([][3]any{row}, max(-count, 0))...)
		sides[1] = append(sides[1], slices.Repeat([][3]any{row}, max(count, 0))...)
		byKey[key] = sides
	}
	for _, sides := range byKey {
		was, is := sides[0], sides[1]
		if len(was) == 1 && len(is) == 1 {
			v.changed++
			for i := range v.columns {
				if was[0][i] != is[0][i] {
					v.columns[i]++
				}
			}
			continue
		}
		if v.removed, v.added = v.removed+int64(len(was)), v.added+int64(len(is)); len(was) > 0 && len(is) > 0 {
			v.ambiguous++
		}
	}
	return v
}

func TestDiffAgreesWithAModel(t *testing.T) {
	var seen verdict
	var shared int64
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 0))
		keys := []int64{2, 100, 1 << 40}[random.IntN(3)]
		entry := func() []any {
			row := []any{random.Int64N(keys), []any{nil, "", "a"}[random.IntN(3)], random.Int64N(4) - 1}
			if random.IntN(50) == 0 {
				row[0] = nil
			}
			return row
		}
		var rows [2][][]any
		var parts [2][]*column.Batch
		for range random.IntN(6) {
			var part [2][][]any
			edited := random.IntN(2) == 0
			for range random.IntN(150) {
				row := entry()
				successors := [][]any{row}
				if edited && random.IntN(4) == 0 {
					successors = [][][]any{nil, {row, row}, {row, entry()}, {append(row[:1:1], entry()[1:]...)}}[random.IntN(4)]
				}
				part[0], part[1] = append(part[0], row), append(part[1], successors...)
			}
			for side := range part {
				rows[side], parts[side] = append(rows[side], part[side]...), append(parts[side], batchOf(entries, part[side]...))
			}
		}
		options := inspect.DiffOptions{Key: []string{"key", "key", ""}[random.IntN(3)], Sample: 5}
		sizing := []table.Sizing{tiny, table.DefaultSizing()}[random.IntN(2)]
		d, err := inspect.Diff(t.Context(), stored(t, sizing, entries, parts[0]...), stored(t, sizing, entries, parts[1]...), options)
		require.NoError(t, err)
		got := verdict{d.Added, d.Removed, d.Changed, d.AmbiguousKeys, [3]int64{d.Columns[0].Changed, d.Columns[1].Changed, d.Columns[2].Changed}}
		require.Equal(t, model(rows[0], rows[1], options.Key != ""), got, "seed %d", seed)
		require.Equal(t, d.RowsBefore, d.Unchanged+d.Removed+d.Changed)

		var sums [2]int64
		for side := range rows {
			for _, row := range rows[side] {
				sums[side] += row[2].(int64)
			}
		}
		require.Equal(t, inspect.Total{Name: "amount", Before: fmt.Sprint(sums[0]), After: fmt.Sprint(sums[1]), Change: fmt.Sprint(sums[1] - sums[0])}, d.Totals[1])
		require.Len(t, d.Sample.Added, int(min(5, d.Added)))
		for side, sample := range [][]inspect.Row{d.Sample.Removed, d.Sample.Added} {
			for _, row := range sample {
				require.Equal(t, fmt.Sprint(rows[side][row.Position][2]), *row.Cells[2])
			}
		}
		for _, row := range d.Sample.Changed {
			require.Equal(t, row.Before.Cells[0], row.After.Cells[0])
			require.NotEqual(t, row.Before.Cells, row.After.Cells)
		}
		seen.changed, seen.ambiguous, shared = seen.changed+d.Changed, seen.ambiguous+d.AmbiguousKeys, shared+d.SharedRows
	}
	require.Positive(t, min(seen.changed, seen.ambiguous, shared))
}

func TestDiffSkipsSharedChunks(t *testing.T) {
	before := stored(t, tiny, orders, someOrders(0, 1000))
	after := stored(t, tiny, orders, someOrders(1000, 1001), someOrders(0, 1000))
	after.Table.Unique = column.Key{{Column: 0, Type: column.Int}}
	d, err := inspect.Diff(t.Context(), before, after, inspect.DiffOptions{SkipTotals: true})
	require.NoError(t, err)
	require.Equal(t, []string{"id"}, d.Key)
	require.Equal(t, []int64{1, 1000, 0}, []int64{d.Added, d.SharedRows, reads(before)})
}

func TestDiffReadsNoChunkTwice(t *testing.T) {
	sizing := table.DefaultSizing().WithBatchBytes(1 << 18)
	for every, changed := range map[int]int64{900: 12, 1: 10_000} {
		edited := someOrders(0, 10_000)
		for row := 0; row < edited.Rows; row += every {
			edited.Columns[2].Ints[row]++
		}
		before := stored(t, sizing, orders, someOrders(0, 10_000), someOrders(10_000, 12_000))
		after := stored(t, sizing, orders, edited, someOrders(10_000, 12_000))
		d, err := inspect.Diff(t.Context(), before, after, inspect.DiffOptions{Key: "id", Sample: 10})
		require.NoError(t, err)
		require.Equal(t, changed, d.Changed)
		require.Equal(t, fmt.Sprintf("%d.%02d", changed/100, changed%100), d.Totals[1].Change)
		require.Equal(t, fmt.Sprint(9*every), *d.Sample.Changed[9].Before.Cells[0])
		require.Zero(t, repeats(before)+repeats(after))
	}
}

func TestDiffCancelsRowsThatHaveMoved(t *testing.T) {
	before := stored(t, tiny, orders, someOrders(0, 300), someOrders(300, 1000))
	after := stored(t, tiny, orders, someOrders(601, 1000), someOrders(1, 600), someOrders(1000, 1001))
	d, err := inspect.Diff(t.Context(), before, after, inspect.DiffOptions{Key: "id", Sample: 10})
	require.NoError(t, err)
	require.Equal(t, []int64{1, 2, 0}, []int64{d.Added, d.Removed, d.Changed})
	require.Equal(t, []string{"1000", "600"}, []string{*d.Sample.Added[0].Cells[0], *d.Sample.Removed[1].Cells[0]})
}

func TestDiffWithNoColumnInCommon(t *testing.T) {
	other := column.Schema{{Name: "other", Type: column.Int}}
	before, after := stored(t, tiny, orders, someOrders(0, 3)), stored(t, tiny, other, batchOf(other, []any{int64(1)}))
	d, err := inspect.Diff(t.Context(), before, after, inspect.DiffOptions{Sample: 10})
	require.NoError(t, err)
	require.Equal(t, []int64{1, 3, 0}, []int64{d.Added, d.Removed, d.Unchanged})
}

func TestDiffOfChangedSchemas(t *testing.T) {
	// The same bytes mean other amounts in another type, so equal hashes must not count.
	retyped := column.Schema{{Name: "id", Type: nullable(column.Int)}, {Name: "town", Type: column.String}, {Name: "total", Type: column.Int}}
	before, after := stored(t, tiny, orders, someOrders(0, 2)), stored(t, tiny, orders, someOrders(0, 2))
	after.Table.Schema = retyped
	d, err := inspect.Diff(t.Context(), before, after, inspect.DiffOptions{})
	require.NoError(t, err)
	require.False(t, d.Same())
	require.Len(t, d.Schema, 4)
	require.Equal(t, []inspect.ComparedColumn{{Field: retyped[0]}}, d.Columns)
	require.Equal(t, inspect.Total{Name: "total", Before: "79.19", After: "7919", Change: "7839.81"}, d.Totals[1])

	_, err = inspect.Diff(t.Context(), before, after, inspect.DiffOptions{Key: "total"})
	require.ErrorIs(t, err, inspect.ErrInvalid)
}

// BenchmarkDiff shifts every row, so that no chunk is shared.
func BenchmarkDiff(b *testing.B) {
	before := stored(b, table.DefaultSizing(), orders, someOrders(0, 5_000_000))
	after := stored(b, table.DefaultSizing(), orders, someOrders(1000, 5_001_000))
	for b.Loop() {
		_, err := inspect.Diff(b.Context(), before, after, inspect.DiffOptions{Key: "id", Sample: 10})
		require.NoError(b, err)
	}
}

func TestADiffShowsTheTimeThatADateLost(t *testing.T) {
	const noon = 12 * 60 * 60 * 1000
	tableOf := func(valueType column.Type, millis int64) inspect.Source {
		at := &column.Vector{Type: valueType, Ints: []int64{millis}}
		return stored(t, tiny, column.Schema{{Name: "at", Type: valueType}}, &column.Batch{Rows: 1, Columns: []*column.Vector{at}})
	}
	d, err := inspect.Diff(t.Context(), tableOf(column.Datetime, noon), tableOf(column.Date, 0), inspect.DiffOptions{Sample: 1})
	require.NoError(t, err)
	require.Contains(t, *d.Sample.Removed[0].Cells[0], "12:00")
}
