package manual_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v4"

	"github.com/runnel-etl/runnel/internal/examples"
	"github.com/runnel-etl/runnel/internal/manual"
	"github.com/runnel-etl/runnel/internal/scripttest"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes"
	"github.com/runnel-etl/runnel/pkg/nodes/python"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/test/testenv"
)

var rewrite = flag.Bool("rewrite", false, "write the generated documents again")

func registry(t *testing.T) *node.Registry {
	pool := python.NewPool(python.Options{Interpreter: os.Getenv("RUNNEL_TEST_PYTHON")})
	t.Cleanup(func() { pool.Close() })
	return examples.Attach(nodes.Builtin().With(python.Kind(pool)))
}

func TestDocumentsAreCurrent(t *testing.T) {
	for path, generated := range map[string]string{
		"../../docs/script.schema.json": string(manual.Schema(registry(t))),
		"../../docs/nodes.md":           manual.Reference(registry(t)),
	} {
		if *rewrite {
			require.NoError(t, os.WriteFile(path, []byte(generated), 0o644))
		}
		written, err := os.ReadFile(path)
		require.NoError(t, err)
		if strings.ReplaceAll(string(written), "\r\n", "\n") != generated {
			t.Errorf("%s is out of date; run: go test ./internal/manual -rewrite", path)
		}
	}
}

// validator returns a function that checks a script, in JSON or YAML, against the schema.
func validator(t *testing.T) func(text string) error {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(manual.Schema(registry(t))))
	require.NoError(t, err)
	compiler := jsonschema.NewCompiler()
	require.NoError(t, compiler.AddResource("script.schema.json", document))
	schema, err := compiler.Compile("script.schema.json")
	require.NoError(t, err)
	return func(text string) error {
		var parsed any
		if json.Unmarshal([]byte(text), &parsed) != nil {
			require.NoError(t, yaml.Unmarshal([]byte(text), &parsed))
		}
		return schema.Validate(parsed)
	}
}

func TestExamplesRun(t *testing.T) {
	registry, validate := registry(t), validator(t)
	for _, name := range registry.Names() {
		kind, _ := registry.Kind(name)
		assert.NotEmpty(t, kind.Examples, "%s needs an example in package examples", name)
		for _, example := range kind.Examples {
			t.Run(name+"/"+example.Title, func(t *testing.T) {
				assert.NoError(t, validate(example.Script))
				if example.NeedsServer {
					return // Package database runs these.
				}
				if name == "py_calc" {
					testenv.Require(t, "RUNNEL_TEST_PYTHON")
				}
				source := &script.Source{URL: "script.yaml", Text: example.Script, Directory: t.TempDir()}
				differences, err := scripttest.Runner{Registry: registry, Source: source}.Run(t.Context(),
					&scripttest.Case{Inputs: example.Inputs, Tables: example.Tables, Files: example.Files})
				require.NoError(t, err)
				for _, difference := range differences {
					t.Error(difference)
				}
			})
		}
	}
}

var hasNodes = regexp.MustCompile(`(?m)^\s*"?nodes"?:`)

func validateScriptsIn(t *testing.T, folder string) {
	validate, found := validator(t), 0
	require.NoError(t, filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
		if suffix := filepath.Ext(path); err != nil || suffix != ".json" && suffix != ".yaml" {
			return err
		}
		text, err := os.ReadFile(path)
		if err == nil && hasNodes.Match(text) && !strings.Contains(filepath.ToSlash(path), "/custom/") { // That program has kinds of its own.
			found++
			assert.NoError(t, validate(string(text)), path)
		}
		return err
	}))
	assert.NotZero(t, found)
}

func TestSchemaAcceptsTheExamples(t *testing.T) { validateScriptsIn(t, "../../examples") }

func TestSchemaAcceptsTheCorpus(t *testing.T) {
	validateScriptsIn(t, filepath.Join(testenv.Corpus(t), "scripts"))
}

func TestSchemaRefusesMistakes(t *testing.T) {
	validate := validator(t)
	for _, keys := range []string{`r: t`, `r: [a, b]`, `r: t, p: {sample: "{n}"}`, `type: table_table, r: {table: t}, w: {name: a}`} {
		assert.NoError(t, validate("nodes: {a: {"+keys+"}}"), keys)
	}
	for _, keys := range []string{
		`w: {}`, `r: t, typo: 1`, `r: t, type: tabel`, `r: t, w: {fields: {a: {type: int}}}`, `r: t, w: {drop: {a: b}}`,
		`r: t, l: {table: u, join_type: outer}`, `r: t, p: {sample: -1}`, `r: t, l: {table: u}, p: {distinct: [a]}`,
		`r: t, start_policy: never`, `r: {tables: []}`, `type: table_file, r: t`,
	} {
		assert.Error(t, validate("nodes: {a: {"+keys+"}}"), keys)
	}
}
