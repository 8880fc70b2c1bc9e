package encoding_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/runnel-etl/runnel/internal/columntest"
	"github.com/runnel-etl/runnel/internal/encoding"
	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/stretchr/testify/require"
)

func TestBlocksReadBackAndDependOnValuesAlone(t *testing.T) {
	var reused encoding.Encoder
	var decoder encoding.Decoder
	dirty := []byte(strings.Repeat("\xff", 1<<20))
	for seed := range uint64(400) {
		random := rand.New(rand.NewPCG(seed, 1))
		batch := columntest.Batch(random, columntest.Schema, random.IntN(1<<random.IntN(11)))
		reused.EntropyBytes = int(seed % 2)
		data := (&encoding.Encoder{EntropyBytes: reused.EntropyBytes}).AppendBlock(nil, batch)
		require.Equal(t, data, reused.AppendBlock(dirty[:0], batch), "seed %d", seed)

		skipped := random.IntN(len(batch.Columns))
		read := column.NewBatch(columntest.Schema, columntest.Schema.All())
		read.Columns[skipped], batch.Columns[skipped] = nil, nil
		rest, err := decoder.ReadBlock(append(data, "next"...), read)
		require.NoError(t, err, "seed %d", seed)
		require.Equal(t, "next", string(rest))
		require.Equal(t, columntest.Rows(batch), columntest.Rows(read), "seed %d", seed)
	}
}

func TestLongTextsReadBackHoweverWellTheyCompress(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var words strings.Builder
	for words.Len() < 3<<20 {
		fmt.Fprintf(&words, "word%d ", random.IntN(5000))
	}
	schema := column.Schema{{Name: "text", Type: column.String}}
	for _, text := range []string{words.String(), strings.Repeat("z", 40<<20)} {
		batch := &column.Batch{Rows: 1, Columns: []*column.Vector{column.Of(column.String, text)}}
		for _, entropyBytes := range []int{0, 32 << 10} {
			data := (&encoding.Encoder{EntropyBytes: entropyBytes}).AppendBlock(nil, batch)
			require.Less(t, len(data), len(text)/2)
			read := column.NewBatch(schema, schema.All())
			_, err := new(encoding.Decoder).ReadBlock(data, read)
			require.NoError(t, err)
			require.True(t, text == read.Columns[0].View(0))
		}
	}
}

// The file is a block as stores hold it, and must never be made anew.
func TestAStoredBlockWithHuffmanCodesReadsBack(t *testing.T) {
	schema := column.Schema{{Name: "text", Type: column.String}}
	want := column.NewBatch(schema, schema.All())
	for ; want.Rows < 1500; want.Rows++ {
		want.Columns[0].AppendString(fmt.Sprintf("payment %d of invoice %d", want.Rows, want.Rows*want.Rows%977))
	}
	data, err := os.ReadFile("testdata/huffman.block")
	require.NoError(t, err)
	read := column.NewBatch(schema, schema.All())
	_, err = new(encoding.Decoder).ReadBlock(data, read)
	require.NoError(t, err)
	require.Equal(t, columntest.Rows(want), columntest.Rows(read))
	require.Less(t, len(data), len(new(encoding.Encoder).AppendBlock(nil, want)))
}

func TestEveryByteSurvivesAmongHexDigits(t *testing.T) {
	schema := columntest.Schema[:1]
	for _, digits := range []string{"0123456789abcdef", "0123456789ABCDEF"} {
		for stray := range 256 {
			text := []byte(strings.Repeat(digits, 5))
			text[stray%len(text)] = byte(stray)
			data := new(encoding.Encoder).AppendBlock(nil, &column.Batch{Rows: 1, Columns: []*column.Vector{column.Of(column.String, string(text))}})
			read := column.NewBatch(schema, schema.All())
			_, err := new(encoding.Decoder).ReadBlock(data, read)
			require.NoError(t, err)
			require.Equal(t, text, read.Columns[0].Text(0))
		}
	}
}

func TestAnAbsentColumnCannotBeRead(t *testing.T) {
	schema := columntest.Schema[:2]
	batch := columntest.Batch(rand.New(rand.NewPCG(1, 1)), schema, 5)
	batch.Columns[1] = nil
	_, err := new(encoding.Decoder).ReadBlock(new(encoding.Encoder).AppendBlock(nil, batch), column.NewBatch(schema, schema.All()))
	require.ErrorIs(t, err, encoding.ErrMalformed)
}

func FuzzReadBlock(f *testing.F) {
	for seed := range uint64(20) {
		f.Add(new(encoding.Encoder).AppendBlock(nil, columntest.Batch(rand.New(rand.NewPCG(seed, 2)), columntest.Schema, 5*int(seed))))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		read := column.NewBatch(columntest.Schema, columntest.Schema.All())
		if _, err := new(encoding.Decoder).ReadBlock(data, read); err == nil {
			require.NoError(t, read.Check())
		}
	})
}
