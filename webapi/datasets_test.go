package webapi_test

import (
	"testing"

	"github.com/runnel-etl/runnel/pkg/dataset"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/webapi/token"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDatasetCatalogue(t *testing.T) {
	const path = "/api/datasets/orders"
	s := newSite(t)
	s.call(token.Viewer, "GET", path, nil).is(404, "no dataset")
	s.write("keep.yaml", "nodes:\n  orders: {r: {urls: [orders.csv]}}\n  keep: {r: orders, w: {dataset: {name: orders, again: true, indexes: {by_name: name(ignore_case)}}}}\n")
	s.write("read.yaml", "nodes:\n  orders: {r: {dataset: orders}}\n")
	for _, script := range []string{"keep.yaml", "keep.yaml", "read.yaml"} {
		require.Equal(t, run.Succeeded, s.run(object{"script": script}).State)
	}
	assert.EqualValues(t, 6, get[[]dataset.Revision](s, "/api/datasets")[0].Rows)
	assert.Equal(t, "name(ignore_case)", get[dataset.Portrait](s, path).Indexes["by_name"])
	first := get[[]dataset.Revision](s, path+"/versions?before=2")[0]
	assert.Equal(t, 1, first.Writer.Run)
	assert.Equal(t, []string{s.path("orders.csv")}, first.Writer.Sources)
	s.call(token.Viewer, "GET", path+"/rows?version=1&where=r.total==30", nil).is(200, "Cy")
	s.call(token.Viewer, "GET", path+"/download?columns=id", nil).is(200, "9007199254740993")
	s.call(token.Viewer, "GET", path+"/download?version=9", nil).is(404)

	s.call(token.Viewer, "POST", path+"/compact", nil).is(403)
	status, err := s.engine.Wait(t.Context(), decode[run.Summary](s.call(token.Operator, "POST", path+"/compact", nil).is(201)).Ref)
	require.NoError(t, err)
	require.NoError(t, status.Err())
	assert.Equal(t, 1, get[dataset.Portrait](s, path).Parts)

	s.call(token.Operator, "DELETE", path, nil).is(403)
	s.call(token.Admin, "DELETE", path, nil).is(200)
	s.call(token.Viewer, "GET", path+"/rows", nil).is(404, "was dropped")
	s.call(token.Operator, "POST", path+"/rollback", object{"version": 1}).is(200, `"rows":3`)
}
