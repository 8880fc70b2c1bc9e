package script_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/test/testenv"
)

var rewrite = flag.Bool("rewrite", false, "regenerate the golden files")

func golden(t *testing.T, path, actual string) {
	t.Helper()
	if *rewrite {
		require.NoError(t, os.WriteFile(path, []byte(actual), 0o600))
	}
	assert.Equal(t, strings.ReplaceAll(read(t, path), "\r\n", "\n"), actual)
}

func read(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

// load loads YAML that must have no mistakes and no warnings.
func load(t *testing.T, text string) *script.Script {
	t.Helper()
	loaded, diagnostics := script.Load(&script.Source{URL: "s.yaml", Text: text})
	require.Empty(t, diagnostics.Error())
	return loaded
}

func names(nodes []*script.Node) string {
	var all []string
	for _, node := range nodes {
		all = append(all, node.Name)
	}
	return strings.Join(all, " ")
}

func faultyScripts(t testing.TB) []*script.Source {
	t.Helper()
	paths, err := filepath.Glob("testdata/diagnostics/*")
	require.NoError(t, err)
	var sources []*script.Source
	for _, path := range paths {
		if filepath.Ext(path) != ".txt" {
			sources = append(sources, &script.Source{
				URL: filepath.Base(path), Text: strings.ReplaceAll(read(t, path), "\r\n", "\n"),
				Parameters: map[string]any{
					"folder": "a/long/way/down", "count": 3, "nothing": nil, "windows": `C:\data`,
					"mode": "manuel", "options": map[string]any{}, "mixed": []any{"a", 1},
				},
			})
		}
	}
	require.NotEmpty(t, sources)
	return sources
}

func inUTF16(text string) string {
	encoded := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(text)) {
		encoded = append(encoded, byte(unit), byte(unit>>8))
	}
	return string(encoded)
}

func TestDiagnostics(t *testing.T) {
	for _, source := range faultyScripts(t) {
		t.Run(source.URL, func(t *testing.T) {
			_, diagnostics := script.Load(source)
			golden(t, "testdata/diagnostics/"+source.URL+".txt", diagnostics.Error()+"\n")

			windows := strings.ReplaceAll(source.Text, "\n", "\r\n")
			for _, saved := range []string{windows, "\ufeff" + source.Text, inUTF16(windows)} {
				_, again := script.Load(&script.Source{URL: source.URL, Text: saved, Parameters: source.Parameters})
				assert.Equal(t, diagnostics.Error(), again.Error())
			}
		})
	}
}

func TestFormatFollowsTheSuffix(t *testing.T) {
	for url, parses := range map[string]bool{
		"a.yaml": true, "a.yml": true, "A.YAML": true, "https://host/a.yaml?token=b.json": true, "odd#1?.yaml": true,
		"a.json": false, "a": false, "https://host/a.json?name=b.yaml": false,
	} {
		assert.Equal(t, parses, script.ParseDocument(url, []byte("a: 1"), script.NewReporter()) != nil, url)
	}
}

func TestCommonSettings(t *testing.T) {
	loaded := load(t, `
NODES:
  2_copy:
    Type: table_table
    DESC: Copies
    start_policy: manual
    rerun_policy: fail
    custom_proc_type: py_calc
    handler_exe_type: daemon
    max_batch_processing_time: 60000
    explicit_run_only: true
    R: {Table: first, rowset_size: 1}
    w: {NAME: second, having_tmp: ")("}
  1: {type: file_table, desc: null, start_policy: "", dependency_policy: "", unknown: null, w: {name: first}}
  tags: {type: table_custom_tfm_table, custom_proc_type: tag_and_denormalize, r: {table: first}, w: {name: tags}}
  removed: null
`)
	require.Equal(t, "1 2_copy tags", names(loaded.Nodes))
	first, second := loaded.Node("1"), loaded.Node("2_copy")
	assert.False(t, first.Manual || first.RerunFails)
	assert.True(t, second.Manual && second.RerunFails)
	assert.Equal(t, "Copies", second.Description)
	assert.Equal(t, "table_table", second.Kind.Value)
	assert.Equal(t, "tag_and_denormalize", loaded.Node("tags").Kind.Value)
	assert.Equal(t, []string{"R", "w"}, second.Settings.Members.Names())
	assert.Equal(t, "s.yaml:3:3", second.Span.Position().String())
	assert.Nil(t, loaded.Node("removed"))
}

func TestEdgesOnlyWhereTheTypeReadsThem(t *testing.T) {
	loaded := load(t, `
nodes:
  out: {type: table_file, r: {table: joined}, w: {name: a, indexes: {idx_a: unique(k)}}}
  join: {type: table_lookup_table, r: {table: copy}, l: {index_name: idx_a}, w: {name: joined}}
  self: {type: table_lookup_table, r: {table: a}, l: {index_name: idx_a}, w: {name: self}}
  copy: {type: table_table, r: {table: a}, l: {index_name: idx_none}, w: {name: copy}}
  a: {type: file_table, r: {table: joined}, w: {name: a, indexes: {idx_a: unique(k), idx_to_check_uniq_a: unique(j)}}}
  once: {type: distinct_table, r: {table: a}, w: {name: once, indexes: {idx_once: unique(k), idx_more: non_unique(j)}}}
  own: {type: a_users_type, r: {table: once}}
`)
	assert.Equal(t, "a copy join out self once own", names(loaded.Nodes))
	assert.Equal(t, "a", names(loaded.Roots()))
	assert.Equal(t, "copy join self once", names(loaded.Node("a").Children))
	assert.Equal(t, "own", names(loaded.Node("once").Children))
	assert.False(t, loaded.Node("out").Table.Present())
	assert.Len(t, loaded.Node("copy").Inputs, 1)
	inputs := loaded.Node("join").Inputs
	require.Len(t, inputs, 2)
	assert.Equal(t, []any{"copy", "copy", ""}, []any{inputs[0].Node.Name, inputs[0].Table, inputs[0].Index})
	assert.Equal(t, []any{"a", "a", "idx_a"}, []any{inputs[1].Node.Name, inputs[1].Table, inputs[1].Index})
}

func TestKindsAddTheirOwnMistakes(t *testing.T) {
	loaded, diagnostics := script.Load(&script.Source{
		URL: "s.yaml", Text: "nodes:\n  a: {type: file_table, start_polcy: manual, w: {}}\n  b: {type: file_table, w: {name: b}}",
	})
	reporter := script.NewReporter()
	reporter.Add(diagnostics)
	assert.True(t, reporter.For("a").Failed())
	assert.False(t, reporter.For("b").Failed())

	var settings struct {
		Writer struct {
			Name string `key:"name" required:"true"`
		} `key:"w"`
	}
	script.Decode(loaded.Node("a").Settings, &settings, reporter.For("a"))
	all := reporter.Diagnostics()
	require.Len(t, all, 2, "the missing name is listed once")
	assert.Contains(t, all[0].Hint, `"start_policy"`)
	assert.Equal(t, all[:1], all.Warnings())
	assert.NoError(t, all.Warnings().Err())
	assert.Equal(t, all, all.Err())
}

func TestLimits(t *testing.T) {
	bomb, tower := "a0: &a0 [x, x]\n", "a0: &a0 [x]\n"
	for i := 1; i < 200; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
		tower += fmt.Sprintf("a%d: &a%[1]d [*a%d]\n", i, i-1)
	}
	large := map[string]any{"x": strings.Repeat("x", 16<<20)}
	for want, sources := range map[string][]script.Source{
		"aliases expand to over": {{URL: "s.yaml", Text: bomb}},
		"levels deep": {
			{URL: "s.yaml", Text: tower},
			{URL: "s.yaml", Text: strings.Repeat("[", 200) + strings.Repeat("]", 200)},
			{URL: "s.json", Text: strings.Repeat("[", 1<<20)},
		},
		"not valid YAML":           {{URL: "s.yaml", Text: strings.Repeat("[", 1<<20)}},
		"contains itself":          {{URL: "s.yaml", Text: "a: &a [*a]"}},
		"a second document":        {{URL: "s.yaml", Text: "a: 1\n---\nb: 1"}},
		"can merge only mappings":  {{URL: "s.yaml", Text: "a: {<<: 1}"}},
		"a key cannot be":          {{URL: "s.yaml", Text: "[a]: 1"}},
		"over the limit of 64 MiB": {{URL: "s.json", Text: strings.Repeat("{x}", 1000), Parameters: large}},
		"1:8: the text is not UTF": {{URL: "s.json", Text: "{\"\uFFFD\": \"\xe9\"}"}},
		"the file is empty":        {{URL: "s.json", Text: "\ufeff\n"}},
		"text follows the end":     {{URL: "s.json", Text: "{} {}"}},
		"the file ends before":     {{URL: "s.json", Text: `{"nodes": [`}},
	} {
		for _, source := range sources {
			loaded, diagnostics := script.Load(&source)
			assert.Nil(t, loaded, want)
			assert.ErrorContains(t, diagnostics.Err(), want)
		}
	}
}

// chain is a one-line script, valid as JSON and as YAML, whose nodes come in reverse order.
func chain(length int, prefix string) string {
	var text strings.Builder
	text.WriteString(`{"nodes": {`)
	for i := length - 1; i > 0; i-- {
		fmt.Fprintf(&text, `"n%d": {"type": "table_table", "desc": "{x}", "r": {"table": "%s%d"}, "w": {"name": "t%[1]d"}}, `, i, prefix, i-1)
	}
	return text.String() + `"n0": {"type": "file_table", "w": {"name": "t0"}}}}`
}

func TestThousandsOfNodes(t *testing.T) {
	parameters := map[string]any{"x": "é"}
	for _, url := range []string{"s.json", "s.yaml"} {
		loaded, diagnostics := script.Load(&script.Source{URL: url, Text: chain(3000, "t"), Parameters: parameters})
		require.Empty(t, diagnostics)
		affected, _, err := loaded.Affected(nil)
		require.NoError(t, err)
		require.Len(t, affected, 3000)
		assert.Equal(t, "n0 n1 n2", names(affected[:3]))
	}
	_, diagnostics := script.Load(&script.Source{URL: "s.json", Text: chain(500, "u"), Parameters: parameters})
	require.Len(t, diagnostics, 201)
	assert.Contains(t, diagnostics[200].Message, "more errors")
	assert.Less(t, len(diagnostics.Error()), 201*1000, "long lines are clipped")
}

func corpusScripts(t testing.TB) []*script.Source {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(testenv.Corpus(t), "scripts", "*", "script.*"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	var sources []*script.Source
	for _, path := range paths {
		parameters, err := script.ReadParameters("params.json", []byte(read(t, filepath.Join(filepath.Dir(path), "params.json"))))
		require.NoError(t, err)
		sources = append(sources, &script.Source{URL: path, Text: read(t, path), Parameters: parameters})
	}
	return sources
}

func TestCorpusLoads(t *testing.T) {
	for _, source := range corpusScripts(t) {
		loaded, diagnostics := script.Load(source)
		require.NoError(t, diagnostics.Err())
		affected, held, err := loaded.Affected(nil)
		require.NoError(t, err)
		assert.Len(t, affected, len(loaded.Nodes))
		assert.Empty(t, held)
		assertStockBehaviour(t, loaded.Nodes[0].Policy)
	}
}

func BenchmarkCorpus(b *testing.B) {
	for _, source := range corpusScripts(b) {
		b.Run(filepath.Base(filepath.Dir(source.URL)), func(b *testing.B) { benchmarkLoad(b, source) })
	}
}

func BenchmarkChain(b *testing.B) {
	for _, url := range []string{"s.json", "s.yaml"} {
		for _, length := range []int{1000, 10000} {
			source := &script.Source{URL: url, Text: chain(length, "t"), Parameters: map[string]any{"x": "é"}}
			b.Run(fmt.Sprint(url, "/", length), func(b *testing.B) { benchmarkLoad(b, source) })
		}
	}
}

func benchmarkLoad(b *testing.B, source *script.Source) {
	for b.Loop() {
		_, diagnostics := script.Load(source)
		require.NoError(b, diagnostics.Err())
	}
}

func FuzzLoad(f *testing.F) {
	parameters := faultyScripts(f)[0].Parameters
	for _, source := range faultyScripts(f) {
		f.Add(source.Text, strings.HasSuffix(source.URL, ".yaml"))
	}
	f.Add("a: &x !!str 'b'\nc: {<<: [{d: *x}], e: >-\n}\n? \"\\u00e9\\\n  x\"\n", true)
	f.Fuzz(func(t *testing.T, text string, yaml bool) {
		source := &script.Source{URL: map[bool]string{true: "s.yaml", false: "s.json"}[yaml], Text: text, Parameters: parameters}
		loaded, diagnostics := script.Load(source)
		diagnostics = diagnostics.Redact(func(text string) string { return strings.ReplaceAll(text, "a", "***") })
		require.Equal(t, len(diagnostics) == 0, diagnostics.Error() == "")
		if loaded == nil {
			require.Error(t, diagnostics.Err())
			return
		}
		for i, node := range loaded.Nodes {
			for _, input := range node.Inputs {
				if input.Node != nil || diagnostics.Err() == nil {
					require.True(t, slices.Contains(loaded.Nodes[:i], input.Node), "parents come first")
				}
			}
			for offset := range len(node.Type.Value) {
				require.Positive(t, node.Type.Part(offset, 2).Position().Line)
			}
		}
		require.Contains(t, loaded.DOT(nil), "digraph")
	})
}
