package webapi_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/webapi"
	"github.com/runnel-etl/runnel/webapi/token"
	"github.com/stretchr/testify/require"
)

func (s *site) link(target, name string) {
	if err := os.Symlink(target, s.path(name)); err != nil {
		s.Skip("this test needs symbolic links:", err)
	}
}

func TestScriptsStayUnderTheRoots(t *testing.T) {
	outside := t.TempDir()
	secret := filepath.Join(outside, "secret.csv")
	require.NoError(t, os.WriteFile(secret, []byte(ordersCSV), 0o666))
	s := newSite(t, func(o *webapi.Options) {
		o.Confinement.Excluded = []string{filepath.Join(o.Confinement.Roots[0], "store")}
	})
	s.write("store/data.csv", ordersCSV)
	s.write(".env.csv", ordersCSV)
	s.link(outside, "away")
	s.link(secret, "secret.csv")
	s.link("new.py", "harmless.csv")
	for _, name := range []string{secret, "../" + filepath.Base(outside) + "/secret.csv", "away/secret.csv", "away/absent.csv", "away/*.csv", "secret.csv", "store/data.csv", ".env.csv"} {
		for _, parameter := range []string{"in", "out"} {
			answer := s.start(token.Admin, orders(parameter, name))
			require.Contains(t, []int{403, 422}, answer.status, "%s=%s", parameter, name)
			require.Contains(t, answer.body, "not allowed for a script", "%s=%s", parameter, name)
		}
	}
	for _, name := range []string{"new.py", "orders.yaml", "harmless.csv", "bin/tool", ".git/hooks/a.csv"} {
		text := strings.Replace(ordersScript, `"{out}"}`, `"{out}", format: csv}`, 1)
		s.start(token.Admin, object{"script": "a.yaml", "text": text, "parameters": object{"out": name}}).is(403, "not allowed")
	}
	s.start(token.Admin, object{"script": "away/script.json"}).is(403)
	s.start(token.Admin, object{"script": "orders.yaml", "parameters_file": "../params.json"}).is(403)
	s.start(token.Admin, object{"script": "orders.yaml", "directory": outside}).is(403)
	s.start(token.Admin, object{"script": "orders.csv"}).is(422, ".yaml")

	// Only the daemon finds out where a pattern or a template leads.
	require.ErrorContains(t, s.run(orders("in", "s*.csv")).Err(), "outside the server's roots")
	s.link(outside, "00002")
	require.ErrorContains(t, s.run(object{"script": "a.yaml", "text": strings.Replace(ordersScript, "{out}", "{run_id}/new.csv", 1)}).Err(), "outside the server's roots")
	entries, err := os.ReadDir(outside)
	require.NoError(t, err)
	require.Len(t, entries, 1)
}

func TestScriptsReachOnlyAllowedHosts(t *testing.T) {
	var strayed atomic.Int64
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strayed.Add(1) }))
	defer other.Close()
	allowed := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
		if request.URL.Path == "/moved.csv" {
			http.Redirect(reply, request, other.URL+"/orders.csv", http.StatusFound)
			return
		}
		_, _ = io.WriteString(reply, ordersCSV)
	}))
	defer allowed.Close()
	s := newSite(t, func(o *webapi.Options) { o.Confinement.Hosts = []string{allowed.Listener.Addr().String()} })

	withPassword := strings.Replace(allowed.URL, "//", "//ann:hunter2@", 1)
	require.Equal(t, run.Succeeded, s.run(orders("in", withPassword+"/orders.csv")).State)
	for _, path := range []string{"", "/script", "/events", "/tables/orders", "/nodes/orders/batches"} {
		require.NotContains(t, s.call(token.Viewer, "GET", runPath(1)+path, nil).is(200).body, "hunter2")
	}
	require.Contains(t, s.start(token.Admin, orders("in", other.URL+"/orders.csv")).body, "--allow-host")
	s.start(token.Admin, object{"script": other.URL + "/script.json"}).is(403, "--allow-host")
	if answer := s.start(token.Admin, orders("in", allowed.URL+"/moved.csv")); answer.status == 201 {
		require.ErrorContains(t, s.wait(2).Err(), "--allow-host")
	} else {
		answer.is(422, "--allow-host")
	}
	require.Zero(t, strayed.Load())
}

// pythonScript pastes its parameters, as Capillaries' scripts do.
const pythonScript = `
nodes:
  orders:
    desc: '{note}'
    r:
      urls: [orders.csv]
      columns: {id: int}
  doubled:
    type: table_custom_tfm_table
    custom_proc_type: py_calc
    r: {table: orders}
    p:
      python_code_urls: ["{code}"]
      calculated_fields:
        twice: {expression: "times(r.id, {factor})", type: int}
    w:
      name: doubled
      fields:
        twice: {expression: p.twice, type: int}
`

func newPythonSite(t *testing.T) *site {
	s := newSite(t)
	s.write("python.yaml", pythonScript)
	s.write("python_params.json", `{"note": "", "code": "calc.py", "factor": "2"}`)
	const code = "def times(a, b):\n    print('multiplying', a)\n    return a * b\n"
	s.write("calc.py", code)
	s.write("out/calc.csv", code)
	return s
}

func pythonRequest(parameters object) object {
	return object{"script": "python.yaml", "parameters_file": "python_params.json", "parameters": parameters}
}

func TestOnlyAnAdminSubmitsCode(t *testing.T) {
	s := newPythonSite(t)
	s.write("declared.yaml", "params:\n  note: {type: string, default: a}\n  code: {type: string, default: calc.py}\n  factor: {type: string, default: b}"+pythonScript)
	s.write("data_as_code.json", `{"note": "", "code": "out/calc.csv", "factor": "2"}`)
	s.write("other/calc.py", s.read("calc.py"))
	s.write("other/orders.csv", ordersCSV)
	s.link("out/calc.csv", "linked.py")
	s.write("linked_code.json", `{"note": "", "code": "linked.py", "factor": "2"}`)
	valid := func(role token.Role, request object) webapi.Validation {
		return decode[webapi.Validation](s.call(role, "POST", "/api/scripts/validate", request).is(200))
	}
	for _, request := range []object{
		pythonRequest(object{}), pythonRequest(object{"factor": "3", "note": "October 2026"}),
		{"script": "declared.yaml", "parameters": object{"factor": "len('any text')"}},
	} {
		require.Empty(t, valid(token.Operator, request).Diagnostics, "%v", request)
	}
	for reason, request := range map[string]object{
		"must be a file":     {"script": "python.yaml", "text": pythonScript, "parameters_file": "python_params.json"},
		"a Python formula":   pythonRequest(object{"factor": "r.id"}),
		"may hold only":      pythonRequest(object{"note": "it''s"}),
		"chooses Python":     pythonRequest(object{"code": "calc.py"}),
		"chooses Python cod": {"script": "declared.yaml", "parameters": object{"code": "./calc.py"}},
		"its own folder":     {"script": "python.yaml", "parameters_file": "python_params.json", "directory": "other"},
		"a .py file":         {"script": "python.yaml", "parameters_file": "data_as_code.json"},
		"be a .py file":      {"script": "python.yaml", "parameters_file": "linked_code.json"},
	} {
		s.start(token.Operator, request).is(403, reason, "only an admin")
		require.False(t, valid(token.Operator, request).Valid)
		require.True(t, valid(token.Admin, request).Valid, "%v", request)
	}
}

func TestAnAttemptKeepsWhatPythonPrinted(t *testing.T) {
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("this test needs python3")
	}
	s := newPythonSite(t)
	s.write("orders.csv", "id\n"+strings.Repeat("7\n", 100))
	require.NoError(t, s.run(pythonRequest(object{})).Err())
	log := get[webapi.BatchPage](s, runPath(1)+"/nodes/doubled/batches").Batches[0].Attempts[0].Log
	require.Contains(t, log, "multiplying 7")
	require.Less(t, len(log), 2100)
}

func TestRulesStayUnderTheRoots(t *testing.T) {
	s := newSite(t)
	s.link(outsideFile(t), "rules.csv")
	text := ordersScript + "  tagged:\n    r: orders\n    p: {tag: kind, rules_url: rules.csv}\n"
	require.NotContains(t, s.start(token.Admin, object{"script": "a.yaml", "text": text}).is(422, "outside the server's roots").body, "hidden_column")
}
