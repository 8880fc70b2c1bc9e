package fuzzy

import (
	"bytes"
	"math/bits"
	"unicode/utf8"
)

// Meter compares texts, for one goroutine. The zero Meter is ready for use.
// Its time grows with the product of the two lengths.
type Meter struct {
	// places has, for each byte, a bit for each place where the marked text has it. It is zero between calls.
	places [256]uint64
}

func fitsWord(a, b []byte) bool { return len(a) <= 64 && len(b) <= 64 && isASCII(a) && isASCII(b) }

func (m *Meter) mark(text []byte) {
	for i, each := range text {
		m.places[each] |= 1 << (i & 63)
	}
}

func (m *Meter) unmark(text []byte) {
	for _, each := range text {
		m.places[each] = 0
	}
}

// JaroWinkler returns a similarity from 0 to 1. Above 0.7, each of up to four
// equal characters at the start closes a tenth of the gap to 1.
func (m *Meter) JaroWinkler(a, b []byte) float64 {
	switch {
	case bytes.Equal(a, b):
		return 1
	case fitsWord(a, b):
		matches, crossed := m.matchBytes(a, b)
		return jaroWinkler(a, b, matches, crossed)
	}
	first, second := bytes.Runes(a), bytes.Runes(b)
	matches, crossed := matchRunes(first, second)
	return jaroWinkler(first, second, matches, crossed)
}

func jaroWinkler[T byte | rune](a, b []T, matches, crossed int) float64 {
	if matches == 0 {
		return 0
	}
	common := float64(matches)
	jaro := (common/float64(len(a)) + common/float64(len(b)) + float64(matches-crossed/2)/common) / 3
	prefix := 0
	for jaro > 0.7 && prefix < min(4, len(a), len(b)) && a[prefix] == b[prefix] {
		prefix++
	}
	return jaro + float64(float64(prefix)/10*(1-jaro))
}

// reach is how far apart two equal characters may stand and still match.
func reach(a, b int) int { return max(max(a, b)/2-1, 0) }

// matchRunes counts the characters that match, and those of them that come in another order.
func matchRunes(a, b []rune) (matches, crossed int) {
	var matched []rune
	taken, far := make([]bool, len(b)), reach(len(a), len(b))
	for i, character := range a {
		for j := max(i-far, 0); j < min(i+far+1, len(b)); j++ {
			if !taken[j] && b[j] == character {
				taken[j], matched = true, append(matched, character)
				break
			}
		}
	}
	for j, character := range b {
		if taken[j] {
			if matched[matches] != character {
				crossed++
			}
			matches++
		}
	}
	return matches, crossed
}

// matchBytes is matchRunes with a word for each set of places.
func (m *Meter) matchBytes(a, b []byte) (matches, crossed int) {
	m.mark(b)
	var inA, inB uint64
	far := reach(len(a), len(b))
	window := uint64(1)<<(far+1) - 1
	for i, character := range a {
		free := m.places[character] & window &^ inB
		inB |= free & -free
		inA |= (free | -free) >> 63 << (i & 63)
		if window <<= 1; i < far {
			window |= 1
		}
	}
	m.unmark(b)
	for matches = bits.OnesCount64(inA); inA != 0; inA, inB = inA&(inA-1), inB&(inB-1) {
		if a[bits.TrailingZeros64(inA)] != b[bits.TrailingZeros64(inB)] {
			crossed++
		}
	}
	return matches, crossed
}

// Typos returns how many characters must be added, dropped, replaced or swapped
// with a neighbour to turn one text into the other: the optimal string alignment distance.
func (m *Meter) Typos(a, b []byte) int {
	if len(a) == 0 {
		return utf8.RuneCount(b)
	}
	if !fitsWord(a, b) {
		return typosOfRunes(bytes.Runes(a), bytes.Runes(b))
	}
	// Hyyrö's method holds a column of typosOfRunes' table as its steps up and down.
	m.mark(a)
	var down, level, before uint64
	up, distance, last := ^uint64(0), len(a), (len(a)-1)&63
	for _, character := range b {
		equal := m.places[character]
		level = (^level&equal)<<1&before | ((equal&up + up) ^ up) | equal | down
		rises, falls := down|^(level|up), level&up
		distance += int(rises>>last&1) - int(falls>>last&1)
		rises = rises<<1 | 1
		up, down, before = falls<<1|^(level|rises), rises&level, equal
	}
	m.unmark(a)
	return distance
}

func typosOfRunes(a, b []rune) int {
	older, old, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		older, old, row = old, row, older
		row[0] = i + 1
		for j := range b {
			row[j+1] = min(old[j], old[j+1], row[j]) + 1
			if a[i] == b[j] {
				row[j+1] = old[j]
			} else if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
