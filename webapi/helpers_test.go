package webapi_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/runnel-etl/runnel/daemon"
	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/nodes"
	"github.com/runnel-etl/runnel/pkg/nodes/python"
	"github.com/runnel-etl/runnel/pkg/query"
	queues "github.com/runnel-etl/runnel/pkg/queue/memory"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/schedule"
	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/runnel-etl/runnel/pkg/store/memory"
	"github.com/runnel-etl/runnel/webapi"
	"github.com/runnel-etl/runnel/webapi/token"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	ordersCSV = "id,name,total\n9007199254740993,=1+1,1234567890123456.78\n2,<b>Bo</b>,\n3,Cy,30.00\n"
	// ordersScript reads the parameter in, and writes out.
	ordersScript = `
params:
  in: {type: string, default: orders.csv, doc: The input}
  out: {type: string, default: out/large.csv}
nodes:
  orders:
    r:
      urls: ["{in}"]
      columns: {id: int, name: string, total: "decimal2?"}
  large:
    r: orders
    w: {having: w.id > 2}
  publish:
    r: large
    w: {url_template: "{out}"}
`
)

// site is a server with a daemon, a root that holds orders.yaml and orders.csv, and a token named after each role.
type site struct {
	testing.TB
	root, url string
	store     store.Store
	engine    *run.Engine
	options   webapi.Options
	tokens    token.Keeper
	secrets   map[token.Role]string
	// stop shuts the server down, and waits for that.
	stop func()
}

func newSite(t testing.TB, changes ...func(*webapi.Options)) *site {
	return newSiteOn(t, memory.New(), changes...)
}

func newSiteOn(t testing.TB, records store.Store, changes ...func(*webapi.Options)) *site {
	s := &site{TB: t, root: t.TempDir(), store: records, secrets: map[token.Role]string{}}
	s.write("orders.yaml", ordersScript)
	s.write("orders.csv", ordersCSV)
	pool, files := python.NewPool(python.Options{Interpreter: "python3"}), location.New(location.Options{})
	t.Cleanup(func() { pool.Close(); _ = files.Close() })
	registry := nodes.Builtin().With(python.Kind(pool))
	s.engine = run.New(run.Options{Store: s.store, Queue: queues.New(), Files: files, Registry: registry})
	s.tokens = token.Keeper{Records: s.store, Audit: s.engine.Audit}
	for _, role := range token.Roles() {
		_, secret, err := s.tokens.Create(t.Context(), string(role), role, run.Actor{User: "test"})
		require.NoError(t, err)
		s.secrets[role] = secret
	}
	options := webapi.Options{
		Engine: s.engine, Tokens: s.tokens, Schedules: &schedule.Keeper{Engine: s.engine, Store: s.store}, Registry: registry, Files: files, Confinement: location.Confinement{Roots: []string{s.root}},
		UI: fstest.MapFS{"index.html": {Data: []byte("the index")}, "assets/app.js": {Data: []byte("the app")}},
	}
	options.Queries = query.New(query.Options{Store: s.store, Registry: registry})
	for _, change := range changes {
		change(&options)
	}
	s.options = options
	s.serve()
	return s
}

func (s *site) serve() {
	server, err := webapi.New(s.options)
	require.NoError(s, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(s, err)
	ctx, cancel := context.WithCancel(context.Background())
	var parts sync.WaitGroup
	parts.Go(func() { assert.NoError(s, server.Serve(ctx, listener, nil)) })
	parts.Go(func() {
		assert.NoError(s, daemon.Run(ctx, s.engine, daemon.Options{Workers: 2, Schedules: s.options.Schedules}))
	})
	s.url, s.stop = "http://"+listener.Addr().String(), func() { http.DefaultTransport.(*http.Transport).CloseIdleConnections(); cancel(); parts.Wait() }
	s.Cleanup(s.stop)
}

func (s *site) path(name string) string { return filepath.Join(s.root, name) }

func (s *site) write(name, content string) {
	require.NoError(s, os.MkdirAll(filepath.Dir(s.path(name)), 0o777))
	require.NoError(s, os.WriteFile(s.path(name), []byte(content), 0o666))
}

func (s *site) read(name string) string {
	content, err := os.ReadFile(s.path(name))
	require.NoError(s, err)
	return string(content)
}

type object = map[string]any

type reply struct {
	testing.TB
	status int
	header http.Header
	body   string
}

// open makes a request with the token of a role, if any. A body that is no string is sent as JSON. Headers come in pairs.
func (s *site) open(role token.Role, method, path string, body any, headers ...string) *http.Response {
	text, isText := body.(string)
	if !isText && body != nil {
		encoded, err := json.Marshal(body)
		require.NoError(s, err)
		text = string(encoded)
	}
	request, err := http.NewRequestWithContext(s.Context(), method, s.url+path, bytes.NewReader([]byte(text)))
	require.NoError(s, err)
	request.Header.Set("Content-Type", "application/json")
	if role != "" {
		request.Header.Set("Authorization", "Bearer "+s.secrets[role])
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultTransport.RoundTrip(request)
	require.NoError(s, err)
	return response
}

func (s *site) call(role token.Role, method, path string, body any, headers ...string) reply {
	response := s.open(role, method, path, body, headers...)
	defer func() { _ = response.Body.Close() }()
	content, err := io.ReadAll(response.Body)
	require.NoError(s, err)
	return reply{s.TB, response.StatusCode, response.Header, string(content)}
}

// is requires a status, and some texts in the body.
func (r reply) is(status int, texts ...string) reply {
	r.Helper()
	require.Equal(r, status, r.status, r.body)
	for _, text := range texts {
		require.Contains(r, r.body, text)
	}
	return r
}

func decode[T any](r reply) (value T) {
	r.Helper()
	require.NoError(r, json.Unmarshal([]byte(r.body), &value), r.body)
	return value
}

func get[T any](s *site, path string) T {
	s.Helper()
	return decode[T](s.call(token.Viewer, "GET", path, nil).is(200))
}

func (s *site) start(role token.Role, request object) reply {
	return s.call(role, "POST", "/api/keyspaces/shop/runs", request)
}

// run starts a run in the keyspace shop as the operator, and waits for its end.
func (s *site) run(request object) *run.Status {
	s.Helper()
	return s.wait(decode[webapi.Started](s.start(token.Operator, request).is(201)).Run.Number)
}

func (s *site) wait(number int) *run.Status {
	status, err := s.engine.Wait(s.Context(), run.Ref{Keyspace: "shop", Number: number})
	require.NoError(s, err)
	return status
}

// orders is a request for orders.yaml, with parameters in pairs.
func orders(parameters ...string) object {
	values := object{}
	for i := 0; i < len(parameters); i += 2 {
		values[parameters[i]] = parameters[i+1]
	}
	return object{"script": "orders.yaml", "parameters": values}
}

func runPath(number int) string { return fmt.Sprintf("/api/keyspaces/shop/runs/%d", number) }
