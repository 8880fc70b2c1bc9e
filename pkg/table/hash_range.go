package table

// maxRangeBits is how much of a hash chooses partitions. The rest is left for hash tables.
const maxRangeBits = 32

// HashRange is the key hashes whose top Bits bits are Prefix. Two ranges are
// either disjoint or nested, so any two hashed tables line up. The zero
// HashRange holds every hash.
type HashRange struct {
	Prefix uint32 `json:"prefix,omitempty"`
	Bits   uint8  `json:"bits,omitempty"`
}

// Holds reports whether a hash is in the range.
func (r HashRange) Holds(hash uint64) bool { return hash>>(64-r.Bits) == uint64(r.Prefix) }

// child returns one of the 2^bits equal pieces of the range.
func (r HashRange) child(bits uint8, index int) HashRange {
	return HashRange{Prefix: r.Prefix<<bits | uint32(index), Bits: r.Bits + bits}
}

// overlapping returns the first and the number of the ranges of that many bits that meet r.
func (r HashRange) overlapping(bits uint8) (first, count int) {
	if bits <= r.Bits {
		return int(r.Prefix >> (r.Bits - bits)), 1
	}
	return int(r.Prefix) << (bits - r.Bits), 1 << (bits - r.Bits)
}
