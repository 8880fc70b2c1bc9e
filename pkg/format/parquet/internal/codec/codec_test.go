package codec

import (
	"bytes"
	"encoding/binary"
	"testing"

	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
	"github.com/stretchr/testify/require"
)

func TestSizeMustMatch(t *testing.T) {
	for _, page := range [][]byte{[]byte("a short page"), make([]byte, 1<<20)} {
		for _, codec := range []format.CompressionCodec{format.Gzip, format.Snappy, format.Zstd} {
			stored := Compress(codec, nil, page)
			got, err := Decompress(codec, nil, stored, len(page))
			require.NoError(t, err)
			require.True(t, bytes.Equal(page, got), codec)
			for _, size := range []int{len(page) - 1, len(page) + 1, 1 << 30} {
				_, err = Decompress(codec, nil, stored, size)
				require.Error(t, err, "%s of size %d", codec, size)
			}
		}
	}
}

func TestOldLZ4WithAndWithoutFrames(t *testing.T) {
	page := bytes.Repeat([]byte("page"), 100)
	block := make([]byte, lz4.CompressBlockBound(len(page)))
	size, err := lz4.CompressBlock(page, block, nil)
	require.NoError(t, err)
	block = block[:size]
	got, err := Decompress(format.Lz4, nil, block, len(page))
	require.NoError(t, err)
	require.Equal(t, page, got)

	frame := append(binary.BigEndian.AppendUint64(nil, uint64(len(page))<<32|uint64(size)), block...)
	got, err = Decompress(format.Lz4, nil, bytes.Repeat(frame, 2), 2*len(page))
	require.NoError(t, err)
	require.Equal(t, bytes.Repeat(page, 2), got)
}
