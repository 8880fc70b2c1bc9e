package encoding

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// Sixteen characters alone never reach the vector instructions, so every processor must store the same bytes.
func TestLongHexIsPackedAsShortHexIs(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for length := range 200 {
		alphabet, text := &alphabets[bytesLowerHex+length%2], make([]byte, length)
		for i := range text {
			text[i] = alphabet[random.IntN(16)]
		}
		var want []byte
		for short := range slices.Chunk(text, 16) {
			want, _ = appendHex(want, short, alphabet)
		}
		packed, isHex := appendHex(nil, text, alphabet)
		require.True(t, isHex)
		require.Equal(t, want, packed)
		read := make([]byte, length)
		readHex(&cursor{data: packed}, read, alphabet)
		require.Equal(t, text, read)
	}
}
