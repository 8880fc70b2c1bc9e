package parquet

import (
	"bytes"
	"errors"
	"io"
	"math"
	"testing"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/pkg/column"
)

// relabel opens a file of v's values that claims another logical type.
func relabel(t *testing.T, v *column.Vector, logical format.LogicalTypeValue) *File {
	return open(t, withFooter(t, writeSingle(t, v), func(footer *format.FileMetaData) {
		footer.Schema[1].LogicalType.Value = logical
	}))
}

func ints(values ...int64) *column.Vector { return &column.Vector{Type: column.Int, Ints: values} }

func TestLogicalTypes(t *testing.T) {
	timestamp := func(unit format.TimeUnitValue) *format.TimestampType {
		return &format.TimestampType{Unit: format.TimeUnit{Value: unit}}
	}
	for name, c := range map[string]struct {
		stored  *column.Vector
		logical format.LogicalTypeValue
		wanted  column.Type
		want    []string
	}{
		"microseconds floor":        {ints(-1, 1999, -1000), timestamp(&format.MicroSeconds{}), column.Datetime, []string{"-1", "1", "-1"}},
		"nanoseconds floor":         {ints(math.MinInt64, 999_999), timestamp(&format.NanoSeconds{}), column.Datetime, []string{"-9223372036855", "0"}},
		"precision is not enforced": {ints(123456789012), &format.DecimalType{Scale: 2, Precision: 2}, column.Decimal2, []string{"1234567890.12"}},
		"places are kept":           {ints(-1005), &format.DecimalType{Scale: 3, Precision: 9}, column.Decimal2, []string{"-1.005"}},
		"19 digits":                 {ints(1, math.MinInt64), &format.DecimalType{Scale: 2, Precision: 18}, column.Decimal2, []string{"0.01", "-92233720368547758.08"}},
		"20 places":                 {ints(1), &format.DecimalType{Scale: 20, Precision: 20}, column.Decimal2, []string{"0.00000000000000000001"}},
		"only nulls suit any type":  {column.Of(column.Int, nil, nil), &format.NullType{}, column.String, []string{"", ""}},
	} {
		t.Run(name, func(t *testing.T) {
			got, _, err := readSpelled(relabel(t, c.stored, c.logical), column.Schema{{Name: "value", Type: c.wanted}})
			require.NoError(t, err)
			assert.Equal(t, c.want, got[0])
		})
	}
}

func TestDecimalBytes(t *testing.T) {
	for stored, want := range map[string]string{
		"\x7f": "1.27", "\x80": "-1.28", "\x00\xff": "2.55", "\xff\x00\x00": "-655.36",
		"\xff\xff\xff\xff\xff\xff\xff\xff\xff\xfe": "-0.02",
		"\x00\x80\x00\x00\x00\x00\x00\x00\x00":     "92233720368547758.08",
		"\xff\x00\x00\x00\x00\x00\x00\x00\x01":     "-184467440737095516.15",
	} {
		v := column.Of(column.String, "", stored, "\x01")
		v.Type = column.Decimal2
		require.NoError(t, toDecimals(2)(v))
		assert.Equal(t, []string{"0", want, "0.01"}, []string{spell(v, 0), spell(v, 1), spell(v, 2)})
		assert.Equal(t, len(want) > 18, v.Wide(), want)
	}
}

func TestCharacterSplitBetweenValuesIsInvalid(t *testing.T) {
	require.ErrorIs(t, toText(column.Of(column.String, "\xc3", "\xa9")), errNotUTF8)
}

func TestValueErrorHasItsRowInTheFile(t *testing.T) {
	v := ints(make([]int64, groupRows+5000)...)
	v.Ints[groupRows+4500] = -1
	file := open(t, withFooter(t, writeSingle(t, v), func(footer *format.FileMetaData) {
		footer.Schema[1].ConvertedType.Set(deprecated.Uint64)
	}))
	reader, err := file.NewReader(file.Schema(), 1, 2)
	require.NoError(t, err)
	defer reader.Close()
	_, err = reader.Next()
	require.NoError(t, err)
	_, err = reader.Next()
	var failure *Error
	require.ErrorAs(t, err, &failure)
	assert.EqualValues(t, groupRows+4500, failure.Row)
	assert.Equal(t, "value", failure.Column)
	require.EqualError(t, failure.Cause, "18446744073709551615 is too large for an int")
}

func TestNullsReadAsZero(t *testing.T) {
	file := open(t, writeSingle(t, column.Of(column.Datetime, nil, int64(0), column.ZeroDatetime)))
	got, defaulted, err := readSpelled(file, file.Schema())
	require.NoError(t, err)
	assert.Equal(t, []string{"-62135596800000", "0", "-62135596800000"}, got[0])
	assert.EqualValues(t, 2, defaulted)
}

func TestColumnsAreCheckedWithoutRows(t *testing.T) {
	schema := column.Schema{{Name: "total", Type: column.Decimal2}, {Name: "twin", Type: column.Int}, {Name: "other", Type: column.Int}}
	file := open(t, withFooter(t, write(t, schema, WriterOptions{}), func(footer *format.FileMetaData) {
		footer.Schema[3].Name = "twin"
		footer.Schema[0].NumChildren.V++
		footer.Schema = append(footer.Schema,
			format.SchemaElement{Name: "tags", NumChildren: thrift.New[int32](1), ConvertedType: thrift.New(deprecated.List)}, footer.Schema[2])
	}))
	for name, want := range map[string]string{
		"totl":  `no column "totl": the file has "total", "twin", "twin", "tags"; did you mean "total"?`,
		"total": `column "total" is DECIMAL(17,2) on INT64, which reads as decimal2, not int`,
		"twin":  `the file has more than one column named "twin"`,
		"tags":  `column "tags" is a nested LIST, which reads as string, not int`,
	} {
		_, err := file.NewReader(column.Schema{{Name: name, Type: column.Int}}, 0, 0)
		require.EqualError(t, err, want)
	}
	_, err := file.NewReader(schema[:1], 0, 1)
	require.EqualError(t, err, "row groups 0 up to 1 were asked for, and the file has 0")
}

// meteredFile counts reads, and fails them on cue.
type meteredFile struct {
	io.ReaderAt
	reads, bytes, largest int
	failure               error
}

func (m *meteredFile) ReadAt(into []byte, offset int64) (int, error) {
	if m.failure != nil {
		return 0, m.failure
	}
	m.reads, m.bytes, m.largest = m.reads+1, m.bytes+len(into), max(m.largest, len(into))
	return m.ReaderAt.ReadAt(into, offset)
}

func openMetered(t *testing.T, data []byte) (*File, *meteredFile) {
	source := &meteredFile{ReaderAt: bytes.NewReader(data)}
	file, err := Open(source, int64(len(data)))
	require.NoError(t, err)
	require.Equal(t, 1, source.reads)
	*source = meteredFile{ReaderAt: source.ReaderAt}
	return file, source
}

func TestReadsOnlyWantedColumnsAndNeighboursTogether(t *testing.T) {
	schema, batch := sample(1000)
	file, source := openMetered(t, write(t, schema, WriterOptions{}, batch))
	wanted, size := column.Schema{schema[3], schema[6], schema[2], schema[2]}, 0
	for _, field := range wanted {
		size += int(file.groups[0].Columns[schema.Index(field.Name)].MetaData.TotalCompressedSize)
	}
	got, _, err := readSpelled(file, wanted)
	require.NoError(t, err)
	all := spellWritten(batch)
	requireSame(t, wanted, [][]string{all[3], all[6], all[2], all[2]}, got)
	assert.Equal(t, 3, source.reads)
	assert.Equal(t, size, source.bytes)

	source.failure = errors.New("connection reset")
	_, _, err = readSpelled(file, wanted)
	require.ErrorIs(t, err, source.failure)
	require.NotErrorIs(t, err, ErrDamaged)
}

func TestLargeChunkIsReadInPieces(t *testing.T) {
	v := column.NewVector(column.String)
	for row := range 3000 {
		v.AppendText(bytes.Repeat([]byte{'a' + byte(row%26)}, 2000+row))
	}
	file, source := openMetered(t, writeSingle(t, v))
	schema, batch := single(v)
	got, _, err := readSpelled(file, schema)
	require.NoError(t, err)
	requireSame(t, schema, spellWritten(batch), got)
	assert.Equal(t, 3, source.reads)
	assert.LessOrEqual(t, source.largest, maxReadBytes)
}
