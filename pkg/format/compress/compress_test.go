package compress

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func numbers(count int) (text []byte) {
	for i := range count {
		text = fmt.Appendf(text, "%d,%x\n", i, i%1000*7919)
	}
	return text
}

func pack(t *testing.T, codec Codec, text []byte, writeBytes int) []byte {
	var packed bytes.Buffer
	writer, err := NewWriter(codec, &packed)
	require.NoError(t, err)
	for part := range slices.Chunk(text, writeBytes) {
		_, err = writer.Write(part)
		require.NoError(t, err)
	}
	require.NoError(t, writer.Close())
	return packed.Bytes()
}

func unpack(codec Codec, in io.Reader) ([]byte, error) {
	reader := NewReader(codec, in)
	defer reader.Close()
	return io.ReadAll(reader)
}

func TestSameBytesOnAnyCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	text := numbers(800_000)
	for _, codec := range []Codec{Gzip, Zstd} {
		runtime.GOMAXPROCS(1)
		packed := pack(t, codec, text, len(text))
		runtime.GOMAXPROCS(5)
		assert.True(t, bytes.Equal(packed, pack(t, codec, text, 70_001)), codec)
		back, err := unpack(codec, bytes.NewReader(packed))
		require.NoError(t, err)
		assert.True(t, bytes.Equal(text, back), codec)

		early := NewReader(codec, bytes.NewReader(packed))
		require.NoError(t, early.Close())
		_, err = early.Read(text)
		assert.Error(t, err)
	}
}

func TestDamageIsNeverAnEarlyEnd(t *testing.T) {
	text, lost := numbers(60), errors.New("connection lost")
	for _, codec := range []Codec{Gzip, Zstd} {
		first := slices.Concat(pack(t, codec, text, 100))
		packed := slices.Concat(first, first)
		back, err := unpack(codec, bytes.NewReader(slices.Concat(packed, pack(t, codec, nil, 1), first)))
		require.NoError(t, err)
		assert.Equal(t, bytes.Repeat(text, 3), back)
		for at := range packed {
			if _, err = unpack(codec, bytes.NewReader(packed[:at])); at != len(first) {
				require.ErrorIs(t, err, ErrDamaged, "%s cut at %d", codec, at)
			}
			flipped := slices.Clone(packed)
			flipped[at] ^= 0x10
			if back, err = unpack(codec, bytes.NewReader(flipped)); err == nil {
				require.Equal(t, bytes.Repeat(text, 2), back, "%s flipped at %d", codec, at)
			}
		}
		_, err = unpack(codec, io.MultiReader(bytes.NewReader(first[:50]), iotest.ErrReader(lost)))
		assert.Equal(t, lost, err)
	}
}

func TestLargeWindowIsNotCalledDamage(t *testing.T) {
	for name, header := range map[string]string{
		"stated window":          "\x28\xb5\x2f\xfd\x00\x90",
		"window of all the file": "\x28\xb5\x2f\xfd\xa0\x00\x00\x00\x10",
	} {
		t.Run(name, func(t *testing.T) {
			_, err := unpack(Zstd, bytes.NewReader([]byte(header)))
			require.ErrorContains(t, err, "without --long")
		})
	}
}
