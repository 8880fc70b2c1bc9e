package decode

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/format"
	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/pkg/column"
)

const count = 1500

// inPieces decodes a page by calls of random sizes.
func inPieces(t *testing.T, random *rand.Rand, physical format.Type, encoding format.Encoding, data []byte) *column.Vector {
	t.Helper()
	values, err := Physical{Type: physical}.Page(encoding, data, count, nil)
	require.NoError(t, err)
	v := column.NewVector(Physical{Type: physical}.Raw())
	for v.Len() < count {
		require.NoError(t, values.Append(v, min(random.IntN(300), count-v.Len())))
	}
	require.ErrorIs(t, values.Append(column.NewVector(v.Type), 1), errShort)
	for row := 0; row+1 < len(v.Offsets); row++ {
		require.LessOrEqual(t, len(v.Text(row)), values.Widest())
	}
	return v
}

func TestRunsOfEveryWidth(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for width := range 33 {
		var want []int32
		for len(want) < count {
			value := int32(random.Uint64() >> (64 - width))
			for range 1 + random.IntN(10)/9*40 {
				want = append(want, value)
			}
		}
		data, err := (&rle.Encoding{BitWidth: width}).EncodeInt32(nil, want)
		require.NoError(t, err)
		runs, got := NewRuns(data[:len(data):len(data)], width), make([]int32, len(want))
		for rest := got; len(rest) > 0; {
			size := min(random.IntN(50), len(rest))
			require.NoError(t, runs.Read(rest[:size]))
			rest = rest[size:]
		}
		require.Equal(t, want, got, "width %d", width)
		require.ErrorIs(t, runs.Read(got[:1]), errShort)
	}
}

func TestDeltasOfEveryWidth(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for width := range 65 {
		want := make([]int64, count)
		for i := range want {
			want[i] = int64(random.Uint64() >> (64 - width))
		}
		data, err := new(delta.BinaryPackedEncoding).EncodeInt64(nil, want)
		require.NoError(t, err)
		require.Equal(t, want, inPieces(t, random, format.Int64, format.DeltaBinaryPacked, data).Ints, "width %d", width)
	}
}

func TestDeltaStrings(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	want := column.NewVector(column.String)
	for range count {
		want.AppendString(strings.Repeat("a", random.IntN(40)) + strings.Repeat("b", random.IntN(3)))
	}
	data, err := new(delta.ByteArrayEncoding).EncodeByteArray(nil, want.Bytes, want.Offsets)
	require.NoError(t, err)
	require.Equal(t, want, inPieces(t, random, format.ByteArray, format.DeltaByteArray, data))
	data, err = new(delta.LengthByteArrayEncoding).EncodeByteArray(nil, want.Bytes, want.Offsets)
	require.NoError(t, err)
	require.Equal(t, want, inPieces(t, random, format.ByteArray, format.DeltaLengthByteArray, data))
}

func TestDeltaStringsKeepAFixedLength(t *testing.T) {
	for second, want := range map[string]error{"ac": nil, "a": errDelta, "": errDelta, "abc": errDelta} {
		text := column.Of(column.String, "ab", second)
		data, err := new(delta.ByteArrayEncoding).EncodeByteArray(nil, text.Bytes, text.Offsets)
		require.NoError(t, err)
		values, err := Physical{Type: format.FixedLenByteArray, Length: 2}.Page(format.DeltaByteArray, data, 2, nil)
		require.NoError(t, err)
		require.ErrorIs(t, values.Append(column.NewVector(column.String), 2), want, second)
	}
}

func TestIndexOutsideTheDictionary(t *testing.T) {
	for _, physical := range []Physical{{Type: format.Int32}, {Type: format.ByteArray}} {
		var dictionary Dictionary
		require.NoError(t, dictionary.Load(physical, make([]byte, 4), 1))
		values, err := physical.Page(format.RLEDictionary, []byte{1, 2, 1}, 1, &dictionary)
		require.NoError(t, err)
		require.ErrorIs(t, values.Append(column.NewVector(physical.Raw()), 1), errIndex)
	}
}

// FuzzPage reaches the decoders without a checksum or a footer in the way.
func FuzzPage(f *testing.F) {
	text := column.Of(column.String, "apple", "apply", "", "pear")
	seed, err := new(delta.ByteArrayEncoding).EncodeByteArray(nil, text.Bytes, text.Offsets)
	require.NoError(f, err)
	f.Add(seed, uint16(4))
	f.Add([]byte{2, 3, 0x44, 0x11, 8, 1}, uint16(12))
	f.Fuzz(func(t *testing.T, data []byte, rows uint16) {
		for kind := range format.FixedLenByteArray + 1 {
			physical := Physical{Type: kind, Length: 3}
			var dictionary Dictionary
			require.NoError(t, dictionary.Load(physical, make([]byte, 48), 4))
			for encoding := range format.ByteStreamSplit + 1 {
				v := column.NewVector(physical.Raw())
				values, err := physical.Page(encoding, data, int(rows), &dictionary)
				if err != nil || values.Widest()*int(rows) > 1<<20 { // A reader would ask for fewer.
					continue
				}
				if values.Append(v, int(rows)/2) == nil && values.Append(v, int(rows)-v.Len()) == nil {
					require.Equal(t, int(rows), v.Len())
				}
			}
		}
	})
}
