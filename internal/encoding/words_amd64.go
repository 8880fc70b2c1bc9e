package encoding

import "golang.org/x/sys/cpu"

// boundMost returns the least and most of the first values, of which it takes at least one.
func boundMost(values []int64) (least, most int64, done int) {
	if done = len(values) &^ 15; !cpu.X86.HasAVX2 || done == 0 {
		return values[0], values[0], 1
	}
	var lows, highs [4]int64
	boundAVX2(&values[0], done, &lows, &highs)
	return min(lows[0], lows[1], lows[2], lows[3]), max(highs[0], highs[1], highs[2], highs[3]), done
}

// shiftMost does shift's work on as many values as it can take 8 at a time, and returns how many.
func shiftMost(into, values []int64, by int64) int {
	count := len(values) &^ 7
	if !cpu.X86.HasAVX2 || count == 0 {
		return 0
	}
	shiftAVX2(&into[0], &values[0], count, by)
	return count
}

//go:noescape
func boundAVX2(values *int64, count int, lows, highs *[4]int64)

//go:noescape
func shiftAVX2(into, values *int64, count int, by int64)
