//go:build !amd64

package cell

func (*Parser) readRun([]int64, *Cells, int, *fixedLayout) int { return 0 }
