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
func (b *Bitmap) Add(row int) { b.addWord(row>>6, 1<<(row&63)) }

func (b *Bitmap) addWord(index int, word uint64) {
	for len(*b) <= index {
		*b = append(*b, 0)
	}
	(*b)[index] |= word
}

// Bit is Has as 0 or 1, for a loop that must not branch on it.
func (b Bitmap) Bit(row int) uint64 {
	if word := row >> 6; word < len(b) {
		return b[word] >> (row & 63) & 1
	}
	return 0
}

// addGathered puts first+i in the set wherever source has rows[i].
func (b *Bitmap) addGathered(first int, source Bitmap, rows []int32) {
	for len(rows) > 0 {
		count := min(len(rows), 64-first&63)
		var word uint64
		for i, row := range rows[:count] {
			word |= source.Bit(int(row)) << ((first + i) & 63)
		}
		if word != 0 {
			b.addWord(first>>6, word)
		}
		first, rows = first+count, rows[count:]
	}
}

// AddAll puts every row of other in the set.
func (b *Bitmap) AddAll(other Bitmap) {
	shared := min(len(*b), len(other))
	for i, word := range other[:shared] {
		(*b)[i] |= word
	}
	*b = append(*b, other[shared:]...)
}
