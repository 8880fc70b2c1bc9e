package webapi_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/webapi"
	"github.com/runnel-etl/runnel/webapi/token"
	"github.com/stretchr/testify/require"
)

func TestJSONIsWrittenOnlyAsAList(t *testing.T) {
	s := newSite(t, func(o *webapi.Options) {
		o.Confinement.Excluded = []string{o.Confinement.Roots[0] + "/runnel.json"}
	})
	asLines := object{"script": "a.yaml", "text": strings.Replace(ordersScript, `"{out}"}`, `"out/a.json", format: ndjson}`, 1)}
	require.ErrorContains(t, s.run(asLines).Err(), "only if it holds a list")
	require.NoFileExists(t, s.path("out/a.json"))
	for range 2 {
		require.NoError(t, s.run(orders("out", "out/a.json")).Err())
		require.Contains(t, s.read("out/a.json"), "9007199254740993")
	}
	s.start(token.Operator, object{"script": "out/a.json"}).is(422)
	s.start(token.Operator, object{"script": "orders.yaml", "parameters_file": "out/a.json"}).is(422)
	require.Empty(t, decode[webapi.ScriptList](s.call(token.Operator, "GET", "/api/scripts", nil).is(200)).ParametersFiles)

	s.write("params.json", `{"a": 1}`)
	s.link("params.json", "params.csv")
	for _, name := range []string{"params.json", "params.csv"} {
		require.ErrorContains(t, s.run(orders("out", name)).Err(), "only if it holds a list")
	}
	require.Equal(t, `{"a": 1}`, s.read("params.json"))
	s.start(token.Operator, orders("out", "runnel.json")).is(403, "Runnel's own files")
}

func TestOnlyAnAdminChoosesWhoIsSentEmail(t *testing.T) {
	s := newSite(t)
	text := strings.Replace(ordersScript, "params:\n", "notify: {email: \"{to}\"}\nparams:\n  to: {type: string, default: ann@example.com}\n", 1)
	s.write("notify.yaml", text)
	s.write("team.json", `{"to": "team@example.com"}`)
	require.NoError(t, s.run(object{"script": "notify.yaml", "parameters_file": "team.json", "parameters": object{"out": "b.csv"}}).Err())
	chosen := object{"to": "bo@other.example"}
	for _, request := range []object{{"script": "notify.yaml", "text": text}, {"script": "notify.yaml", "parameters": chosen}} {
		s.start(token.Operator, request).is(403, "only an admin can choose")
		s.call(token.Operator, "POST", runPath(1)+"/rerun", request).is(403, "only an admin can choose")
		s.call(token.Admin, "POST", "/api/scripts/validate", request).is(200, `"valid":true`)
	}
	s.write("pasted.yaml", "nodes:\n  a: {r: {urls: [orders.csv]}}\nnotify: {webhook: ops, '{key}': '{value}'}\n")
	s.start(token.Operator, object{"script": "pasted.yaml", "parameters": object{"key": "email", "value": "bo@other.example"}}).is(403, "only an admin can choose")
}

// A script with a password is stored with its parameters filled in, which hides where they were.
func TestARerunIsJudgedBeforeItsCredentialsAreTakenOut(t *testing.T) {
	source := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(reply, ordersCSV) }))
	defer source.Close()
	s := newPythonSite(t)
	s.stop()
	s.options.Confinement.Hosts = []string{source.Listener.Addr().String()}
	s.serve()
	s.write("python.yaml", strings.Replace(pythonScript, "orders.csv", `"http://ann:hunter2@`+source.Listener.Addr().String()+`/orders.csv"`, 1))
	s.run(orders())
	for reason, parameters := range map[string]object{"a Python formula": {"factor": "r.id"}, "chooses Python": {"code": "calc.py"}} {
		s.call(token.Operator, "POST", runPath(1)+"/rerun/plan", pythonRequest(parameters)).is(403, reason)
	}
}

func TestAnImportedRunDoesNoWork(t *testing.T) {
	entered, release := make(chan struct{}, 100), make(chan struct{})
	source := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, _ *http.Request) {
		entered <- struct{}{}
		<-release
		_, _ = io.WriteString(reply, ordersCSV)
	}))
	defer source.Close()
	s := newSite(t, func(o *webapi.Options) { o.Confinement.Hosts = []string{source.Listener.Addr().String()} })
	go func() {
		<-entered
		_ = s.engine.Stop(t.Context(), run.Ref{Keyspace: "shop", Number: 1}, run.Actor{})
		close(release)
	}()
	require.Equal(t, run.Stopped, s.run(orders("in", source.URL+"/orders.csv")).State)
	archive := s.call(token.Operator, "GET", runPath(1)+"/export", nil).is(200).body
	s.call(token.Admin, "POST", "/api/import?keyspace=copy", archive, "Content-Type", "application/x-tar").is(200)
	s.call(token.Operator, "POST", "/api/keyspaces/copy/runs/1/resume", nil).is(200, `"state":"failed"`)
	require.NoFileExists(t, s.path("out/large.csv"))
	s.call(token.Operator, "POST", "/api/keyspaces/copy/runs/1/rerun", object{}).is(409, "imported")
}
