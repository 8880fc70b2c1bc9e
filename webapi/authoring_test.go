package webapi_test

import (
	"archive/zip"
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/runnel-etl/runnel/pkg/store/memory"
	"github.com/runnel-etl/runnel/webapi"
	"github.com/runnel-etl/runnel/webapi/token"
	"github.com/stretchr/testify/require"
)

// outsideFile returns the path of some orders that are under no root.
func outsideFile(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "secret.csv")
	require.NoError(t, os.WriteFile(path, []byte("hidden_column\n1\n"), 0o666))
	return path
}

func TestAnInferredScriptRuns(t *testing.T) {
	s := newSite(t)
	infer := func(request object) reply { return s.call(token.Operator, "POST", "/api/scripts/infer", request) }
	text := decode[webapi.InferredScript](infer(object{"file": "orders.csv"}).is(200)).Text
	require.NoError(t, s.run(object{"script": "first.json", "text": text}).Err())
	s.call(token.Viewer, "GET", runPath(1)+"/tables/orders/rows", nil).is(200, `"9007199254740993"`, `"1234567890123456.78"`)

	var archive bytes.Buffer
	packer := zip.NewWriter(&archive)
	member, err := packer.Create("a.csv")
	require.NoError(t, err)
	_, _ = io.WriteString(member, ordersCSV)
	require.NoError(t, packer.Close())
	s.write("orders.zip", archive.String())
	infer(object{"file": "orders.zip", "member": "*.csv"}).is(200, "total")
	infer(object{"file": "orders.zip"}).is(422, "member")
	infer(object{"file": "absent.csv"}).is(404)
	infer(object{"file": "orders.csv", "format": "nope"}).is(422, "nope")

	outside := outsideFile(t)
	s.link(outside, "linked.csv")
	for _, file := range []string{outside, "linked.csv", "link*.csv", filepath.Dir(outside) + "/"} {
		require.NotContains(t, infer(object{"file": file}).is(403, "not allowed").body, "hidden_column")
		text := "nodes:\n  a:\n    r: {urls: ['" + file + "']}\n"
		verdict := s.call(token.Admin, "POST", "/api/scripts/validate", object{"script": "a.yaml", "text": text}).is(200, `"valid":false`, "not allowed")
		require.NotContains(t, verdict.body, "hidden_column")
	}
}

func TestAScriptsCasesRunInMemory(t *testing.T) {
	s := newSite(t)
	for name, ids := range map[string]string{"right": "id\n9007199254740993\n3\n", "wrong": "id\n3\n"} {
		s.write("orders.tests/"+name+"/orders.csv", ordersCSV)
		s.write("orders.tests/"+name+"/expected/tables/large.csv", ids)
	}
	test := func(cases ...string) reply {
		return s.call(token.Admin, "POST", "/api/scripts/test", object{"script": "orders.yaml", "cases": append([]string{}, cases...)})
	}
	results := decode[[]webapi.CaseResult](test().is(200))
	require.Equal(t, webapi.CaseResult{Name: "right", Passed: true, Differences: []string{}}, results[0])
	require.False(t, results[1].Passed)
	require.Contains(t, strings.Join(results[1].Differences, ""), "9007199254740993")
	require.NoDirExists(t, s.path("out"))
	test("../..").is(422, "no case")
	s.link(outsideFile(t), "orders.tests/right/expected/tables/orders.csv")
	require.NotContains(t, test("right").is(403, "outside the server's roots").body, "hidden_column")
}

func TestSchemaAndVersion(t *testing.T) {
	s := newSite(t, func(o *webapi.Options) { o.Version = "v1.2.3" })
	require.Contains(t, get[object](s, "/api/scripts/schema")["properties"], "nodes")
	require.Equal(t, "v1.2.3", get[webapi.Version](s, "/api/version").Runnel)
}

// withoutScripts is a store that is away for whoever asks who saved a script.
type withoutScripts struct{ store.Store }

func (s withoutScripts) Get(ctx context.Context, partition, name string) ([]byte, error) {
	if strings.HasPrefix(partition, "scripts/") {
		return nil, store.ErrUnavailable
	}
	return s.Store.Get(ctx, partition, name)
}

func TestAnOutageIsNoVerdictOnAScript(t *testing.T) {
	s := newSiteOn(t, withoutScripts{memory.New()})
	s.call(token.Operator, "POST", "/api/scripts/validate", orders()).is(503)
}
