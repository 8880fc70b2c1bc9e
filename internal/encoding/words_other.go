//go:build !amd64

package encoding

func boundMost(values []int64) (least, most int64, done int) { return values[0], values[0], 1 }

func shiftMost([]int64, []int64, int64) int { return 0 }
