package parquet

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/test/testenv"
)

type referenceColumn struct {
	Name, Arrow, Kind string
	Values            []*string
}

func runReference(t *testing.T, arguments ...string) []byte {
	t.Helper()
	command := exec.Command(testenv.Require(t, "RUNNEL_TEST_PYTHON"), append([]string{"testdata/reference.py"}, arguments...)...)
	var complaints bytes.Buffer
	command.Stderr = &complaints
	output, err := command.Output()
	require.NoError(t, err, complaints.String())
	return output
}

func referenceColumns(t *testing.T, action, folder string) (files map[string][]referenceColumn) {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(folder, "*.parquet"))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(runReference(t, append([]string{action}, paths...)...), &files))
	require.Len(t, files, len(paths))
	return files
}

// spellReference returns pyarrow's values, with nulls as they read into schema.
func spellReference(schema column.Schema, columns []referenceColumn) (spelled [][]string, nulls int64) {
	spelled = make([][]string, len(columns))
	for i, reference := range columns {
		absent := null
		if !schema[i].Type.Nullable {
			zero := column.NewVector(schema[i].Type)
			zero.AppendZero()
			absent = spell(zero, 0)
		}
		for _, value := range reference.Values {
			if value == nil {
				value, nulls = &absent, nulls+1
			}
			spelled[i] = append(spelled[i], *value)
		}
	}
	return spelled, nulls
}

// compareWithPyarrow returns how many columns it compared in the folder's files.
func compareWithPyarrow(t *testing.T, folder string) (compared int) {
	for path, columns := range referenceColumns(t, "read", folder) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			data, err := os.ReadFile(path)
			require.NoError(t, err)
			file := open(t, data)
			schema := file.Schema()
			require.Len(t, schema, len(columns))
			for i, reference := range columns {
				require.Equal(t, reference.Name+" "+reference.Kind, schema[i].Name+" "+strings.TrimRight(schema[i].Type.String(), "0123456789"))
			}
			if filepath.Base(path) == "int96_from_spark.parquet" {
				// pyarrow misreads the year 290000. This is the value that Spark was given.
				columns[0].Values[5] = new("9089380393200000")
			}
			for _, schema := range []column.Schema{schema, nullable(schema)} {
				want, nulls := spellReference(schema, columns)
				got, defaulted, err := readSpelled(file, schema)
				require.NoError(t, err)
				requireSame(t, schema, want, got)
				if len(schema) > 0 && schema[0].Type.Nullable {
					nulls = 0
				}
				assert.Equal(t, nulls, defaulted)
			}
			compared += len(schema)
		})
	}
	return compared
}

func TestCorpusReadsAsInPyarrow(t *testing.T) {
	const columns = 177
	assert.Equal(t, columns, compareWithPyarrow(t, filepath.Join(testenv.Corpus(t), "parquet")))
}

func TestFilesOfOtherWritersReadAsInPyarrow(t *testing.T) {
	t.Parallel()
	const files, columns = 10, 27
	folder := t.TempDir()
	runReference(t, "generate", folder)
	assert.Equal(t, files*columns, compareWithPyarrow(t, folder))
}

func TestOutputReadsBackInPyarrowAndDuckDB(t *testing.T) {
	t.Parallel()
	folder, written := t.TempDir(), map[string]*column.Batch{}
	save := func(name, codec string, schema column.Schema, batch *column.Batch) {
		written[name] = batch
		require.NoError(t, os.WriteFile(filepath.Join(folder, name+".parquet"), write(t, schema, WriterOptions{Codec: codec}, batch), 0o600))
	}
	for _, codec := range Codecs {
		schema, batch := sample(3500)
		save(codec, codec, schema, batch)
	}
	schema, batch := sample(0)
	save("empty", "", schema, batch)
	groups := column.NewVector(column.String)
	for row := range groupRows + 9 {
		if groups.AppendString(strconv.Itoa(row)); row%50 == 0 {
			groups.AppendNull()
		}
	}
	for name, v := range map[string]*column.Vector{
		"groups":      groups,
		"17 digits":   column.Of(column.Decimal2, int64(1e17-1), int64(1-1e17)),
		"18 digits":   column.Of(column.Decimal2, int64(5), -column.MaxUnits),
		"dates":       column.Of(column.Date.OrNull(), -column.DayMilliseconds, nil, 20000*column.DayMilliseconds),
		"one date":    column.Of(column.Date, slices.Repeat([]any{column.DayMilliseconds}, 50)...),
		"4 places":    column.Of(column.Decimal(4), int64(12345)),
		"18 places":   column.Of(column.Decimal(18), int64(-1)),
		"long text":   column.Of(column.String, strings.Repeat("€", 900), "a"+strings.Repeat("€", 900)),
		"empty text":  column.Of(column.String, "", ""),
		"zero":        column.Of(column.Float, 0.0),
		"minus zero":  column.Of(column.Float, math.Copysign(0, -1)),
		"only NaN":    column.Of(column.Float, math.NaN()),
		"one and NaN": column.Of(column.Float, 1.0, math.NaN()),
		"constant":    column.Of(column.Int, int64(0), int64(0), int64(0), int64(0), int64(0)),
	} {
		schema, batch := single(v)
		save(name, "snappy", schema, batch)
	}

	types := map[string][]string{}
	for path, columns := range referenceColumns(t, "verify", folder) {
		name := strings.TrimSuffix(filepath.Base(path), ".parquet")
		var schema column.Schema
		for _, reference := range columns {
			schema, types[name] = append(schema, column.Field{Name: name + ": " + reference.Name}), append(types[name], reference.Arrow)
		}
		got, _ := spellReference(nullable(schema), columns)
		requireSame(t, schema, spellWritten(written[name]), got)
	}
	assert.Len(t, types, len(written))
	assert.Equal(t, []string{"string", "string", "int64", "int64", "double", "bool", "decimal128(17, 2)", "timestamp[ms, tz=UTC]", "string"}, types["gzip"])
	assert.Equal(t, types["gzip"], types["empty"])
	assert.Equal(t, []string{"decimal128(17, 2)"}, types["17 digits"])
	assert.Equal(t, []string{"date32[day]", "decimal128(17, 4)"}, slices.Concat(types["dates"], types["4 places"]))
	assert.Equal(t, []string{"decimal128(18, 2)"}, types["18 digits"])
}
