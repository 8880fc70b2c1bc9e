package parquet

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/pkg/column"
)

func split(schema column.Schema, whole *column.Batch, rows int) (batches []*column.Batch) {
	for start := 0; start < whole.Rows; start += rows {
		batch := column.NewBatch(schema, schema.All())
		batch.Rows = min(rows, whole.Rows-start)
		for i, v := range batch.Columns {
			v.AppendRange(whole.Columns[i], start, start+batch.Rows)
		}
		batches = append(batches, batch)
	}
	return batches
}

func TestRoundTrip(t *testing.T) {
	for _, rows := range []int{0, 1, 7, 8, 65, column.BatchRows, 20_001} {
		schema, batch := sample(rows)
		for _, codec := range Codecs {
			file := open(t, write(t, schema, WriterOptions{Codec: codec}, batch))
			require.Equal(t, schema, nullable(file.Schema()))
			got, _, err := readSpelled(file, schema)
			require.NoError(t, err)
			requireSame(t, schema, spellWritten(batch), got)
		}
	}
}

func TestBytesDependOnlyOnRows(t *testing.T) {
	schema, batch := sample(2*groupRows + 100)
	want := write(t, schema, WriterOptions{Serial: true}, batch)
	assert.True(t, bytes.Equal(want, write(t, schema, WriterOptions{}, split(schema, batch, 1001)...)))

	file := open(t, want)
	require.Len(t, file.RowGroups(), 3)
	got, _, err := readSpelled(file, schema)
	require.NoError(t, err)
	requireSame(t, schema, spellWritten(batch), got)
}

func TestLongRowsMakeShortGroupsAndBatches(t *testing.T) {
	const rows, size = 70, 1 << 20
	v := column.NewVector(column.String)
	for range rows {
		v.AppendString(strings.Repeat("x", size))
	}
	schema, batch := single(v)
	file := open(t, write(t, schema, WriterOptions{Codec: "zstd"}, batch))
	require.Len(t, file.RowGroups(), 3)
	assert.EqualValues(t, groupBytes/size, file.RowGroups()[0].Rows)
	total := 0
	_, err := scan(file, schema, func(batch *column.Batch) {
		assert.LessOrEqual(t, batch.Size(), 2*batchBytes)
		total += len(batch.Columns[0].Bytes)
	})
	require.NoError(t, err)
	assert.Equal(t, rows*size, total)
}

func TestDictionaryOnlyWhereItPays(t *testing.T) {
	schema, batch := sample(5000)
	var encoded []string
	for i, chunk := range open(t, write(t, schema, WriterOptions{}, batch)).groups[0].Columns {
		if chunk.MetaData.DictionaryPageOffset > 0 {
			encoded = append(encoded, schema[i].Name)
		}
	}
	assert.Equal(t, []string{"label", "count", "ratio"}, encoded)
}

func TestUpperBoundOfLongText(t *testing.T) {
	const last = "\U0010FFFF"
	assert.Equal(t, strings.Repeat("a", maxBoundBytes-1)+"b", string(upperBound(bytes.Repeat([]byte("a"), 5000))))
	assert.Equal(t, "b", string(upperBound([]byte("a"+strings.Repeat(last, 5000)))))
	assert.Nil(t, newStatistics(column.Of(column.String, strings.Repeat(last, 5000)), 0).MaxValue)
}

func TestWriterRefusals(t *testing.T) {
	schema, good := single(column.Of(column.String, "a", "b"))
	_, err := NewWriter(io.Discard, schema, WriterOptions{Codec: "zip"})
	require.EqualError(t, err, `unknown Parquet codec "zip": use one of gzip, snappy, uncompressed, zstd`)
	_, err = NewWriter(io.Discard, append(schema, schema...), WriterOptions{})
	require.EqualError(t, err, `more than one column is named "value"`)

	for want, v := range map[string]*column.Vector{
		`row 4, column "value": the text is not valid UTF-8: "\xff"`: column.Of(column.String, "a", "\xff"),
		`column "value": the batch does not hold a stored string`:    column.Of(column.Int, int64(1)),
	} {
		writer, err := NewWriter(io.Discard, schema, WriterOptions{})
		require.NoError(t, err)
		require.NoError(t, writer.Write(good))
		_, bad := single(v)
		require.EqualError(t, writer.Write(bad), want)
		require.EqualError(t, writer.Close(), want)
	}

	schema, large := single(column.Of(column.Decimal2, column.MaxUnits+1))
	writer, err := NewWriter(io.Discard, schema, WriterOptions{})
	require.NoError(t, err)
	require.ErrorIs(t, writer.Write(large), column.ErrDecimalOverflow)
}

func TestFailedOrAbortedWriterNeverSucceeds(t *testing.T) {
	schema, batch := sample(10)
	full := errors.New("disk full")
	reader, out := io.Pipe()
	require.NoError(t, reader.CloseWithError(full))
	writer, err := NewWriter(out, schema, WriterOptions{})
	require.NoError(t, err)
	require.NoError(t, writer.Write(batch))
	require.ErrorIs(t, writer.Close(), full)

	var aborted bytes.Buffer
	writer, err = NewWriter(&aborted, schema, WriterOptions{})
	require.NoError(t, err)
	require.NoError(t, writer.Write(batch))
	writer.Abort()
	require.ErrorIs(t, writer.Close(), fs.ErrClosed)
	assert.Zero(t, aborted.Len())
}
