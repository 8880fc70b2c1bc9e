package webapi_test

import (
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/runnel-etl/runnel/internal/manual"
	"github.com/runnel-etl/runnel/internal/preview"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/webapi"
	"github.com/runnel-etl/runnel/webapi/token"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const formulaScript = `
nodes:
  orders: {r: {urls: orders.csv, columns: {id: int}}}
  code: {r: orders, p: {calculated_fields: {x: {expression: "abs(r.id)", type: int}}}}
`

func (s *site) openScript(name string) webapi.SavedScript {
	return decode[webapi.SavedScript](s.call(token.Operator, "GET", "/api/scripts/file?path="+url.QueryEscape(name), nil).is(200))
}

func (s *site) save(role token.Role, name, text, version string) reply {
	return s.call(role, "POST", "/api/scripts/file", object{"script": name, "text": text, "version": version})
}

func (s *site) preview(role token.Role, name, text, target string) reply {
	return s.call(role, "POST", "/api/scripts/preview", object{"script": name, "text": text, "node": target})
}

func (s *site) upload(name, content string) reply {
	return s.call(token.Operator, "POST", "/api/files?path="+url.QueryEscape(name), content, "Content-Type", "application/octet-stream")
}

func (s *site) fileNames() (names []string) {
	entries, err := os.ReadDir(s.root)
	require.NoError(s, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func TestCatalogueHasAUsersKind(t *testing.T) {
	type rule struct {
		Field script.Text `key:"field" holds:"column" required:"true" doc:"The field."`
		More  []rule      `key:"more"`
	}
	own := node.Define("own", "A kind of one's own.", func(*node.Builder, *node.ProcessorSettings[rule]) node.Node { return nil })
	s := newSite(t, func(options *webapi.Options) { options.Registry = options.Registry.With(own) })
	kinds := get[manual.Catalogue](s, "/api/scripts/catalogue").Kinds
	require.Len(t, kinds, len(s.options.Registry.Names()))
	keys := kinds[slices.IndexFunc(kinds, func(kind manual.KindForm) bool { return kind.Name == "own" })].Keys
	assert.Equal(t, "table", keys[0].Keys[0].Holds)
	assert.Equal(t, manual.KeyForm{Key: "field", Doc: "The field.", Shape: "string", Holds: "column", Required: true}, keys[1].Keys[0])
	assert.Equal(t, "any", keys[1].Keys[1].Item.Shape)
}

func TestOutlineHasTheMistakesOfValidateAndTheColumnsDespiteThem(t *testing.T) {
	s := newSite(t)
	request := object{"script": "orders.yaml", "text": strings.Replace(ordersScript, "w.id > 2", "w.idd > 2", 1)}
	outline := decode[webapi.Outline](s.call(token.Operator, "POST", "/api/scripts/outline", request).is(200, "idd"))
	assert.Equal(t, decode[webapi.Validation](s.call(token.Operator, "POST", "/api/scripts/validate", request)), outline.Validation)
	assert.Equal(t, []string{"id", "name", "total"}, outline.Nodes[1].Aliases["r"].Names())
	assert.Equal(t, []string{"id", "name", "total"}, outline.Nodes[1].Columns.Names())
	assert.Len(t, outline.Parameters, 2)
}

func TestOutlineChecksQueries(t *testing.T) {
	text := ordersScript + "queries:\n  one: {r: {datset: orders}}\n"
	reply := newSite(t).call(token.Operator, "POST", "/api/scripts/outline", object{"script": "a.yaml", "text": text}).is(200, "datset")
	outline := decode[webapi.Outline](reply)
	assert.False(t, outline.Valid)
	assert.NotEmpty(t, outline.Nodes)
}

func TestPreviewLeavesNothingBehind(t *testing.T) {
	s := newSite(t)
	result := decode[preview.Preview](s.preview(token.Operator, "orders.yaml", "", "publish").is(200))
	assert.Contains(t, result.File.Text, "9007199254740993,=1+1,1234567890123456.78")
	assert.Equal(t, []string{"orders.csv", "orders.yaml"}, s.fileNames())
	assert.Empty(t, get[[]any](s, "/api/keyspaces"))
}

func TestPreviewReadsADatasetAndMovesNoCursor(t *testing.T) {
	s := newSite(t)
	s.run(object{"script": "fill.yaml", "text": "nodes: {a: {r: {urls: orders.csv}}, b: {r: a, w: {dataset: first}}}"})
	const text = "nodes: {a: {r: {dataset: {name: first, new: true}}}, b: {r: a, w: {dataset: second}}}"
	for range 2 {
		assert.EqualValues(t, 3, decode[preview.Preview](s.preview(token.Operator, "copy.yaml", text, "b").is(200)).Page.Total)
	}
	s.preview(token.Operator, "copy.yaml", "nodes: {a: {r: {dataset: second}}}", "a").is(422, "second")
	assert.EqualValues(t, 3, s.run(object{"script": "copy.yaml", "text": text}).Nodes[0].Counts.Written)
}

func TestPreviewIsConfined(t *testing.T) {
	s := newSite(t)
	outside := filepath.ToSlash(filepath.Join(t.TempDir(), "a.csv"))
	require.NoError(t, os.WriteFile(outside, []byte("secret\n1\n"), 0o666))
	for _, url := range []string{outside, ".hidden/a.csv", s.url + "/healthz"} {
		s.preview(token.Admin, "a.yaml", `nodes: {a: {r: {urls: "`+url+`", columns: {secret: int}}}}`, "a").is(403)
		s.preview(token.Admin, "a.yaml", `nodes: {a: {r: {urls: "`+url+`"}}}`, "a").is(422, "not allowed")
	}
	s.preview(token.Operator, "a.yaml", formulaScript, "code").is(403, "only an admin")
	s.preview(token.Operator, "a.yaml", formulaScript, "orders").is(200)
	s.write("kept.yaml", formulaScript)
	s.preview(token.Operator, "kept.yaml", strings.Replace(formulaScript, "abs", "int", 1), "code").is(403)
	s.call(token.Operator, "POST", "/api/scripts/outline", object{"script": "kept.yaml", "text": formulaScript}).is(200, `"valid":true`)
}

func TestSavingRefusesToLoseAChange(t *testing.T) {
	s := newSite(t)
	opened := s.openScript("orders.yaml")
	var wins atomic.Int32
	var savers sync.WaitGroup
	for _, mark := range []string{"# a", "# b", "# c", "# d"} {
		savers.Go(func() {
			if status := s.save(token.Operator, "orders.yaml", opened.Text+mark, opened.Version).status; status == 200 {
				wins.Add(1)
			} else {
				assert.Equal(t, 409, status)
			}
		})
	}
	savers.Wait()
	assert.EqualValues(t, 1, wins.Load())
	s.save(token.Operator, "orders.yaml", ordersScript, "").is(409, "already")
	s.save(token.Operator, "gone.yaml", ordersScript, opened.Version).is(409, "removed")
	assert.Empty(t, s.openScript("new/a.yaml").Version)
	s.save(token.Operator, "new/a.yaml", ordersScript, "").is(200)
	assert.Equal(t, ordersScript, s.read("new/a.yaml"))
	assert.Equal(t, []string{"new", "orders.csv", "orders.yaml"}, s.fileNames())
	s.call(token.Viewer, "GET", "/api/audit", nil).is(200, `"save"`, "new/a.yaml")
}

func TestSavingKeepsHiddenSecrets(t *testing.T) {
	s := newSite(t)
	const text = "nodes:\n  a: {r: {urls: \"sftp://ann:hunter2@host.invalid/a.csv\", columns: {id: int}}}\n"
	s.write("a.yaml", text)
	opened := s.openScript("a.yaml")
	assert.NotContains(t, opened.Text, "hunter2")
	s.save(token.Operator, "a.yaml", strings.Replace(opened.Text, "host.", "other.", 1), opened.Version).is(422, "type that again")
	assert.NotContains(t, s.save(token.Operator, "a.yaml", opened.Text+"  b: {r: a}\n", opened.Version).is(200).body, "hunter2")
	assert.Equal(t, text+"  b: {r: a}\n", s.read("a.yaml"))
}

func TestOnlyScriptsUnderTheRootsCanBeSaved(t *testing.T) {
	s := newSite(t)
	s.write("params.json", `{"in": "orders.csv"}`)
	s.save(token.Admin, "params.json", `{"nodes": {}}`, s.openScript("params.json").Version).is(403, "not a script")
	s.save(token.Admin, "more.json", `{"in": "x"}`, "").is(422, "only a script")
	s.save(token.Admin, "code.py", ordersScript, "").is(422)
	s.save(token.Operator, "runnel.json", `{"nodes": {}, "python": "sh"}`, "").is(403, "unknown key")
	for _, name := range []string{"../a.yaml", ".github/a.yaml", filepath.Join(t.TempDir(), "a.yaml")} {
		s.save(token.Admin, name, ordersScript, "").is(403)
	}
	if os.Symlink(s.path("code.py"), s.path("link.yaml")) == nil {
		s.save(token.Admin, "link.yaml", ordersScript, "").is(403)
	}
	assert.NoFileExists(t, s.path("code.py"))
}

func TestAnOperatorGainsNoPythonBySaving(t *testing.T) {
	s := newSite(t)
	s.save(token.Operator, "a.yaml", formulaScript, "").is(403, "only an admin")
	s.save(token.Operator, "a.yaml", ordersScript+"notify: {email: a@example.com}\n", "").is(403, "email")

	// Here the node is Python only once a parameter is pasted in.
	disguised := strings.Replace(formulaScript, "{r: orders, p:", `{type: "{kind}", r: orders, p:`, 1)
	request := object{"script": "a.yaml", "parameters": object{"kind": "py_calc"}}
	saved := decode[webapi.SavedScript](s.save(token.Operator, "a.yaml", disguised, "").is(200))
	s.start(token.Operator, request).is(403, "only an admin")
	s.call(token.Operator, "POST", "/api/scripts/preview", object{"script": "a.yaml", "parameters": request["parameters"], "node": "code"}).is(403)

	s.save(token.Admin, "a.yaml", disguised+"# Seen.\n", saved.Version).is(200)
	s.call(token.Operator, "POST", "/api/scripts/validate", request).is(200, `"valid":true`)
}

func TestUploads(t *testing.T) {
	s := newSite(t)
	s.upload("in/a b.csv", "id\n1\n").is(204)
	s.upload("in/a b.csv", "id\n2\n").is(409, "already")
	assert.Equal(t, "id\n1\n", s.read("in/a b.csv"))
	s.upload("rows.json", `[{"id": 1}]`).is(204)
	for _, name := range []string{"code.py", "a.yaml", "script.json", "../a.csv", ".hidden.csv"} {
		s.upload(name, `{"nodes": {}}`).is(403)
	}
	assert.Equal(t, []string{"in", "orders.csv", "orders.yaml", "rows.json"}, s.fileNames())

	s.write("params.json", "{}")
	list := decode[webapi.FileList](s.call(token.Operator, "GET", "/api/files?directory=in", nil).is(200))
	assert.Equal(t, []webapi.DataFile{
		{Path: "in/a b.csv", URL: "a b.csv", Bytes: 5}, {Path: "orders.csv", URL: "../orders.csv", Bytes: int64(len(ordersCSV))}, {Path: "rows.json", URL: "../rows.json", Bytes: 11},
	}, list.Files)
}
