package encoding

import "math/bits"

// spread returns the least of some values, and the bits that any one's excess needs.
func spread(values []int64) (least int64, width int) {
	least, most, done := boundMost(values)
	for _, value := range values[done:] {
		least, most = min(least, value), max(most, value)
	}
	return least, bits.Len64(uint64(most - least))
}

// shift sets into, which may be values, to values plus by.
func shift(into, values []int64, by int64) {
	into = into[:len(values)]
	for i := shiftMost(into, values, by); i < len(values); i++ {
		into[i] = values[i] + by
	}
}
