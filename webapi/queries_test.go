package webapi_test

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/runnel-etl/runnel/pkg/query"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/runnel-etl/runnel/pkg/store/memory"
	"github.com/runnel-etl/runnel/webapi"
	"github.com/runnel-etl/runnel/webapi/token"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const queriesScript = `
nodes:
  orders:
    r: {urls: [orders.csv], columns: {id: int, name: string, total: "decimal2?"}}
  keep:
    r: orders
    w: {dataset: {name: orders, indexes: {by_id: id}}}
queries:
  order:
    params: {id: {type: int}}
    r: {dataset: orders, key: params.id}
    max_rows: 1
  count:
    new_data: approve
    r: orders
    p: {group_by: []}
    w: {fields: {n: count()}}
  broken:
    r: orders
    w: {fields: {x: int(r.name)}}
`

func newQuerySite(t *testing.T) *site { return withQueries(t, newSite(t)) }

func withQueries(t *testing.T, s *site) *site {
	s.write("queries.yaml", queriesScript)
	request := object{"script": "queries.yaml"}
	s.call(token.Operator, "POST", "/api/scripts/validate", request).is(200, `"valid":true`)
	s.call(token.Operator, "POST", "/api/queries", request).is(422, "does not exist", `"line":11`)
	s.run(request)
	require.Len(t, decode[[]query.Status](s.call(token.Operator, "POST", "/api/queries", request).is(200)), 3)
	return s
}

func TestCallingAQuery(t *testing.T) {
	s := newQuerySite(t)
	const path = "/q/order?id=9007199254740993"
	answer := s.call(token.Viewer, "GET", path, nil).is(200, `"rows":[{"id":9007199254740993,"name":"=1+1","total":1234567890123456.78}]`)
	require.Equal(t, []string{"1", "orders=1", "false"}, []string{answer.header.Get("Runnel-Code"), answer.header.Get("Runnel-Data"), answer.header.Get("Runnel-More")})
	for accept, mediaType := range map[string]string{
		"*/*": "application/json", "text/csv": "text/csv", "text/xml": "application/xml", "application/json;q=0.5, application/xml": "application/xml",
	} {
		require.Contains(t, s.call(token.Viewer, "GET", path, nil, "Accept", accept).is(200).header.Get("Content-Type"), mediaType)
	}
	s.call(token.Viewer, "GET", path+"&format=csv", nil, "Accept", "text/html,application/xml").is(200, "id,name,total\n")
	s.call(token.Viewer, "GET", "/q/order", nil).is(400, "is required")
	s.call(token.Viewer, "GET", "/q/order?id=x", nil).is(400, "whole number")
	s.call(token.Viewer, "GET", "/q/orders", nil).is(404)
	s.call(token.Viewer, "DELETE", path, nil).is(405)
	s.call(token.Viewer, "GET", path, nil, "Host", "other.example").is(403)
	s.call("", "GET", path, nil, "Accept", "text/html").is(401)
	s.call("", "GET", path, nil, "Cookie", s.login(token.Viewer)).is(200)
	s.call(token.Viewer, "GET", "/q/broken", nil).is(422, "r.name = ")

	s.call(token.Operator, "POST", "/api/scripts/validate", object{"script": "q.yaml", "text": "queries: {q: {r: orders, filter: r.ib > 0}}"}).
		is(200, `"valid":false`, `did you mean \"id\"?`)
	s.start(token.Operator, object{"script": "q.yaml", "text": "queries: {q: {r: orders}}"}).is(422, "only queries")
}

func TestCallingAQueryWithABody(t *testing.T) {
	s := newQuerySite(t)
	post := func(body string, headers ...string) reply {
		return s.call(token.Viewer, "POST", "/q/order", body, headers...)
	}
	const row = `"rows":[{"id":9007199254740993,`
	post(`{"id": 9007199254740993 }`).is(200, row)
	post(`{"id": "9007199254740993", "format": "csv"}`).is(200, "9007199254740993,=1+1")
	post("id=9007199254740993\n", "Content-Type", query.FormMediaType+"; charset=UTF-8").is(200, row)
	post(`{"id": null}`).is(400, "is required")
	post(`{"id": 1, "id": 2}`).is(400, "duplicate")
	post(`{"id": [1]}`).is(400, "one value")
	post(`{"id": "1&format=csv"}`).is(400, "whole number")
	post(`{"id": 1} {}`).is(400, "JSON object")
	post(`[1]`).is(400, "JSON object")
	post(`id=1`, "Content-Type", "text/plain").is(415)
	post(strings.Repeat(" ", 64<<10) + "{}").is(413)
	s.call(token.Viewer, "POST", "/q/order?id=1", `{"id": 2}`).is(400, "given twice")
	s.call(token.Viewer, "POST", "/q/count", nil).is(200, `"n":3`)
	s.call(token.Viewer, "POST", "/q/openapi.json", nil).is(405)
	s.call("", "POST", "/q/count", nil, "Cookie", s.login(token.Viewer), "Sec-Fetch-Site", "cross-site").is(403)
	s.call(token.Viewer, "GET", "/q/openapi.json", nil).is(200, `"operationId":"order.post"`)
}

// chunklessStore can lose its way to the chunks.
type chunklessStore struct {
	store.Store
	lost atomic.Bool
}

func (s *chunklessStore) GetBlob(ctx context.Context, bundle store.Bundle, offset int64, into []byte) error {
	if s.lost.Load() {
		return errors.Join(store.ErrUnavailable, errors.New("no route to db7.internal"))
	}
	return s.Store.GetBlob(ctx, bundle, offset, into)
}

func TestAQueryTokenLearnsNothingOfTheStore(t *testing.T) {
	records := &chunklessStore{Store: memory.New()}
	s := withQueries(t, newSiteOn(t, records))
	s.secrets[token.Query] = decode[webapi.NewToken](s.call(token.Admin, "POST", "/api/tokens", object{"name": "app", "role": "query"}).is(201)).Secret
	records.lost.Store(true)
	s.call(token.Viewer, "GET", "/q/order?id=2", nil).is(503, "db7.internal")
	require.NotContains(t, s.call(token.Query, "GET", "/q/order?id=2", nil).is(503).body, "db7.internal")
}

func TestManagingQueries(t *testing.T) {
	s := newQuerySite(t)
	s.write("more.csv", strings.ReplaceAll(ordersCSV, "Bo", "Al"))
	s.write("queries.yaml", strings.ReplaceAll(queriesScript, "orders.csv", "more.csv"))
	require.Equal(t, run.Succeeded, s.run(object{"script": "queries.yaml"}).State)
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		assert.Contains(c, s.call(token.Viewer, "GET", "/q/order?id=2", nil).body, "max_rows")
	}, 10*time.Second, 10*time.Millisecond, "new data comes in by itself, and now has two rows for a query that allows one")
	s.call(token.Operator, "POST", "/api/queries/order/rollback", object{"comment": "doubled"}).is(200, `"state":"rolled_back"`)
	s.call(token.Viewer, "GET", "/q/order?id=2", nil).is(200, `"orders":1`)
	s.call(token.Viewer, "GET", "/api/queries/order/history", nil).is(200, `"user":"operator","comment":"doubled"`)
	s.call(token.Operator, "POST", "/api/queries/order/rollback", object{"code": 0}).is(409, "no code from before")
	s.call(token.Operator, "POST", "/api/queries/order/resume", nil).is(200, `"state":"current"`)

	require.Equal(t, query.Waiting, get[query.Status](s, "/api/queries/count").State)
	s.call(token.Viewer, "GET", "/q/count", nil).is(200, `"n":3`)
	s.call(token.Operator, "POST", "/api/queries/count/approve", object{"data": object{}}).is(422)
	s.call(token.Operator, "POST", "/api/queries/count/approve", object{"data": object{"orders": 9}}).is(404, "no version 9")
	s.call(token.Operator, "POST", "/api/queries/count/approve", object{"data": object{"orders": 2}}).is(200)
	s.call(token.Viewer, "GET", "/q/count", nil).is(200, `"n":6`)

	s.call(token.Operator, "DELETE", "/api/queries/count", nil).is(204)
	s.call(token.Viewer, "GET", "/q/count", nil).is(404)
	require.Len(t, get[[]query.Status](s, "/api/queries"), 2)
}

func TestAQueryTokenCanDoNothingElse(t *testing.T) {
	s := newQuerySite(t)
	create := func(request object) reply { return s.call(token.Admin, "POST", "/api/tokens", request) }
	create(object{"name": "app", "role": "viewer", "queries": []string{"order"}}).is(422, "only the role query")
	create(object{"name": "app", "role": "query", "queries": []string{"Order"}}).is(422, "small letters")
	s.secrets[token.Query] = decode[webapi.NewToken](create(object{"name": "app", "role": "query", "queries": []string{"order", "broken"}}).is(201)).Secret

	s.call(token.Query, "GET", "/q/order?id=2", nil).is(200)
	s.call(token.Query, "GET", "/q/count", nil).is(403)
	s.call(token.Query, "GET", "/q/unknown", nil).is(403)
	require.NotContains(t, s.call(token.Query, "GET", "/q/broken", nil).is(422).body, "Bo")
	document := decode[struct{ Paths object }](s.call(token.Query, "GET", "/q/openapi.json", nil).is(200))
	require.ElementsMatch(t, []string{"/q/order", "/q/broken"}, slices.Collect(maps.Keys(document.Paths)))
	for _, each := range s.operations() {
		if each.role != "" && each.role != token.Query {
			s.call(token.Query, each.method, each.path, "{}").is(403, "needs the role")
		}
	}
	s.call("", "POST", "/api/login", object{"token": s.secrets[token.Query]}).is(401, "cannot log in")

	s.call(token.Admin, "DELETE", "/api/tokens/app", nil).is(204)
	require.Eventually(t, func() bool { return s.call(token.Query, "GET", "/q/order?id=2", nil).status == 401 }, 10*time.Second, 10*time.Millisecond)
}
