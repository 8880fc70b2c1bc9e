package encoding

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// The packing library picks its code by width, length and processor, and all must give the stored format.
func TestEveryWidthPacksBitByBit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for width := 1; width <= maxPackedBits; width++ {
		for _, count := range []int{1, 2, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 100, 1023} {
			values, want := make([]int64, count), make([]byte, packedSize(count, width))
			for i := range values {
				values[i] = random.Int64N(1 << width)
				for bit := range width {
					want[(i*width+bit)/8] |= byte(values[i]>>bit&1) << ((i*width + bit) % 8)
				}
			}
			dirty := bytes.Repeat([]byte{0xff}, len(want)+100)
			data := appendPacked(dirty[:0], values, make([]int64, count), 0, width)
			require.Equal(t, want, data[2:], "%d values of %d bits", count, width)

			in, got := cursor{data: data}, slices.Repeat([]int64{-1}, count+8)
			readPacked(&in, got[:count])
			require.Equal(t, append(values, slices.Repeat([]int64{-1}, 8)...), got, "%d values of %d bits", count, width)
		}
	}
}

func TestSpreadFindsAnExtremeAnywhere(t *testing.T) {
	for count := 2; count <= 70; count++ {
		for at := range count {
			values := slices.Repeat([]int64{-5}, count)
			values[at] = -1 << 40
			least, width := spread(values)
			require.Equal(t, []int64{-1 << 40, 40}, []int64{least, int64(width)})
			values[at] = 1 << 62
			least, width = spread(values)
			require.Equal(t, []int64{-5, 63}, []int64{least, int64(width)})
		}
	}
}
