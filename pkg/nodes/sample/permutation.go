package sample

import (
	"math/bits"
	"math/rand/v2"
)

// permutation is a seeded one-to-one mapping of the numbers below count onto themselves.
//
// Each step of a round can be undone within some number of bits, so the rounds
// permute all numbers of that width. Repeating them until the result is below
// count permutes just those. Changing any of this changes every user's sample.
type permutation struct {
	count, mask uint64
	shift       int
	rounds      [6]struct{ factor, term uint64 }
}

func newPermutation(count, seed uint64) *permutation {
	// Narrower numbers mix too poorly.
	const leastWidth = 12
	width := max(bits.Len64(count), leastWidth)
	p := &permutation{count: count, mask: 1<<width - 1, shift: width / 2}
	random := rand.NewPCG(seed, 0)
	for i := range p.rounds {
		p.rounds[i].factor, p.rounds[i].term = random.Uint64()|1, random.Uint64()
	}
	return p
}

func (p *permutation) of(number uint64) uint64 {
	for {
		for i := range p.rounds {
			number = (number*p.rounds[i].factor + p.rounds[i].term) & p.mask
			number ^= number >> (p.shift & 63)
		}
		if number < p.count {
			return number
		}
	}
}
