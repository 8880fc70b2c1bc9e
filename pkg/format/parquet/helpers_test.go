package parquet

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go/format"
	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/pkg/column"
)

const null = "<null>"

// spell returns a value as testdata/reference.py does.
func spell(v *column.Vector, row int) string {
	switch {
	case v.Nulls.Has(row):
		return null
	case v.Type.Kind == column.KindString:
		return string(v.Text(row))
	case v.Type.Kind == column.KindDecimal:
		return v.Decimal(row).String()
	case v.Type.Kind != column.KindFloat:
		return strconv.FormatInt(v.Ints[row], 10)
	case math.IsNaN(v.Floats()[row]):
		return "NaN"
	default:
		return fmt.Sprintf("%016x", uint64(v.Ints[row]))
	}
}

func appendSpelled(columns [][]string, batch *column.Batch) [][]string {
	for i, v := range batch.Columns {
		for row := range batch.Rows {
			columns[i] = append(columns[i], spell(v, row))
		}
	}
	return columns
}

// spellWritten returns what a batch should read back as.
func spellWritten(batch *column.Batch) [][]string {
	columns := appendSpelled(make([][]string, len(batch.Columns)), batch)
	for i, v := range batch.Columns {
		for row, value := range v.Ints {
			if v.Type.Kind == column.KindDatetime && value == column.ZeroDatetime {
				columns[i][row] = null
			}
		}
	}
	return columns
}

// requireSame names the first difference, where a diff of long columns would take minutes.
func requireSame(t *testing.T, schema column.Schema, want, got [][]string) {
	t.Helper()
	require.Len(t, got, len(want))
	for i := range want {
		require.Equal(t, len(want[i]), len(got[i]), "rows of %s", schema[i].Name)
		for row := range want[i] {
			if want[i][row] != got[i][row] {
				require.Equal(t, want[i][row], got[i][row], "row %d of %s", row, schema[i].Name)
			}
		}
	}
}

func nullable(schema column.Schema) (result column.Schema) {
	for _, field := range schema {
		field.Type.Nullable = true
		result = append(result, field)
	}
	return result
}

func open(t testing.TB, data []byte) *File {
	t.Helper()
	file, err := Open(bytes.NewReader(data), int64(len(data)))
	require.NoError(t, err)
	return file
}

// scan passes every batch of the file to visit, and returns the nulls read as zero.
func scan(file *File, schema column.Schema, visit func(*column.Batch)) (int64, error) {
	reader, err := file.NewReader(schema, 0, len(file.RowGroups()))
	if err != nil {
		return 0, err
	}
	defer reader.Close()
	for {
		batch, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return reader.Defaulted(), nil
		}
		if err == nil {
			err = batch.Check()
		}
		if err != nil {
			return 0, err
		}
		visit(batch)
	}
}

func readSpelled(file *File, schema column.Schema) (columns [][]string, defaulted int64, err error) {
	columns = make([][]string, len(schema))
	defaulted, err = scan(file, schema, func(batch *column.Batch) { appendSpelled(columns, batch) })
	return columns, defaulted, err
}

func write(t testing.TB, schema column.Schema, options WriterOptions, batches ...*column.Batch) []byte {
	t.Helper()
	var out bytes.Buffer
	writer, err := NewWriter(&out, schema, options)
	require.NoError(t, err)
	for _, batch := range batches {
		require.NoError(t, writer.Write(batch))
	}
	require.NoError(t, writer.Close())
	return out.Bytes()
}

// single returns a table of one column, named "value".
func single(v *column.Vector) (column.Schema, *column.Batch) {
	return column.Schema{{Name: "value", Type: v.Type}}, &column.Batch{Rows: v.Len(), Columns: []*column.Vector{v}}
}

func writeSingle(t testing.TB, v *column.Vector) []byte {
	t.Helper()
	schema, batch := single(v)
	return write(t, schema, WriterOptions{Codec: "uncompressed"}, batch)
}

// withFooter returns a file whose footer has been edited.
func withFooter(t testing.TB, data []byte, edit func(*format.FileMetaData)) []byte {
	t.Helper()
	end := open(t, data).dataEnd
	var metadata format.FileMetaData
	_, err := decodeThrift(data[end:], &metadata)
	require.NoError(t, err)
	edit(&metadata)
	footer, err := encodeThrift(&metadata)
	require.NoError(t, err)
	return append(bytes.Clone(data[:end]), appendTrailer(footer)...)
}

// sample returns a table of every type: distinct and repeated values, extremes and nulls.
func sample(rows int) (column.Schema, *column.Batch) {
	random := rand.New(rand.NewPCG(1, uint64(rows)))
	schema := nullable(column.Schema{
		{Name: "text", Type: column.String}, {Name: "label", Type: column.String}, {Name: "id", Type: column.Int},
		{Name: "count", Type: column.Int}, {Name: "ratio", Type: column.Float}, {Name: "flag", Type: column.Bool},
		{Name: "amount", Type: column.Decimal2}, {Name: "at", Type: column.Datetime}, {Name: "nothing", Type: column.String},
	})
	batch := column.NewBatch(schema, schema.All())
	batch.Rows = rows
	for row := range rows {
		for i, value := range []any{
			strings.Repeat("é'", random.IntN(15)) + strconv.Itoa(random.Int()),
			[]string{"", "red", "grün"}[random.IntN(3)],
			int64(row),
			[]int64{0, math.MinInt64, math.MaxInt64, 7}[random.IntN(4)],
			[]float64{0, math.Copysign(0, -1), math.NaN(), math.Inf(-1), random.Float64()}[random.IntN(5)],
			random.IntN(2) == 0,
			random.Int64N(2e16) - 1e16,
			[]int64{column.ZeroDatetime, 0, random.Int64N(8e12) - 4e12}[random.IntN(3)],
			nil,
		} {
			if schema[i].Name != "id" && row/3000%2 == 0 && random.IntN(10) == 0 {
				value = nil
			}
			batch.Columns[i].AppendValue(value)
		}
	}
	return schema, batch
}
