//go:build !amd64

package csv

func mark(text []byte, separator byte, plainStops, quotedStops []uint64) {
	markPortably(text, separator, plainStops, quotedStops)
}
