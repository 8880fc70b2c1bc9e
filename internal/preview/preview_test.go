package preview_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/runnel-etl/runnel/internal/examples"
	"github.com/runnel-etl/runnel/internal/preview"
	"github.com/runnel-etl/runnel/pkg/dataset"
	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/nodes"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/pkg/store/memory"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type contents = map[string]string

// previewOf previews NODE or NODE.SIDE, and checks that no file has changed.
func previewOf(t *testing.T, text, target string, inputs contents) (*preview.Preview, error) {
	files := location.NewInMemory()
	for name, content := range inputs {
		files.Put("/in/"+name, []byte(content))
	}
	defer func() { assert.Len(t, files.Contents(), len(inputs)) }()
	return previewOn(t, files, text, target)
}

func previewOn(t *testing.T, files *location.Files, text, target string) (*preview.Preview, error) {
	previewer := preview.Previewer{Registry: nodes.Builtin(), Files: files, Datasets: dataset.New(memory.New())}
	name, side, _ := strings.Cut(target, ".")
	program, diagnostics := previewer.Draft(t.Context(), &script.Source{URL: "script.yaml", Text: text, Directory: "/in"}, name)
	lineage, err := preview.Lineage(program, diagnostics, name)
	if err != nil {
		return nil, err
	}
	return previewer.Run(t.Context(), program, lineage, side)
}

func rowsOf(result *preview.Preview) (rows []string) {
	for _, row := range result.Page.Rows {
		cells := make([]string, len(row.Cells))
		for i, cell := range row.Cells {
			if cell != nil {
				cells[i] = *cell
			}
		}
		rows = append(rows, strings.Join(cells, ","))
	}
	return rows
}

func lines(count int, line func(int) string) string {
	var text strings.Builder
	for i := range count {
		text.WriteString(line(i) + "\n")
	}
	return text.String()
}

func TestOnlyTheStartOfALargeFileIsRead(t *testing.T) {
	const rows = 40_000
	padding := strings.Repeat("x", 80)
	// The last line would fail a run, or an inference, that came to it.
	csv := "id,note\n" + lines(rows, func(i int) string { return fmt.Sprint(i, ",", padding) }) + "\"open\n"
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, _ = packer.Write([]byte(csv))
	require.NoError(t, packer.Close())
	inputs := contents{
		"a.csv": csv, "a.csv.gz": packed.String(),
		"a.ndjson": lines(rows, func(i int) string { return fmt.Sprintf(`{"id": %d, "note": %q}`, i, padding) }) + `{"id": "x", "late": 1}`,
	}
	for name := range inputs {
		for _, columns := range []string{"", ", columns: {id: int, note: string}"} {
			result, err := previewOf(t, fmt.Sprintf("nodes: {a: {r: {urls: %s%s}}}", name, columns), "a", inputs)
			require.NoError(t, err, name)
			assert.Equal(t, []preview.SampledSource{{Node: "a", Rows: result.Page.Total}}, result.Sampled, name)
			assert.Less(t, result.Page.Total, int64(rows), name)
			assert.Equal(t, "1,"+padding, rowsOf(result)[1], name)
			assert.Equal(t, "int", result.Page.Columns[0].Type.String(), name)
		}
	}
}

func TestManyFilesMakeASample(t *testing.T) {
	inputs := contents{}
	for i := range 20 {
		inputs[fmt.Sprintf("%02d.csv", i)] = fmt.Sprintf("id\n%d\n", i)
	}
	result, err := previewOf(t, `nodes: {a: {r: {urls: "*.csv", expect_files: 20}}}`, "a", inputs)
	require.NoError(t, err)
	assert.Equal(t, []preview.SampledSource{{Node: "a", Rows: 8}}, result.Sampled)
}

func TestALookupFindsMatchesFarIntoItsTable(t *testing.T) {
	result, err := previewOf(t, `
nodes:
  orders: {r: {urls: orders.csv}}
  people: {r: {urls: people.csv}}
  known: {r: people, w: {having: w.id > 5}}
  both: {r: orders, l: {table: known, on: id}}`, "both", contents{
		"orders.csv": "id\n199999\n", "people.csv": "id,name\n" + lines(200_000, func(i int) string { return fmt.Sprint(i, ",person ", i) }),
	})
	require.NoError(t, err)
	assert.Equal(t, []string{"199999,person 199999"}, rowsOf(result))
	assert.Empty(t, result.Sampled)
}

const shop = `
nodes:
  orders: {r: {urls: orders.csv, columns: {id: int, total: decimal2}, rejects: {max: 1}}, checks: [w.total < 10]}
  text: {r: orders, start_policy: manual, w: {url_template: "s3://bucket/out.csv", having: w.id > 1}}
  binary: {r: orders, w: {url_template: out.parquet, drop: id}}
  database: {r: orders, w: {postgres: {url: "postgres://ann:secret@database.invalid/shop", table: t, mode: append}}}
  kept: {r: orders, w: {dataset: orders}}
  seldom: {r: orders, when: count(orders) > 5, w: {dataset: rare}}
  never: {r: orders, when: count(orders) > 5}
  after_never: {r: never}
  wrong: {r: orders, w: {having: w.totl > 1}}
  after_wrong: {r: wrong}
  fails: {r: orders, w: {add: {x: r.id / (r.id - 2)}}}
`

func TestEachSortOfNode(t *testing.T) {
	inputs := contents{"orders.csv": "id,total\n1,1.50\n2,20.00\n3,n/a\n"}
	show := func(target string) *preview.Preview {
		result, err := previewOf(t, shop, target, inputs)
		require.NoError(t, err, target)
		return result
	}
	assert.False(t, show("orders").Checks[0].Passed)
	assert.Contains(t, rowsOf(show("orders.rejects"))[0], "n/a")
	assert.Equal(t, &preview.FileStart{Destination: "s3://bucket/out.csv", Text: "id,total\n2,20.00\n"}, show("text").File)
	assert.Equal(t, []string{"1.50", "20.00"}, rowsOf(show("binary")))
	for _, target := range []string{"database", "kept"} {
		result := show(target)
		assert.True(t, result.Input)
		assert.Equal(t, []string{"1,1.50", "2,20.00"}, rowsOf(result))
		assert.NotContains(t, result.Notes[0], "secret")
	}
	assert.Contains(t, strings.Join(show("seldom").Notes, "\n"), "may write none")
	assert.Contains(t, show("after_never").Skipped, "never is skipped")

	for target, message := range map[string]string{"after_wrong": "totl", "fails": "zero", "absent": "no node", "orders.absent": "no side table"} {
		_, err := previewOf(t, shop, target, inputs)
		assert.ErrorContains(t, err, message)
	}
}

// A kind that is added later is covered too, since each has an example.
func TestEveryKindPreviewsAsItsExampleRuns(t *testing.T) {
	registry := examples.Attach(nodes.Builtin())
	for _, name := range registry.Names() {
		kind, _ := registry.Kind(name)
		for _, example := range kind.Examples {
			for _, table := range slices.Sorted(maps.Keys(example.Tables)) {
				loaded, _ := script.Load(&script.Source{URL: "script.yaml", Text: example.Script})
				if producer, _, _ := strings.Cut(table, "."); example.NeedsServer || loaded.Node(producer) == nil {
					continue
				}
				result, err := previewOf(t, example.Script, table, example.Inputs)
				require.NoError(t, err, example.Title)
				wanted := strings.Split(strings.TrimSuffix(example.Tables[table], "\n"), "\n")
				assert.Equal(t, wanted[0], strings.Join(result.Page.Columns.Names(), ","), example.Title)
				assert.Len(t, result.Page.Rows, len(wanted)-1, example.Title)
			}
		}
	}
}
