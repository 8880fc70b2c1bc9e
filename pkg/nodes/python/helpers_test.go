package python_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/nodetest"
	"github.com/runnel-etl/runnel/pkg/nodes/python"
	"github.com/runnel-etl/runnel/test/testenv"
	"github.com/stretchr/testify/require"
)

func newPool(t testing.TB, options python.Options) *python.Pool {
	t.Helper()
	if _, err := exec.LookPath("python3"); err != nil {
		testenv.Missing(t, "python3 is not on PATH")
	}
	pool := python.NewPool(options)
	t.Cleanup(pool.Close)
	return pool
}

// given is a node that writes fixed columns, named a, b, c and so on.
type given struct {
	writer *node.TableWriter
	batch  column.Batch
}

func givenKind(columns []*column.Vector) node.Kind {
	type settings struct {
		Reader struct{}                 `key:"r"`
		Writer node.TableWriterSettings `key:"w"`
	}
	return node.Define("file_table", "", func(builder *node.Builder, settings *settings) node.Node {
		return &given{
			writer: builder.TableWriter(&settings.Writer, inputOf(columns)),
			batch:  column.Batch{Rows: columns[0].Len(), Columns: columns},
		}
	})
}

func inputOf(columns []*column.Vector) expression.Input {
	input := expression.Input{Alias: "r"}
	for i, v := range columns {
		input.Schema = append(input.Schema, column.Field{Name: string(rune('a' + i)), Type: v.Type})
	}
	return input
}

func (g *given) Plan(_ context.Context, planner *node.Planner) (*node.Output, error) {
	written, err := planner.Run(func() (*node.Stage, error) { return &node.Stage{Name: "give", Batches: make([]node.Batch, 1)}, nil })
	if err != nil {
		return nil, err
	}
	return g.writer.Finish(planner, written)
}

func (g *given) Execute(ctx context.Context, attempt *node.Attempt) error {
	attempt.CountRead(g.batch.Rows)
	return g.writer.Write(ctx, attempt, func(sink *node.Sink) error { return sink.Add(g.batch.Rows, &g.batch) })
}

// job is a py_calc node named calc, over given columns.
type job struct {
	code []string
	// fields are written "name type = formula", or "name type columns = formula".
	fields []string
	input  []*column.Vector
}

func (j job) script() string {
	var read, calculated, written, urls []string
	const format = `%q: {"type": %q, "expression": %s%s}`
	for _, field := range inputOf(j.input).Schema {
		read = append(read, fmt.Sprintf(format, field.Name, field.Type, `"r.`+field.Name+`"`, ""))
	}
	for _, field := range j.fields {
		head, formula, _ := strings.Cut(field, " = ")
		words, options := strings.Fields(head), ""
		if len(words) > 2 {
			options = `, "columns": true`
		}
		quoted, _ := json.Marshal(formula)
		calculated = append(calculated, fmt.Sprintf(format, words[0], words[1], quoted, options))
		written = append(written, fmt.Sprintf(format, words[0], words[1], `"p.`+words[0]+`"`, ""))
	}
	for i := range j.code {
		urls = append(urls, fmt.Sprintf(`"code%d.py"`, i+1))
	}
	return fmt.Sprintf(`{"nodes": {
"give": {"type": "file_table", "w": {"name": "given", "fields": {%s}}},
"calc": {"type": "table_custom_tfm_table", "custom_proc_type": "py_calc", "r": {"table": "given"},
"p": {"python_code_urls": [%s], "calculated_fields": {
%s}},
"w": {"name": "calculated", "fields": {%s}}}}}`,
		strings.Join(read, ","), strings.Join(urls, ","), strings.Join(calculated, ",\n"), strings.Join(written, ","))
}

func (j job) testCase(pool *python.Pool) nodetest.Case {
	if j.input == nil {
		j.input = []*column.Vector{column.Of(column.Int, int64(7))}
	}
	files := map[string]string{}
	for i, code := range j.code {
		files[fmt.Sprintf("code%d.py", i+1)] = code
	}
	return nodetest.Case{Registry: node.NewRegistry(givenKind(j.input), python.Kind(pool)), Script: j.script(), Files: files}
}

// rows runs the job, and returns each row as text.
func (j job) rows(t *testing.T, pool *python.Pool) (rows []string) {
	t.Helper()
	for _, values := range j.values(t, pool) {
		rows = append(rows, strings.TrimSuffix(fmt.Sprintln(values...), "\n"))
	}
	return rows
}

func (j job) values(t *testing.T, pool *python.Pool) [][]any {
	t.Helper()
	outcome, err := j.testCase(pool).Run(t.Context())
	require.NoError(t, err)
	rows, err := outcome.Rows(t.Context(), "calc")
	require.NoError(t, err)
	return rows
}

func (j job) failure(t *testing.T, pool *python.Pool) error {
	t.Helper()
	_, err := j.testCase(pool).Run(t.Context())
	require.Error(t, err)
	return err
}

func count(rows int) *column.Vector {
	v := column.NewVector(column.Int)
	for row := range rows {
		v.AppendInt(int64(row))
	}
	return v
}

func cents(units ...int64) *column.Vector { return &column.Vector{Type: column.Decimal2, Ints: units} }
