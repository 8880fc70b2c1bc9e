package webapi_test

import (
	"bufio"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/runnel-etl/runnel/pkg/inspect"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/webapi"
	"github.com/runnel-etl/runnel/webapi/token"
	"github.com/stretchr/testify/require"
)

func TestStartAndLookAtARun(t *testing.T) {
	s := newSite(t)
	require.Equal(t, run.Succeeded, s.run(orders()).State)
	require.Contains(t, s.read("out/large.csv"), "9007199254740993")

	detail := get[webapi.RunDetail](s, runPath(1))
	require.Equal(t, "operator", detail.User)
	require.Equal(t, []webapi.GraphEdge{{"orders", "large", "orders", "rows"}, {"large", "publish", "large", "rows"}}, detail.Graph.Edges)
	require.Equal(t, "file_table", detail.Graph.Nodes[0].Kind)
	require.Equal(t, ordersScript, get[webapi.StoredScript](s, runPath(1)+"/script").Text)
	require.Equal(t, run.EventStart, get[[]run.Event](s, runPath(1)+"/events")[0].Kind)
	require.Equal(t, 1, get[webapi.NodeDetail](s, runPath(1)+"/nodes/orders").Stages[0].Succeeded)
	s.call(token.Viewer, "GET", runPath(1)+"/nodes/nope", nil).is(404)
	s.call(token.Viewer, "GET", runPath(2), nil).is(404)

	timeline := get[webapi.Timeline](s, runPath(1)+"/timeline")
	lane := timeline.Daemons[0]
	require.Equal(t, get[[]run.Daemon](s, "/api/daemons")[0].Name, lane.Name)
	require.Equal(t, "orders", timeline.Stages[lane.Stage[0]].Node)
	require.Equal(t, "succeeded", timeline.Outcomes[lane.Outcome[0]])
	require.EqualValues(t, 3, lane.Rows[0])

	s.call(token.Operator, "POST", runPath(1)+"/stop", object{"comment": "wrong month"}).is(200, `"state":"stopped"`, `"user":"operator","comment":"wrong month"`)
	s.call(token.Operator, "POST", runPath(1)+"/resume", nil).is(200, `"state":"succeeded"`)
	s.call(token.Admin, "DELETE", "/api/keyspaces/shop", nil).is(204)
	s.call(token.Viewer, "GET", "/api/keyspaces", nil).is(200, "[]")
}

func TestRowsAreExactText(t *testing.T) {
	s := newSite(t)
	s.run(orders())
	table := runPath(1) + "/tables/orders"
	s.call(token.Viewer, "GET", table, nil).is(200, `"type":"decimal2?"`, `"rows":3`)
	s.call(token.Viewer, "GET", table+"/rows?limit=2", nil).is(200, `["9007199254740993","=1+1","1234567890123456.78"]`, `null]`, `"next":2`)
	s.call(token.Viewer, "GET", table+"/rows?part=0&columns=name,id&where="+url.QueryEscape("r.id == 3"), nil).is(200, `"rows":[{"position":2,"cells":["Cy","3"]}]`)
	s.call(token.Viewer, "GET", table+"/rows?where=false", nil).is(200, `"rows":[]`)
	s.call(token.Viewer, "GET", table+"/rows?part=7", nil).is(422)
	s.call(token.Viewer, "GET", table+"/rows?where="+url.QueryEscape("1/(r.id-2) > 0"), nil).is(422, "division by zero")
	mistake := decode[webapi.Problem](s.call(token.Viewer, "GET", table+"/rows?where="+url.QueryEscape("1 < r.totl"), nil).is(422)).Mistakes[0]
	require.GreaterOrEqual(t, mistake.Offset, 4)
	require.Contains(t, mistake.Hint, "total")
	require.Equal(t, "1234567890123486.78", get[inspect.Profile](s, table+"/profile?columns=total").Columns[0].Sum)

	plain := s.call(token.Viewer, "GET", table+"/download", nil).is(200, ",=1+1,")
	require.Equal(t, "attachment; filename=shop-1-orders.csv", plain.header.Get("Content-Disposition"))
	require.NotContains(t, s.call(token.Viewer, "GET", table+"/download?format=spreadsheet", nil).is(200, "1+1").body, ",=1+1")
	s.call(token.Viewer, "GET", table+"/download?format=ndjson", nil).is(200, `{"id":9007199254740993,`)
	s.call(token.Viewer, "GET", table+"/download?format=xml", nil).is(422)

	s.call(token.Viewer, "GET", table+"/diff", nil).is(404)
	s.write("orders.csv", strings.Replace(ordersCSV, "30.00", "30.5", 1))
	s.run(orders())
	diff := get[webapi.TableDiff](s, runPath(2)+"/tables/orders/diff?key=id")
	require.Equal(t, []int64{1, 1, 2}, []int64{int64(diff.From), diff.Changed, diff.Unchanged})
}

func TestOverviewGridAndPaging(t *testing.T) {
	s := newSite(t)
	s.write("bad.csv", "id,name,total\nx,y,1\n")
	s.write("gated.yaml", ordersScript+"    start_policy: manual\n")
	require.Equal(t, run.Waiting, s.run(object{"script": "gated.yaml"}).State)
	s.run(orders("in", "bad.csv"))
	require.Len(t, get[webapi.Overview](s, "/api/overview").Failed, 1)
	failed := get[webapi.BatchPage](s, runPath(2)+"/nodes/orders/batches?state=failed")
	require.Equal(t, 1, failed.Total)
	require.Contains(t, failed.Batches[0].Attempts[0].Failure, "not a valid int")
	require.Empty(t, get[webapi.BatchPage](s, runPath(2)+"/nodes/orders/batches?offset=1").Batches)

	for range run.RecentRuns {
		s.run(orders())
	}
	overview := get[webapi.Overview](s, "/api/overview")
	require.Empty(t, overview.Failed)
	require.Equal(t, []string{"publish"}, overview.Waiting[0].Gates, "a gate is listed however old it is")
	require.Len(t, overview.Keyspaces[0].Recent, run.RecentRuns)

	page := get[webapi.RunPage](s, "/api/keyspaces/shop/runs?limit=10")
	require.Equal(t, []int{12, 3}, []int{page.Runs[0].Number, page.Next})
	grid := get[webapi.Grid](s, "/api/keyspaces/shop/grid?before=3")
	require.Zero(t, grid.Next)
	require.Equal(t, []run.NodeState{run.NodeFailed, run.NodeSucceeded}, []run.NodeState{grid.Nodes[0].Cells[0].State, grid.Nodes[0].Cells[1].State})
	require.Len(t, grid.Nodes[2].Cells, 1)
}

func TestARunsStreamFollowsItToItsDrop(t *testing.T) {
	s := newSite(t)
	s.call(token.Viewer, "GET", runPath(1)+"/stream", nil).is(404)
	s.run(orders())
	response := s.open(token.Viewer, "GET", runPath(1)+"/stream", nil)
	defer func() { _ = response.Body.Close() }()
	require.Equal(t, "text/event-stream", response.Header.Get("Content-Type"))
	stream := bufio.NewReader(response.Body)
	require.Contains(t, nextEvent(t, stream), `"state":"succeeded"`)
	s.call(token.Operator, "POST", runPath(1)+"/stop", nil).is(200)
	require.Contains(t, nextEvent(t, stream), `"state":"stopped"`)
	s.call(token.Admin, "DELETE", "/api/keyspaces/shop", nil).is(204)
	require.Contains(t, nextEvent(t, stream), `"status":404`)
}

func TestScriptsFormsAndDiagnostics(t *testing.T) {
	s := newSite(t)
	s.write("month/params.json", `{"in": "https://ann:hunter2@files.example/a.csv"}`)
	s.write("month/script.json", `{"nodes": {"a": {"r": {"urls": ["{in}"]}}}}`)
	s.write(".hidden/script.json", `{"nodes": {}}`)
	list := decode[webapi.ScriptList](s.call(token.Operator, "GET", "/api/scripts", nil).is(200))
	require.Len(t, list.Scripts, 2)
	require.Equal(t, []string{"month/script.json", "orders.yaml", "month/params.json"}, []string{list.Scripts[0].Path, list.Scripts[1].Path, list.ParametersFiles[0].Path})
	s.call(token.Operator, "GET", "/api/scripts/form?path=orders.yaml", nil).
		is(200, `"declared":true`, `{"name":"in","type":"string","doc":"The input","default":"orders.csv"}`)
	form := s.call(token.Operator, "GET", "/api/scripts/form?path=month/script.json&parameters_file=month/params.json", nil).
		is(200, `"keyspace":"month","directory":"month","declared":false`, "files.example")
	require.NotContains(t, form.body, "hunter2")
	s.call(token.Operator, "GET", "/api/scripts/form?path=nope.yaml", nil).is(404)

	broken := object{"script": "draft.yaml", "text": strings.Replace(ordersScript, "w.id", "w.di", 1)}
	verdict := decode[webapi.Validation](s.call(token.Operator, "POST", "/api/scripts/validate", broken).is(200))
	require.False(t, verdict.Valid)
	require.Equal(t, []any{"draft.yaml", 12, "large"}, []any{verdict.Diagnostics[0].File, verdict.Diagnostics[0].Line, verdict.Diagnostics[0].Node})
	require.Equal(t, verdict.Diagnostics, decode[webapi.Problem](s.start(token.Operator, broken).is(422)).Diagnostics)
	s.call(token.Operator, "POST", "/api/scripts/validate", orders()).is(200, `"valid":true,"diagnostics":[]`)
	s.call(token.Operator, "POST", "/api/scripts/graph", orders()).is(200, "flowchart", "digraph")
	s.start(token.Operator, object{"script": "orders.yaml", "start": []string{"nope"}}).is(422, "nope")
}

func TestExportImportAndCollect(t *testing.T) {
	s := newSite(t)
	s.run(orders())
	s.run(orders())
	s.call(token.Operator, "GET", runPath(9)+"/export", nil).is(404)
	archive := s.call(token.Operator, "GET", runPath(1)+"/export", nil).is(200).body
	s.call(token.Admin, "POST", "/api/import?keyspace=copy", archive[:len(archive)/2]).is(422)
	s.call(token.Admin, "POST", "/api/import?keyspace=copy", archive, "Content-Type", "application/x-tar").is(200, `"new":true`)
	s.call(token.Viewer, "GET", "/api/keyspaces/copy/runs/1/tables/orders/rows", nil).is(200, "9007199254740993")

	rule := object{"keyspace": "shop", "keep": 1, "older_than_seconds": 0, "grace_seconds": 0, "dry_run": false}
	s.call(token.Operator, "POST", runPath(1)+"/hold", nil).is(200)
	s.call(token.Admin, "POST", "/api/gc", rule).is(200)
	s.call(token.Admin, "POST", runPath(1)+"/unhold", nil).is(200)
	s.call(token.Admin, "POST", "/api/gc", rule).is(200, `"deleted"`)
	s.call(token.Viewer, "GET", runPath(1), nil).is(410, "collected")
	s.call(token.Viewer, "GET", "/api/keyspaces/shop/grid", nil).is(200, `"collected"`)
}

func TestCapillariesRoutes(t *testing.T) {
	s := newSite(t)
	s.write("params.json", `{"out": "out/other.csv"}`)
	start := `{"script_url":"orders.yaml","script_params_url":"params.json","start_nodes":"orders","run_description":"first"}`
	answer := s.call(token.Operator, "POST", "/ks/shop/run/", start, "Content-Type", "application/x-www-form-urlencoded").is(200)
	require.Equal(t, `{"data":{"run_id":1},"error":""}`, answer.body)
	s.wait(1)
	require.Contains(t, s.read("out/other.csv"), "Cy")
	s.call(token.Viewer, "GET", "/ks/shop/", nil).is(200, `"final_status":2`, `"node_name":"large"`, `{"run_id":1,"status":2,"ts":"`, `"stopped_ts":"0001-01-01T00:00:00Z"`)
	s.call(token.Viewer, "GET", "/ks/shop/run/1/node_history", nil).is(200, `"affected_nodes":"orders,large,publish"`, `"script_node":"publish"`, `"run_description":"first"`)
	s.call(token.Operator, "DELETE", "/ks/shop/run/1", object{"comment": "no"}).is(200, `{"data":null,"error":""}`)
	s.call(token.Viewer, "GET", "/ks/shop", nil).is(200, `"final_status":3`, `"stopped_comment":"no"`)
	s.call(token.Operator, "DELETE", "/ks/shop/run/7", nil).is(500, `{"data":null,"error":"run 7`)
	s.call(token.Operator, "POST", "/ks/shop/run", "{").is(500, `{"data":null,"error":"read the`)
	s.call(token.Operator, "POST", "/ks/shop/run", object{"script_url": "../orders.yaml"}).is(500, "outside the server's roots")
	s.call(token.Operator, "OPTIONS", "/ks/shop/run", nil).is(200)
	s.call(token.Admin, "DELETE", "/ks/shop", nil).is(200, `{"data":null,"error":""}`)
	s.call(token.Viewer, "GET", "/ks/shop", nil).is(200, `"run_lifespans":[]`)
}

func TestCapillariesSeesAWaitingRunAsComplete(t *testing.T) {
	s := newGatedSite(t, "")
	s.call(token.Viewer, "GET", "/ks/shop/run/1/node_history/", nil).is(200, `"final_status":2`, `"affected_nodes":"orders,large"`)
	s.write("in.json", `{"in": "in/*.csv"}`)
	const posted = `"script_url":"gated.yaml","script_params_url":"in.json","start_nodes":"publish","run_description":"go"`
	s.call(token.Operator, "POST", "/ks/shop/run", "{"+posted+"}").is(200, `{"run_id":2}`)
	require.NoError(t, s.wait(2).Err())
	s.call(token.Viewer, "GET", "/ks/shop/run/2/node_history", nil).is(200, `{"data":{"run_props":{"run_id":2,`+posted+`,"affected_nodes":"publish"}`)
	for _, run := range []string{"0", "-1", "x"} {
		s.call(token.Operator, "DELETE", "/ks/shop/run/"+run, nil).is(500, `{"data":null,"error":"`)
	}
}

func TestPagesOfBatchesAndARepeatedTimeline(t *testing.T) {
	s := newGatedSite(t, "")
	all := get[webapi.BatchPage](s, runPath(1)+"/nodes/orders/batches")
	require.Zero(t, all.Next)
	first := get[webapi.BatchPage](s, runPath(1)+"/nodes/orders/batches?limit=1")
	require.Equal(t, all.Batches[1:], get[webapi.BatchPage](s, fmt.Sprintf("%s/nodes/orders/batches?offset=%d", runPath(1), first.Next)).Batches)

	read, kept := get[webapi.Timeline](s, runPath(1)+"/timeline"), get[webapi.Timeline](s, runPath(1)+"/timeline")
	kept.Now = read.Now
	require.Equal(t, read, kept)
	require.Equal(t, "large", kept.Stages[slices.Max(kept.Daemons[0].Stage)].Node)
}
