package webapi_test

import (
	"testing"

	"github.com/runnel-etl/runnel/internal/preview"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/webapi"
	"github.com/runnel-etl/runnel/webapi/token"
	"github.com/stretchr/testify/require"
)

// newGatedSite has a run that waits at the gate publish, with a unit for each of two files.
func newGatedSite(t *testing.T, review string) *site {
	s := newSite(t)
	s.write("gated.yaml", ordersScript+"    start_policy: manual\n"+review)
	s.write("in/a.csv", ordersCSV)
	s.write("in/b.csv", "id,name,total\n4,Di,4.00\n")
	require.Equal(t, run.Waiting, s.run(object{"script": "gated.yaml", "parameters": object{"in": "in/*.csv"}}).State)
	return s
}

func gatePath(number int) string { return runPath(number) + "/gates/publish" }

func TestReviewRerunAndApprove(t *testing.T) {
	s := newGatedSite(t, "")
	first := get[run.Gate](s, gatePath(1))
	require.Len(t, get[[]run.Gate](s, runPath(1)+"/gates"), 1)
	require.Contains(t, get[[]preview.FilePreview](s, gatePath(1)+"/preview")[0].Text, "4,Di,4.00")
	units := first.Tables[0].Units
	s.call(token.Viewer, "POST", gatePath(1)+"/approve", object{"digest": first.Digest, "all": true}).is(403)
	s.call(token.Operator, "POST", gatePath(1)+"/approve", object{}).is(422, "digest")
	s.call(token.Operator, "POST", gatePath(1)+"/approve", object{"digest": first.Digest, "units": []string{}}).is(422, "units")
	s.call(token.Operator, "POST", gatePath(1)+"/approve", `{"digest":"`+first.Digest+`","units":null}`).is(422, "units")
	s.call(token.Operator, "POST", gatePath(1)+"/approve", object{"digest": first.Digest, "units": []string{units[0].Hash}}).is(200, `"remaining":1`)

	s.write("in/b.csv", "id,name,total\n4,Di,44.00\n")
	plan := decode[webapi.RerunPlan](s.call(token.Operator, "POST", runPath(1)+"/rerun/plan", object{"changed": true}).is(200))
	require.Equal(t, []any{1, "b.csv"}, []any{plan.Nodes[0].Adopted, plan.Nodes[0].Batches[0].Label})
	s.call(token.Viewer, "GET", runPath(2), nil).is(404)
	s.call(token.Operator, "POST", runPath(1)+"/rerun", object{"changed": true}).is(201, `"rerun_of":1`, `"kind":"edited"`)
	s.wait(2)
	require.Len(t, get[webapi.Timeline](s, runPath(2)+"/timeline").Daemons, 1, "a batch that was kept ran on no daemon")

	s.call(token.Operator, "POST", gatePath(1)+"/approve", object{"digest": first.Digest, "all": true}).is(409, "superseded")
	s.call(token.Operator, "POST", gatePath(2)+"/approve", object{"digest": first.Digest, "all": true}).is(409, "review it again")
	s.call(token.Operator, "POST", gatePath(2)+"/reject", object{"digest": first.Digest, "reason": "no"}).is(409)
	require.NoFileExists(t, s.path("out/large.csv"))
	second := get[run.Gate](s, gatePath(2))
	require.Equal(t, "operator", second.Tables[0].Units[0].Approval.User)
	s.call(token.Operator, "POST", gatePath(2)+"/approve", object{"digest": second.Digest, "all": true}).is(200, `"remaining":0`, `"number":3`)
	require.NoError(t, s.wait(3).Err())
	require.Contains(t, s.read("out/large.csv"), "4,Di,44.00")
	require.Empty(t, get[webapi.Overview](s, "/api/overview").Waiting)
}

func TestAGateGoesByTheTokensName(t *testing.T) {
	s := newGatedSite(t, "    review: {not_by: starter}\n")
	digest := get[run.Gate](s, gatePath(1)).Digest
	s.call(token.Operator, "POST", gatePath(1)+"/approve", object{"digest": digest, "all": true}).is(403, "someone other")
	s.call(token.Admin, "POST", gatePath(1)+"/reject", object{"digest": digest}).is(422, "reason")
	s.call(token.Admin, "POST", gatePath(1)+"/reject", object{"digest": digest, "reason": "wrong month"}).is(200, `"state":"rejected","user":"admin","comment":"wrong month"`)
	s.call(token.Admin, "POST", gatePath(1)+"/approve", object{"digest": digest, "all": true}).is(409)
}

func TestAFollowUpIsConfinedToo(t *testing.T) {
	s := newGatedSite(t, "")
	s.link(t.TempDir(), "out")
	s.call(token.Operator, "POST", gatePath(1)+"/approve", object{"digest": get[run.Gate](s, gatePath(1)).Digest, "all": true}).is(200)
	require.ErrorContains(t, s.wait(2).Err(), "outside the server's roots")
}

func TestARerunIsConfinedThoughItsParentWasNot(t *testing.T) {
	s := newSite(t)
	source := &script.Source{URL: "orders.yaml", Text: ordersScript, Directory: s.root, Parameters: map[string]any{"out": t.TempDir() + "/large.csv"}}
	_, _, err := s.engine.Start(t.Context(), run.Request{Keyspace: "shop", Source: source})
	require.NoError(t, err)
	require.NoError(t, s.wait(1).Err())
	s.call(token.Admin, "POST", runPath(1)+"/rerun", object{}).is(403, "outside the server's roots")
	s.call(token.Admin, "POST", runPath(1)+"/rerun", object{"parameters": object{"out": "large.csv"}}).is(201)
	require.NoError(t, s.wait(2).Err())
	require.FileExists(t, s.path("large.csv"))
}

func TestARerunSubmitsNoCodeForAnOperator(t *testing.T) {
	s := newPythonSite(t)
	plan := func(number int, request object) reply {
		return s.call(token.Operator, "POST", runPath(number)+"/rerun/plan", request)
	}
	admins := object{"script": "python.yaml", "text": pythonScript + "\n", "parameters": object{"note": "", "code": "out/calc.csv", "factor": "2"}}
	s.start(token.Admin, admins).is(201)
	s.wait(1)
	plan(1, object{}).is(200)
	plan(1, object{"changed": true}).is(403, "a .py file")
	plan(1, object{"parameters_file": "python_params.json"}).is(403, "must be a file")
	plan(1, object{"text": pythonScript, "parameters_file": "python_params.json"}).is(403, "must be a file")
	plan(1, object{"script": "python.yaml", "parameters_file": "python_params.json", "parameters": object{"factor": "3"}}).is(200)

	// A value that was harmless in the first script would be inherited by the second.
	const harmless = "nodes: {orders: {desc: '{factor}', r: {urls: [orders.csv]}}}"
	s.run(object{"script": "a.yaml", "text": harmless, "parameters": object{"factor": "r.id"}})
	s.write("code.json", `{"note": "", "code": "calc.py"}`)
	plan(2, object{"script": "python.yaml", "parameters_file": "code.json"}).is(403, "a Python formula")
}
