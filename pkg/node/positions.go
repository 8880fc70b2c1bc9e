package node

import "slices"

// Union returns the distinct column positions in some lists, sorted.
func Union(lists ...[]int) []int {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}

// Complement appends the rows below count that an ascending list lacks.
func Complement(listed []int32, count int, into []int32) []int32 {
	for row := range int32(count) {
		if len(listed) > 0 && listed[0] == row {
			listed = listed[1:]
		} else {
			into = append(into, row)
		}
	}
	return into
}
