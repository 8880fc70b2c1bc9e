package inspect_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/inspect"
	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/runnel-etl/runnel/pkg/store/local"
	"github.com/runnel-etl/runnel/pkg/table"
	"github.com/stretchr/testify/require"
)

func TestMatchesOfAnyRarityAreAllFound(t *testing.T) {
	const rows = 6000
	source := stored(t, tiny, orders, someOrders(0, 2500), someOrders(0, 0), someOrders(2500, rows))
	for _, every := range []int{1, 7, 97, 311, 523, 701, 1499, 2500, rows - 1} {
		selection, err := source.Select(inspect.Query{Where: fmt.Sprintf("r.id %% %d == 0", every), Columns: []string{"total"}})
		require.NoError(t, err)
		var want, paged []string
		for id := 0; id < rows; id += every {
			want = append(want, fmt.Sprintf("%d.%02d", id*7919%100_000/100, id*7919%100))
		}
		for next := new(int64(0)); next != nil; {
			page, err := selection.Page(t.Context(), inspect.PageRequest{From: *next, Limit: 5})
			require.NoError(t, err)
			for _, row := range page.Rows {
				require.EqualValues(t, len(paged)*every, row.Position)
				paged = append(paged, *row.Cells[0])
			}
			next = page.Next
		}
		require.Equal(t, want, paged, "every %d", every)

		var out strings.Builder
		_, err = selection.Write(t.Context(), &out, inspect.CSV, 1, 0)
		require.NoError(t, err)
		require.Equal(t, want[1:], strings.Fields(out.String())[1:], "every %d", every)
	}
}

func TestALongSearchEndsOrNamesItsFailingRow(t *testing.T) {
	source := stored(t, tiny, orders, someOrders(0, 6000))
	selection, err := source.Select(inspect.Query{Where: "1 > 2"})
	require.NoError(t, err)
	page, err := selection.Page(t.Context(), inspect.PageRequest{Limit: 5})
	require.NoError(t, err)
	require.Empty(t, page.Rows)
	require.Nil(t, page.Next)

	selection, err = source.Select(inspect.Query{Where: "1 / (r.id - 5000) > 5"})
	require.NoError(t, err)
	_, err = selection.Page(t.Context(), inspect.PageRequest{Limit: 5})
	require.ErrorContains(t, err, "fails on row 5001")
}

type meteredBlobs struct {
	store.Blobs
	bytes atomic.Int64
}

func (m *meteredBlobs) GetBlob(ctx context.Context, bundle store.Bundle, offset int64, into []byte) error {
	m.bytes.Add(int64(len(into)))
	return m.Blobs.GetBlob(ctx, bundle, offset, into)
}

func (m *meteredBlobs) GetSpans(ctx context.Context, bundle store.Bundle, spans []store.Span) error {
	for _, span := range spans {
		m.bytes.Add(int64(len(span.Into)))
	}
	return m.Blobs.GetSpans(ctx, bundle, spans)
}

func TestASearchForARareRowReadsMostlyTheFiltersColumns(t *testing.T) {
	opened, err := local.Open(t.Context(), t.TempDir(), true)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, opened.Close()) })
	blobs, sizing := &meteredBlobs{Blobs: opened}, table.DefaultSizing()
	sizing.ChunkBytes = 256 << 10
	var parts []*column.Batch
	for part := range int64(10) {
		parts = append(parts, someOrders(part*400_000, (part+1)*400_000))
	}
	source := storedIn(t, table.Storage{Blobs: blobs, Sizing: sizing}, orders, parts...)
	selection, err := source.Select(inspect.Query{Where: "r.id == 2000000"})
	require.NoError(t, err)
	page, err := selection.Page(t.Context(), inspect.PageRequest{Limit: 5, Work: selection.Total()})
	require.NoError(t, err)
	require.Len(t, page.Rows, 1)
	require.Equal(t, "Oslo", *page.Rows[0].Cells[1])

	var size int64
	for _, chunk := range source.Table.Chunks() {
		size += int64(chunk.Size)
	}
	require.Less(t, blobs.bytes.Load(), size*3/4)
}
