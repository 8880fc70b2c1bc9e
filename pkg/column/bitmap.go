package column

// Bitmap is a set of row numbers. Rows past its end are not in it, so the
// empty bitmap costs nothing.
type Bitmap []uint64

// Has reports whether row is in the set.
func (b Bitmap) Has(row int) bool {
	word := row >> 6
	return word < len(b) && b[word]>>(row&63)&1 != 0
}

// Add puts row in the set.
func (b *Bitmap) Add(row int) {
	for len(*b) <= row>>6 {
		*b = append(*b, 0)
	}
	(*b)[row>>6] |= 1 << (row & 63)
}

// AddAll puts every row of other in the set.
func (b *Bitmap) AddAll(other Bitmap) {
	shared := min(len(*b), len(other))
	for i, word := range other[:shared] {
		(*b)[i] |= word
	}
	*b = append(*b, other[shared:]...)
}
