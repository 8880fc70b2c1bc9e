package inspect_test

import (
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/inspect"
	"github.com/runnel-etl/runnel/pkg/table"
	"github.com/stretchr/testify/require"
)

func TestPageAtAnyOffsetReadsOnlyItsChunks(t *testing.T) {
	source := stored(t, tiny, orders, someOrders(0, 400), someOrders(0, 0), someOrders(400, 1000))
	selection, err := source.Select(inspect.Query{Columns: []string{"city", "id"}})
	require.NoError(t, err)
	for from := int64(0); from < 1010; from++ {
		already := reads(source)
		page, err := selection.Page(t.Context(), inspect.PageRequest{From: from, Limit: 3})
		require.NoError(t, err)
		require.LessOrEqual(t, reads(source)-already, int64(2))
		require.Len(t, page.Rows, int(min(3, max(1000-from, 0))))
		require.Equal(t, from+3 < 1000, page.Next != nil)
		for i, row := range page.Rows {
			require.Equal(t, from+int64(i), row.Position)
			require.Equal(t, strconv.FormatInt(row.Position, 10), *row.Cells[1])
		}
	}
}

func TestFilteredPagesContinueWithinTheirWork(t *testing.T) {
	source := stored(t, tiny, orders, someOrders(0, 400), someOrders(400, 1000))
	selection, err := source.Select(inspect.Query{Where: `r.id >= 900 && r.city == "Lima"`, Columns: []string{"id"}, Part: new(1)})
	require.NoError(t, err)
	var got, want []string
	for next := new(int64(0)); next != nil; {
		page, err := selection.Page(t.Context(), inspect.PageRequest{From: *next, Limit: 7, Work: 50})
		require.NoError(t, err)
		if page.Next != nil {
			require.LessOrEqual(t, *page.Next-*next, int64(50))
		}
		for _, row := range page.Rows {
			got = append(got, *row.Cells[0])
		}
		next = page.Next
	}
	for id := 901; id < 1000; id += 4 {
		want = append(want, strconv.Itoa(id))
	}
	require.Equal(t, want, got)

	var out strings.Builder
	_, err = selection.Write(t.Context(), &out, inspect.CSV, 3, 2)
	require.NoError(t, err)
	require.Equal(t, "id\n913\n917\n", out.String())
}

func TestBadQueries(t *testing.T) {
	source := stored(t, tiny, orders, someOrders(0, 100))
	for message, query := range map[string]inspect.Query{
		`did you mean "total"`: {Columns: []string{"totl"}},
		"named twice":          {Columns: []string{"id", "id"}},
		"bool is needed":       {Where: "r.id"},
		"nope":                 {Where: "r.nope > 1"},
		"no part 1":            {Part: new(1)},
		"fails on row 51":      {Where: "1 / (r.id - 50) > 5"},
	} {
		selection, err := source.Select(query)
		if err == nil {
			_, err = selection.Page(t.Context(), inspect.PageRequest{Limit: 10})
		}
		require.ErrorIs(t, err, inspect.ErrInvalid)
		require.ErrorContains(t, err, message)
	}
}

func TestFormats(t *testing.T) {
	schema := column.Schema{{Name: "text", Type: nullable(column.String)}, {Name: "n", Type: column.Int}}
	source := stored(t, tiny, schema, batchOf(schema,
		[]any{"007", int64(math.MaxInt64)}, []any{"=1+1", int64(-5)}, []any{nil, int64(0)}, []any{`-"&A1&"`, int64(1)},
		[]any{"+49 30", int64(2)}, []any{"\t@SUM(A1)", int64(3)}, []any{"Köln", int64(4)}))
	selection, err := source.Select(inspect.Query{})
	require.NoError(t, err)
	written := func(format inspect.Format, limit int64) string {
		var out strings.Builder
		_, err := selection.Write(t.Context(), &out, format, 0, limit)
		require.NoError(t, err)
		return out.String()
	}
	require.Equal(t, "text,n\n007,9223372036854775807\n=1+1,-5\n,0\n", written(inspect.CSV, 3))
	require.Equal(t, `{"text":"007","n":9223372036854775807}
{"text":"=1+1","n":-5}
{"text":null,"n":0}
`, written(inspect.NDJSON, 3))
	require.Equal(t, "\uFEFF"+`text,n
"=""007""","=""9223372036854775807"""
'=1+1,-5
,0
"'-""&A1&""",1
"=""+49 30""",2
'	@SUM(A1),3
Köln,4
`, written(inspect.Spreadsheet, 0))
}

// BenchmarkFirstPage repeats one part's manifest to stand for 50 million rows.
func BenchmarkFirstPage(b *testing.B) {
	source := stored(b, table.DefaultSizing(), orders, someOrders(0, 1_000_000))
	for range 49 {
		source.Table.Parts = append(source.Table.Parts, source.Table.Parts[0])
	}
	for b.Loop() {
		selection, err := source.Select(inspect.Query{})
		require.NoError(b, err)
		_, err = selection.Page(b.Context(), inspect.PageRequest{Limit: 100})
		require.NoError(b, err)
	}
}
