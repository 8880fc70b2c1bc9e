package files_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/pkg/format/parquet"
	"github.com/runnel-etl/runnel/pkg/table"
	"github.com/runnel-etl/runnel/test/testenv"
)

func TestANullSurvivesEveryFormat(t *testing.T) {
	names := []string{"o.parquet", "o.xlsx"}
	for _, text := range []string{"o.csv", "o.tsv", "o.ndjson", "o.json"} {
		names = append(names, text, text+".gz", text+".zst")
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			written, err := run(t, table.Sizing{}, inputs{"a.json": `[{"n":4},{},{"n":6}]`}, readsFile("a.json", ""), "w: {r: t, w: {url_template: "+name+"}}")
			require.NoError(t, err)
			check(t, "4;null;6", written.Files, readsFile(name, ""))
			check(t, "4;null;6", written.Files, readsFile(name, "columns: {n: 'int?'}"))
		})
	}
}

func TestZerosAndNullsStayDistinctForOtherReaders(t *testing.T) {
	python, folder := testenv.Require(t, "RUNNEL_TEST_PYTHON"), t.TempDir()
	written, err := run(t, table.Sizing{}, inputs{"a.json": `[{"n":0,"b":false,"s":""},{}]`}, readsFile("a.json", ""),
		"p: {r: t, w: {url_template: o.parquet}}", "g: {r: t, w: {url_template: o.ndjson.gz}}", "z: {r: t, w: {url_template: o.ndjson.zst}}")
	require.NoError(t, err)
	for name, content := range written.Files {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600))
	}
	command := exec.Command(python, "-c", `import duckdb, pyarrow.parquet
print([tuple(row.values()) for row in pyarrow.parquet.read_table("o.parquet").to_pylist()])
for name in "o.ndjson.gz", "o.ndjson.zst": print(duckdb.read_json(name).fetchall())`)
	command.Dir = folder
	said, err := command.CombinedOutput()
	require.NoError(t, err, string(said))
	assert.Equal(t, strings.Repeat("[(0, False, ''), (None, None, None)]\n", 3), string(said))
}

func TestOtherReadersFindTheSameInOurCSV(t *testing.T) {
	const records = `[{"n":9223372036854775807,"m":-1234567890123.45,"f":0.1,"b":true,"d":"2024-02-29","t":"2024-02-29T23:59:58.123Z","s":" Zoë, \"Z\"\n007"},
{"n":0,"m":0,"f":1e-300,"b":false,"d":"1970-01-01","t":"1970-01-01T00:00:00Z","s":""},{"n":1}]`
	python, folder := testenv.Require(t, "RUNNEL_TEST_PYTHON"), t.TempDir()
	written, err := run(t, table.Sizing{}, inputs{"a.json": records},
		readsFile("a.json", "columns: {n: int, m: 'decimal2?', f: 'float?', b: 'bool?', d: 'date?', t: 'datetime?', s: 'string?'}"), "w: {r: t, w: {url_template: o.csv}}")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(folder, "o.csv"), []byte(written.Files["o.csv"]), 0o600))
	command := exec.Command(python, "-c", `import duckdb, pyarrow, pyarrow.csv as csv
from datetime import date, datetime
from decimal import Decimal
want = [
    (2**63 - 1, Decimal("-1234567890123.45"), 0.1, True, date(2024, 2, 29), datetime(2024, 2, 29, 23, 59, 58, 123000), ' Zo\xeb, "Z"\n007'),
    (0, 0, 1e-300, False, date(1970, 1, 1), datetime(1970, 1, 1), ""),
    (1,) + (None,) * 6,
]
cells = csv.ConvertOptions(column_types={"m": pyarrow.decimal128(18, 2)}, strings_can_be_null=True, quoted_strings_can_be_null=False)
arrow = csv.read_csv("o.csv", parse_options=csv.ParseOptions(newlines_in_values=True), convert_options=cells)
arrow = arrow.set_column(5, "t", arrow["t"].cast(pyarrow.timestamp("ms")))
duck = duckdb.sql("from read_csv('o.csv', types={'m': 'decimal(18,2)', 't': 'timestamp'}, allow_quoted_nulls=false)")
for got in [tuple(row.values()) for row in arrow.to_pylist()], duck.fetchall(): print(got == want or got)`)
	command.Dir = folder
	said, err := command.CombinedOutput()
	require.NoError(t, err, string(said))
	assert.Equal(t, "True\nTrue\n", string(said))
}

// eachInCorpus loads each file of a format with no declared columns, and writes it as o.json.
func eachInCorpus(t *testing.T, format string, visit func(t *testing.T, path string, content []byte, rows [][]any, written string)) {
	paths, err := filepath.Glob(filepath.Join(testenv.Corpus(t), format, "*."+format))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			content, err := os.ReadFile(path)
			require.NoError(t, err)
			outcome, err := run(t, table.Sizing{}, inputs{"a." + format: string(content)}, readsFile("a."+format, ""), "w: {r: t, w: {url_template: o.json}}")
			require.NoError(t, err)
			rows, err := outcome.Rows(t.Context(), "t")
			require.NoError(t, err)
			visit(t, path, content, rows, outcome.Files["o.json"])
		})
	}
}

func TestCSVCorpus(t *testing.T) {
	eachInCorpus(t, "csv", func(t *testing.T, path string, _ []byte, _ [][]any, written string) {
		expected, err := os.ReadFile(strings.TrimSuffix(path, "csv") + "json")
		require.NoError(t, err)
		var want []map[string]string
		var got []map[string]json.RawMessage
		require.NoError(t, errors.Join(json.Unmarshal(expected, &want), json.Unmarshal([]byte(written), &got)))
		require.Len(t, got, len(want))
		for i, row := range want {
			require.Len(t, got[i], len(row))
			for key, value := range row {
				text := string(got[i][key])
				if text[0] == '"' || text == "null" {
					text = ""
					require.NoError(t, json.Unmarshal(got[i][key], &text))
				}
				// As in encoding/csv, a line end inside a cell becomes a line feed.
				assert.Equal(t, strings.ReplaceAll(value, "\r\n", "\n"), strings.ReplaceAll(text, "\r\n", "\n"))
			}
		}
	})
}

// TestParquetCorpus compares with package parquet, whose own tests compare every column with pyarrow.
func TestParquetCorpus(t *testing.T) {
	eachInCorpus(t, "parquet", func(t *testing.T, _ string, content []byte, rows [][]any, _ string) {
		file, err := parquet.Open(bytes.NewReader(content), int64(len(content)))
		require.NoError(t, err)
		schema := file.Schema()
		for i := range schema {
			schema[i].Type.Nullable = true
		}
		reader, err := file.NewReader(schema, 0, len(file.RowGroups()))
		require.NoError(t, err)
		defer reader.Close()
		var want [][]any
		for batch, err := reader.Next(); !errors.Is(err, io.EOF); batch, err = reader.Next() {
			require.NoError(t, err)
			for row := range batch.Rows {
				want = append(want, make([]any, len(schema)))
				for i, v := range batch.Columns {
					want[len(want)-1][i] = v.Value(row)
				}
			}
		}
		require.NotEmpty(t, want)
		// Text, since NaN does not equal itself.
		assert.True(t, fmt.Sprint(want) == fmt.Sprint(rows))
	})
}
