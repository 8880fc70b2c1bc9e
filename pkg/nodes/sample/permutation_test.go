package sample

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// A shuffle that favours some rows, or ties neighbours together, fills these cells unevenly.
func TestNeighboursLandUniformlyAndIndependently(t *testing.T) {
	const seeds, bins = 6400, 8
	for _, count := range []uint64{800, 4000, 5_000_000} {
		var cells [bins * bins]float64
		for seed := range uint64(seeds) {
			p := newPermutation(count, seed)
			cells[p.of(6)*bins/count*bins+p.of(7)*bins/count]++
		}
		var chiSquared float64
		for _, found := range cells {
			const expected = seeds / (bins * bins)
			chiSquared += (found - expected) * (found - expected) / expected
		}
		assert.Less(t, chiSquared, 104.0, "the 99.9th percentile for 63 degrees of freedom, with %d rows", count)
	}
}
