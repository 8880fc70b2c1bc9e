package webapi_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/dataset"
	"github.com/runnel-etl/runnel/pkg/table"
	"github.com/runnel-etl/runnel/webapi"
	"github.com/runnel-etl/runnel/webapi/token"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	salesRows    = "/api/datasets/sales/rows"
	salesColumns = "?columns=id:int,total:decimal2,note:string?"
)

func (s *site) appendSales(query, key, body string) reply {
	return s.call(token.Operator, http.MethodPost, salesRows+query, body, "Idempotency-Key", key)
}

// sales returns the dataset's rows, part by part, from its own chunks or those of an index.
func (s *site) sales(index string) (rows []string) {
	catalog := s.engine.Datasets()
	latest, err := catalog.Latest(s.Context(), "sales")
	require.NoError(s, err)
	parts, err := catalog.Parts(s.Context(), latest)
	require.NoError(s, err)
	for _, part := range parts {
		chunks := part.Added.Part.Chunks
		if index != "" {
			chunks = part.Added.Part.Sorted[index]
		}
		require.NoError(s, catalog.Storage().Scan(s.Context(), latest.Schema, latest.Schema.All(), table.Slice{Chunks: chunks}, func(batch *column.Batch) error {
			for row := range batch.Rows {
				rows = append(rows, fmt.Sprint(batch.Columns[0].Value(row), " ", batch.Columns[1].Value(row), " ", batch.Columns[2].Value(row)))
			}
			return nil
		}))
	}
	return rows
}

func TestAppendHappensOncePerKey(t *testing.T) {
	s := newSite(t)
	const first, second = "\ufeff" + `{"id":9007199254740993,"total":1234567890123456.78,"note":"a"}` + "\r\n\n", `{"id":2,"total":"0.10"}`
	s.appendSales("", "a", first).is(http.StatusNotFound, "to create one, give its columns")
	assert.Equal(t, webapi.Appended{Version: 1, Rows: 1}, decode[webapi.Appended](s.appendSales(salesColumns, "a", first).is(http.StatusOK)))

	replies := make([]reply, 12)
	var senders sync.WaitGroup
	for i := range replies {
		senders.Go(func() { replies[i] = s.appendSales("", "b", second) })
	}
	senders.Wait()
	originals := 0
	for _, each := range replies {
		appended := decode[webapi.Appended](each.is(http.StatusOK))
		assert.Equal(t, webapi.Appended{Version: 2, Rows: 1, Repeated: appended.Repeated, Absent: []string{"note"}}, appended)
		if !appended.Repeated {
			originals++
		}
	}
	assert.Equal(t, 1, originals)

	s.appendSales(salesColumns, "a", first).is(http.StatusOK, `"version":1`, `"repeated":true`)
	s.appendSales("", "b", `{"id":2,"total":0.11}`).is(http.StatusConflict, "other rows")
	s.appendSales("", "c", second).is(http.StatusOK, `"version":3`)
	assert.Equal(t, []string{"9007199254740993 1234567890123456.78 a", "2 0.1 <nil>", "2 0.1 <nil>"}, s.sales(""))
}

func TestAppendRefusesABodyWhole(t *testing.T) {
	s := newSite(t)
	const good = `{"id":1,"total":1}` + "\n"
	s.appendSales(salesColumns, "a", good).is(http.StatusOK)

	s.call(token.Viewer, http.MethodPost, salesRows, good, "Idempotency-Key", "b").is(http.StatusForbidden)
	s.call(token.Operator, http.MethodPost, salesRows, good).is(http.StatusUnprocessableEntity, "Idempotency-Key")
	s.appendSales("", "b", strings.Repeat(good, 5000)+"\n"+`{"id":"x","total":1}`+"\n{\n"+`{"id":1}`+"\n"+`{"id":1,"total":1e17}`).
		is(http.StatusUnprocessableEntity, `line 5002: column \"id\"`, "line 5003: invalid JSON", `line 5004: column \"total\"`, `line 5005: column \"total\"`)
	s.appendSales("", "b", strings.Repeat("x\n", 100)).is(http.StatusUnprocessableEntity, "line 10:", "and perhaps more")
	for _, query := range []string{"", salesColumns} {
		s.appendSales(query, "b", good+`{"id":2,"total":1,"ntoe":"a"}`).is(http.StatusUnprocessableEntity, `line 2: there is no column for the key \"ntoe\"`)
	}
	s.appendSales("", "b", "\n").is(http.StatusUnprocessableEntity, "no rows")
	s.appendSales("?columns=id:integer", "b", good).is(http.StatusUnprocessableEntity, "id:integer")
	s.appendSales("?columns=id:int,total:float,note:string?", "b", good).is(http.StatusUnprocessableEntity, "is decimal2 in dataset")
	s.appendSales("", "b", good+strings.Repeat(" ", 16<<20)).is(http.StatusRequestEntityTooLarge, "16 MiB")
	assert.Len(t, s.sales(""), 1)
	s.appendSales("", "b", good).is(http.StatusOK, `"repeated":false`)
	s.appendSales("", "c", `{"id":2,"total":1,"note":{"inner":"a key inside a value is no column"}}`).is(http.StatusOK)
}

func TestAppendKeepsIndexesUp(t *testing.T) {
	s := newSite(t)
	schema := column.Schema{{Name: "id", Type: column.Int}, {Name: "total", Type: column.Int}, {Name: "note", Type: column.String}}
	key, err := column.ParseKey("id", schema)
	require.NoError(t, err)
	_, err = s.engine.Datasets().Commit(t.Context(), dataset.Change{
		Dataset: "sales", Operation: dataset.Append, Shape: dataset.Shape{Schema: schema, Indexes: []dataset.Index{{Name: "by_id", Key: key}}},
	})
	require.NoError(t, err)
	s.appendSales("", "a", `{"id":2,"total":20,"note":"b"}`+"\n"+`{"id":1,"total":10,"note":"a"}`).is(http.StatusOK)
	assert.Equal(t, []string{"1 10 a", "2 20 b"}, s.sales("by_id"))
}
